"""The nodes of the search. A node's bound is the kernel's, on every variable that it has not left out."""

from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from ratingopt.arrays import Indices
from ratingopt.optimize import kernel
from ratingopt.optimize.exact.branching import cases
from ratingopt.optimize.kernel import Solution
from ratingopt.optimize.problem import Problem
from ratingopt.optimize.stopping import StopCondition

# A proof that takes longer than this is dearer than splitting the node.
ROUNDS = 8
LEAF_ROUNDS = 400
# A node under the cutoff needs no bound, but a stopped search reports it. So it gets one of its own
# once the inherited one trails its f by this share of the cutoff.
LAG = 0.15
REMEMBERED = 4000  # closed sets; the largest come first, and close the most


@dataclass(frozen=True, eq=False)
class Node:
    kept: Indices  # z = 1
    solution: Solution  # on the variables whose z is 1 or free; its bound is the node's

    @property
    def is_leaf(self) -> bool:
        return len(self.kept) == len(self.solution.variables)


@dataclass(frozen=True, eq=False)
class Tree:
    problem: Problem
    size: int
    gap: float
    stopping: StopCondition
    # As bits, sets of variables whose bound has reached the cutoff. So has that of every subset.
    _closed: list[int] = field(default_factory=list)

    def root(self, known_bound: float, cutoff: float) -> Node:
        variables = self.problem.variables
        found = kernel.solve(self.problem, variables, rounds=0)
        # A few rounds at a time: on hundreds of variables, each takes seconds.
        for _ in range(4):
            if known_bound < cutoff and not self.stopping.status:
                found = kernel.solve(self.problem, variables, found, tolerance=5e-3, rounds=4)
        found = replace(found, bound=max(found.bound, known_bound))
        if found.bound < cutoff and not self.stopping.status:
            found = self.solve(variables, found, cutoff)
        return Node(np.zeros(0, np.int64), found)

    def solve(self, variables: Indices, parent: Solution, cutoff: float) -> Solution:
        """Far enough to reach the cutoff, or to see that it will not; and to the end if S is met."""
        solve = partial(kernel.solve, self.problem, variables, tolerance=max(0.3 * self.gap, 1e-7))
        found = solve(parent, cutoff=cutoff, floor=cutoff, rounds=ROUNDS)
        if found.bound < cutoff and len(found.used) <= self.size:
            found = solve(found, cutoff=cutoff, rounds=LEAF_ROUNDS)
        elif max(found.bound, parent.bound) < min(found.objective, cutoff) - LAG * cutoff:
            found = solve(found, tolerance=LAG / 3, rounds=ROUNDS)
        return replace(found, bound=max(found.bound, parent.bound))

    def split(self, node: Node, cutoff: float) -> list[Node] | None:
        """The children, solved, less those already known to be closed. None if the search must stop."""
        parent, children = node.solution, []
        for kept, dropped in cases(self.problem, parent, node.kept, self.size - len(node.kept), cutoff):
            if self.stopping.status:
                return None
            rest = parent.variables[~np.isin(parent.variables, dropped)]
            bits = _bits(rest)
            if bits not in map(bits.__and__, self._closed):
                children.append(Node(kept, self.solve(rest, parent, cutoff) if len(dropped) else parent))
        return children

    def remember(self, closed: Node) -> None:
        if len(self._closed) < REMEMBERED:
            self._closed.append(_bits(closed.solution.variables))


def _bits(variables: Indices) -> int:
    return sum(1 << variable for variable in variables.tolist())
