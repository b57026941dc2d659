"""HA: relax (Step 1), select (Step 2), refit (Step 3); then the swap search."""

import logging
from functools import partial

from ratingopt.optimize import kernel
from ratingopt.optimize.heuristic.convex_steps import solve_convex
from ratingopt.optimize.heuristic.selection_step import choose_variables
from ratingopt.optimize.heuristic.solvers import Solvers
from ratingopt.optimize.kernel import Solution
from ratingopt.optimize.local import search, stepwise, swaps
from ratingopt.optimize.problem import Problem
from ratingopt.optimize.result import Result
from ratingopt.settings import Settings

log = logging.getLogger(__name__)


def fit_ha(problem: Problem, settings: Settings) -> Result:
    """A good model on at most S variables. It is called optimal only if Step 1's bound proves it."""
    solvers = Solvers(settings.solver)
    guess, bound = search.select_and_refit(problem, settings, partial(_select, solvers=solvers))
    log.info("Step 3: refitting")
    best = solve_convex(problem, guess, solvers)
    return Result.of_search(best, bound, settings.gap, tuple(solvers.used))


def _select(problem: Problem, settings: Settings, solvers: Solvers) -> tuple[Solution, float]:
    """A solution on the chosen variables, and a lower bound for any choice."""
    size = settings.max_variables
    log.info("Step 1: the relaxation")
    guess = search.relax(problem, size)
    relaxed = solve_convex(problem, guess, solvers)
    path = list(stepwise.shrinking(problem, relaxed, size, stepwise.ROUGH))
    chosen = relaxed
    if len(path) > 1:
        log.info("Step 2: choosing variables")
        chosen = kernel.solve(problem, choose_variables(problem, path, size, solvers), path[-1])
    if settings.polish:
        log.info("Trying swaps")
        chosen = swaps.polish(problem, [chosen, path[-1]], relaxed, settings)
    return chosen, guess.bound
