"""Cutting ranked rows into bands: ratingopt's own scale for a model of defaults.

The cut-offs lie at fixed shares of the firms, so that they do not hang on a few defaults. They move only
as far as it takes for the default rates to rise.
"""

from itertools import pairwise

import numpy as np

from ratingopt.arrays import Floats, Indices, Mask

# The share of the firms above each cut-off. Bands narrow as the risk grows.
LADDER = (0.0, 0.28, 0.54, 0.73, 0.86, 0.94, 0.98, 1.0)
GRADE_COUNT = len(LADDER) - 1
LARGEST_SHARE = 0.3
FEWEST_IN_A_GRADE = 5
STEPS = 100  # a cut-off lies at a whole percentile
# In the unit of the distance that cut-offs move, which is a share of the firms.
CROWDING_COST = 100.0  # for each share of the firms by which a grade is too large
LOST_GRADE_COST = 1.0


def default_bands(scores: Floats, bad: Mask, weights: Floats) -> Indices:
    """The number of rows down to the end of each band. The rows stand best first."""
    above = np.append(0, weights.cumsum()) / weights.sum()
    edges = np.unique(between_ties(scores, nearest_counts(above, np.arange(STEPS + 1) / STEPS)))
    shares, defaults = above[edges], np.append(0, (weights * bad).cumsum())[edges] / weights.sum()
    # Entry i, j of each matrix is about the band from edge i to edge j.
    sizes, allowed = shares - shares[:, None], edges - edges[:, None] >= min(FEWEST_IN_A_GRADE, len(scores))
    rates = ((defaults - defaults[:, None]) / np.where(sizes > 0, sizes, np.nan)).round(10)
    costs = np.where(allowed, CROWDING_COST * (sizes - LARGEST_SHARE).round(10).clip(0), np.inf)
    least, best = np.inf, [len(edges) - 1]
    for count in range(GRADE_COUNT, 0, -1):
        if (lost := LOST_GRADE_COST * (GRADE_COUNT - count)) >= least:
            break
        wanted = np.interp(np.arange(1, count + 1) / count, np.linspace(0, 1, len(LADDER)), LADDER)
        cost, path = _cheapest(np.abs(shares - wanted[:, None]).round(10), costs, rates)
        if cost + lost < least:
            least, best = cost + lost, path
    return edges[best]


def _rises(before: Floats, after: Floats) -> Mask:
    """Two grades without any default may follow each other, and so may two with nothing else."""
    return (before < after) | ((before == after) & (after % 1 == 0))


def _cheapest(moves: Floats, costs: Floats, rates: Floats) -> tuple[float, list[int]]:
    """The edges at which bands with rising rates end, and their cost, by dynamic programming.

    `moves` has a row for each band, with the cost of ending it at each edge.
    """
    nearest = moves.argmin(axis=1).tolist()
    starts, ends = np.transpose(list(pairwise([0, *nearest])))
    if not costs[starts, ends].any() and _rises(rates[starts, ends][:-1], rates[starts, ends][1:]).all():
        return float(moves.min(axis=1).sum()), nearest
    rises = _rises(rates[:, :, None], rates)
    # Entry i, j is the least cost of the bands so far, if the last one runs from edge i to edge j.
    totals, sources = np.full(costs.shape, np.inf), []
    totals[0] = costs[0] + moves[0]
    for move in moves[1:]:
        options = np.where(rises, totals[:, :, None], np.inf)
        sources.append(options.argmin(axis=0))
        totals = (options.min(axis=0) + costs + move).round(10)
    path = [int(totals[:, -1].argmin()), len(costs) - 1]
    for source in reversed(sources):
        path.insert(0, int(source[path[0], path[1]]))
    return float(totals[:, -1].min()), path[1:]


def nearest_counts(above: Floats, shares: Floats) -> Indices:
    """The counts of top rows that come nearest to the `shares`. `above` is the share of each such count."""
    return np.searchsorted((above[:-1] + above[1:]) / 2, shares - 1e-11)


def between_ties(scores: Floats, counts: Indices) -> Indices:
    """The nearest counts of top rows that part no equal scores."""
    steps = np.flatnonzero(-np.diff(scores) > 1e-9 * np.abs(scores[1:]) + 1e-12) + 1
    edges = np.concatenate([[0], steps, [len(scores)]])
    return edges[np.searchsorted((edges[:-1] + edges[1:]) / 2, counts)]


def cutoffs_at(scores: Floats, ends: Indices) -> tuple[float, ...]:
    """Return the cut-offs of bands of `scores` with these `ends`.

    Each lies midway between the last score of one band and the first of the next.
    """
    return tuple(((scores[ends[:-1] - 1] + scores[ends[:-1]]) / 2).tolist())
