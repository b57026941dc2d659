"""What the tree policies share: the trees' settings, their history and their rules."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bandit.arrays import Floats, Indices
from bandit.bounds import rate_beliefs
from bandit.policies import loop
from bandit.policies.base import Policy
from bandit.policies.checks import Arm, Context, check_number, check_whole, checked_contexts
from bandit.trees.cart import fill_leaves, fitted_leaf
from bandit.trees.forest import ROW, Forest, history_of, new_forest
from bandit.trees.rules import rules_of
from ratingopt.errors import InputError


@dataclass(frozen=True, eq=False, kw_only=True)
class TreePolicy(Policy):
    """A policy that keeps its whole history, and a decision tree for each arm.

    Parameters
    ----------
    arms, seed, ration_untried
        As for `Policy`.
    split_test
        A split needs a chi-square of this many times ln(the arm's rows).
    max_depth, min_leaf
        The greatest depth of a tree, or None, and the fewest rows in a leaf.
    bins
        A feature with more values than this is split only at its quantiles. With None it is split anywhere.
    exact_rows
        Splits are chosen anew after every row up to here, and then ever less often. With None, always.
    """

    split_test: float = 1.0
    max_depth: int | None = None
    min_leaf: int = 1
    bins: int | None = 256
    exact_rows: int | None = 32

    def __post_init__(self) -> None:
        super().__post_init__()
        check_number("split_test", self.split_test)
        check_whole("max_depth", self.max_depth, 0, optional=True)
        check_whole("min_leaf", self.min_leaf, 1)
        check_whole("bins", self.bins, 2, optional=True)
        check_whole("exact_rows", self.exact_rows, 1, optional=True)

    def leaves(self, context: Context) -> dict[Arm, tuple[int, int]]:
        """Return, for each arm, the rows and the wins in the context's leaf.

        Parameters
        ----------
        context
            One row of numbers.
        """
        values = self._read(context, 1)[0]
        if not self._memory.rows:
            return dict.fromkeys(self.arms, (0, 0))
        forest = self._true_forest()
        return {arm: fitted_leaf(forest, index, values) for index, arm in enumerate(self.arms)}

    def rules(self, arm: Arm, names: Sequence[str] | None = None) -> str:
        """Return an arm's tree as text, with one leaf to a line.

        Parameters
        ----------
        arm
            The arm.
        names
            A name for each feature. By default they are those of the contexts, or else x1, x2 and so on.
        """
        index, width = self._index(arm), self._memory.width
        names = self._memory.names if names is None else names
        if width is None or not self._memory.state.forest.trees[index]["rows"]:
            return "never played"
        if names is not None and len(names) != width:
            raise InputError(f"There are {len(names)} names for contexts of length {width}.")
        labels = [f"x{number + 1}" for number in range(width)] if names is None else list(names)
        return rules_of(self._true_forest(), index, labels)

    @abstractmethod
    def _state_of(self, forest: Forest, known: Floats) -> Any:
        """The state round an empty forest, whose bins come from the `known` contexts."""

    @property
    def _exact_rows(self) -> int:
        return min(int(self.exact_rows or ROW), ROW)

    @property
    def _stretch(self) -> int:
        # Where every row refits, a row takes time in proportion to those before it.
        refitted = min(self._memory.rows, self._exact_rows)
        return min(super()._stretch, 1 + 2**20 // (1 + refitted))

    def _true_forest(self) -> Forest:
        """A forest whose trees stand on the history itself, not on a resample."""
        forest: Forest = self._memory.state.forest
        return forest

    def _beliefs(self, contexts: Floats) -> tuple[Floats, Floats]:
        rows, wins = np.empty((2, len(contexts), len(self.arms)))
        fill_leaves(self._true_forest(), contexts, rows, wins)
        return rate_beliefs(wins, rows)

    def _plays(self) -> Indices:
        plays: Indices = self._memory.state.forest.trees["rows"]
        return plays

    def _new_state(self, width: int) -> Any:
        return self._empty_state(np.empty((0, width)))

    def _empty_state(self, known: Floats) -> Any:
        forest = new_forest(len(self.arms), known, self.max_depth, self.min_leaf, self.split_test, self.bins)
        self._memory.renew_at = len(forest.history)
        return self._state_of(forest, known)

    def _rebuild(self, contexts: Floats, indices: Indices, rewards: Indices, binned_rows: int) -> None:
        state = self._empty_state(contexts[:binned_rows])
        if len(indices) >= len(state.forest.history):
            raise ValueError("binned_rows")
        self._replay(state, contexts, indices, rewards)
        self._memory.state, self._memory.rows = state, len(indices)

    def _replay(self, state: Any, contexts: Floats, indices: Indices, rewards: Indices) -> None:
        """Teach the whole history to the empty state that is about to replace the present one."""
        loop.learn(state, contexts, indices, rewards)

    def _renew(self) -> None:
        """The forest is full: move to one of twice the size, with bins that suit the history so far."""
        self._rebuild(*history_of(self._memory.state.forest), self._memory.rows)

    def _learn_batch(self, contexts: Floats, indices: Indices, rewards: Indices) -> None:
        memory = self._memory
        if memory.rows + len(indices) < memory.renew_at:
            super()._learn_batch(contexts, indices, rewards)
        else:
            # The bins must come from the whole batch, which may be sorted.
            parts = zip(history_of(memory.state.forest), (contexts, indices, rewards), strict=True)
            joined: list[Any] = [np.concatenate(pair) for pair in parts]
            self._rebuild(joined[0], joined[1], joined[2], len(joined[0]))

    def _learnt(self) -> dict[str, Any]:
        forest = self._memory.state.forest
        contexts, indices, rewards = history_of(forest)
        return {
            "binned_rows": int(forest.used[0]["binned_rows"]),
            "contexts": contexts.tolist(),
            "arms": [self.arms[index] for index in indices],
            "rewards": rewards.tolist(),
        }

    def _restore(self, learnt: dict[str, Any]) -> None:
        contexts = learnt["contexts"] or np.empty((0, self._memory.width or 0))
        values = checked_contexts(contexts, 2, self._memory.width)
        indices, rewards = self._checked_plays(len(values), learnt["arms"], learnt["rewards"])
        loop.record_rows(self._memory.sample, values, indices)  # a version 1 file holds no sample
        self._rebuild(values, indices, rewards, learnt["binned_rows"])
