"""The interface that every policy has."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from bandit import stored
from bandit.arrays import Floats, Indices, Mask
from bandit.chance import Stream, fill_uniform, new_stream
from bandit.policies import loop
from bandit.policies.allocation import allocate, checked_floor
from bandit.policies.checks import (
    Arm,
    Context,
    Names,
    by_name,
    check_flag,
    check_whole,
    checked_arms,
    checked_contexts,
    checked_reward,
)
from bandit.policies.sample import Sample, new_sample
from ratingopt.errors import InputError
from ratingopt.runtime.writing import write_outputs

FORMAT = "bandit policy"
VERSION = 2


@dataclass
class Memory:
    """All that changes in a policy."""

    stream: Stream
    indices: dict[Arm, int]
    every_arm: Mask
    sample: Sample
    untried: set[int]  # the arms with no reward yet
    offered: set[int] = field(default_factory=set)  # the arms that were chosen while untried
    width: int | None = None  # of a context; the first one settles it
    names: Names | None = None  # of a context's values; the first context with names settles them
    state: Any = None  # see loop.py
    rows: int = 0
    renew_at: int = sys.maxsize  # the rows at which the state needs `_renew`


@dataclass(frozen=True, eq=False)
class Policy(ABC):
    """A rule that chooses an arm for a context, and learns from rewards of 0 or 1.

    A context is a row of numbers. A DataFrame, Series or dict is read by name, in any order. A call that
    raises InputError changes nothing.

    Parameters
    ----------
    arms
        The choices, which are numbers or texts.
    seed
        Fixes every random draw.
    ration_untried
        An untried arm is chosen first. If True, it then gets only an even share of the choices until its
        first reward arrives. If False, it gets them all.
    """

    arms: Sequence[Arm]
    seed: int = 0
    ration_untried: bool = field(default=True, kw_only=True)
    _memory: Memory = field(init=False, repr=False)

    def __post_init__(self) -> None:
        check_whole("seed", self.seed, 0)
        check_flag("ration_untried", self.ration_untried)
        arms = checked_arms(self.arms)
        indices, count = {arm: index for index, arm in enumerate(arms)}, len(arms)
        memory = Memory(
            new_stream(self.seed), indices, np.ones(count, bool), new_sample(count), {*range(count)}
        )
        object.__setattr__(self, "arms", arms)
        object.__setattr__(self, "_memory", memory)

    def choose(self, context: Context, available: Iterable[Arm] | None = None) -> Arm:
        """Return the arm to play.

        Parameters
        ----------
        context
            One row of numbers.
        available
            The arms to choose among. By default, all.
        """
        memory = self._memory
        values, names = self._read(context, 1)
        allowed = memory.every_arm if available is None else self._mask(available)
        self._begin(len(values), names)
        if memory.untried and self.ration_untried:
            allowed = self._rationed(allowed)
        index = loop.directly(loop.choose, memory.state, values, allowed, self._epsilon, memory.stream)
        if index in memory.untried:
            memory.offered.add(index)
        return self.arms[index]

    def update(self, context: Context, arm: Arm, reward: float) -> None:
        """Learn from one row.

        Parameters
        ----------
        context
            One row of numbers.
        arm
            The arm that was played.
        reward
            What it earned: 0 or 1.
        """
        memory = self._memory
        values, names = self._read(context, 1)
        index, won = self._index(arm), checked_reward(reward)
        self._begin(len(values), names)
        loop.directly(loop.learn_row, memory.state, memory.sample, values, index, won)
        memory.untried.discard(index)
        self._count(1)

    def update_many(self, contexts: Context, arms: Iterable[Arm], rewards: Iterable[float]) -> Self:
        """Learn from a batch of history, and return the policy.

        Parameters
        ----------
        contexts
            A table with one context to a row.
        arms, rewards
            The arm that was played in each row, and what it earned: 0 or 1.
        """
        values, names = self._read(contexts, 2)
        indices, wins = self._checked_plays(len(values), arms, rewards)
        self._begin(values.shape[1], names)
        loop.record_rows(self._memory.sample, values, indices)
        self._learn_batch(values, indices, wins)
        self._memory.untried -= set(np.unique(indices).tolist())
        return self

    def estimates(self, context: Context) -> dict[Arm, float]:
        """Return each arm's expected reward, with no bonus and no noise. It is NaN for an untried arm.

        Parameters
        ----------
        context
            One row of numbers.
        """
        means = self._beliefs_or_nan(self._read(context, 1)[0][None])[0]
        return dict(zip(self.arms, means[0].tolist(), strict=True))

    def probabilities(
        self, contexts: Context, available: Iterable[Arm] | None = None, floor: float | None = None
    ) -> Floats:
        """Return the probabilities with which `assign` draws, as an array with a column for each arm.

        Every available arm gets the floor. Of the rest, an untried arm gets an even share, and each other
        arm gets the chance that it is the best, going by the policy's estimates and their uncertainty.

        Parameters
        ----------
        contexts
            A table with one context to a row.
        available
            The arms to choose among. By default, all.
        floor
            The least probability of an available arm. By default, 0.1 divided by their number.
        """
        values = self._read(contexts, 2)[0]
        allowed = self._memory.every_arm if available is None else self._mask(available)
        least = checked_floor(floor, int(allowed.sum()))
        means, deviations = self._beliefs_or_nan(values)
        chances = np.zeros(means.shape)
        chances[:, allowed] = allocate(means[:, allowed], deviations[:, allowed], self._tried[allowed], least)
        return chances

    def assign(
        self, contexts: Context, available: Iterable[Arm] | None = None, floor: float | None = None
    ) -> tuple[list[Arm], Floats]:
        """Draw an arm for each row of a batch, and return the arms and the propensity of each.

        Parameters
        ----------
        contexts, available, floor
            As for `probabilities`.
        """
        values, names = self._read(contexts, 2)
        chances = self.probabilities(values, available, floor)
        self._begin(values.shape[1], names)
        totals = chances.cumsum(axis=1)
        indices = (totals <= self._uniform(len(values))[:, None] * totals[:, -1:]).sum(axis=1)
        return [self.arms[index] for index in indices.tolist()], chances[np.arange(len(values)), indices]

    def play(
        self,
        contexts: Context,
        outcomes: ArrayLike,
        rounds: int | None = None,
        available: Iterable[Arm] | None = None,
    ) -> Indices:
        """Choose and update over many rows at compiled speed, and return each choice's index in `arms`.

        Parameters
        ----------
        contexts
            A table with one context to a row.
        outcomes
            outcomes[row, index] is the reward for that choice, or -1 if it is unknown. A row whose reward
            is unknown teaches nothing, and does not count as a try of its arm.
        rounds
            Stop once this many rewards have been seen.
        available
            The arms to choose among. By default, all.
        """
        memory, given = self._memory, np.asarray(outcomes)
        values, names = self._read(contexts, 2)
        check_whole("rounds", rounds, 0, optional=True)
        allowed = memory.every_arm if available is None else self._mask(available)
        sound = (given == 0) | (given == 1) | (given == loop.UNSEEN)
        if given.shape != (len(values), len(self.arms)) or not sound.all():
            raise InputError("outcomes must hold 0, 1 or -1 for each row and arm.")
        self._begin(values.shape[1], names)
        table, choices = given.astype(np.int8, order="C"), np.empty(len(values), np.int64)
        row, left = 0, len(values) if rounds is None else int(rounds)
        while left and row < len(values):
            part, room = slice(row, row + self._stretch), min(left, memory.renew_at - memory.rows)
            choosing = allowed, self._epsilon, memory.stream, room, choices[part]
            used, seen = loop.play(memory.state, memory.sample, values[part], table[part], *choosing)
            row, left = row + used, left - seen
            self._count(seen)
        if memory.rows:
            memory.untried &= set(np.flatnonzero(self._plays() == 0).tolist())
        return choices[:row]

    def to_json(self) -> str:
        """Return the policy as versioned JSON, which `bandit.from_json` reads."""
        memory = self._memory
        document = {
            "policy": type(self).__name__,
            "settings": {each.name: getattr(self, each.name) for each in fields(self) if each.init},
            "random": f"{memory.stream[0]:016x}",  # as text: many JSON tools round 64-bit integers
            "context_length": memory.width,
            "names": memory.names,
            "rows": memory.rows,
            "offered": sorted(memory.offered & memory.untried),
            "sample": memory.sample[memory.sample[:, 0] > 0].tolist(),
            "learnt": None if memory.state is None else self._learnt(),
        }
        return stored.dump(document, FORMAT, VERSION)

    def save(self, path: str | Path) -> None:
        """Write the policy to a file, from which `bandit.load` gives one that makes the same later choices.

        Parameters
        ----------
        path
            The file. An earlier one is replaced only once the new one is complete.
        """
        write_outputs({Path(path): self.to_json().encode()})

    @abstractmethod
    def _new_state(self, width: int) -> Any:
        """The state before any row."""

    @abstractmethod
    def _beliefs(self, contexts: Floats) -> tuple[Floats, Floats]:
        """[row, arm]: the expected rewards, and their standard deviations. An untried arm's are unused."""

    @abstractmethod
    def _plays(self) -> Floats | Indices:
        """How many rows each arm has learnt."""

    @property
    def _tried(self) -> Mask:
        return ~np.isin(np.arange(len(self.arms)), list(self._memory.untried))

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

    def _read(self, contexts: Context, dimensions: int) -> tuple[Floats, Names | None]:
        """The contexts as numbers in the policy's own order, and the names of those."""
        ordered, names = by_name(contexts, self._memory.names)
        return checked_contexts(ordered, dimensions, self._memory.width), names

    def _begin(self, width: int, names: Names | None) -> None:
        if self._memory.state is None:
            self._memory.state = self._new_state(width)
            self._memory.width = width
        self._memory.names = names

    def _beliefs_or_nan(self, contexts: Floats) -> tuple[Floats, Floats]:
        unknown = np.full((len(contexts), len(self.arms)), np.nan)
        means, deviations = self._beliefs(contexts) if self._memory.rows else (unknown, unknown)
        return np.where(self._tried, means, unknown), np.where(self._tried, deviations, unknown)

    def _uniform(self, count: int) -> Floats:
        draws = np.empty(count)
        fill_uniform(self._memory.stream, draws)
        return draws

    def _rationed(self, allowed: Mask) -> Mask:
        """The arms that await their first reward take part in only their even share of the choices."""
        waiting = [index for index in self._memory.untried & self._memory.offered if allowed[index]]
        if not waiting:
            return allowed
        others = allowed.copy()
        others[waiting] = False
        return allowed & ~others if self._uniform(1)[0] * allowed.sum() < len(waiting) else others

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

    def _checked_plays(
        self, rows: int, arms: Iterable[Arm], rewards: Iterable[float]
    ) -> tuple[Indices, Indices]:
        if not isinstance(arms, Iterable) or not isinstance(rewards, Iterable):
            raise InputError("arms and rewards must be lists, with one entry for each context.")
        indices = np.fromiter(map(self._index, arms), np.int64)
        wins = np.fromiter(map(checked_reward, rewards), np.int64)
        if not rows == len(indices) == len(wins):
            raise InputError(f"There are {rows} contexts, {len(indices)} arms and {len(wins)} rewards.")
        return indices, wins

    def _index(self, arm: Arm) -> int:
        try:
            return self._memory.indices[arm]
        except (KeyError, TypeError):
            known = ", ".join(map(repr, self.arms[:10])) + (", ..." if len(self.arms) > 10 else "")
            raise InputError(f"There is no arm {arm!r}. The arms are {known}.") from None

    def _mask(self, available: Iterable[Arm]) -> Mask:
        mask = np.zeros(len(self.arms), bool)
        if isinstance(available, Iterable) and not isinstance(available, str):
            for arm in available:
                if isinstance(arm, bool | np.bool_) and not isinstance(self.arms[0], bool):
                    raise InputError("available must list the arms themselves, not True or False for each.")
                mask[self._index(arm)] = True
        if not mask.any():
            raise InputError("available must be a list of at least one arm.")
        return mask
