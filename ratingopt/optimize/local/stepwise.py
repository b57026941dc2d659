"""Growing and shrinking a set of variables greedily, with rough solves."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ratingopt.arrays import Indices
from ratingopt.model.classifier import Shape
from ratingopt.optimize import kernel
from ratingopt.optimize.kernel import Solution
from ratingopt.optimize.local.importance import cheapest, newcomers
from ratingopt.optimize.problem import Problem

# Relative gaps that are good enough to compare selections, and to rank variables.
ROUGH = 3e-3
SKETCHY = 3e-2
# Nothing here needs a proof, so a solve that drags on is cut short.
ROUNDS = 10
GROWTH = 4  # the fewest variables taken in at a time, and how far beyond S a sketch grows
# With at most this many candidates beyond S, a sketch starts on them all.
FEW_LINEAR_SURPLUS, FEW_CURVED_SURPLUS = 22, 6


def rough(
    problem: Problem, variables: Indices, start: Solution | None = None, tolerance: float = SKETCHY
) -> Solution:
    """`kernel.solve` with the same parameters, but with a loose tolerance and few rounds."""
    return kernel.solve(problem, variables, start, tolerance=tolerance, rounds=ROUNDS)


def screen(problem: Problem, size: int) -> Solution:
    """A pool of at most `size` of the `problem`'s variables. Its bound holds for all of them."""
    if problem.shape.curved:
        # Solving on all at once and eliminating takes twice as long, for much the same models.
        wide = replace(grow(problem, Solution(), size, in_pairs=True), bound=0.0)
    else:
        wide = rough(problem, problem.variables)
    return replace(shrink(problem, wide, size, SKETCHY), bound=wide.bound)


def grow(problem: Problem, solution: Solution, size: int, in_pairs: bool = False) -> Solution:
    """Take in promising variables until enough are in use, or until more do not help.

    Parameters
    ----------
    problem, solution : The problem, and the solution to add to.
    size : How many variables are enough.
    in_pairs : As for `newcomers`.
    """
    while True:
        # A few at a time: the most promising are often near-copies of each other.
        batch = newcomers(problem, solution, in_pairs)[: max(GROWTH, size // 3)]
        before = solution
        solution = rough(problem, np.append(solution.used, batch), solution)
        if len(solution.used) >= size or solution.objective >= before.objective * (1 - ROUGH):
            return solution


def shrinking(problem: Problem, solution: Solution, size: int, tolerance: float) -> Iterator[Solution]:
    """Backward elimination: the solution, then one after each drop, until the rules allow what is in use.

    Parameters
    ----------
    problem, solution : The problem, and the solution to drop variables from.
    size : The most variables that may remain.
    tolerance : The relative gap of each solve.
    """
    yield solution
    while not problem.rules.allow(solution.used, size):
        # Long strides while far from `size`, where solves are dear and drops are clear cases.
        surplus = len(solution.used) - size
        count = max(1, surplus // 4 if tolerance < SKETCHY else (surplus + 1) // 2)
        remaining = np.setdiff1d(solution.used, cheapest(problem, solution, count))
        solution = rough(problem, remaining, solution, tolerance)
        yield solution


def shrink(problem: Problem, solution: Solution, size: int, tolerance: float) -> Solution:
    """The last solution of `shrinking`, which has the same parameters."""
    *_, last = shrinking(problem, solution, size, tolerance)
    return last


def sketch(problem: Problem, start: Solution, size: int) -> Solution:
    """A quick model, good enough to compare settings by.

    Parameters
    ----------
    problem : The table, the classifier, q and the rules.
    start : A solution on the same table, such as that of the last q, or the zero model.
    size : The most variables that the model may use.
    """
    surplus = FEW_CURVED_SURPLUS if problem.shape.curved else FEW_LINEAR_SURPLUS
    if len(problem.variables) <= size + surplus:
        wide = rough(problem, problem.variables, start)
    else:
        wide = grow(problem, rough(problem, start.used, start), size + GROWTH)
    found = shrink(problem, wide, size, SKETCHY)
    if problem.shape.curved and not start.coefficients.norm and len(problem.variables) > size:
        # A linear score is a curved one too, and a greedy search can miss the best of them.
        linear = sketch(replace(problem, shape=Shape.LINEAR), start, size)
        if linear.objective < found.objective:
            return rough(problem, linear.used, linear)
    return found
