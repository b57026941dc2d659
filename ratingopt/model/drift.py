"""What training rows looked like, and how far new ones have moved from them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ratingopt.arrays import Floats, Indices

DECILES = np.arange(1, 10) / 10
# Rows that an empty bin is taken to hold, so that its logarithm is finite.
EMPTY_BIN = 0.5


class Drift(NamedTuple):
    """How far new values have moved from the fitted ones, as a population stability index (PSI)."""

    psi: float
    chance: float  # samples of these sizes from one population stay below this 19 times in 20
    blank_then: float  # shares of rows
    blank_now: float


@dataclass(frozen=True)
class Histogram:
    """The counts of a column's fitted values in bins, with which new values are compared."""

    edges: tuple[float, ...]  # a value on an edge belongs to the bin below it
    counts: tuple[int, ...]  # in each bin, and last of blanks

    def __post_init__(self) -> None:
        if len(self.counts) != len(self.edges) + 2 or sum(self.counts) <= 0:
            raise ValueError("Each bin needs a count.")

    @classmethod
    def of(cls, values: Floats) -> "Histogram":
        """Return the histogram of `values`, cut near their deciles. NaN is a blank."""
        known = np.sort(values[~np.isnan(values)])
        # Edges lie between values, so that a flag's two values part and rounding moves no row.
        deciles = known[(DECILES * (len(known) - 1)).astype(int)]
        distinct = np.unique(known)
        above = np.unique(np.searchsorted(distinct, deciles, "right").clip(max=len(distinct) - 1))
        edges = tuple((distinct[above - 1] / 2 + distinct[above] / 2).tolist())
        return cls(edges, tuple(_counts(edges, values).tolist()))

    @classmethod
    def of_levels(cls, indices: Floats, count: int) -> "Histogram":
        """A bin for each level of a text column, and one for unseen levels."""
        edges = tuple((np.arange(count) + 0.5).tolist())
        return cls(edges, tuple(_counts(edges, indices).tolist()))

    def drift(self, values: Floats) -> Drift:
        """Return the drift of new `values` from the fitted ones.

        PSI = sum of (a - e) ln(a / e), over the bins that either sample fills.
        """
        from scipy.special import chdtri  # a model scores without SciPy

        then, now = np.array(self.counts), _counts(self.edges, values)
        filled = then + now > 0
        expected, actual = (np.maximum(each[filled], EMPTY_BIN) / each.sum() for each in (then, now))
        psi = np.sum((actual - expected) * np.log(actual / expected))
        chance = chdtri(max(1, filled.sum() - 1), 0.05) * (1 / then.sum() + 1 / now.sum())
        return Drift(float(psi), float(chance), float(then[-1] / then.sum()), float(now[-1] / now.sum()))


def _counts(edges: tuple[float, ...], values: Floats) -> Indices:
    bins = np.where(np.isnan(values), len(edges) + 1, np.searchsorted(edges, values))
    return np.bincount(bins, minlength=len(edges) + 2)
