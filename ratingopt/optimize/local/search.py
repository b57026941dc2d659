"""The local method: relax, eliminate, swap and refit, all with the kernel.

HA takes the same path, and gives the relaxation, the close choices and the refit to cvxpy.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ratingopt.errors import SolverError
from ratingopt.model.classifier import Shape
from ratingopt.optimize import kernel
from ratingopt.optimize.kernel import Solution
from ratingopt.optimize.local import stepwise, swaps
from ratingopt.optimize.local.importance import newcomers
from ratingopt.optimize.problem import Problem
from ratingopt.optimize.result import KERNEL, Result
from ratingopt.settings import Settings

# With more candidates than this, or than S + POOL_SURPLUS, the relaxation runs on a screened pool.
POOL = 32
POOL_SURPLUS = 10
# The variables are chosen on at most this many firms of each class. The refit sees all.
SEARCH_FIRMS = 10_000
RELAXATION_TOLERANCE = 5e-4
REFIT_ROUNDS = 400
# A refit that may be further than this from its own least f has failed.
FAILED_GAP = 0.005

# Gives a solution on the chosen variables, and a lower bound on f for any choice.
Selector = Callable[[Problem, Settings], tuple[Solution, float]]


def fit_local(problem: Problem, settings: Settings) -> Result:
    """Find a good model on at most S variables, with neither cvxpy nor Pyomo.

    Parameters
    ----------
    problem : The table, the classifier, q and the rules.
    settings : Its `max_variables`, `polish`, `seed`, `jobs` and `gap` are used.
    """
    best, bound = select_and_refit(problem, settings, _select)
    return Result.of_search(best, bound, settings.gap, (KERNEL,))


def select_and_refit(problem: Problem, settings: Settings, select: Selector) -> tuple[Solution, float]:
    """The kernel's model on the chosen variables, and a lower bound for any choice.

    Parameters
    ----------
    problem, settings : As for `fit_local`.
    select : What chooses the variables, where S or a group leaves a choice.
    """
    if problem.rules.allow(problem.variables, settings.max_variables):
        best = _converged(problem, kernel.solve(problem, problem.variables, rounds=REFIT_ROUNDS))
        return best, best.bound
    sample = problem.sampled(SEARCH_FIRMS, settings.seed)
    chosen, bound = select(sample, settings)
    if problem.shape.curved and settings.polish and chosen.objective * (1 - RELAXATION_TOLERANCE) > bound:
        chosen = _at_least_linear(sample, chosen, settings)
    best = _converged(problem, kernel.solve(problem, np.sort(chosen.used), chosen, rounds=REFIT_ROUNDS))
    return best, bound if sample is problem else 0.0


def relax(problem: Problem, size: int) -> Solution:
    """Solve without selection. The bound holds for all candidates.

    Parameters
    ----------
    problem : If it has many candidates, they are first screened down to a pool.
    size : S, which the pool must exceed.
    """
    pool_size = max(POOL, size + POOL_SURPLUS)
    if len(problem.variables) <= pool_size:
        return kernel.solve(problem, problem.variables, tolerance=RELAXATION_TOLERANCE)
    pool = stepwise.screen(problem, pool_size)
    variables = np.append(pool.used, newcomers(problem, pool))[:pool_size]
    return replace(kernel.solve(problem, variables, pool, tolerance=RELAXATION_TOLERANCE), bound=pool.bound)


def _select(problem: Problem, settings: Settings) -> tuple[Solution, float]:
    relaxed = relax(problem, settings.max_variables)
    return _choose(problem, relaxed, settings), relaxed.bound


def _choose(problem: Problem, relaxed: Solution, settings: Settings) -> Solution:
    chosen = stepwise.shrink(problem, relaxed, settings.max_variables, stepwise.ROUGH)
    return swaps.polish(problem, [chosen], relaxed, settings) if settings.polish else chosen


def _at_least_linear(problem: Problem, curved: Solution, settings: Settings) -> Solution:
    """A linear score is a curved one too, so the curved search must not end above the linear one."""
    linear = replace(problem, shape=Shape.LINEAR)
    relaxed = relax(linear, settings.max_variables)
    if curved.objective <= relaxed.bound:
        return curved
    rival = _choose(linear, relaxed, settings)
    if curved.objective <= rival.objective:
        return curved
    return swaps.descend(problem, rival, settings.max_variables)


def _converged(problem: Problem, solution: Solution) -> Solution:
    if not solution.objective - solution.estimate <= FAILED_GAP:
        # At q = 0 nothing holds the coefficients in, and the optimum may lie at infinity.
        remedy = "a q below zero" if problem.q == 0 else "--scaling robust, or a q further from zero"
        raise SolverError(f"The fit did not converge. Try {remedy}.")
    return solution
