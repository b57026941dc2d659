"""The interface that every policy has."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from bandit.arrays import Floats, Indices, Mask
from bandit.chance import Stream, new_stream
from bandit.policies import loop, saved
from bandit.policies.checks import Arm, check_whole, checked_arms, checked_contexts, checked_reward
from ratingopt.errors import InputError


@dataclass
class Memory:
    """All that changes in a policy."""

    stream: Stream
    indices: dict[Arm, int]
    every_arm: Mask
    width: int | None = None  # of a context; the first one settles it
    state: Any = None  # see loop.py
    rows: int = 0
    renew_at: int = sys.maxsize  # the rows at which the state needs `_renew`


@dataclass(frozen=True, eq=False)
class Policy(ABC):
    """Chooses among `arms`, which are numbers or texts. A call that raises InputError changes nothing."""

    arms: Sequence[Arm]
    seed: int = 0
    _memory: Memory = field(init=False, repr=False)

    def __post_init__(self) -> None:
        check_whole("seed", self.seed, 0)
        arms = checked_arms(self.arms)
        indices = {arm: index for index, arm in enumerate(arms)}
        object.__setattr__(self, "arms", arms)
        object.__setattr__(self, "_memory", Memory(new_stream(self.seed), indices, np.ones(len(arms), bool)))

    def choose(self, context: ArrayLike, available: Iterable[Arm] | None = None) -> Arm:
        """The arm to play, among those `available` (all, unless given)."""
        memory = self._memory
        values = checked_contexts(context, 1, memory.width)
        allowed = memory.every_arm if available is None else self._mask(available)
        self._begin(len(values))
        index = loop.directly(loop.choose, memory.state, values, allowed, self._epsilon, memory.stream)
        return self.arms[index]

    def update(self, context: ArrayLike, arm: Arm, reward: float) -> None:
        """Learn that playing the arm in this context gave the reward, 0 or 1."""
        values = checked_contexts(context, 1, self._memory.width)
        index, won = self._index(arm), checked_reward(reward)
        self._begin(len(values))
        loop.directly(loop.learn, self._memory.state, values[None], np.array([index]), np.array([won]))
        self._count(1)

    def update_many(self, contexts: ArrayLike, arms: Iterable[Arm], rewards: Iterable[float]) -> Self:
        """Learn from a batch of history, with one context, arm and reward to a row."""
        batch = self._checked_batch(contexts, arms, rewards)
        self._begin(batch[0].shape[1])
        self._learn_batch(*batch)
        return self

    def estimates(self, context: ArrayLike) -> dict[Arm, float]:
        """Each arm's expected reward, with no bonus and no noise. NaN for an arm that was never played."""
        values = checked_contexts(context, 1, self._memory.width)
        means = self._means(values) if self._memory.rows else [np.nan] * len(self.arms)
        return dict(zip(self.arms, map(float, means), strict=True))

    def play(self, contexts: ArrayLike, outcomes: ArrayLike, rounds: int | None = None) -> Indices:
        """Choose and update over many rows at compiled speed, and return each choice's index in `arms`.

        outcomes[row, index] is the reward for that choice, or -1 if it is unknown and nothing is learnt.
        Play stops early once `rounds` rewards have been seen.
        """
        memory, given = self._memory, np.asarray(outcomes)
        values = checked_contexts(contexts, 2, memory.width)
        check_whole("rounds", rounds, 0, optional=True)
        sound = (given == 0) | (given == 1) | (given == loop.UNSEEN)
        if given.shape != (len(values), len(self.arms)) or not sound.all():
            raise InputError("outcomes must hold 0, 1 or -1 for each row and arm.")
        self._begin(values.shape[1])
        table, choices = given.astype(np.int8, order="C"), np.empty(len(values), np.int64)
        row, left = 0, len(values) if rounds is None else int(rounds)
        while left and row < len(values):
            part, room = slice(row, row + self._stretch), min(left, memory.renew_at - memory.rows)
            choosing = memory.every_arm, self._epsilon, memory.stream
            used, seen = loop.play(memory.state, values[part], table[part], *choosing, room, choices[part])
            row, left = row + used, left - seen
            self._count(seen)
        return choices[:row]

    def to_json(self) -> str:
        return saved.to_json(self)

    def save(self, path: str | Path) -> None:
        """`bandit.load` gives back a policy that makes the same later choices."""
        saved.save(self, Path(path))

    @abstractmethod
    def _new_state(self, width: int) -> Any:
        """The state before any row."""

    @abstractmethod
    def _means(self, context: Floats) -> Iterable[float]:
        """The estimates, in the order of the arms."""

    @property
    def _epsilon(self) -> float:
        return 0.0

    @property
    def _stretch(self) -> int:
        """Rows to a compiled call, during which Ctrl-C is not heard."""
        return 4096

    def _renew(self) -> None:
        """Work that is left to numpy, between compiled calls. A policy that sets `renew_at` has some."""
        raise NotImplementedError

    def _learnt(self) -> dict[str, Any]:
        """What to save of the state."""
        parts = self._memory.state._asdict()
        return {name: part.tolist() for name, part in parts.items() if isinstance(part, np.ndarray)}

    def _restore(self, learnt: dict[str, Any]) -> None:
        """The reverse of `_learnt`, on a new state."""
        for name in self._learnt():
            part = getattr(self._memory.state, name)
            part[...] = np.array(learnt[name], float).reshape(part.shape)
            if not np.isfinite(part).all():
                raise ValueError(name)

    def _begin(self, width: int) -> None:
        if self._memory.state is None:
            self._memory.state = self._new_state(width)
            self._memory.width = width

    def _count(self, rows: int) -> None:
        self._memory.rows += rows
        if self._memory.rows >= self._memory.renew_at:
            self._renew()

    def _learn_batch(self, contexts: Floats, indices: Indices, rewards: Indices) -> None:
        memory, done = self._memory, 0
        while done < len(indices):
            part = slice(done, min(len(indices), done + memory.renew_at - memory.rows))
            loop.learn(memory.state, contexts[part], indices[part], rewards[part])
            done = part.stop
            self._count(part.stop - part.start)

    def _checked_batch(
        self, contexts: ArrayLike, arms: Iterable[Arm], rewards: Iterable[float]
    ) -> tuple[Floats, Indices, Indices]:
        values = checked_contexts(contexts, 2, self._memory.width)
        if not isinstance(arms, Iterable) or not isinstance(rewards, Iterable):
            raise InputError("arms and rewards must be lists, with one entry for each context.")
        indices = np.fromiter(map(self._index, arms), np.int64)
        wins = np.fromiter(map(checked_reward, rewards), np.int64)
        if not len(values) == len(indices) == len(wins):
            raise InputError(
                f"There are {len(values)} contexts, {len(indices)} arms and {len(wins)} rewards."
            )
        return values, indices, wins

    def _index(self, arm: Arm) -> int:
        try:
            return self._memory.indices[arm]
        except (KeyError, TypeError):
            known = ", ".join(map(repr, self.arms[:10])) + (", ..." if len(self.arms) > 10 else "")
            raise InputError(f"There is no arm {arm!r}. The arms are {known}.") from None

    def _mask(self, available: Iterable[Arm]) -> Mask:
        flags = np.zeros(len(self.arms), bool)
        if isinstance(available, Iterable) and not isinstance(available, str):
            for arm in available:
                if isinstance(arm, bool | np.bool_) and not isinstance(self.arms[0], bool):
                    raise InputError("available must list the arms themselves, not True or False for each.")
                flags[self._index(arm)] = True
        if not flags.any():
            raise InputError("available must be a list of at least one arm.")
        return flags
