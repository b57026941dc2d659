"""HA: relax (Step 1), select (Step 2), refit (Step 3); then the swap search."""

import logging

import numpy as np

from ratingopt.arrays import Indices
from ratingopt.errors import SolverError
from ratingopt.optimize import kernel
from ratingopt.optimize.heuristic.convex_steps import solve_convex
from ratingopt.optimize.heuristic.selection_step import choose_variables
from ratingopt.optimize.heuristic.solvers import Solvers
from ratingopt.optimize.kernel import Solution
from ratingopt.optimize.local import stepwise, swaps
from ratingopt.optimize.local.importance import newcomers
from ratingopt.optimize.problem import Problem
from ratingopt.optimize.result import Result, relative_gap
from ratingopt.settings import Settings

log = logging.getLogger(__name__)

# With more candidates than this, or than S + POOL_SURPLUS, Step 1 runs on a screened pool.
POOL = 32
POOL_SURPLUS = 10
# The variables are chosen on at most this many firms of each class. The refit sees all.
SEARCH_FIRMS = 10_000
RELAXATION_TOLERANCE = 5e-4
# A refit that may be further than this from its own least f has failed.
FAILED_GAP = 0.005


def fit_ha(problem: Problem, settings: Settings) -> Result:
    """A good model on at most S variables. It is called optimal only if Step 1's bound proves it."""
    solvers = Solvers(settings.solver)
    if problem.rules.allow(problem.variables, settings.max_variables):
        log.info("Fitting on all variables")
        best = refit(problem, problem.variables, Solution(), solvers)
        bound = best.bound
    else:
        sample = problem.sampled(SEARCH_FIRMS, settings.seed)
        chosen, bound = _select(sample, settings, solvers)
        log.info("Step 3: refitting")
        best = refit(problem, np.sort(chosen.used), chosen, solvers)
        if sample is not problem:
            bound = 0.0

    bound = min(bound, best.objective)
    status = "optimal" if relative_gap(best.objective, bound) <= settings.gap else "heuristic"
    return Result(best.coefficients.on(best.used), best.objective, bound, status, tuple(solvers.used))


def _select(problem: Problem, settings: Settings, solvers: Solvers) -> tuple[Solution, float]:
    """A solution on the chosen variables, and a lower bound for any choice."""
    size = settings.max_variables
    log.info("Step 1: the relaxation")
    relaxed, bound = relax(problem, max(POOL, size + POOL_SURPLUS), solvers)
    path = list(stepwise.shrinking(problem, relaxed, size, stepwise.ROUGH))
    chosen = relaxed
    if len(path) > 1:
        log.info("Step 2: choosing variables")
        chosen = kernel.solve(problem, choose_variables(problem, path, size, solvers), path[-1])
    if settings.polish:
        log.info("Trying swaps")
        chosen = swaps.polish(problem, [chosen, path[-1]], relaxed, settings)
    return chosen, bound


def relax(problem: Problem, pool_size: int, solvers: Solvers) -> tuple[Solution, float]:
    """Step 1: the problem without selection, and a lower bound over all variables."""
    if len(problem.variables) <= pool_size:
        centre = kernel.solve(problem, problem.variables, tolerance=RELAXATION_TOLERANCE)
        return solve_convex(problem, centre, solvers), centre.bound
    pool = stepwise.screen(problem, pool_size)
    variables = np.append(pool.used, newcomers(problem, pool))[:pool_size]
    centre = kernel.solve(problem, variables, pool, tolerance=RELAXATION_TOLERANCE)
    return solve_convex(problem, centre, solvers), pool.bound


def refit(problem: Problem, variables: Indices, start: Solution, solvers: Solvers) -> Solution:
    """Step 3: the problem on the chosen variables."""
    centre = kernel.solve(problem, variables, start, rounds=400)
    if not centre.objective - centre.estimate <= FAILED_GAP:
        # At q = 0 nothing holds the coefficients in, and the optimum may lie at infinity.
        remedy = "a q below zero" if problem.q == 0 else "--scaling robust, or a q further from zero"
        raise SolverError(f"The fit did not converge. Try {remedy}.")
    return solve_convex(problem, centre, solvers)
