"""Other tools behind `choose` and `update`. MABWiser and Vowpal Wabbit are not dependencies:

    pip install mabwiser vowpalwabbit

Their tuned settings were the best of a few on the environments of seed 1000, as ours were.
"""

import time
from collections.abc import Callable
from dataclasses import astuple, replace
from functools import partial
from typing import Any

import numpy as np
from scipy import stats
from sklearn.tree import DecisionTreeClassifier

from bandit.arrays import Floats
from bandit.bounds import Z_95, wald
from bandit.environments import Rows


def drive(policy: Any, rows: Rows) -> tuple[float, float]:
    """The regret and the CPU seconds, through one `choose` and one `update` a round."""
    contexts, outcomes, choices = list(rows.contexts), rows.outcomes.tolist(), []
    started = time.process_time()
    for context, outcome in zip(contexts, outcomes, strict=True):
        arm = policy.choose(context)
        policy.update(context, arm, outcome[arm])
        choices.append(arm)
    seconds = time.process_time() - started
    return float((rows.means.max(axis=1) - rows.means[np.arange(len(choices)), choices]).sum()), seconds


class Refitting:
    """The paper's Algorithm 2, line by line, on scikit-learn."""

    def __init__(self, arms: range, seed: int) -> None:
        self.random = np.random.default_rng(seed)
        self.contexts: list[list[Floats]] = [[] for _ in arms]
        self.rewards: list[list[int]] = [[] for _ in arms]

    def choose(self, context: Floats) -> int:
        bounds = np.full(len(self.rewards), np.inf)
        for arm, rewards in enumerate(self.rewards):
            if rewards:
                tree = DecisionTreeClassifier().fit(np.array(self.contexts[arm]), rewards)
                leaf = tree.apply(context[None])[0]
                rows = tree.tree_.n_node_samples[leaf]
                bounds[arm] = wald(round(rows * tree.tree_.value[leaf, 0] @ tree.classes_), rows, Z_95)
        return int(self.random.choice(np.flatnonzero(bounds == bounds.max())))

    def update(self, context: Floats, arm: int, reward: int) -> None:
        self.contexts[arm].append(context)
        self.rewards[arm].append(reward)


class TreeBandit:
    """MABWiser's. Its partial_fit never splits a tree again, so `refit` does as rows grow by a tenth."""

    def __init__(
        self, arms: range, seed: int, leaves: str = "ThompsonSampling", refit: bool = True, **tree: Any
    ) -> None:
        from mabwiser.mab import MAB, LearningPolicy, NeighborhoodPolicy

        self.model = MAB(
            list(arms), getattr(LearningPolicy, leaves)(), NeighborhoodPolicy.TreeBandit(tree), seed
        )
        self.arms, self.refit, self.refit_at = arms, refit, len(arms)
        self.history: list[tuple[int, int, Floats]] = []

    def choose(self, context: Floats) -> int:
        if len(self.history) < len(self.arms):  # it cannot start with no data
            return len(self.history)
        return self.model.predict(context[None])

    def update(self, context: Floats, arm: int, reward: int) -> None:
        self.history.append((arm, reward, context))
        if len(self.history) == self.refit_at:
            self.model.fit(*map(np.array, zip(*self.history, strict=True)))
            self.refit_at += (1 + self.refit_at // 10) * self.refit
        elif len(self.history) > len(self.arms):
            self.model.partial_fit([arm], [reward], context[None])


class SquareCB:
    """Vowpal Wabbit's, with a linear model for each arm. Zeros are left out, as its format allows."""

    def __init__(self, arms: range, seed: int) -> None:
        from vowpalwabbit import Workspace

        self.model = Workspace("--cb_explore_adf --squarecb -q ca --quiet")
        self.random = np.random.default_rng(seed)
        self.actions = [f"|a arm{arm}" for arm in arms]

    def choose(self, context: Floats) -> int:
        features = " ".join(f"x{index}:{value:g}" for index, value in enumerate(context.tolist()) if value)
        self.shared = f"shared |c {features}"
        self.chances = np.array(self.model.predict([self.shared, *self.actions]))
        totals = self.chances.cumsum()
        return int(totals.searchsorted(self.random.random() * totals[-1]))

    def update(self, context: Floats, arm: int, reward: int) -> None:
        actions = self.actions.copy()
        actions[arm] = f"0:{-reward}:{self.chances[arm]} {actions[arm]}"
        self.model.learn([self.shared, *actions])


def standardised(rows: Rows) -> Rows:
    """For Vowpal Wabbit, which does better so. Indicators stay as they are, and so stay sparse."""
    x = rows.contexts
    is_indicator = np.isin(x, (0, 1)).all(axis=0)
    return replace(
        rows, contexts=np.where(is_indicator, x, (x - x.mean(axis=0)) / np.maximum(x.std(axis=0), 1e-9))
    )


def one_hot(rows: Rows) -> Rows:
    """The paper's contexts as categories, with which Vowpal Wabbit does best."""
    return replace(rows, contexts=np.hstack([np.eye(10)[column] for column in rows.contexts.T.astype(int)]))


def side_by_side(
    entrants: dict[str, tuple[Any, Callable[[Rows], Rows] | None]], sets: list[Rows]
) -> tuple[dict[str, float], dict[str, float]]:
    """Each entrant's mean regret and CPU seconds. Prints them, with the gap to the first's regret."""
    regrets, times = {}, {}
    for name, (kind, prepare) in entrants.items():
        arms, prepared = range(sets[0].means.shape[1]), list(map(prepare, sets)) if prepare else sets
        drive(kind(arms, 0), Rows(*(part[:300] for part in astuple(prepared[0]))))  # loads or compiles
        runs = [drive(kind(arms, seed), rows) for seed, rows in enumerate(prepared)]
        regrets[name], seconds = np.transpose(runs)
        times[name] = seconds.mean()
        gaps = regrets[name] - next(iter(regrets.values()))
        margin = stats.t.ppf(0.975, len(gaps) - 1) * stats.sem(gaps)
        print(
            f"  {name:46} regret {regrets[name].mean():7.1f}  gap {gaps.mean():+7.1f} +/- {margin:5.1f}  "
            f"{seconds.mean():7.3f} s",
            flush=True,
        )
    return {name: each.mean() for name, each in regrets.items()}, times


TunedTreeBandit = partial(TreeBandit, max_leaf_nodes=4, min_samples_leaf=5)
VOWPAL = "Vowpal Wabbit SquareCB"


def speed_target(seconds: dict[str, float]) -> dict[str, bool]:
    ratio = seconds[VOWPAL] / seconds["TreeMix"]
    return {f"TreeMix is {ratio:.1f} times as fast as Vowpal Wabbit, at least 2": ratio >= 2}
