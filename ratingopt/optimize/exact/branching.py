"""How a node of the search splits.

A bound rises only when variables are left out, so every child leaves some out. With room for r more
variables under S, there are r + 1 children, from two rules:

- The variable that is dearest to lose is left out, which is one child, or kept, which uses up room.
- The free variables are parted into r + 1 groups. Any choice of r misses a whole group, so each child
  leaves out one group. These children overlap unless r is 1, so this pays only if it closes them.

The costs here only steer the search. Any values would give a correct one.
"""

from typing import NamedTuple

import numpy as np

from ratingopt.arrays import Floats, Indices
from ratingopt.optimize.kernel import Solution
from ratingopt.optimize.local.importance import drop_costs
from ratingopt.optimize.problem import Problem

# A group costs about this many times its estimate, which holds only for small changes.
UNDERESTIMATE = 2.5
# A cost is a geometric mean of the cost of dropping a variable alone and, with this weight, its size.
SIZE_WEIGHT = 0.4
# How much dearer it is to lose two variables that stand in for each other.
SUBSTITUTION = 2.0
RIDGE = 0.05  # keeps the correlations of duplicate columns invertible
TINY = 1e-12


class Case(NamedTuple):
    """One child of a node: all the variables that it keeps, and those that it newly leaves out."""

    kept: Indices
    dropped: Indices


def cases(
    problem: Problem, correlations: Floats, solution: Solution, kept: Indices, room: int, cutoff: float
) -> list[Case]:
    """The children of a node, which between them cover every way to add `room` variables or fewer.

    Parameters
    ----------
    problem : The table, the classifier and q.
    correlations : Between all variables.
    solution : The node's, on the variables that it has not left out.
    kept : Those of them that it has chosen.
    room : S less their number.
    cutoff : The bound that closes a node.
    """
    costs = _costs(problem, solution, room)
    order = np.argsort(-costs, kind="stable")
    order = order[~np.isin(solution.variables[order], kept)]
    free, costs = solution.variables[order], costs[order]
    if len(free) <= room:
        # S no longer binds, so it is some other constraint on z that is not yet met.
        return [Case(kept, free[:1]), Case(np.append(kept, free[0]), free[:0])]

    overlap = _overlap(correlations[np.ix_(solution.variables, solution.variables)])[np.ix_(order, order)]
    extra = SUBSTITUTION * overlap * (costs[:, None] + costs)
    found: list[Case] = []
    while True:
        groups, cheapest = _partition(costs, extra, room + 1)
        if room <= 1 or UNDERESTIMATE * cheapest > max(0.0, cutoff - solution.objective):
            return found + [Case(kept, free[groups == group]) for group in range(room + 1)]
        found.append(Case(kept, free[:1]))
        kept, free, costs, extra, room = (
            np.append(kept, free[0]),
            free[1:],
            costs[1:],
            extra[1:, 1:],
            room - 1,
        )


def _costs(problem: Problem, solution: Solution, room: int) -> Floats:
    """For each variable, an estimate of how far f rises without it. A required one costs nothing here."""
    sizes = solution.coefficients.sizes**2
    if room <= 1 or not sizes.any():  # sizes are good enough for making two halves
        return sizes
    alone = np.zeros(len(sizes))
    alone[np.isin(solution.variables, solution.used)] = drop_costs(problem, solution)
    alone = np.where(np.isfinite(alone), alone, 0.0).clip(min=0)
    return alone ** (1 - SIZE_WEIGHT) * (sizes * alone.sum() / sizes.sum()) ** SIZE_WEIGHT


def _overlap(correlations: Floats) -> Floats:
    """How far each variable stands in for each other: the odds of their squared partial correlation."""
    precision = np.linalg.inv(correlations + RIDGE * np.eye(len(correlations)))
    squares = precision**2 / np.outer(precision.diagonal(), precision.diagonal())
    np.fill_diagonal(squares, 0)
    return squares / (1 - squares)


def _partition(costs: Floats, extra: Floats, count: int) -> tuple[Indices, float]:
    """Each variable's group, and the least cost of a group. `extra` is the added cost of a pair.

    The dearest variables start the groups. Then the cheapest group takes whichever adds most to it.
    """
    groups = np.arange(len(costs))
    totals, gains = costs[:count] + TINY, costs + extra[:count]
    gains[:, :count] = -np.inf
    for _ in range(count, len(costs)):
        group = totals.argmin()
        variable = gains[group].argmax()
        groups[variable] = group
        totals[group] += gains[group, variable] + TINY
        gains[group] += extra[variable]
        gains[:, variable] = -np.inf
    return groups, float(totals.min())
