"""Small operations on vectors, as plain loops: each NumPy expression would add to the time to compile."""

import numpy as np

from ratingopt.arrays import Floats
from ratingopt.runtime.jit import compiled


@compiled
def dot(left: Floats, right: Floats) -> float:
    """left @ right."""
    total = 0.0
    for i in range(len(left)):
        total += left[i] * right[i]
    return total


@compiled
def weighted_norm(values: Floats, weights: Floats) -> float:
    """weights @ |values|."""
    total = 0.0
    for i in range(len(values)):
        total += weights[i] * abs(values[i])
    return total


@compiled
def between(start: Floats, end: Floats, length: float) -> Floats:
    """The point at `length` along the way from `start` to `end`."""
    point = np.empty(len(start))
    for i in range(len(start)):
        point[i] = (1 - length) * start[i] + length * end[i]
    return point


@compiled
def spread(start: Floats, end: Floats) -> float:
    """How far the entries move apart on average, from `start` to `end`."""
    shift = total = 0.0
    for i in range(len(start)):
        shift += (end[i] - start[i]) / len(start)
    for i in range(len(start)):
        total += abs(end[i] - start[i] - shift)
    return total / len(start)
