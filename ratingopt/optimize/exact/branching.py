"""How a node of the search splits.

A bound rises only when variables are left out, so every child leaves some out. With r places left
under S, there are r + 1 children, from two rules:

- The variable that is dearest to lose is left out, which is one child, or kept, which takes a place.
- Deal the free variables into r + 1 groups. Any choice of r misses a whole group, so each child
  leaves out one group. These children overlap unless r is 1, so this pays only if it closes them.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ratingopt.arrays import Floats, Indices
from ratingopt.optimize.kernel import Solution
from ratingopt.optimize.local.importance import drop_costs
from ratingopt.optimize.problem import Problem

# Variables stand in for each other, so a group costs about this many times the sum of its members.
TOGETHER = 3.3


class Case(NamedTuple):
    kept: Indices
    dropped: Indices


def cases(problem: Problem, solution: Solution, kept: Indices, places: int, cutoff: float) -> Iterator[Case]:
    """Between them, these cover every way to add at most `places` of the solution's other variables."""
    costs = solution.coefficients.sizes**2  # good enough for dealing two halves
    if places > 1:
        costs[np.isin(solution.variables, solution.used)] = drop_costs(problem, solution)
    order = np.argsort(-costs, kind="stable")
    order = order[~np.isin(solution.variables[order], kept)]
    free, costs = solution.variables[order], costs[order]

    if len(free) <= places:
        # S no longer binds, so it is some other constraint on z that is not yet met.
        yield Case(kept, free[:1])
        yield Case(np.append(kept, free[0]), free[:0])
        return
    while True:
        groups, cheapest = _deal(costs, places + 1)
        if places <= 1 or TOGETHER * cheapest > max(0.0, cutoff - solution.objective):
            yield from (Case(kept, free[groups == group]) for group in range(places + 1))
            return
        yield Case(kept, free[:1])
        kept, free, costs, places = np.append(kept, free[0]), free[1:], costs[1:], places - 1


def _deal(costs: Floats, count: int) -> tuple[Indices, float]:
    """Each goes to the group that is cheapest so far, and none stays empty. Also the least total."""
    totals, groups = [0.0] * count, []
    for place, cost in enumerate(costs.tolist()):
        groups.append(place if place < count else totals.index(min(totals)))
        totals[groups[-1]] += cost + 1e-12
    return np.array(groups), min(totals)
