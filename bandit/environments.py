"""Made-up worlds whose true mean rewards are known. The paper does not publish its own.

All have the paper's three arms and its contexts: x1 in 0..9, x2 in 0..4 and x3 in 0..9, uniform.

tree    For each arm a full tree of depth 2 or 3. A node takes a feature that can still be split, and a
        threshold between two of its remaining values, both uniformly. Leaf means are uniform on (0.05, 0.8).
rare    The same, with every mean divided by 10.
linear  For each arm a plane with normal slopes, stretched to run from 0.05 to 0.8.
"""

from dataclasses import dataclass

import numpy as np

from bandit.arrays import Floats, Indices
from bandit.policies.loop import UNSEEN, Outcomes

ARMS = 3
LEVELS = (10, 5, 10)
LOWEST, HIGHEST = 0.05, 0.8


@dataclass(frozen=True)
class Rows:
    """What a policy meets in one set."""

    contexts: Floats
    outcomes: Outcomes
    means: Floats  # [row, arm]: the expected rewards, which only the oracle knows


@dataclass(frozen=True)
class Environment:
    """A made-up world, given by each arm's true mean reward in every context."""

    means: Floats  # [x1, x2, x3, arm]

    @classmethod
    def generate(cls, kind: str, seed: int, number: int = 0) -> "Environment":
        """Return the environment with this `number` among those of `kind` that `seed` gives."""
        random = np.random.default_rng([seed, number, 0])
        arm_means = _plane if kind == "linear" else _tree
        means = np.stack([arm_means(random) for _ in range(ARMS)], axis=-1)
        return cls(means / 10 if kind == "rare" else means)

    def draw(
        self, rounds: int, random: np.random.Generator, replay: bool = False, continuous: bool = False
    ) -> Rows:
        """Return enough rows for `rounds` rounds, drawn with `random`.

        With `replay` they are a log, which shows one uniform arm's reward. With `continuous`, a uniform
        fraction is added to each value of a context, which leaves the means as they are.
        """
        # A log matches a choice once in ARMS rows. The margin is over ten standard deviations.
        count = ARMS * (rounds + 10 * int(rounds**0.5) + 50) if replay else rounds
        grid = random.integers(LEVELS, size=(count, len(LEVELS)))
        means = self.means[tuple(grid.T)]
        outcomes = (random.random(means.shape) < means).astype(np.int8)
        if replay:
            outcomes[random.integers(ARMS, size=(count, 1)) != np.arange(ARMS)] = UNSEEN
        return Rows(grid + (random.random(grid.shape) if continuous else 0.0), outcomes, means)


def shuffled_table(contexts: Floats, classes: Indices, rounds: int, random: np.random.Generator) -> Rows:
    """Return up to `rounds` rows of a classification table, shuffled with `random`, as a bandit's rows.

    `contexts` has the features. Each of the `classes` is an arm, and naming the row's own earns the reward.
    """
    order = random.permutation(len(classes))[:rounds]
    outcomes = (classes[order, None] == np.arange(classes.max() + 1)).astype(np.int8)
    return Rows(contexts[order], outcomes, outcomes.astype(np.float32))


def _tree(random: np.random.Generator) -> Floats:
    def fill(box: Floats, depth: int) -> None:
        if depth == 0:
            box[...] = random.uniform(LOWEST, HIGHEST)
            return
        feature = random.choice(np.flatnonzero(np.array(box.shape) > 1))
        for side in np.split(box, [random.integers(1, box.shape[feature])], axis=feature):
            fill(side, depth - 1)

    means = np.empty(LEVELS)
    fill(means, int(random.integers(2, 4)))
    return means


def _plane(random: np.random.Generator) -> Floats:
    height = np.moveaxis(np.indices(LEVELS), 0, -1) @ (random.normal(size=len(LEVELS)) / LEVELS)
    return LOWEST + (HIGHEST - LOWEST) * (height - height.min()) / np.ptp(height)
