"""The pair loss to second order around one model: small, whatever the number of pairs."""

from dataclasses import dataclass

import numpy as np

from ratingopt.arrays import Floats, Indices
from ratingopt.optimize.kernel import Subproblem, terms
from ratingopt.optimize.kernel.curvature import hessian_of
from ratingopt.optimize.pairs import pair_loss, rank

HESSIAN_SAMPLE = 6  # firms of each class for each term


@dataclass(frozen=True, eq=False)
class Expansion:
    """loss(theta) ~ value + gradient's + s' hessian s / 2, with s = theta - centre, at margin 1."""

    centre: Floats
    value: float
    gradient: Floats
    hessian: Floats


def expand(part: Subproblem, theta: Floats, chosen: Indices, width: float, reach: float) -> Expansion:
    """Around theta, on the `chosen` terms.

    The hinge is smoothed over `width`; the curvature is its average over `reach`.
    """
    ranking = rank(part.scores(theta), part.problem.pairs, 1.0)
    loss = pair_loss(ranking, width)
    gradient = terms.gradient_of(part.columns, part.k, loss.slopes)
    hessian = hessian_of(part.columns, part.k, ranking, chosen, width, reach, HESSIAN_SAMPLE)
    # Duplicate columns and separated classes leave flat directions.
    hessian += np.eye(len(chosen)) * (1e-5 * np.trace(hessian) / max(len(chosen), 1) + 1e-9)
    return Expansion(theta[chosen], loss.value, gradient[chosen], hessian)
