"""Statistics of rows that count unequally. A weight of 2 gives what the row twice over would."""

import numpy as np

from ratingopt.arrays import Floats, Indices


def or_ones(weights: Floats | None, rows: int) -> Floats:
    """Return `weights` or, if they are None, a weight of 1 for each of so many `rows`."""
    return np.ones(rows) if weights is None else weights


def tallied(values: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The distinct values in order, with the weight of each. The order of rows then reaches no digit."""
    if len(weights) and not np.ptp(weights):  # sorting values is several times quicker than sorting rows
        distinct, counts = np.unique(values, return_counts=True)
        return distinct, counts * weights[0]
    distinct, indices = np.unique(values, return_inverse=True)
    return distinct, totals(indices, weights)


def totals(kinds: Indices, weights: Floats, count: int = 0) -> Floats:
    """Return the sum of the `weights` of each of the rows' `kinds`, in at least `count` entries."""
    return np.bincount(kinds, weights, count).astype(float)


def quantiles(rising: Floats, weights: Floats, shares: Floats) -> Floats:
    """The least values that have those shares of the weight at or below them."""
    below = weights.cumsum()
    return rising[np.searchsorted(below, shares * below[-1] * (1 - 1e-11))]


def median(rising: Floats, weights: Floats) -> float:
    """Return the median of the sorted values `rising`, which have these `weights`."""
    return float(quantiles(rising, weights, np.array([0.5, 0.5 + 1e-10])).mean())


def midranks(kinds: Indices, weights: Floats) -> Floats:
    """For each row, the share of the weight in lower kinds, with half of that in its own."""
    shares = totals(kinds, weights) / weights.sum()
    return (shares.cumsum() - shares / 2)[kinds]
