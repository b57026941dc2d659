"""Finding when each arm was on offer, for a log in which arms were launched, paused or retired."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from bandit.arrays import Floats, Indices, Mask

NEIGHBOURS = 20  # the plays on each side of a gap that show how far apart the arm's plays usually are
LONGEST_GAP = 22  # times that spacing. Chance leaves a longer one less than once in a million


def find_available(indices: Indices, propensities: Floats) -> Mask:
    """Return whether each arm was on offer, by [row, arm], from a log's arm `indices` and `propensities`.

    An arm was not on offer within a gap between its plays that is too long to be chance.
    """
    available = np.ones((len(indices), indices.max() + 1), bool)
    for arm in range(available.shape[1]):
        rows = np.flatnonzero(indices == arm)
        ends, weights = np.concatenate([[-1], rows, [len(indices)]]), 1 / propensities[rows]
        gaps = np.diff(ends)
        for gap in np.flatnonzero(gaps > LONGEST_GAP * weights.min()):
            first, last = max(gap - NEIGHBOURS, 0), gap + NEIGHBOURS
            # The gaps at the log's two ends are left out, for they may be absences too.
            sides = gaps[max(first, 1) : gap], gaps[gap + 1 : min(last, len(rows))]
            spacings = [each.mean() for each in (*sides, weights[first:gap], weights[gap:last]) if len(each)]
            if gaps[gap] > LONGEST_GAP * max(spacings):
                available[ends[gap] + 1 : ends[gap + 1], arm] = False
    available[np.arange(len(indices)), indices] = True
    return available


def periods(available: Mask) -> Iterator[tuple[slice, Mask]]:
    """Yield each run of rows of `available` that has the same arms on offer, and the mask of those arms."""
    changes = np.flatnonzero((available[1:] != available[:-1]).any(axis=1)) + 1
    for start, stop in pairwise([0, *changes.tolist(), len(available)]):
        yield slice(start, stop), available[start]
