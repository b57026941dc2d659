"""The subproblem of one Newton step, by ADMM. With s = theta - centre:

    minimise    g's + s'Hs / 2 + penalty * sum of weight_a |theta_a|
    subject to  cone * B positive semidefinite, and the directions

One copy of theta takes the penalty and the directions, and one takes the cone. The state holds each
copy plus its multiplier over rho.
"""

from typing import NamedTuple

import numpy as np

from ratingopt.arrays import Floats, Indices
from ratingopt.optimize.kernel import anderson
from ratingopt.optimize.kernel.cone import outside_cone
from ratingopt.optimize.kernel.directions import Directions, add_multiplier, settle
from ratingopt.optimize.kernel.terms import dot
from ratingopt.runtime.jit import compiled


class Effort(NamedTuple):
    reduction: float  # of the residual. It may be modest, since the next round goes on from there
    steps: int


USUAL = Effort(0.04, 100)
HASTY = Effort(0.08, 25)  # for solves that start nearby and only ask about a cutoff
CAREFUL = Effort(0.002, 500)  # for solves that drag on, as degenerate ones do
# H on the terms left out of the dense block. It is stiff, so that they move in cautiously.
STIFFNESS = 3.0


class Metric(NamedTuple):
    terms: Indices
    hessian: Floats  # H on `terms`
    factor: Floats  # the Cholesky factor of that, with rho added for each copy
    rho: float
    n: int
    k: int
    cone: int


class Target(NamedTuple):
    theta: Floats
    sparse: Floats  # the penalty's copy, with exact zeros
    normal: Floats  # the cone's multiplier


@compiled
def metric_of(
    hessian: Floats, terms: Indices, n: int, k: int, cone: int, rho: float, damping: float
) -> Metric:
    system = np.empty(hessian.shape)
    for a in range(len(terms)):
        hessian[a, a] += damping
        for c in range(len(terms)):
            system[a, c] = hessian[a, c]
        system[a, a] += rho * _copies(terms[a], n, cone)
    return Metric(terms, hessian, np.linalg.cholesky(system), rho, n, k, cone)


@compiled
def curvature(metric: Metric, theta: Floats, centre: Floats) -> float:
    """s'Hs."""
    total = 0.0
    for a in range(len(theta)):
        total += STIFFNESS * (theta[a] - centre[a]) ** 2
    step = np.empty(len(metric.terms))
    for a in range(len(step)):
        step[a] = theta[metric.terms[a]] - centre[metric.terms[a]]
    for a in range(len(step)):
        row = -STIFFNESS * step[a]
        for c in range(len(step)):
            row += metric.hessian[a, c] * step[c]
        total += row * step[a]
    return total


@compiled
def minimise(
    metric: Metric,
    centre: Floats,
    gradient: Floats,
    penalty: float,
    weights: Floats,
    normal: Floats,
    directions: Directions,
    multipliers: Floats,
    effort: Effort,
) -> Target:
    """Iterate from `centre`, with `normal` as the first guess at the cone's multiplier.

    `multipliers` is the guess for the directions, and is overwritten.
    """
    d, rho, n, k, cone = len(centre), metric.rho, metric.n, metric.k, metric.cone
    state = np.zeros(2 * d if cone != 0 else d)
    shifts, limits, shifted = np.zeros(d), np.empty(d), np.empty(d)
    for a in range(d):
        limits[a] = penalty * weights[a] / rho
    for row in range(len(multipliers)):
        multipliers[row] /= rho
        add_multiplier(directions, row, multipliers[row], shifts, limits)
    for a in range(d):
        pull = shifts[a] - (gradient[a] + normal[a]) / rho
        state[a] = centre[a] + min(max(pull, -limits[a]), limits[a]) - shifts[a]
        if _copies(a, n, cone) == 2:
            state[d + a] = centre[a] + normal[a] / rho

    theta, sparse, residual = np.empty(d), np.empty(d), np.zeros(len(state))
    history = anderson.new_history(len(state))
    stored = d - d  # a literal zero would make numba compile `advance` twice
    goal = last = 0.0
    for step in range(effort.steps):
        normal = outside_cone(state[d:] if cone != 0 else state, k, cone)
        for a in range(d):
            shifted[a] = state[a] + shifts[a]
        settle(directions, multipliers, shifted, limits)
        for a in range(d):
            shifts[a] = shifted[a] - state[a]
            sparse[a] = shifted[a] - min(max(shifted[a], -limits[a]), limits[a])
            theta[a] = rho * (2 * sparse[a] - state[a] - centre[a]) - gradient[a]
            if _copies(a, n, cone) == 2:
                theta[a] += rho * (state[d + a] - 2 * normal[a] - centre[a])
        _divide(metric, theta)
        for a in range(d):
            theta[a] += centre[a]
            residual[a] = theta[a] - sparse[a]
            if _copies(a, n, cone) == 2:
                residual[d + a] = theta[a] - (state[d + a] - normal[a])
        length = dot(residual, residual)
        if step == 0:
            goal = max(length * effort.reduction**2, 1e-30)
        if length <= goal:
            break
        if stored > 1 and length > 2 * last:
            anderson.retreat(history, state)
            stored = 0
        else:
            anderson.advance(history, stored, state, residual, length)
            stored, last = stored + 1, length
    for a in range(d):
        normal[a] *= rho
    for row in range(len(multipliers)):
        multipliers[row] *= rho
    return Target(theta, sparse, normal)


@compiled
def _copies(term: int, n: int, cone: int) -> int:
    return 2 if cone != 0 and term >= n else 1


@compiled
def _divide(metric: Metric, right: Floats) -> None:
    """Overwrite `right` with (H + rho for each copy)^-1 right."""
    dense = np.empty(len(metric.terms))
    for a in range(len(dense)):
        dense[a] = right[metric.terms[a]]
    anderson.substitute(metric.factor, dense)
    for a in range(len(right)):
        right[a] /= STIFFNESS + metric.rho * _copies(a, metric.n, metric.cone)
    for a in range(len(dense)):
        right[metric.terms[a]] = dense[a]
