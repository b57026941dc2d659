"""Running policies side by side. Within a set they all meet the same rows."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import stdtrit

from bandit.arrays import Floats, Indices
from bandit.catalogue import PAPER_ORDER
from bandit.environments import Environment, Rows
from bandit.policies.loop import UNSEEN
from bandit.policies.registry import new_policy
from ratingopt.runtime.parallel import in_parallel

Draw = Callable[[np.random.Generator], Rows]  # one set's rows, from one environment
POINTS = 50  # on a curve, at even steps; a few more stand at round numbers


@dataclass(frozen=True)
class Plan:
    """What a study runs: its policies, its numbers of rounds and sets, its seed and its cores."""

    policies: Sequence[str]
    rounds: int
    sets: int
    seed: int = 0
    jobs: int = -1


@dataclass(frozen=True)
class Results:
    """What a study measured. Arrays run over [environment, set, policy], and curves then over `rounds`."""

    plan: Plan
    rounds: Indices
    reward: Floats  # the mean reward up to that round
    regret: Floats  # the oracle's expected rewards less the policy's, summed up to that round
    oracle: Floats  # the oracle's expected mean reward up to that round
    fewest_plays: Floats  # of any arm
    seconds: Floats

    def interval(self, measure: Floats) -> tuple[Floats, Floats]:
        """Return the mean of `measure` and the half-width of its 95% interval.

        Both are taken over the environments or, if there is only one, over its sets.
        """
        units = measure.mean(axis=1) if len(measure) > 1 else measure[0]
        count = len(units)
        return units.mean(axis=0), stdtrit(count - 1, 0.975) * deviation(units) / np.sqrt(count)

    def in_order(self, names: Sequence[str]) -> int | None:
        """Return the number of environments in which mean rewards fall in the order of `names`.

        Returns None unless all those policies ran.
        """
        if not set(names) <= set(self.plan.policies):
            return None
        means = self.reward[..., -1].mean(axis=1)[:, [self.plan.policies.index(name) for name in names]]
        return int((np.diff(means) < 0).all(axis=1).sum())

    def orderings(self) -> dict[str, dict[str, int | None]]:
        """Return, for the printed and the sound forms, how often the paper's ordering holds.

        Environments are counted for the whole ordering, and for TreeUCB over TreeBootstrap alone.
        """
        forms = {"printed": [f"printed-{name}" for name in PAPER_ORDER], "sound": list(PAPER_ORDER)}
        return {
            form: {"whole": self.in_order(names), "treeucb_over_treebootstrap": self.in_order(names[:2])}
            for form, names in forms.items()
        }


def deviation(units: Floats) -> Floats:
    """Return the sample standard deviation of `units` along the first axis, or NaN for a single unit."""
    return units.std(axis=0, ddof=1) if len(units) > 1 else np.full(units.shape[1:], np.nan)


def made_up(plan: Plan, kind: str, count: int, replay: bool = False, continuous: bool = False) -> list[Draw]:
    """Return a way to draw rows from each of the first `count` environments of `kind` that `plan` seeds.

    None is picked or passed over. `replay` and `continuous` are as for `Environment.draw`.
    """
    worlds = (Environment.generate(kind, plan.seed, number) for number in range(count))
    return [partial(world.draw, plan.rounds, replay=replay, continuous=continuous) for world in worlds]


def compare(plan: Plan, environments: Sequence[Draw]) -> Results:
    """Play every policy of `plan` on the same sets from each of `environments`, and return the results."""
    steps = np.ceil(np.arange(1, POINTS + 1) * plan.rounds / POINTS)
    round_numbers = np.outer(10 ** np.arange(1, 7), [1, 2, 5]).ravel()
    rounds = np.union1d(steps, round_numbers[round_numbers < plan.rounds]).astype(np.int64)
    for name in plan.policies:  # compile now, outside the timings
        new_policy(name, [0], 0).play(np.zeros((300, 1)), np.zeros((300, 1)))

    tasks = [(draw, index, number) for index, draw in enumerate(environments) for number in range(plan.sets)]
    sets = in_parallel(lambda task: _one_set(plan, rounds, *task), tasks, plan.jobs, "Sets")
    measures = (np.array(each) for each in zip(*(run for done in sets for run in done), strict=True))
    shape = len(environments), plan.sets, len(plan.policies)
    return Results(plan, rounds, *(each.reshape(shape + each.shape[1:]) for each in measures))


def _one_set(
    plan: Plan, rounds: Indices, draw: Draw, environment: int, number: int
) -> list[tuple[Floats, Floats, Floats, float, float]]:
    """Every seed follows from the set's index, so neither the jobs nor the other policies matter."""
    random = np.random.default_rng([plan.seed, environment, number + 1])
    rows, seed = draw(random), int(random.integers(2**63))
    best, arms = rows.means.max(axis=1), rows.means.shape[1]
    runs = []
    for name in plan.policies:
        started = time.perf_counter()
        choices = new_policy(name, range(arms), seed).play(rows.contexts, rows.outcomes, plan.rounds)
        seconds = time.perf_counter() - started
        kept = np.flatnonzero(rows.outcomes[np.arange(len(choices)), choices] != UNSEEN)
        played = kept, choices[kept]
        reward = rows.outcomes[played].cumsum()[rounds - 1] / rounds
        regret = (best[kept] - rows.means[played]).cumsum(dtype=float)[rounds - 1]
        fewest = np.bincount(played[1], minlength=arms).min()
        runs.append((reward, regret, best[kept].cumsum(dtype=float)[rounds - 1] / rounds, fewest, seconds))
    return runs
