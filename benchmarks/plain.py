"""The paper's statements as printed, in cvxpy, with one row for each pair.

They share no code with ratingopt's solvers: they are the baseline for speed and the tests' oracle.
"""

from collections.abc import Callable

import cvxpy as cp
import numpy as np

from ratingopt.arrays import Floats, Mask
from ratingopt.model.classifier import Shape

DELTA = 2.0
BIG_M = 100.0

Constraints = Callable[[cp.Variable, cp.Variable | None], list[cp.Constraint]]


def _pair_loss(
    x: Floats, good: Mask, q: float, b: cp.Variable, B: cp.Expression | None
) -> tuple[cp.Minimize, list[cp.Constraint]]:
    r, t = cp.Variable(len(x)), cp.Variable()
    i, j = (index.ravel() for index in np.meshgrid(np.flatnonzero(good), np.flatnonzero(~good)))
    scores, norm = x @ b, cp.norm1(b)
    if B is not None:
        scores, norm = scores + cp.sum(cp.multiply(x @ B, x), axis=1), norm + cp.sum(cp.abs(B))
    return cp.Minimize(cp.mean(cp.pos(1 + abs(q) * t - (r[i] - r[j])))), [r == scores, t >= norm]


def solve_plain(
    x: Floats, good: Mask, shape: Shape, q: float, added: Constraints = lambda b, B: []
) -> tuple[float, Floats]:
    """(L), (Q) or (E) without selection, under any constraints `added` on b and B: the least f, and B."""
    count = x.shape[1]
    B = cp.Variable((count, count), symmetric=True) if shape.curved else None
    b = cp.Variable(count)
    objective, constraints = _pair_loss(x, good, q, b, B)
    constraints += added(b, B)
    if B is not None and shape.cone:
        constraints.append(shape.cone * B >> 0)
    value = cp.Problem(objective, constraints).solve(solver=cp.CLARABEL)
    return value, np.zeros((count, count)) if B is None else B.value


def select_plain(x: Floats, good: Mask, q: float, hat: Floats, size: int) -> Mask:
    """HA's Step 2, with B_pq = lambda * hat_pq * z_p * z_q."""
    count = x.shape[1]
    b, z, lam = cp.Variable(count), cp.Variable(count, boolean=True), cp.Variable(bounds=[0, DELTA])
    lam_zz = cp.Variable((count, count), symmetric=True)
    z_p = cp.outer(z, np.ones(count))
    objective, constraints = _pair_loss(x, good, q, b, cp.multiply(np.where(abs(hat) > 1e-6, hat, 0), lam_zz))
    constraints += [
        cp.sum(z) <= size,
        cp.abs(b) <= BIG_M * z,
        lam_zz >= 0,
        lam_zz <= lam,
        lam_zz <= DELTA * z_p,
        lam_zz >= lam - DELTA * (2 - z_p - z_p.T),
    ]
    cp.Problem(objective, constraints).solve(solver=cp.HIGHS)
    return z.value > 0.5
