"""The constraint that cone * B is positive semidefinite, on theta. Cone 0 constrains nothing."""

import numpy as np

from ratingopt.arrays import Floats
from ratingopt.optimize.kernel.terms import pack, unpack
from ratingopt.runtime.jit import compiled


@compiled
def outside_cone(theta: Floats, k: int, cone: int) -> Floats:
    """theta less its projection on the cone, which is a normal to the cone. B is of order k."""
    if cone == 0:
        return np.zeros(len(theta))
    values, vectors = np.linalg.eigh(unpack(theta, k))
    rows = vectors.T
    part = np.zeros((k, k))
    for e in range(k):
        if cone * values[e] < 0:
            for p in range(k):
                scale = values[e] * rows[e, p]
                for q in range(k):
                    part[p, q] += scale * rows[e, q]
    return pack(np.zeros(len(theta) - k * (k + 1) // 2), part)


@compiled
def into_cone(theta: Floats, k: int, cone: int) -> Floats:
    """A feasible point near theta. Unlike the projection, it keeps off-diagonal zeros."""
    if cone == 0:
        return theta
    matrix = unpack(theta, k)
    lack = outside_cone(theta, k, cone)
    missing = unpack(lack, k)
    for p in range(k):
        used, row = False, 0.0
        for q in range(k):
            used |= matrix[p, q] != 0
            row += abs(missing[p, q])
        if used:
            # A diagonal that dominates the missing part makes up for it.
            matrix[p, p] += cone * row
    return pack(theta[: len(theta) - k * (k + 1) // 2], matrix)
