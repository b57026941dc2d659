"""Statistical tests that refuse a log from which estimates would be biased."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.special import chdtrc, ndtri

from bandit.arrays import Floats, Indices, Mask
from bandit.policies.checks import Arm
from ratingopt.errors import InputError

FALSE_ALARM = 0.001  # the chance that one of these tests refuses a sound log
ROUNDING = 0.05  # propensities may be this far out, as 0.33 is for a third
FEWEST_CHOICES = 0.1  # the share of rows in which more than one arm must have been on offer


def check_order(name: str, column: Indices) -> None:
    """Refuse a log that is sorted by `column`, which the message calls `name`.

    The earlier rows of a sorted log say nothing fair about the later ones.
    """
    counts = np.bincount(column)
    changes, expected = np.count_nonzero(np.diff(column)), len(column) - counts @ counts / len(column)
    if expected > 12 and changes < np.count_nonzero(counts):
        raise InputError(f"The log is sorted by {name}. Put it in order of time, or give --shuffle.")


def check_choice(available: Mask) -> None:
    """Refuse a log in which too few rows had more than one arm `available`."""
    if np.mean(available.sum(axis=1) > 1) < FEWEST_CHOICES:
        raise InputError(
            "The log's arms come in long runs, so it holds almost no choice between them. "
            "If they were drawn at random and then sorted, give --shuffle."
        )


def check_leaks(contexts: Floats, rewards: Indices, names: Sequence[str]) -> None:
    """Refuse `contexts` if one of their columns, which have these `names`, gives away the `rewards`.

    A column such as the amount spent was not known at the choice, and would flatter every policy.
    """
    won, lost = contexts[rewards == 1], contexts[rewards == 0]
    if min(len(won), len(lost)) >= 10:
        apart = (won.min(axis=0) > lost.max(axis=0)) | (won.max(axis=0) < lost.min(axis=0))
        for feature in np.flatnonzero(apart)[:1]:
            raise InputError(f"'{names[feature]}' gives away the reward in every row. --exclude it.")


def check_uniform(arms: Sequence[Arm], contexts: Floats, indices: Indices, names: Sequence[str]) -> None:
    """Refuse a log whose plays, given as `indices` in `arms`, were not drawn uniformly.

    Pearson's test is applied in several groupings of the rows, such as by each column of `contexts`. `names`
    has those columns' names.
    """
    count, groupings = len(arms), len(names) + 3
    failed = []
    for cause, groups, played in _groupings(arms, contexts, indices, names):
        counts = np.bincount(groups * count + played, minlength=(groups.max() + 1) * count).reshape(-1, count)
        counts = counts[counts.sum(axis=1) >= max(20, 5 * count)]  # the test fails on fewer
        expected = counts.mean(axis=1, keepdims=True)
        statistic = ((counts - expected) ** 2 / expected).sum()
        freedom = len(counts) * (count - 1)
        if freedom and chdtrc(freedom, statistic) < FALSE_ALARM / groupings:
            failed.append((statistic / freedom, cause))
    if failed:
        raise InputError(
            f"The log's arms were not drawn uniformly: {max(failed)[1]}. Estimates would be biased. "
            "Give each row's own chance of its arm, in a --propensity column."
        )


def _groupings(
    arms: Sequence[Arm], contexts: Floats, indices: Indices, names: Sequence[str]
) -> Iterator[tuple[str, Indices, Indices]]:
    rows, counts = len(indices), np.bincount(indices, minlength=len(arms))
    most, least = (
        f"{arms[index]!r} has {counts[index]:,}" for index in (int(counts.argmax()), int(counts.argmin()))
    )
    yield f"of {rows:,} rows, arm {most} and arm {least}", np.zeros(rows, int), indices
    yield "their shares change down the log", np.arange(rows) * 4 // rows, indices
    for name, column in zip(names, contexts.T, strict=True):
        cuts = np.unique(np.quantile(column, [0, 0.25, 0.5, 0.75], method="lower"))
        yield (
            f"they depend on '{name}' (--exclude it if it came after the choice)",
            np.searchsorted(cuts, column),
            indices,
        )
    if contexts.size and rows >= 12 * len(counts):
        from sklearn.tree import DecisionTreeClassifier

        # Rules on several features at once: found on the even rows, tested on the odd.
        ranks = np.column_stack([np.unique(column, return_inverse=True)[1] for column in contexts.T])
        even, odd = slice(0, 40_000, 2), slice(1, None, 2)
        tree = DecisionTreeClassifier(min_samples_leaf=max(30, 6 * len(counts)), random_state=0)
        tree.fit(ranks[even], indices[even])
        yield "they depend on the context", tree.apply(ranks[odd]), indices[odd]


def check_weights(arms: Sequence[Arm], indices: Indices, propensities: Floats, available: Mask) -> None:
    """Refuse `propensities` that do not fit the plays, which are given as `indices` in `arms`.

    Over an arm's rows, 1 / propensity must add up to about the number of rows in which it was `available`.
    """
    rows, weights = available.sum(axis=0), 1 / propensities
    sums, squares = np.bincount(indices, weights), np.bincount(indices, weights**2)
    # A sum may fall short by missing a few rows as heavy as the heaviest. Logarithms allow for its skew.
    typical = np.where(sums < rows, weights.max(), squares / sums)
    errors = np.sqrt(np.maximum(typical - 1, 0) / np.minimum(sums, rows))
    excess = np.abs(np.log(sums / rows)) - ROUNDING + ndtri(FALSE_ALARM / 2 / len(sums)) * errors
    if excess.max() > 0:
        worst = excess.argmax()
        raise InputError(
            f"The propensities do not fit the log: those of arm {arms[worst]!r} account for "
            f"{sums[worst] / rows[worst]:.0%} of the rows, not 100%. Each must be the chance of the arm that "
            "was played, and every arm must have had a fair chance in every row while it was on offer."
        )
