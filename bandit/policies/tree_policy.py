"""What the two tree policies share: the trees' settings, their history and their rules."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bandit.arrays import Floats, Indices
from bandit.policies import loop
from bandit.policies.base import Policy
from bandit.policies.checks import Arm, check_number, check_whole, checked_contexts
from bandit.trees.cart import fitted_leaf
from bandit.trees.forest import ROW, Forest, history_of, new_forest
from bandit.trees.rules import rules_of
from ratingopt.errors import InputError


@dataclass(frozen=True, eq=False, kw_only=True)
class TreePolicy(Policy):
    split_test: float = 1.0  # a split needs a chi-square of this many times ln(the arm's rows)
    max_depth: int | None = None
    min_leaf: int = 1
    bins: int | None = 256  # a feature with more values is split at its quantiles; None: anywhere
    exact_rows: int | None = 32  # splits are chosen anew after every row up to here; None: always

    def __post_init__(self) -> None:
        super().__post_init__()
        check_number("split_test", self.split_test)
        check_whole("max_depth", self.max_depth, 0, optional=True)
        check_whole("min_leaf", self.min_leaf, 1)
        check_whole("bins", self.bins, 2, optional=True)
        check_whole("exact_rows", self.exact_rows, 1, optional=True)

    def leaves(self, context: ArrayLike) -> dict[Arm, tuple[int, int]]:
        """For each arm, the rows and the wins in the context's leaf."""
        values = checked_contexts(context, 1, self._memory.width)
        if not self._memory.rows:
            return dict.fromkeys(self.arms, (0, 0))
        forest = self._true_forest()
        return {arm: fitted_leaf(forest, index, values) for index, arm in enumerate(self.arms)}

    def rules(self, arm: Arm, names: Sequence[str] | None = None) -> str:
        """The arm's tree, one leaf to a line. Features are x1, x2 and so on, unless they have `names`."""
        index, width = self._index(arm), self._memory.width
        if width is None or not self._memory.state.forest.trees[index]["rows"]:
            return "never played"
        if names is not None and len(names) != width:
            raise InputError(f"There are {len(names)} names for contexts of length {width}.")
        labels = [f"x{number + 1}" for number in range(width)] if names is None else list(names)
        return rules_of(self._true_forest(), index, labels)

    @abstractmethod
    def _state_of(self, forest: Forest, exact_rows: int) -> Any:
        """The state round an empty forest."""

    @property
    def _stretch(self) -> int:
        # Where every row refits, a row takes time in proportion to those before it.
        refitted = min(self._memory.rows, self.exact_rows or ROW)
        return min(super()._stretch, 1 + 2**20 // (1 + refitted))

    def _true_forest(self) -> Forest:
        """A forest whose trees stand on the history itself, not on a resample."""
        forest: Forest = self._memory.state.forest
        return forest

    def _means(self, context: Floats) -> list[float]:
        return [wins / rows if rows else np.nan for rows, wins in self.leaves(context).values()]

    def _new_state(self, width: int) -> Any:
        return self._empty_state(np.empty((0, width)))

    def _empty_state(self, known: Floats) -> Any:
        forest = new_forest(len(self.arms), known, self.max_depth, self.min_leaf, self.split_test, self.bins)
        self._memory.renew_at = len(forest.history)
        return self._state_of(forest, min(int(self.exact_rows or ROW), ROW))

    def _rebuild(self, contexts: Floats, indices: Indices, rewards: Indices, binned_rows: int) -> None:
        state = self._empty_state(contexts[:binned_rows])
        if len(indices) >= len(state.forest.history):
            raise ValueError("binned_rows")
        loop.learn(state, contexts, indices, rewards)
        self._memory.state, self._memory.rows = state, len(indices)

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
        batch = self._checked_batch(contexts, learnt["arms"], learnt["rewards"])
        self._rebuild(*batch, learnt["binned_rows"])
