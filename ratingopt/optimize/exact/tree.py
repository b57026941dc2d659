"""The nodes of the search. A node's bound is the kernel's, on every variable that it has not left out."""

from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

import numpy as np

from ratingopt.arrays import Indices
from ratingopt.optimize import kernel
from ratingopt.optimize.exact.branching import Case, cases
from ratingopt.optimize.exact.closed_sets import ClosedSets
from ratingopt.optimize.kernel import Solution
from ratingopt.optimize.problem import Problem
from ratingopt.optimize.stopping import StopCondition

# A proof that takes longer than this is dearer than splitting the node.
ROUNDS = 8
LEAF_ROUNDS = 400
# A node under the cutoff needs no bound, but the progress line shows it. So it gets one of its own
# once the inherited one trails its f by this share of the cutoff.
LAG = 0.3
# `tightened_bound` aims this close to the least f of the open nodes, and solves this many at a time.
TIGHT = 0.01
TIGHT_BATCH = 16


@dataclass(frozen=True, eq=False)
class Node:
    """A node of the search: the variables that it has chosen, and its solution on all that it allows."""

    kept: Indices  # z = 1
    solution: Solution  # on the variables whose z is 1 or free; its bound is the node's

    @property
    def is_leaf(self) -> bool:
        """Whether every variable is either chosen or left out."""
        return len(self.kept) == len(self.solution.variables)


class Tree:
    """Solves and splits nodes.

    Parameters
    ----------
    problem : The table, the classifier, q and the rules.
    size : S.
    gap : The relative gap that the search is to prove.
    stopping : What stops the search early.
    pool : The threads in which nodes are solved.
    """

    def __init__(
        self, problem: Problem, size: int, gap: float, stopping: StopCondition, pool: Executor
    ) -> None:
        self.problem, self.size, self._gap, self._stopping, self._pool = problem, size, gap, stopping, pool
        self.closed = ClosedSets(len(problem.variables))
        centred = problem.columns[problem.variables]
        centred -= centred.mean(axis=1, keepdims=True)
        centred /= np.linalg.norm(centred, axis=1, keepdims=True).clip(min=1e-12)
        self._correlations = centred @ centred.T

    def root(self, known_bound: float, cutoff: float) -> Node:
        """The node that allows every variable. `known_bound` holds for it already."""
        variables = self.problem.variables
        found = kernel.solve(self.problem, variables, rounds=0)
        # A few rounds at a time: on hundreds of variables, each takes seconds.
        for _ in range(4):
            if known_bound < cutoff and not self._stopping.status:
                found = kernel.solve(self.problem, variables, found, tolerance=5e-3, rounds=4)
        found = replace(found, bound=max(found.bound, known_bound))
        if found.bound < cutoff and not self._stopping.status:
            found = self.solve(variables, found, cutoff)
        return Node(np.zeros(0, np.int64), found)

    def solve(self, variables: Indices, parent: Solution, cutoff: float) -> Solution:
        """Solve far enough to reach the cutoff, or to see that it will not; and to the end if S is met."""
        solve = partial(kernel.solve, self.problem, variables, tolerance=max(0.3 * self._gap, 1e-7))
        found = solve(parent, cutoff=cutoff, floor=cutoff, rounds=ROUNDS)
        if found.bound < cutoff and len(found.used) <= self.size:
            found = solve(found, cutoff=cutoff, rounds=LEAF_ROUNDS)
        elif max(found.bound, parent.bound) < min(found.objective, cutoff) - LAG * cutoff:
            found = solve(found, tolerance=LAG / 3, rounds=ROUNDS)
        return replace(found, bound=max(found.bound, parent.bound))

    def split(self, nodes: list[Node], cutoff: float) -> list[list[Node]] | None:
        """Each node's children, solved, less those known to be closed. None if the search must stop."""

        def cases_of(node: Node) -> list[Case]:
            if self._stopping.status:
                return []
            room = self.size - len(node.kept)
            return cases(self.problem, self._correlations, node.solution, node.kept, room, cutoff)

        def child(parent: Solution, case: Case) -> Node | None:
            rest = np.setdiff1d(parent.variables, case.dropped, assume_unique=True)
            free = np.setdiff1d(rest, case.kept, assume_unique=True)
            if self._stopping.status or self.closed.cover(case.kept, free, self.size - len(case.kept)):
                return None
            return Node(case.kept, self.solve(rest, parent, cutoff) if len(case.dropped) else parent)

        families = list(self._pool.map(cases_of, nodes))
        parents = [node.solution for node, family in zip(nodes, families, strict=True) for _ in family]
        children = self._pool.map(child, parents, [case for family in families for case in family])
        solved = [[each for each in islice(children, len(family)) if each] for family in families]
        return None if self._stopping.status else solved

    def tightened_bound(self, nodes: list[Node], cutoff: float, stopping: StopCondition) -> float:
        """A bound for all these nodes that is near their least f, or as near as `stopping` allows.

        The search proves only that a node is above the cutoff, so an open node's bound is an ancestor's.
        """
        waiting = sorted((node.solution for node in nodes), key=lambda solution: solution.bound)
        target = min(cutoff, *(solution.objective for solution in waiting))

        def bound_of(solution: Solution) -> float:
            if stopping.status:
                return solution.bound
            found = kernel.solve(self.problem, solution.variables, solution, cutoff=target, tolerance=TIGHT)
            return max(found.bound, solution.bound)

        while waiting and waiting[0].bound < target:
            batch, waiting = waiting[:TIGHT_BATCH], waiting[TIGHT_BATCH:]
            target = min(target, *self._pool.map(bound_of, batch))
        return target
