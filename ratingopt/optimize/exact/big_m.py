"""A bound on the norm t, for stating (14) and (15) as linear rows."""

import logging
from dataclasses import replace

from ratingopt.optimize import kernel
from ratingopt.optimize.local.search import fit_local
from ratingopt.optimize.problem import Problem
from ratingopt.optimize.rules import Rules
from ratingopt.settings import Settings

log = logging.getLogger(__name__)

SHARES_OF_Q = (0.5, 0.9)
# Beyond this, a solver's tolerance on z would let a left-out variable into the score.
LARGEST_PROVED_LIMIT = 1e4
HEADROOM = 100.0


def norm_limit(problem: Problem, size: int) -> float:
    """A limit on t that every model with f <= 1 meets. The zero model has f = 1.

    Let a be a lower bound on f at a milder q, and d the difference in |q|. Dividing the coefficients by
    1 + d t shows that f >= a (1 + d t), so t <= (1 - a) / (a d).

    Nothing limits t if q is 0 or a score separates the classes. The limit is then an assumption.
    """
    undirected = replace(problem, rules=Rules(owners=problem.rules.owners))
    for share in SHARES_OF_Q:
        milder = replace(undirected, q=share * problem.q)
        a, d = kernel.solve(milder, problem.variables, tolerance=0.01).bound, milder.q - problem.q
        if 1 - a < LARGEST_PROVED_LIMIT * a * d:
            return max(1.0, (1 - a) / (a * d))
    limit = HEADROOM * (fit_local(problem, Settings(max_variables=size)).coefficients.norm or 1.0)
    log.warning(f"The table sets no limit on t at this q, so {limit:.3g} is assumed. Set it by max_norm.")
    return limit
