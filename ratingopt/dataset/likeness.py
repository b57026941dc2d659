"""How alike some pairs of rows are, beside other pairs."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from ratingopt.arrays import Floats, Indices

MOST_COLUMNS = 24
MOST_PAIRS = 2000
_QUANTILES = 256  # values of a column against which the others are ranked

Pairs = tuple[Indices, Indices]


def telling_columns(columns: Sequence[Floats]) -> list[int]:
    """The indices of the columns to compare rows by: the fullest, and no flags if there are enough others."""
    samples = [column[spread(len(column), _QUANTILES)] for column in columns]
    known = [sample[~np.isnan(sample)] for sample in samples]
    distinct = [len(np.unique(each)) for each in known]
    least = 3 if sum(count > 2 for count in distinct) > 1 else 2
    usable = [index for index, count in enumerate(distinct) if count >= least]
    full = [index for index in usable if 2 * len(known[index]) > len(samples[index])] or usable
    return [full[index] for index in spread(len(full), MOST_COLUMNS)]


def ranked(columns: Sequence[Floats], rows: Indices) -> Floats:
    """Return the `rows` of `columns` as a matrix of ranks with a variance of 1. Blanks stay NaN."""
    ranks = np.full((len(rows), len(columns)), np.nan, np.float32)
    for index, column in enumerate(columns):
        sample = column[spread(len(column), _QUANTILES)]
        values, counts = np.unique(sample[~np.isnan(sample)], return_counts=True)
        if len(values) > 1:
            middles = counts.cumsum() - counts / 2
            ranks[:, index] = np.interp(column[rows], values, middles / np.repeat(middles, counts).std())
    return ranks


def gaps(ranks: Floats, pairs: Pairs) -> Floats:
    """Return half the squared difference in `ranks`, with a row for each of the `pairs`.

    It is 0 where the two rows are equal, and 1 on average for unrelated rows.
    """
    return (ranks[pairs[0]] - ranks[pairs[1]]) ** 2 / 2


def mean_known(values: Floats, axis: int) -> Floats:
    """The mean without blanks; NaN where all are blank."""
    counts = np.sum(~np.isnan(values), axis=axis)
    return np.nansum(values, axis=axis) / np.where(counts, counts, np.nan)


def closeness(near: Floats, far: Floats) -> Floats:
    """By column, how much smaller the `near` gaps are than the `far` ones, less what chance could give.

    It reads like a correlation: near 1 for equal rows, and 0 for pairs that are no closer than the others.
    """
    pairs = np.maximum(np.sum(~np.isnan(near), axis=0), 1)
    return np.nan_to_num(mean_known(far, 0) - mean_known(near, 0) - 2 / np.sqrt(pairs))


def closest_half(by_column: Floats) -> Indices:
    """Return the indices of the half of the columns that are closest in `by_column`, and at least two.

    Growth and margins move from year to year, so rows are judged by the steadier half of the columns.
    """
    return np.argsort(-by_column, kind="stable")[: max(2, len(by_column) // 2)]


def likeness(by_column: Floats) -> float:
    """The mean closeness of the steadier half of the columns.

    One close column is not enough, for it may be what the table was sorted by, or a label's own code.
    """
    closest = by_column[closest_half(by_column)]
    return float(min(closest.mean(), 2 * closest[:2].min())) if len(closest) else 0.0


def label_pairs(labels: Indices) -> tuple[Pairs, Pairs]:
    """Pairs of rows with one label, and pairs with neighbouring labels. A label of -1 is a blank.

    Under an amount, the second kind are as alike as the first. Under a firm's number they are not.
    """
    rows = np.random.default_rng(0).permutation(np.flatnonzero(labels >= 0))
    rows = rows[np.argsort(labels[rows], kind="stable")]
    ordered = labels[rows]
    firsts = np.flatnonzero(ordered[1:] == ordered[:-1])
    firsts = firsts[spread(len(firsts), MOST_PAIRS)]
    starts, ends = (np.searchsorted(ordered, ordered[firsts], side) for side in ("left", "right"))
    # The last label has only a label before it.
    others = np.where(ends < len(rows), np.minimum(firsts + ends - starts, len(rows) - 1), starts - 1)
    return (rows[firsts], rows[firsts + 1]), (rows[firsts], rows[others])


@lru_cache(maxsize=32)
def spread(count: int, most: int) -> Indices:
    """At most `most` indices below `count`, in order. Every nth would fall into step with a panel."""
    if count <= most:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, most, replace=False))
