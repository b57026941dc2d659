"""A ratio's average and volatility over its firm's own past."""

from dataclasses import dataclass, replace

import numpy as np

from ratingopt.arrays import Days, Floats, Indices, Mask

AVERAGE, VOLATILITY = "average", "volatility"
YEAR = 365.25  # days
# Year ends wander by a few days, which must not change the statements that a window holds.
SLACK = 14
CLIP = 0.025  # of the rows, at each end


class Past:
    """For each row, its firm's dates in the `years` that end with its own.

    `firms` numbers each row's firm. A row with -1 there, or with no date, has no past and is in none.
    `alone` marks the rows with no earlier date. `short` also marks those whose dates leave the first year
    of the window empty.
    """

    def __init__(self, firms: Indices, dates: Days, years: int) -> None:
        self.years = years
        unknown = (firms < 0) | np.isnat(dates)
        owners = np.where(unknown, firms.max(initial=0) + np.cumsum(unknown), firms)
        days = np.where(unknown, 0, dates.astype("datetime64[D]").astype(np.int64))
        span = round(YEAR * years) - SLACK
        keys = owners * (np.ptp(np.append(days, 0)) + span + 1) + days
        # A statement is one firm on one date, which several rows may share.
        statements, self._statement_of = np.unique(keys, return_inverse=True)
        firsts = np.searchsorted(statements, statements - span)
        self._lengths = np.arange(len(statements)) + 1 - firsts
        self.alone = (self._lengths < 2)[self._statement_of]
        self.short = self.alone | (statements - statements[firsts] < span - YEAR)[self._statement_of]

    @classmethod
    def none(cls, rows: int) -> "Past":
        """Return the past of so many `rows` that each stand alone."""
        return cls(np.full(rows, -1), np.full(rows, "NaT", "datetime64[D]"), 1)

    def moments(self, values: Floats) -> tuple[Floats, Floats, Mask]:
        """Each row's mean and sample standard deviation over its dates, each of which counts once.

        The mask marks the rows for which a date of the window has no figure.
        """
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
        rows = self._statement_of
        return np.where(count > 0, mean, np.nan)[rows], deviation[rows], (count < self._lengths)[rows]


@dataclass(frozen=True)
class History:
    """A variable that sums up a ratio over the firm's rows of the last `years`, up to the row's own date."""

    name: str
    ratio: str  # a column, or a formula's name
    statistic: str  # AVERAGE or VOLATILITY
    years: int
    low: float  # each figure is first clipped to these, so that one wild year does not outweigh the others
    high: float
    negative: float | None = None  # stands for a negative figure, if those are the ratio's worst
    least: float = 0.0  # the typical volatility of a full history, which a short one cannot fall below

    def clipped(self, ratio: Floats) -> Floats:
        """Return `ratio` clipped to `low` and `high`, with any stand-in for its negative figures."""
        figures = ratio.clip(self.low, self.high)
        return figures if self.negative is None else np.where(ratio < 0, self.negative, figures)

    def values(self, ratio: Floats, past: Past) -> Floats:
        """Return each row's average or volatility of `ratio` over its `past`.

        It is blank where the row's own figure is. A volatility also needs figures on two dates.
        """
        mean, deviation, gapped = past.moments(self.clipped(ratio))
        cautious = np.where(past.short | gapped, np.maximum(deviation, self.least), deviation)
        return np.where(np.isnan(ratio), np.nan, mean if self.statistic == AVERAGE else cautious)


def history_name(ratio: str, statistic: str, years: int) -> str:
    """Return the name of a `statistic` of `ratio` over `years`, such as "Margin 3y average"."""
    return f"{ratio} {years}y {statistic}"


def histories_of(name: str, ratio: Floats, past: Past, worst: int = 0) -> list[tuple[History, Floats]]:
    """A ratio's average and volatility, with their values. A flag, or a figure that never moves, has none.

    If its negative figures are its worst, `worst` is its direction: 1 if higher is better, and otherwise -1.
    """
    known = ratio[ratio >= 0 if worst else ~np.isnan(ratio)]
    if len(np.unique(known)) <= 2:
        return []
    low, high = np.quantile(known, [CLIP, 1 - CLIP], method="nearest").tolist()
    negative = {0: None, 1: low, -1: high}[worst]
    average = History(history_name(name, AVERAGE, past.years), name, AVERAGE, past.years, low, high, negative)
    _, deviations, gapped = past.moments(average.clipped(ratio))
    if not (deviations > 0).any():
        return []
    full = deviations[~(past.short | gapped)]
    least = float(np.nanmedian(full if len(full) else deviations))
    volatility = replace(
        average, name=history_name(name, VOLATILITY, past.years), statistic=VOLATILITY, least=least
    )
    return [(each, each.values(ratio, past)) for each in (average, volatility)]
