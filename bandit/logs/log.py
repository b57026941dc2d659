"""A log of past choices."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
from numpy.typing import ArrayLike

from bandit.arrays import Floats, Indices, Mask
from bandit.logs import checks
from bandit.logs.availability import find_available, periods
from bandit.policies.checks import (
    Arm,
    Context,
    Names,
    by_name,
    checked_arms,
    checked_contexts,
    checked_rewards_or_pending,
)
from ratingopt.errors import InputError

SMALLEST_PROPENSITY = 1e-12


@dataclass(frozen=True)
class Log:
    """Past choices and their rewards, in order of time. `Log.of` checks the data and builds one.

    Parameters
    ----------
    arms
        The different arms.
    contexts, indices, rewards, propensities
        For each row: its context, its arm's index in `arms`, its reward, and the chance that its arm had.
    available
        [row, arm]: whether the arm was on offer.
    names
        The names of the contexts' columns, if they have any.
    pending
        How many rows were left out because their rewards are not yet known.
    """

    arms: tuple[Arm, ...]
    contexts: Floats
    indices: Indices
    rewards: Indices
    propensities: Floats
    available: Mask
    names: Names | None = None
    pending: int = 0

    @classmethod
    def of(
        cls,
        contexts: Context,
        arms: Iterable[Arm],
        rewards: Iterable[float | None],
        propensities: ArrayLike | None = None,
        names: Iterable[str] | None = None,
        shuffle: int | None = None,
    ) -> "Log":
        """Build a log, or raise InputError if estimates from it would be biased.

        Parameters
        ----------
        contexts
            A table of numbers, or a DataFrame, with one context to a row.
        arms
            The arm that was played in each row.
        rewards
            0 or 1 for each row, or None or NaN if it is still pending.
        propensities
            The chance that each row's arm had. Without them, the arms on offer must have been equally likely.
        names
            A name for each column of the contexts. By default they are a DataFrame's own.
        shuffle
            A seed for a new order of the rows, for a log that is not in order of time.
        """
        table, columns = by_name(contexts, None)
        values, played = checked_contexts(table, 2, None), list(arms)
        columns = columns if names is None else tuple(map(str, names))
        if columns is not None and len(columns) != values.shape[1]:
            raise InputError(f"There are {len(columns)} names for contexts of length {values.shape[1]}.")
        if len(set(played)) < 2:
            raise InputError("The log must hold at least two different arms.")
        known = tuple(sorted(checked_arms(dict.fromkeys(played)), key=_rank))
        index_of = {arm: index for index, arm in enumerate(known)}
        indices, wins = np.array([index_of[arm] for arm in played]), checked_rewards_or_pending(rewards)
        chances = np.full(len(indices), 1 / len(known))
        if propensities is not None:
            chances = np.array(propensities, float)
        if not (len(values),) == indices.shape == wins.shape == chances.shape:
            raise InputError("A log needs one context, arm, reward and propensity to a row.")
        if not ((chances >= SMALLEST_PROPENSITY) & (chances <= 1)).all():
            raise InputError("A propensity must be above 0 and at most 1.")

        order = slice(None) if shuffle is None else np.random.default_rng(shuffle).permutation(len(indices))
        values, indices, wins, chances = values[order], indices[order], wins[order], chances[order]
        checks.check_order("arm", indices)
        available = find_available(indices, chances)
        checks.check_choice(available)
        if propensities is None:
            chances = 1 / available.sum(axis=1)
        whole = cls(known, values, indices, (wins == 1).astype(np.int64), chances, available, columns)
        labels = columns or [f"x{number + 1}" for number in range(values.shape[1])]
        log = replace(whole.rows(settled := _settled(wins)), pending=int(np.count_nonzero(~settled)))
        checks.check_order("reward", log.rewards)
        checks.check_leaks(log.contexts, log.rewards, labels)
        whole._check_draws(labels)
        return log

    def rows(self, part: slice | Mask | Indices) -> "Log":
        """Return the log of some of the rows.

        Parameters
        ----------
        part
            A slice, a mask or the rows' indices.
        """
        columns = ("contexts", "indices", "rewards", "propensities", "available")
        return replace(self, **{name: getattr(self, name)[part] for name in columns})

    def _check_draws(self, labels: Sequence[str]) -> None:
        for part, on_offer in periods(self.available):
            if np.ptp(self.propensities[part]) == 0 and on_offer.sum() > 1:
                indices = (on_offer.cumsum() - 1)[self.indices[part]]
                checks.check_uniform([*compress(self.arms, on_offer)], self.contexts[part], indices, labels)
        checks.check_weights(self.arms, self.indices, self.propensities, self.available)


def _settled(rewards: Floats) -> Mask:
    """The rows whose rewards can be used.

    A win is often known at once, and a loss only after a wait. So if any reward is pending after the last
    known loss, the wins there are left out too.
    """
    settled = ~np.isnan(rewards)
    after = np.flatnonzero(rewards == 0).max(initial=-1) + 1
    settled[after:] = settled[after:].all()
    if not settled.any():
        raise InputError("Every reward in the log is still pending.")
    return settled


def _rank(arm: Arm) -> tuple[bool, Arm, Arm]:
    """The arms' order settles ties, so it must not hang on how a name is cased. "2" comes before "10"."""
    if not isinstance(arm, str):
        return False, arm, arm
    return True, arm.zfill(30) if arm.isdecimal() else arm.casefold(), arm
