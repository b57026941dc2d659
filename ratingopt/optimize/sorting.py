"""A bucket sort. With numba's own argsort, up to half of the kernel's time went to sorting."""

import numpy as np

from ratingopt.arrays import Floats, Indices
from ratingopt.runtime.jit import compiled

FEW = 24  # values in a bucket that is left to insertion


@compiled
def order_of(values: Floats) -> Indices:
    """As a stable `np.argsort`, for finite values. With others it is only some permutation."""
    n = len(values)
    keys, moved_keys = np.empty(n), np.empty(n)
    order, moved = np.empty(n, np.int64), np.empty(n, np.int64)
    homes, ends = np.empty(n, np.int64), np.empty(2 * n, np.int64)
    for i in range(n):
        keys[i], order[i] = values[i], i
    # The starts and stops of the runs that are yet to be sorted into buckets of equal width.
    runs, waiting = np.empty(2 * (n // FEW + 1), np.int64), 2 * (n > FEW)
    runs[0], runs[1] = 0, n
    while waiting:
        waiting -= 2
        start, stop = runs[waiting], runs[waiting + 1]
        low, high, poison = keys[start], keys[start], 0.0
        for i in range(start, stop):
            low, high, poison = min(low, keys[i]), max(high, keys[i]), poison + 0 * keys[i]
        buckets = 2 * (stop - start)
        scale = (buckets - 1) / (high - low + poison)
        if np.isnan(scale):
            return order
        if not 0 < scale < np.inf:
            continue
        for bucket in range(buckets):
            ends[bucket] = 0
        for i in range(start, stop):
            homes[i] = min(int((keys[i] - low) * scale), buckets - 1)
            ends[homes[i]] += 1
        index = start
        for bucket in range(buckets):
            count, ends[bucket] = ends[bucket], index
            if count > FEW:
                runs[waiting], runs[waiting + 1] = index, index + count
                waiting += 2
            index += count
        for i in range(start, stop):
            index = ends[homes[i]]
            moved_keys[index], moved[index], ends[homes[i]] = keys[i], order[i], index + 1
        for i in range(start, stop):
            keys[i], order[i] = moved_keys[i], moved[i]

    for i in range(1, n):
        key, row, index = keys[i], order[i], i
        while index and keys[index - 1] > key:
            keys[index], order[index] = keys[index - 1], order[index - 1]
            index -= 1
        keys[index], order[index] = key, row
    return order
