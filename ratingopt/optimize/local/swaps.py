"""Local search over selections: swap one variable at a time, from several starts."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed

from ratingopt.arrays import Indices
from ratingopt.optimize import kernel
from ratingopt.optimize.kernel import Solution
from ratingopt.optimize.local.importance import drop_costs, newcomers
from ratingopt.optimize.local.stepwise import SKETCHY, rough, shrink
from ratingopt.optimize.problem import Problem
from ratingopt.optimize.result import cutoff_for
from ratingopt.settings import Settings


class Effort(NamedTuple):
    """How hard a run of swaps looks."""

    tolerance: float  # also the least relative gain that counts
    newcomers: int  # tried in one pass
    rounds: int  # of the kernel, to see what a newcomer adds
    long_shots: int  # swaps solved in one pass although their estimates show no gain


QUICK = Effort(tolerance=2e-3, newcomers=15, rounds=2, long_shots=5)
THOROUGH = Effort(tolerance=1e-4, newcomers=30, rounds=4, long_shots=20)
# Where every variable has a direction, none can help by cancelling another, and a lighter search will do.
QUICK_IF_MONOTONE = QUICK._replace(rounds=1, long_shots=3)
THOROUGH_IF_MONOTONE = THOROUGH._replace(rounds=2, long_shots=8)
ADDITION_TOLERANCE = 1e-2  # of the solve that shows what a newcomer adds

# Some variables help only together, and no single swap finds them. Fresh starts do. They run in
# lanes that share nothing, so that the result is the same on one core or on several.
LANES = 2
MOST_RESTARTS = 7  # in each lane
# A lane's restarts times the cost of one: large problems get fewer.
RESTART_BUDGET = 1_300_000
# A solve costs as if it had this many terms more, and this many firms more for each term.
FIXED_TERMS, FIRMS_PER_TERM = 40, 15
# Beyond this many firms, a restart is charged extra: it costs more, and rarely gains over 1% in f.
SHORT_TABLE = 500
# Whatever they cost, if there are more candidates than the pool holds: swaps then stall more often.
FEWEST_RESTARTS_IF_WIDE, FEWEST_RESTARTS_IF_WIDE_AND_MONOTONE = 4, 1
# A lane ends early once this many restarts have led back to its best selection.
CONFIRMATIONS = 3
SURPLUS = 7  # variables that a restart draws beyond S, for elimination to choose among


def polish(problem: Problem, starts: Iterable[Solution], relaxed: Solution, settings: Settings) -> Solution:
    """The best model on at most S variables that swaps reach.

    Parameters
    ----------
    problem : The table, the classifier, q and the rules.
    starts : Solutions on at most S variables. Random restarts follow them.
    relaxed : The solution without selection. Restarts draw on its variables.
    settings : Its `max_variables` and `jobs` are used.
    """
    size = settings.max_variables
    quick, thorough = _efforts(problem)
    search = _Search(problem, size, quick)
    ends = [_best(map(search.descend, starts))]
    side_by_side = Parallel(settings.jobs, prefer="threads")
    if ends[0].objective * (1 - quick.tolerance) > relaxed.bound:
        ends = side_by_side(
            delayed(replace(search, ends=dict(search.ends)).restart)(ends[0], relaxed.variables, random)
            for random in np.random.default_rng(settings.seed).spawn(LANES)
        )
    # The thorough search can gain more from the worse of two selections.
    different = {frozenset(end.used): end for end in ends}.values()
    return _best(side_by_side(delayed(_Search(problem, size, thorough).descend)(end) for end in different))


def descend(problem: Problem, start: Solution, size: int) -> Solution:
    """One quick run of swaps from `start`, on at most `size` variables of the `problem`, with no restarts."""
    quick, _ = _efforts(problem)
    return _Search(problem, size, quick).descend(start)


def _is_monotone(problem: Problem) -> bool:
    return bool(problem.rules.signs(problem.variables).all())


def _efforts(problem: Problem) -> tuple[Effort, Effort]:
    return (QUICK_IF_MONOTONE, THOROUGH_IF_MONOTONE) if _is_monotone(problem) else (QUICK, THOROUGH)


def _best(solutions: Iterable[Solution]) -> Solution:
    return min(solutions, key=lambda solution: solution.objective)


@dataclass(frozen=True)
class _Search:
    problem: Problem
    size: int
    effort: Effort
    # Where the descent from each selection led.
    ends: dict[frozenset[int], Solution] = field(default_factory=dict)

    def restart(self, best: Solution, pool: Indices, random: np.random.Generator) -> Solution:
        """Descend from random selections, which by turns keep half of the best and none of it."""
        problem, size = self.problem, self.size
        terms = size * (size + 3) // 2 if problem.shape.curved else size
        ranked = int(np.diff(problem.pairs.sides).sum())  # a firm is ranked once in each of its matches
        surcharge = max(1, len(problem.classes) / SHORT_TABLE)
        cost = (terms + FIXED_TERMS) * (ranked + FIRMS_PER_TERM * terms) * surcharge
        confirmed = 0
        fewest = FEWEST_RESTARTS_IF_WIDE_AND_MONOTONE if _is_monotone(problem) else FEWEST_RESTARTS_IF_WIDE
        fewest *= len(pool) < len(problem.variables)
        for turn in range(np.clip(int(RESTART_BUDGET / cost), fewest, MOST_RESTARTS)):
            others = random.permutation(np.setdiff1d(pool, best.used))
            if confirmed == CONFIRMATIONS or not len(others):
                break
            kept = random.permutation(best.used)[: 0 if turn % 2 else size // 2]
            wide = rough(problem, np.append(kept, others[: size + SURPLUS - len(kept)]))
            end = self.descend(shrink(problem, wide, size, SKETCHY))
            if set(end.used) == set(best.used):
                confirmed += 1
            elif end.objective < best.objective:
                best, confirmed = end, 0
        return best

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
        cutoff = cutoff_for(current.objective, tolerance)
        for variables, nearby in self._moves(current, cutoff):
            if frozenset(variables) not in tried:
                tried.add(frozenset(variables))
                trial = kernel.solve(self.problem, variables, nearby, cutoff=cutoff, tolerance=tolerance)
                if trial.objective < cutoff:
                    return trial
        return None

    def _moves(self, current: Solution, cutoff: float) -> Iterator[tuple[Indices, Solution]]:
        """Selections that deserve a solve, each with a solution to start from."""
        if cutoff <= 0:
            return
        long_shots = []
        for new in newcomers(self.problem, current, only_helpful=True)[: self.effort.newcomers]:
            variables = np.append(current.used, new)
            wide = kernel.solve(
                self.problem,
                variables,
                current,
                cutoff=cutoff,
                tolerance=ADDITION_TOLERANCE,
                rounds=self.effort.rounds,
            )
            # A newcomer that cannot help when added cannot help when swapped in.
            if wide.bound < cutoff:
                swaps = sorted(self._ways_back(wide), key=lambda swap: swap[0])
                if swaps and swaps[0][0] < cutoff:
                    yield swaps.pop(0)[1], wide
                long_shots += [(estimate, variables, wide) for estimate, variables in swaps]
        for _, variables, wide in sorted(long_shots, key=lambda swap: swap[0])[: self.effort.long_shots]:
            yield variables, wide

    def _ways_back(self, wide: Solution) -> list[tuple[float, Indices]]:
        """The selections within `wide` that keep its last variable, each with an estimate of its f."""
        allow = self.problem.rules.allow
        for variables in (wide.variables, wide.used):
            if allow(variables, self.size):
                return [(wide.objective, variables)]
        costs, used = drop_costs(self.problem, wide)[:-1].tolist(), wide.used
        swaps = [(wide.objective + cost, used[used != old]) for old, cost in zip(used, costs, strict=False)]
        return [(estimate, rest) for estimate, rest in swaps if estimate < np.inf and allow(rest, self.size)]
