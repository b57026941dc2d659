"""One variable cut into bins, with the outcome in each: the table that a scorecard's builder reads."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ratingopt.arrays import Floats, Indices, Mask
from ratingopt.model.drift import EMPTY_BIN
from ratingopt.model.weighing import quantiles, tallied, totals

BLANK, NEGATIVE, ZERO = "blank", "negative", "zero"
RARE_ROWS_TO_A_BIN = 10
FEWEST_BINS, MOST_BINS = 3, 10
TAIL = 0.025  # of the rows, at each end, that have a bin of their own in a large table


@dataclass(frozen=True, eq=False)
class Bins:
    """The bins that have rows. Those of ordinary figures come first, in rising order."""

    indices: Indices  # of each row's bin
    lows: Floats  # the least, the median and the greatest value in each ordered bin
    medians: Floats
    highs: Floats
    names: tuple[str, ...]  # of the other bins: levels of text, negative values, zeros and blanks

    def __len__(self) -> int:
        return len(self.medians) + len(self.names)

    @classmethod
    def of_numbers(
        cls, values: Floats, weights: Floats, rare: int, negatives: bool = False, zeros: bool = False
    ) -> "Bins":
        """Bins of equal weight, as far as ties allow.

        Parameters
        ----------
        values, weights : Of each row. NaN is a blank.
        rare : The number of rows in the rarer class, which sets the number of bins.
        negatives, zeros : Whether such values have a bin of their own.
        """
        apart = {NEGATIVE: (values < 0) & negatives, ZERO: (values == 0) & zeros, BLANK: np.isnan(values)}
        apart = {name: rows for name, rows in apart.items() if rows.any()}
        ordinary = ~np.any([np.zeros(len(values), bool), *apart.values()], axis=0)
        rising, masses = tallied(values[ordinary], weights[ordinary])
        highs = _tops(rising, masses, rare) if len(rising) else rising
        indices = np.searchsorted(highs, values)
        for index, rows in enumerate(apart.values(), len(highs)):
            indices[rows] = index
        ends = np.append(0, np.searchsorted(rising, highs, "right"))
        below = np.append(0, masses.cumsum())
        middles = np.searchsorted(below[1:], (below[ends[:-1]] + below[ends[1:]]) / 2).clip(
            ends[:-1], ends[1:] - 1
        )
        return cls(indices, rising[ends[:-1]], rising[middles], highs, tuple(apart))

    @classmethod
    def of_levels(cls, values: Floats, levels: tuple[str, ...]) -> "Bins":
        """A bin for each level of text. `values` are indices among `levels`, with NaN for a blank."""
        used, indices = np.unique(np.nan_to_num(values, nan=len(levels)).astype(int), return_inverse=True)
        none = np.zeros(0)
        return cls(indices, none, none, none, tuple((*levels, BLANK)[index] for index in used))


def _tops(rising: Floats, masses: Floats, rare: int) -> Floats:
    count = int(np.clip(rare // RARE_ROWS_TO_A_BIN, FEWEST_BINS, MOST_BINS))
    tails = [TAIL, 1 - TAIL] if rare * TAIL >= RARE_ROWS_TO_A_BIN else []
    tops = quantiles(rising, masses, np.append(np.arange(1, count) / count, tails))
    # Where most rows share the greatest value, the others still get a bin.
    return np.unique(np.append(tops.clip(max=rising[-2:][0]), rising[-1]))


@dataclass(frozen=True, eq=False)
class BinTable:
    """The outcome in each bin. Counts are of rows, and the rest go by weight."""

    rows: Indices
    bad: Indices
    good_weights: Floats
    bad_weights: Floats

    @classmethod
    def of(cls, bins: Bins, good: Mask, weights: Floats) -> "BinTable":
        """Return the table of `bins`, from whether each row is `good` and from the rows' `weights`."""
        rows, bad = (np.bincount(each, minlength=len(bins)) for each in (bins.indices, bins.indices[~good]))
        return cls(rows, bad, totals(bins.indices, weights * good), totals(bins.indices, weights * ~good))

    @property
    def shares(self) -> Floats:
        """Each bin's share of the weight."""
        weights = self.good_weights + self.bad_weights
        return np.asarray(weights / weights.sum())

    @property
    def bad_rates(self) -> Floats:
        """The share of each bin's weight that is bad."""
        return self.bad_weights / (self.good_weights + self.bad_weights)

    @cached_property
    def _class_shares(self) -> tuple[Floats, Floats]:
        """Each bin's share of the good rows and of the bad. A class that it lacks counts as half a row."""
        return (
            _shares(self.good_weights, int((self.rows - self.bad).sum())),
            _shares(self.bad_weights, int(self.bad.sum())),
        )

    @property
    def evidence(self) -> Floats:
        """The weight of evidence, ln(good share / bad share)."""
        return np.log(np.divide(*self._class_shares))

    @property
    def information(self) -> Floats:
        """Each bin's part of the information value."""
        return np.asarray(np.subtract(*self._class_shares) * self.evidence)

    @property
    def jensen_shannon(self) -> Floats:
        """Each bin's part of the Jensen-Shannon divergence between good and bad rows."""
        goods, bads = self._class_shares
        middle = (goods + bads) / 2
        return np.asarray(goods * np.log(goods / middle) + bads * np.log(bads / middle)) / 2


def stability_index(bins: Bins, weights: Floats, earlier: Mask, later: Mask) -> float:
    """The population stability index between two sets of rows, over the bins that either fills."""
    masses = np.array([totals(bins.indices, weights * rows) for rows in (earlier, later)])
    then, now = map(_shares, masses[:, masses.any(axis=0)], (int(earlier.sum()), int(later.sum())))
    return float((now - then) @ np.log(now / then))


def _shares(weights: Floats, rows: int) -> Floats:
    return np.where(weights > 0, weights / weights.sum(), EMPTY_BIN / rows)
