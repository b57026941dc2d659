"""Anderson acceleration: step to the mix of recent steps that would have left the least residual."""

from typing import NamedTuple

import numpy as np

from ratingopt.arrays import Floats
from ratingopt.optimize.kernel.vectors import dot
from ratingopt.runtime.jit import compiled

MEMORY = 8
OVER_RELAXATION = 1.5


class History(NamedTuple):
    """Rings of differences between steps. Their last rows hold the latest step itself."""

    images: Floats
    residuals: Floats
    gram: Floats


@compiled
def new_history(size: int) -> History:
    """An empty history for states of this `size`."""
    shape = (MEMORY + 1, size)
    return History(np.zeros(shape), np.zeros(shape), np.zeros((MEMORY, MEMORY)))


@compiled
def advance(history: History, stored: int, state: Floats, residual: Floats, length: float) -> None:
    """Move `state` on, after `stored` earlier steps. `length` is the residual's, squared."""
    images, residuals, gram = history
    slot, n = (stored - 1) % MEMORY, min(stored, MEMORY)
    for a in range(len(state)):
        state[a] += OVER_RELAXATION * residual[a]
        images[slot, a] = state[a] - images[MEMORY, a]
        residuals[slot, a] = residual[a] - residuals[MEMORY, a]
        images[MEMORY, a], residuals[MEMORY, a] = state[a], residual[a]
    if n == 0:
        return
    factor, mix = np.empty((n, n)), np.empty(n)
    for i in range(n):
        gram[i, slot] = gram[slot, i] = dot(residuals[i], residuals[slot])
        mix[i] = dot(residuals[i], residual)
    # The Cholesky factor of the regularised Gram matrix. At this size, a call to LAPACK would cost more.
    for i in range(n):
        for j in range(i + 1):
            entry = gram[i, j] + (i == j) * (1e-8 * gram[i, i] + 1e-6 * length)
            for m in range(j):
                entry -= factor[i, m] * factor[j, m]
            factor[i, j] = entry**0.5 if i == j else entry / factor[j, j]
    substitute(factor, mix)
    for i in range(n):
        for a in range(len(state)):
            state[a] -= mix[i] * images[i, a]


@compiled
def retreat(history: History, state: Floats) -> None:
    """Undo the last mix, leaving the plain step."""
    for a in range(len(state)):
        state[a] = history.images[MEMORY, a]


@compiled
def substitute(factor: Floats, right: Floats) -> None:
    """Overwrite `right` with (factor factor')^-1 right. numba has no triangular solve."""
    for a in range(len(right)):
        total = right[a]
        for c in range(a):
            total -= factor[a, c] * right[c]
        right[a] = total / factor[a, a]
    for a in range(len(right) - 1, -1, -1):
        value = right[a] = right[a] / factor[a, a]
        for c in range(a):
            right[c] -= factor[a, c] * value
