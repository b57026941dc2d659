"""TreeMix: for each arm, an average of two Bayesian trees and a regression, weighted by evidence.

A model's evidence is the log likelihood of the rewards under what it predicted just before each. Its weight
in an arm is exp(its evidence there + SHARING * its evidence in the other arms). The policy plays the highest

    mean + z (fourth central moment / 3)^(1/4),    z = z0 + growth * ln(1 + all wins / WINS_SCALE),

of the mixture. The fourth moment heeds a small chance that the arm is far better than it looks.
"""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from bandit.arrays import Floats, Indices
from bandit.chance import Stream
from bandit.jit import compiled, compiled_part
from bandit.policies import bayes_ridge, loop
from bandit.policies.checks import check_number
from bandit.policies.linucb import MOST_ENTRIES
from bandit.policies.tree_policy import TreePolicy
from bandit.trees import bayes
from bandit.trees.forest import Forest
from bandit.trees.rows import add_row
from ratingopt.errors import InputError

PRIOR_WINS = (0.3, 1.5)  # in a leaf, for each of an arm's trees
HIGHEST_PRIOR = 0.8  # a leaf's prior mean is the rate over all arms, up to this
TREES = len(PRIOR_WINS)
RIDGE, MODELS = TREES, TREES + 1  # the models are the trees, and then the regression
RIDGE_START = 1.0  # its evidence before any row
SHARING = 0.5
WINS_SCALE = 50
REGROWTH = 10  # an arm's trees grow afresh when its rows have risen by one in this many
FIRST_RENEWAL = 8  # rows


@compiled_part
def _overall_rate(state: "Mixture") -> float:
    return (state.wins[-1] + 1) / (state.forest.used[0]["rows"] + 2)


@compiled_part
def _predict(state: "Mixture", context: Floats, arm: int, count: int) -> None:
    """Set each model's moments, for the context that `standardise` was last given."""
    for tree in range(TREES):
        bayes.fill_moments(state.trees, arm * TREES + tree, context, state.moments[tree])
    rate = _overall_rate(state)
    own = (state.wins[arm] + 2 * rate) / (state.forest.trees[arm]["rows"] + 2)
    noise = (own + rate) / 2 * (1 - (own + rate) / 2)
    bayes_ridge.fill_moments(state.ridge, arm, count, rate, noise, state.moments[RIDGE])


@compiled_part
def _log_weight(evidence: Floats, arm: int, model: int) -> float:
    others = evidence[-1, model] - evidence[arm, model]
    return evidence[arm, model] + SHARING * others + RIDGE_START * (model == RIDGE)


@compiled_part
def _belief(state: "Mixture", context: Floats, arm: int) -> tuple[float, float]:
    """The mixture's mean, and the deviation of a normal with the same fourth central moment."""
    _predict(state, context, arm, bayes_ridge.standardise(state.ridge, context))
    moments, top = state.moments, -math.inf
    for model in range(MODELS):
        top = max(top, _log_weight(state.evidence, arm, model))
    total = first = second = third = fourth = 0.0
    for model in range(MODELS):
        weight = math.exp(_log_weight(state.evidence, arm, model) - top)
        total += weight
        first += weight * moments[model, 0]
        second += weight * moments[model, 1]
        third += weight * moments[model, 2]
        fourth += weight * moments[model, 3]
    mean = first / total
    central = (fourth - 4 * mean * third + 6 * mean**2 * second) / total - 3 * mean**4
    return mean, math.sqrt(math.sqrt(max(central, 0.0) / 3))


@compiled_part
def _score(state: "Mixture", context: Floats, arm: int, stream: Stream) -> float:
    if state.forest.trees[arm]["rows"] == 0:
        return math.inf
    mean, deviation = _belief(state, context, arm)
    return mean + deviation * (state.z + state.growth * math.log1p(state.wins[-1] / WINS_SCALE))


@compiled
def _fill_beliefs(state: "Mixture", contexts: Floats, means: Floats, deviations: Floats) -> None:
    for arm in range(len(state.due)):
        for row in range(len(contexts) if state.forest.trees[arm]["rows"] else 0):
            means[row, arm], deviations[row, arm] = _belief(state, contexts[row], arm)


@compiled_part
def _learn(state: "Mixture", context: Floats, arm: int, reward: int) -> None:
    count, rows = bayes_ridge.standardise(state.ridge, context), state.forest.trees[arm]["rows"]
    if rows >= max(1, state.scored[arm]):
        _predict(state, context, arm, count)
        for model in range(MODELS):
            chance = state.moments[model, 0] if reward else 1 - state.moments[model, 0]
            gain = math.log(max(chance, 1e-6))
            state.evidence[arm, model] += gain
            state.evidence[-1, model] += gain
    bayes_ridge.update(state.ridge, arm, count, reward)
    state.forest.trees[arm]["stale"] = True  # the plain tree, which only `rules` and `leaves` grow
    add_row(state.forest, context, arm, reward)
    state.wins[arm] += reward
    state.wins[-1] += reward

    regrows = rows >= state.due[arm]
    if regrows:
        state.due[arm] = rows + 1 + rows // REGROWTH
    if state.due[arm] < state.scored[arm]:  # these trees would be replaced before anything asks them
        return
    rate = min(_overall_rate(state), HIGHEST_PRIOR)
    for tree in range(TREES):
        if regrows:
            wins = PRIOR_WINS[tree]
            bayes.grow(state.trees, arm * TREES + tree, state.forest, arm, wins, wins * (1 - rate) / rate)
        else:
            bayes.update(state.trees, arm * TREES + tree, context, reward)


class Mixture(NamedTuple):
    """The state of TreeMix: its history, its trees and regressions, and the evidence for each model."""

    forest: Forest  # holds the history
    trees: bayes.BayesTrees
    ridge: bayes_ridge.BayesRidge
    z: float
    growth: float
    evidence: Floats  # [arm, model], and then the sum over the arms
    wins: Indices  # [arm], and then the sum
    due: Indices  # [arm]: the rows after which its trees next grow afresh
    scored: Indices  # [arm]: in a rebuild, the rows whose evidence is carried over
    moments: Floats  # work space: [model, power - 1]

    score, learn = _score, _learn  # type: ignore[misc]


@dataclass(frozen=True, eq=False, kw_only=True)
class TreeMix(TreePolicy):
    """Averages trees and a regression for each arm, so it suits rewards that are steps or planes alike.

    `rules` and `leaves` show a plain tree on the arm's rows, which is a summary and not the mixture itself.

    Parameters
    ----------
    arms, seed, ration_untried, max_depth, min_leaf, bins
        As for `TreePolicy`.
    split_test
        As for `TreePolicy`, but only for the tree that `rules` and `leaves` show.
    z, growth
        The bound stands z + growth * ln(1 + all wins / 50) deviations above the mean.
    """

    z: float = 0.9
    growth: float = 0.22
    bins: int | None = 64
    exact_rows: int | None = field(default=None, init=False, repr=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        check_number("z", self.z)
        check_number("growth", self.growth)

    @property
    def _stretch(self) -> int:
        return 4096

    def _state_of(self, forest: Forest, known: Floats) -> Mixture:
        arms, width = len(self.arms), known.shape[1]
        if arms * (width + 1) ** 2 > MOST_ENTRIES:
            raise InputError(f"{arms} arms with contexts of length {width} are too many for TreeMix.")
        self._memory.renew_at = max(FIRST_RENEWAL, 2 * len(known))  # the scales cannot wait for a full forest
        return Mixture(
            forest,
            bayes.new_trees(arms * TREES, forest),
            bayes_ridge.new_ridge(arms, known),
            float(self.z),
            float(self.growth),
            evidence=np.zeros((arms + 1, MODELS)),
            wins=np.zeros(arms + 1, np.int64),
            due=np.zeros(arms, np.int64),
            scored=np.zeros(arms, np.int64),
            moments=np.zeros((MODELS, 4)),
        )

    def _replay(self, state: Mixture, contexts: Floats, indices: Indices, rewards: Indices) -> None:
        """The rows that were already learnt keep the evidence that they gave at the time."""
        state.evidence[:] = self._memory.state.evidence
        state.scored[:] = np.bincount(indices[: self._memory.rows], minlength=len(self.arms))
        loop.learn(state, contexts, indices, rewards)

    def _beliefs(self, contexts: Floats) -> tuple[Floats, Floats]:
        means, deviations = np.zeros((2, len(contexts), len(self.arms)))
        _fill_beliefs(self._memory.state, contexts, means, deviations)
        return means, deviations

    def _learnt(self) -> dict[str, Any]:
        return super()._learnt() | {"evidence": self._memory.state.evidence.tolist()}

    def _restore(self, learnt: dict[str, Any]) -> None:
        evidence = self._memory.state.evidence
        evidence[:] = np.array(learnt["evidence"], float).reshape(evidence.shape)
        if not np.isfinite(evidence).all():
            raise ValueError("evidence")
        super()._restore(learnt)
