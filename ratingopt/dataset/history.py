"""A ratio's average and volatility over its firm's own past."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ratingopt.arrays import Days, Floats, Indices, Mask

AVERAGE, VOLATILITY = "average", "volatility"
# Year ends wander by a few days, which must not bring one more statement into a window.
SLACK = 14  # days


@dataclass(frozen=True)
class History:
    """A variable that sums up a ratio over the firm's rows of the last `years`, up to the row's own date."""

    name: str
    ratio: str  # a column, or a formula's name
    statistic: str  # AVERAGE or VOLATILITY
    years: int
    low: float  # each figure is first clipped to these, so that one wild year does not outweigh the others
    high: float

    def values(self, ratio: Floats, past: "Past") -> Floats:
        """Blank where the row's own figure is. A volatility also takes figures on two dates."""
        mean, deviation = past.moments(ratio.clip(self.low, self.high))
        return np.where(np.isnan(ratio), np.nan, mean if self.statistic == AVERAGE else deviation)


class Past:
    """For each row, its firm's dates within `years` before its own, and that date itself.

    `firms` numbers each row's firm. A row with -1 there, or with no date, has no past and is in none.
    """

    def __init__(self, firms: Indices, dates: Days, years: int) -> None:
        alone = (firms < 0) | np.isnat(dates)
        owners = np.where(alone, firms.max(initial=0) + np.cumsum(alone), firms)
        days = np.where(alone, 0, dates.astype("datetime64[D]").astype(np.int64))
        span = round(365.25 * years) - SLACK
        keys = owners * (np.ptp(np.append(days, 0)) + span + 1) + days
        # A statement is one firm on one date, which several rows may share.
        statements, self._statement_of = np.unique(keys, return_inverse=True)
        self._lengths = np.arange(len(statements)) + 1 - np.searchsorted(statements, statements - span)

    @classmethod
    def none(cls, rows: int) -> "Past":
        """For rows that each stand alone."""
        return cls(np.full(rows, -1), np.full(rows, "NaT", "datetime64[D]"), 1)

    @cached_property
    def short(self) -> Mask:
        """The rows with no earlier date."""
        return np.asarray(self._lengths[self._statement_of] < 2)

    def moments(self, values: Floats) -> tuple[Floats, Floats]:
        """Each row's mean and sample standard deviation over its dates, each of which counts once."""
        known, size = ~np.isnan(values), len(self._lengths)
        count, mean, squares = np.zeros((3, size))
        with np.errstate(invalid="ignore", divide="ignore"):
            statements = self._statement_of[known]
            figures = np.bincount(statements, values[known], size) / np.bincount(statements, minlength=size)
            # Welford's update gives an exact zero for a steady figure, and reads no other firm's rows.
            for lag in range(self._lengths.max(initial=0)):
                ends = np.flatnonzero(self._lengths > lag)
                ends = ends[~np.isnan(figures[ends - lag])]
                figure = figures[ends - lag]
                step = figure - mean[ends]
                count[ends] += 1
                mean[ends] += step / count[ends]
                squares[ends] += step * (figure - mean[ends])
            deviation = np.where(count > 1, np.sqrt(squares / (count - 1)), np.nan)
        return np.where(count > 0, mean, np.nan)[self._statement_of], deviation[self._statement_of]
