"""TreeBootstrap, the paper's Algorithm 1: fit each tree to a resample, and play the best leaf mean.

It is due to Elmachtoub, McNellis, Oh and Petrik (UAI 2017).
"""

import math
from dataclasses import dataclass, field, fields
from typing import NamedTuple

import numpy as np

from bandit.arrays import Floats, Indices
from bandit.chance import Stream, new_stream, scramble, uniform
from bandit.jit import compiled_part
from bandit.policies.checks import check_number
from bandit.policies.tree_policy import TreePolicy
from bandit.policies.tree_ucb import TreeUCB
from bandit.trees.cart import leaf, replant
from bandit.trees.forest import NONE, ROW, Forest, history_of
from bandit.trees.rows import add_row, refit_gap


@compiled_part
def _resample(state: "Resampled", arm: int, stream: Stream) -> None:
    """Draw as many rows as the arm has, with replacement, and start its tree again on them."""
    cells, pool = state.forest.cells, state.pool
    rows, index = 0, state.forest.trees[arm]["newest"]
    while index != NONE:
        cell = cells[index]
        for row in range(cell["seen"] // ROW):
            pool[rows] = 2 * index + (row < cell["seen"] % ROW)
            rows += 1
        cell["fitted"] = cell["current"] = 0
        index = cell["older"]
    for _ in range(rows):
        drawn = pool[int(uniform(stream) * rows)]
        cell = cells[drawn // 2]
        cell["fitted"] = cell["current"] = cell["fitted"] + ROW + drawn % 2
    replant(state.forest, arm)


@compiled_part
def _hold_sample(state: "Resampled", arm: int) -> None:
    """A sample that serves several rounds follows from the seed and the history, so it need not be saved."""
    rows = state.forest.used[0]["rows"]
    due = rows - rows % refit_gap(rows, state.exact_rows)
    state.held[0] = scramble(state.held[1] + np.uint64(due * len(state.forest.trees) + arm))
    _resample(state, arm, state.held)


@compiled_part
def _score(state: "Resampled", context: Floats, arm: int, stream: Stream) -> float:
    forest = state.forest
    if forest.trees[arm]["rows"] == 0:
        return math.inf
    if refit_gap(forest.used[0]["rows"], state.exact_rows) == 1:
        _resample(state, arm, stream)
    elif forest.trees[arm]["stale"]:
        _hold_sample(state, arm)
    rows, wins = leaf(forest, arm, context)
    win, loss = -state.prior * math.log(1 - uniform(stream)), -state.prior * math.log(1 - uniform(stream))
    return (wins + win) / (rows + win + loss)


@compiled_part
def _learn(state: "Resampled", context: Floats, arm: int, reward: int) -> None:
    trees, rows = state.forest.trees, state.forest.used[0]["rows"] + 1
    if rows % refit_gap(rows, state.exact_rows) == 0:
        for each in range(len(trees)):
            trees[each]["stale"] = True
    elif trees[arm]["stale"]:
        _hold_sample(state, arm)
    add_row(state.forest, context, arm, reward)


class Resampled(NamedTuple):
    """The state of TreeBootstrap: its forest, its settings, and what it needs to resample the rows."""

    forest: Forest
    exact_rows: int
    prior: float
    held: Stream  # the stream of a held sample, then the seed that all such streams start from
    pool: Indices  # work space

    score, learn = _score, _learn  # type: ignore[misc]


@dataclass(frozen=True, eq=False, kw_only=True)
class TreeBootstrap(TreePolicy):
    """Fits each arm's tree to a resample of its rows, and plays the arm whose leaf has the best mean.

    Parameters
    ----------
    arms, seed, ration_untried, split_test, max_depth, min_leaf, bins, exact_rows
        As for `TreePolicy`.
    prior
        Each leaf also holds a made-up win and loss, whose random weights have this mean. Without them, an
        arm that has only lost would never be played again.
    """

    prior: float = 0.5
    split_test: float = 2.0
    exact_rows: int | None = 64
    _unsampled: TreeUCB = field(init=False, repr=False)  # the trees of the true history, for estimates

    def __post_init__(self) -> None:
        super().__post_init__()
        check_number("prior", self.prior)
        shared = {each.name: getattr(self, each.name) for each in fields(TreePolicy) if each.init}
        object.__setattr__(self, "_unsampled", TreeUCB(**shared))

    def _state_of(self, forest: Forest, known: Floats) -> Resampled:
        held, pool = np.repeat(new_stream(self.seed), 2), np.zeros(len(forest.history), np.int64)
        return Resampled(forest, self._exact_rows, float(self.prior), held, pool)

    def _true_forest(self) -> Forest:
        twin, forest = self._unsampled, self._memory.state.forest
        if twin._memory.renew_at != self._memory.renew_at or not twin._memory.rows:
            twin._rebuild(*history_of(forest), forest.used[0]["binned_rows"])
        elif twin._memory.rows < self._memory.rows:
            twin._learn_batch(*history_of(forest, twin._memory.rows))
        return twin._true_forest()


@dataclass(frozen=True, eq=False, kw_only=True)
class PrintedTreeBootstrap(TreeBootstrap):
    """`TreeBootstrap`, with the same parameters and the paper's values: a fresh, full tree at each choice."""

    prior: float = 0.0
    split_test: float = 0.0
    bins: int | None = None
    exact_rows: int | None = None
