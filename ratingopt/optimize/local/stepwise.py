"""Growing and shrinking a set of variables greedily, with rough solves."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ratingopt.arrays import Indices
from ratingopt.optimize import kernel
from ratingopt.optimize.kernel import Solution
from ratingopt.optimize.local.importance import cheapest, newcomers
from ratingopt.optimize.problem import Problem

# Relative gaps that are good enough to compare selections, and to rank variables.
ROUGH = 3e-3
SKETCHY = 3e-2
# Nothing here needs a proof, so a solve that drags on is cut short.
ROUNDS = 10


def rough(
    problem: Problem, variables: Indices, start: Solution | None = None, tolerance: float = SKETCHY
) -> Solution:
    return kernel.solve(problem, variables, start, tolerance=tolerance, rounds=ROUNDS)


def screen(problem: Problem, size: int) -> Solution:
    """A pool of at most `size` variables out of many. Its bound holds for all of them."""
    if problem.shape.curved:
        # Solving on all at once and eliminating takes twice as long, for much the same models.
        wide = replace(grow(problem, Solution(), size, in_pairs=True), bound=0.0)
    else:
        wide = rough(problem, problem.variables)
    return replace(shrink(problem, wide, size, SKETCHY), bound=wide.bound)


def grow(problem: Problem, solution: Solution, size: int, in_pairs: bool = False) -> Solution:
    """Take in promising variables until `size` are in use, or until more do not help."""
    while True:
        # A few at a time: the most promising are often near-copies of each other.
        batch = newcomers(problem, solution, in_pairs)[: max(4, size // 3)]
        before = solution
        solution = rough(problem, np.append(solution.used, batch), solution)
        if len(solution.used) >= size or solution.objective >= before.objective * (1 - ROUGH):
            return solution


def shrinking(problem: Problem, solution: Solution, size: int, tolerance: float) -> Iterator[Solution]:
    """Backward elimination: the solution, then one after each drop, until the rules allow what is in use."""
    yield solution
    while not problem.rules.allow(solution.used, size):
        # Long strides while far from `size`, where solves are dear and drops are clear cases.
        surplus = len(solution.used) - size
        count = max(1, surplus // 4 if tolerance < SKETCHY else (surplus + 1) // 2)
        remaining = np.setdiff1d(solution.used, cheapest(problem, solution, count))
        solution = rough(problem, remaining, solution, tolerance)
        yield solution


def shrink(problem: Problem, solution: Solution, size: int, tolerance: float) -> Solution:
    *_, last = shrinking(problem, solution, size, tolerance)
    return last


def sketch(problem: Problem, start: Solution, size: int) -> Solution:
    """A quick model on at most `size` variables, good enough to compare settings by."""
    if problem.rules.allow(problem.variables, size):
        return rough(problem, problem.variables, start)
    resumed = rough(problem, start.used, start)
    return shrink(problem, grow(problem, resumed, size + 4), size, SKETCHY)
