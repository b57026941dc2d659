"""Local search over selections: swap one variable at a time, from several starts."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ratingopt.arrays import Indices
from ratingopt.optimize import kernel
from ratingopt.optimize.kernel import Solution
from ratingopt.optimize.problem import Problem
from ratingopt.optimize.stepwise import SKETCHY, rough, shrink
from ratingopt.optimize.worth import drop_costs, newcomers


class Effort(NamedTuple):
    tolerance: float  # also the least relative gain that counts
    newcomers: int  # tried in one pass
    long_shots: int  # swaps solved in one pass although their estimates show no gain


QUICK = Effort(tolerance=2e-3, newcomers=15, long_shots=5)
THOROUGH = Effort(tolerance=1e-4, newcomers=30, long_shots=20)

# Some variables help only together, and no single swap finds them. Fresh starts do.
MOST_RESTARTS = 14
# Restarts times firms times terms: large problems get fewer restarts.
RESTART_BUDGET = 1_600_000
# The search ends early once this many restarts have led back to the best selection.
CONFIRMATIONS = 5


def polish(problem: Problem, starts: Iterable[Solution], relaxed: Solution, size: int, seed: int) -> Solution:
    """The best model on at most `size` variables that swaps reach, from `starts` and from restarts.

    `relaxed` is the solution without selection. Restarts draw on its variables.
    """
    search = _Search(problem, size, QUICK)
    best = min(map(search.descend, starts), key=lambda end: end.objective)
    random = np.random.default_rng(seed)
    confirmed = 0
    terms = size * (size + 3) // 2 if problem.shape.curved else size
    for restart in range(min(MOST_RESTARTS, RESTART_BUDGET // (problem.columns.shape[1] * terms))):
        others = random.permutation(np.setdiff1d(relaxed.variables, best.used))
        near_bound = best.objective * (1 - QUICK.tolerance) <= relaxed.bound
        if confirmed == CONFIRMATIONS or near_bound or not len(others):
            break
        kept = random.permutation(best.used)[: 0 if restart % 2 else size // 2]
        wide = rough(problem, np.append(kept, others[: size + 7 - len(kept)]))
        end = search.descend(shrink(problem, wide, size, SKETCHY))
        if set(end.used) == set(best.used):
            confirmed += 1
        elif end.objective < best.objective:
            best, confirmed = end, 0
    return _Search(problem, size, THOROUGH).descend(best)


class _Search:
    def __init__(self, problem: Problem, size: int, effort: Effort) -> None:
        self.problem = problem
        self.size = size
        self.effort = effort
        self.ends: dict[frozenset[int], Solution] = {}  # where the descent from each selection led

    def descend(self, start: Solution) -> Solution:
        """Swap until no swap helps."""
        current = kernel.solve(self.problem, start.used, start, tolerance=self.effort.tolerance)
        trail = []
        tried = {frozenset(current.used)}
        while frozenset(current.used) not in self.ends:
            trail.append(frozenset(current.used))
            better = self._improve(current, tried)
            if better is None:
                break
            current = better
        end = self.ends.get(frozenset(current.used), current)
        self.ends.update(dict.fromkeys(trail, end))
        return end

    def _improve(self, current: Solution, tried: set[frozenset[int]]) -> Solution | None:
        tolerance = self.effort.tolerance
        cutoff = current.objective - tolerance * max(current.objective, kernel.SMALLEST_SCALE)
        for variables, nearby in self._moves(current, cutoff):
            if frozenset(variables) not in tried:
                tried.add(frozenset(variables))
                trial = kernel.solve(self.problem, variables, nearby, cutoff=cutoff, tolerance=tolerance)
                if trial.objective < cutoff:
                    return trial
        return None

    def _moves(self, current: Solution, cutoff: float) -> Iterator[tuple[Indices, Solution]]:
        """Selections worth a solve, each with a solution to start from."""
        if cutoff <= 0:
            return
        long_shots = []
        for new in newcomers(self.problem, current)[: self.effort.newcomers]:
            variables = np.append(current.used, new)
            wide = kernel.solve(self.problem, variables, current, cutoff=cutoff, tolerance=1e-2)
            # A newcomer that cannot help when added cannot help when swapped in.
            if wide.bound < cutoff:
                swaps = sorted(self._ways_back(wide), key=lambda swap: swap[0])
                if swaps[0][0] < cutoff:
                    yield swaps.pop(0)[1], wide
                long_shots += [(estimate, variables, wide) for estimate, variables in swaps]
        for _, variables, wide in sorted(long_shots, key=lambda swap: swap[0])[: self.effort.long_shots]:
            yield variables, wide

    def _ways_back(self, wide: Solution) -> list[tuple[float, Indices]]:
        """The selections within `wide` that keep its last variable, each with an estimate of its f."""
        if len(wide.variables) <= self.size:
            return [(wide.objective, wide.variables)]
        if len(wide.used) <= self.size:
            return [(wide.objective, wide.used)]
        costs = drop_costs(self.problem, wide)[:-1]
        return [(wide.objective + cost, np.delete(wide.used, place)) for place, cost in enumerate(costs)]
