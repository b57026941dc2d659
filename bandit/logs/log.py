"""A log of past choices, refused if estimates from it would be biased."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtrc, ndtri

from bandit.arrays import Floats, Indices
from bandit.policies.checks import Arm, checked_arms, checked_contexts, checked_reward
from ratingopt.errors import InputError
from ratingopt.runtime.cell_text import plain

FALSE_ALARM = 0.001  # the chance that one of these tests refuses a sound log
ROUNDING = 0.05  # propensities may be this far out, as 0.33 is for a third
SMALLEST_PROPENSITY = 1e-12


@dataclass(frozen=True)
class Log:
    arms: tuple[Arm, ...]
    contexts: Floats
    indices: Indices  # of each row's arm in `arms`
    rewards: Indices
    propensities: Floats  # the chance that the row's arm had of being played

    @classmethod
    def of(
        cls,
        contexts: ArrayLike,
        arms: Iterable[Arm],
        rewards: Iterable[float],
        propensities: ArrayLike | None = None,
        names: Sequence[str] | None = None,
        shuffle: int | None = None,
    ) -> "Log":
        """Without propensities the arms must have been drawn uniformly. `shuffle` seeds a new row order."""
        values, played = checked_contexts(contexts, 2, None), list(arms)
        if len(set(played)) < 2:
            raise InputError("The log must hold at least two different arms.")
        known = tuple(sorted(checked_arms(dict.fromkeys(played)), key=_rank))
        index_of = {arm: index for index, arm in enumerate(known)}
        indices, wins = np.array([index_of[arm] for arm in played]), np.array([*map(checked_reward, rewards)])
        chances = np.full(len(indices), 1 / len(known))
        if propensities is not None:
            chances = np.array(propensities, float)
        if not (len(values),) == indices.shape == wins.shape == chances.shape:
            raise InputError("A log needs one context, arm, reward and propensity to a row.")
        if not ((chances >= SMALLEST_PROPENSITY) & (chances <= 1)).all():
            raise InputError("A propensity must be above 0 and at most 1.")

        order = slice(None) if shuffle is None else np.random.default_rng(shuffle).permutation(len(indices))
        log = cls(known, values[order], indices[order], wins[order], chances[order])
        names = names or [f"x{number + 1}" for number in range(values.shape[1])]
        _check_order(log)
        _check_leaks(log, names)
        if np.ptp(chances) == 0:
            _check_uniform(log, names)
        _check_weights(log)
        return log


def _rank(arm: Arm) -> tuple[bool, Arm, Arm]:
    """The arms' order settles ties, so it must not hang on how a name is cased."""
    return isinstance(arm, str), plain(arm) if isinstance(arm, str) else arm, arm


def _check_order(log: Log) -> None:
    """A policy that learns as it goes would take a sorted log for a changing world."""
    for name, column in (("arm", log.indices), ("reward", log.rewards)):
        counts = np.bincount(column)
        changes, expected = np.count_nonzero(np.diff(column)), len(column) - counts @ counts / len(column)
        if expected > 12 and changes < np.count_nonzero(counts):
            raise InputError(f"The log is sorted by {name}. Put it in order of time, or give --shuffle.")


def _check_leaks(log: Log, names: Sequence[str]) -> None:
    """A column such as the amount spent was not known at the choice, and would flatter every policy."""
    won, lost = log.contexts[log.rewards == 1], log.contexts[log.rewards == 0]
    if min(len(won), len(lost)) >= 10:
        apart = (won.min(axis=0) > lost.max(axis=0)) | (won.max(axis=0) < lost.min(axis=0))
        for feature in np.flatnonzero(apart)[:1]:
            raise InputError(f"'{names[feature]}' gives away the reward in every row. --exclude it.")


def _check_uniform(log: Log, names: Sequence[str]) -> None:
    """Pearson's test that every arm is as common as every other, in each of several groupings of the rows."""
    arms, groupings = len(log.arms), len(names) + 3
    failed = []
    for cause, groups, indices in _groupings(log, names):
        counts = np.bincount(groups * arms + indices, minlength=(groups.max() + 1) * arms).reshape(-1, arms)
        counts = counts[counts.sum(axis=1) >= max(20, 5 * arms)]  # the test fails on fewer
        expected = counts.mean(axis=1, keepdims=True)
        statistic = ((counts - expected) ** 2 / expected).sum()
        freedom = len(counts) * (arms - 1)
        if freedom and chdtrc(freedom, statistic) < FALSE_ALARM / groupings:
            failed.append((statistic / freedom, cause))
    if failed:
        raise InputError(
            f"The log's arms were not drawn uniformly: {max(failed)[1]}. Estimates would be biased. "
            "Give each row's own chance of its arm, in a --propensity column."
        )


def _groupings(log: Log, names: Sequence[str]) -> Iterator[tuple[str, Indices, Indices]]:
    rows, counts = len(log.indices), np.bincount(log.indices)
    most, least = (
        f"{log.arms[index]!r} has {counts[index]:,}" for index in (counts.argmax(), counts.argmin())
    )
    yield f"of {rows:,} rows, arm {most} and arm {least}", np.zeros(rows, int), log.indices
    yield "their shares change down the log", np.arange(rows) * 4 // rows, log.indices
    for name, column in zip(names, log.contexts.T, strict=True):
        cuts = np.unique(np.quantile(column, [0, 0.25, 0.5, 0.75], method="lower"))
        yield (
            f"they depend on '{name}' (--exclude it if it came after the choice)",
            np.searchsorted(cuts, column),
            log.indices,
        )
    if log.contexts.size and rows >= 12 * len(counts):
        from sklearn.tree import DecisionTreeClassifier

        # Rules on several features at once: found on the even rows, tested on the odd.
        ranks = np.column_stack([np.unique(column, return_inverse=True)[1] for column in log.contexts.T])
        even, odd = slice(0, 40_000, 2), slice(1, None, 2)
        tree = DecisionTreeClassifier(min_samples_leaf=max(30, 6 * len(counts)), random_state=0)
        tree.fit(ranks[even], log.indices[even])
        yield "they depend on the context", tree.apply(ranks[odd]), log.indices[odd]


def _check_weights(log: Log) -> None:
    """If an arm had a chance in every row, its rows' 1 / propensity add up to about the number of rows."""
    rows, weights = len(log.indices), 1 / log.propensities
    sums, squares = np.bincount(log.indices, weights), np.bincount(log.indices, weights**2)
    # A sum may fall short by missing a few rows as heavy as the heaviest. Logarithms allow for its skew.
    typical = np.where(sums < rows, weights.max(), squares / sums)
    errors = np.sqrt(np.maximum(typical - 1, 0) / np.minimum(sums, rows))
    excess = np.abs(np.log(sums / rows)) - ROUNDING + ndtri(FALSE_ALARM / 2 / len(sums)) * errors
    if excess.max() > 0:
        worst = excess.argmax()
        raise InputError(
            f"The propensities do not fit the log: those of arm {log.arms[worst]!r} account for "
            f"{sums[worst] / rows:.0%} of the rows, not 100%. Each must be the chance of the arm that was "
            "played, and every arm must have had a fair chance in every row."
        )
