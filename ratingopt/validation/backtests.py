"""Judging grades: against given ratings, against defaults, and over time."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from ratingopt.arrays import Days, Floats, Indices, Mask
from ratingopt.model.weighing import or_ones


class Agreement(NamedTuple):
    """How near grades lie to given ratings: the shares within 0, 1 and 2 notches, and the mean gaps."""

    exact: float
    within_one: float
    within_two: float
    mean_gap: float  # whatever its sign
    bias: float  # the mean gap: positive if grades are better than the given ratings

    @classmethod
    def of(cls, gaps: Indices, weights: Floats | None = None) -> "Agreement":
        """Return the agreement of rows with these `gaps`, in notches, and any `weights`."""
        sizes = np.abs(gaps)
        figures = (sizes == 0, sizes <= 1, sizes <= 2, sizes, gaps)
        return cls(*(float(np.average(each, weights=weights)) for each in figures))


class Tally(NamedTuple):
    """The rows and defaults in each grade.

    A rate is NaN where a grade is empty. Counts are of rows, and the rest go by weight.
    """

    rows: Indices
    bad: Indices
    shares: Floats
    observed: Floats  # the bad rate
    expected: Floats  # the mean default probability
    effective: Floats  # so many rows of equal weight would tell as much (Kish)

    @classmethod
    def of(
        cls, grades: Indices, good: Mask, probabilities: Floats, count: int, weights: Floats | None = None
    ) -> "Tally":
        """Tally rows into `count` grades, from each row's index in `grades`.

        `good`, `probabilities` and `weights` give each row's outcome, default probability and weight.
        """
        weights = or_ones(weights, len(grades))
        total, bad, expected, squares = (
            np.bincount(grades, weights * each, count) for each in (1, ~good, probabilities, weights)
        )
        counts = np.bincount(grades, minlength=count), np.bincount(grades[~good], minlength=count)
        rates = _per(bad, total), _per(expected, total)
        return cls(*counts, total / total.sum(), *rates, _per(total**2, squares))

    def filled(self) -> "Tally":
        """Return the tally without the empty grades."""
        return Tally._make(each[self.rows > 0] for each in self)

    @property
    def jeffreys(self) -> Floats:
        """The p-value of Jeffreys' test for each grade. A small one says that its probability is too low."""
        from scipy.special import betainc  # slow to load, and seldom needed

        bad = self.observed * self.effective
        return betainc(bad + 0.5, self.effective - bad + 0.5, self.expected)


def herfindahl(counts: Floats | Indices) -> float:
    """Return the Herfindahl index of `counts`, which is the sum of their squared shares."""
    return float(np.sum((counts / counts.sum()) ** 2))


def cross_table(rows: Indices, columns: Indices, size: int) -> Indices:
    """Count each pair of indices from `rows` and `columns`, in a square table of this `size`."""
    return np.bincount(rows * size + columns, minlength=size * size).reshape(size, size)


def migrations(
    firms: Sequence[str], dates: Days, grades: Indices, size: int, ends: Mask | bool = True
) -> Indices:
    """Counts of moves from each of a firm's dates to its next, if that is among the `ends`.

    Of rows on one date, the last counts.
    """
    rows = pd.DataFrame({"firm": firms, "date": dates, "grade": grades, "end": ends}).dropna()
    rows = (
        rows[rows["firm"] != ""].drop_duplicates(["firm", "date"], keep="last").sort_values(["firm", "date"])
    )
    names, grades = rows["firm"].to_numpy(), rows["grade"].to_numpy()
    same = (names[1:] == names[:-1]) & rows["end"].to_numpy()[1:]
    return cross_table(grades[:-1][same], grades[1:][same], size)


def _per(totals: Floats | Indices, sizes: Floats | Indices) -> Floats:
    return totals / np.where(sizes > 0, sizes, np.nan)
