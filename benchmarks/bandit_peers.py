"""Other tools behind `choose` and `update`. MABWiser and Vowpal Wabbit are not dependencies:

    pip install mabwiser vowpalwabbit

Their tuned settings were the best of a few on the environments of seed 1000, as ours were.
"""

import time
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from bandit.bounds import Z_95, wald
from bandit.environments import Rows
from ratingopt.arrays import Floats


def drive(policy: Any, rows: Rows) -> tuple[float, float]:
    """The regret and the seconds, through one `choose` and one `update` a round."""
    contexts, outcomes, choices = list(rows.contexts), rows.outcomes.tolist(), []
    started = time.perf_counter()
    for context, outcome in zip(contexts, outcomes, strict=True):
        arm = policy.choose(context)
        policy.update(context, arm, outcome[arm])
        choices.append(arm)
    seconds = time.perf_counter() - started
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
    """MABWiser's. Its partial_fit never splits a tree again, so we refit as the rows grow by a tenth."""

    def __init__(self, arms: range, seed: int, leaves: str = "ThompsonSampling", **tree: Any) -> None:
        from mabwiser.mab import MAB, LearningPolicy, NeighborhoodPolicy

        self.model = MAB(
            list(arms), getattr(LearningPolicy, leaves)(), NeighborhoodPolicy.TreeBandit(tree), seed
        )
        self.arms, self.refit_at = arms, len(arms)
        self.history: list[tuple[int, int, Floats]] = []

    def choose(self, context: Floats) -> int:
        if len(self.history) < len(self.arms):  # it cannot start with no data
            return len(self.history)
        return self.model.predict(context[None])

    def update(self, context: Floats, arm: int, reward: int) -> None:
        self.history.append((arm, reward, context))
        if len(self.history) == self.refit_at:
            self.model.fit(*map(np.array, zip(*self.history, strict=True)))
            self.refit_at += 1 + self.refit_at // 10
        elif len(self.history) > len(self.arms):
            self.model.partial_fit([arm], [reward], context[None])


class SquareCB:
    """Vowpal Wabbit's, with a linear model for each arm. Zeros are left out, as its format allows."""

    def __init__(self, arms: range, seed: int, options: str = "") -> None:
        from vowpalwabbit import Workspace

        self.model = Workspace(f"--cb_explore_adf --squarecb -q ca --quiet {options}")
        self.random = np.random.default_rng(seed)
        self.actions = [f"|a arm{arm}" for arm in arms]

    def choose(self, context: Floats) -> int:
        features = " ".join(f"x{place}:{value:g}" for place, value in enumerate(context.tolist()) if value)
        self.shared = f"shared |c {features}"
        self.chances = np.array(self.model.predict([self.shared, *self.actions]))
        totals = self.chances.cumsum()
        return int(totals.searchsorted(self.random.random() * totals[-1]))

    def update(self, context: Floats, arm: int, reward: int) -> None:
        actions = self.actions.copy()
        actions[arm] = f"0:{-reward}:{self.chances[arm]} {actions[arm]}"
        self.model.learn([self.shared, *actions])


def standardised(rows: Rows) -> Rows:
    """For Vowpal Wabbit, which does better so. Flags stay as they are, and so stay sparse."""
    x = rows.contexts
    is_flag = np.isin(x, (0, 1)).all(axis=0)
    return replace(
        rows, contexts=np.where(is_flag, x, (x - x.mean(axis=0)) / np.maximum(x.std(axis=0), 1e-9))
    )
