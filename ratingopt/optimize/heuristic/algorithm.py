"""HA: relax (Step 1), select (Step 2), refit (Step 3), with the swap search before the refit."""

import logging
from dataclasses import replace
from functools import partial

import numpy as np

from ratingopt.errors import SolverError
from ratingopt.optimize import kernel
from ratingopt.optimize.heuristic.convex_steps import MOST_ROWS, TOLERANCE, ConvexStep
from ratingopt.optimize.heuristic.selection_step import choose_variables
from ratingopt.optimize.heuristic.solvers import Solvers
from ratingopt.optimize.kernel import Solution, Subproblem
from ratingopt.optimize.local import search, stepwise, swaps
from ratingopt.optimize.problem import Problem
from ratingopt.optimize.result import KERNEL, Result, relative_gap
from ratingopt.settings import Settings

log = logging.getLogger(__name__)

STEP_1_TOLERANCE = 1e-3  # its model only guides the selection
# The kernel finishes a convex step that is past any of these limits.
MOST_PAIRS = 10_000_000
MOST_TERMS = 400
MOST_ROUNDS = 20
# With more terms than this, a step leaves out those that are zero in the kernel's guess.
FEW_TERMS = 150


def fit_ha(problem: Problem, settings: Settings) -> Result:
    """Find a good model on at most S variables. It is called optimal only if Step 1's bound proves it.

    Parameters
    ----------
    problem : The table, the classifier, q and the rules.
    settings : Its `max_variables`, `solver`, `polish`, `seed`, `jobs` and `gap` are used.
    """
    solvers = Solvers(settings.solver)
    guess, bound = search.select_and_refit(problem, settings, partial(_select, solvers=solvers))
    log.info("Step 3: refitting")
    best = _solve_convex(problem, guess, solvers, TOLERANCE)
    return Result.of_search(best, bound, settings.gap, tuple(solvers.used))


def _select(problem: Problem, settings: Settings, solvers: Solvers) -> tuple[Solution, float]:
    """A solution on the chosen variables, and a lower bound for any choice."""
    size = settings.max_variables
    log.info("Step 1: the relaxation")
    guess = search.relax(problem, size)
    relaxed = _solve_convex(problem, guess, solvers, STEP_1_TOLERANCE)
    path = list(stepwise.shrinking(problem, relaxed, size, stepwise.ROUGH))
    chosen = relaxed
    if len(path) > 1:
        log.info("Step 2: choosing variables")
        chosen = kernel.solve(problem, choose_variables(problem, path, size, solvers), path[-1])
    if settings.polish:
        log.info("Trying swaps")
        chosen = swaps.polish(problem, [chosen, path[-1]], relaxed, settings)
    return chosen, guess.bound


def _solve_convex(problem: Problem, guess: Solution, solvers: Solvers, tolerance: float) -> Solution:
    """cvxpy's optimum on the guess's variables, or the kernel's own where cvxpy cannot finish."""
    step = _state_step(problem, guess, solvers)
    try:
        if step and step.converge([], tolerance, MOST_ROUNDS):
            coefficients = step.coefficients().on(guess.variables)
            objective = problem.objective(coefficients)
            # A solver that stops short of its optimum gives a false bound, which the guess shows up.
            if objective < 1 and relative_gap(objective, guess.objective) <= 2 * tolerance:
                return replace(guess, coefficients=coefficients, objective=objective)
    except SolverError as error:
        log.warning(f"The kernel finished a convex step, because {error}")
    solvers.record(KERNEL)
    return guess


def _state_step(problem: Problem, guess: Solution, solvers: Solvers) -> ConvexStep | None:
    """None if the step is too large for a fit, or if the best model is zero."""
    if problem.pairs.size > MOST_PAIRS or len(problem.classes) > MOST_ROWS or not guess.coefficients.norm:
        return None
    if len(Subproblem(problem, guess.variables).weights) <= FEW_TERMS:
        return ConvexStep(problem, guess.coefficients, solvers)
    start = guess.coefficients.on(guess.used)
    free = np.flatnonzero(Subproblem(problem, guess.used).pack(start))
    return ConvexStep(problem, start, solvers, free) if len(free) <= MOST_TERMS else None
