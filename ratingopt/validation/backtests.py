"""Judging grades: against given ratings, against defaults, and over time."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from ratingopt.arrays import Days, Flags, Floats, Indices


class Agreement(NamedTuple):
    exact: float
    within_one: float
    within_two: float
    mean_gap: float  # whatever its sign
    bias: float  # the mean gap: positive if grades are better than the given ratings

    @classmethod
    def of(cls, gaps: Indices) -> "Agreement":
        sizes = np.abs(gaps)
        return cls(*(float(np.mean(each)) for each in (sizes == 0, sizes <= 1, sizes <= 2, sizes, gaps)))


class Tally(NamedTuple):
    """By grade. A rate is NaN where a grade is empty."""

    rows: Indices
    bad: Indices
    expected: Floats  # the mean default probability

    @classmethod
    def of(cls, grades: Indices, good: Flags, probabilities: Floats, count: int) -> "Tally":
        rows = np.bincount(grades, minlength=count)
        expected = _per_row(np.bincount(grades, probabilities, count), rows)
        return cls(rows, np.bincount(grades[~good], minlength=count), expected)

    @property
    def observed(self) -> Floats:
        return _per_row(self.bad, self.rows)

    @property
    def jeffreys(self) -> Floats:
        """P-values. A small one says that the grade's default probability is too low."""
        from scipy.special import betainc  # slow to load, and seldom needed

        return betainc(self.bad + 0.5, self.rows - self.bad + 0.5, self.expected)


def herfindahl(counts: Indices) -> float:
    return float(np.sum((counts / counts.sum()) ** 2))


def cross_table(rows: Indices, columns: Indices, size: int) -> Indices:
    return np.bincount(rows * size + columns, minlength=size * size).reshape(size, size)


def migrations(firms: Sequence[str], dates: Days, grades: Indices, size: int) -> Indices:
    """Counts of moves from each of a firm's dates to its next. Of rows on one date, the last counts."""
    rows = pd.DataFrame({"firm": firms, "date": dates, "grade": grades}).dropna()
    rows = (
        rows[rows["firm"] != ""].drop_duplicates(["firm", "date"], keep="last").sort_values(["firm", "date"])
    )
    names, grades = rows["firm"].to_numpy(), rows["grade"].to_numpy()
    same = names[1:] == names[:-1]
    return cross_table(grades[:-1][same], grades[1:][same], size)


def _per_row(totals: Floats | Indices, rows: Indices) -> Floats:
    return totals / np.where(rows > 0, rows, np.nan)
