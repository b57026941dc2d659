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
from ratingopt.optimize.kernel.vectors import dot
from ratingopt.runtime.jit import compiled


class Effort(NamedTuple):
    """When the iteration stops."""

    reduction: float  # of the residual. It may be modest, since the next round goes on from there
    steps: int


# H on the terms left out of the dense block. It is stiff, so that they move in cautiously.
STIFFNESS = 3.0


class Metric(NamedTuple):
    """H, and what it takes to divide by it."""

    terms: Indices
    hessian: Floats  # H on `terms`
    factor: Floats  # the Cholesky factor of that, with rho added for each copy
    rho: float
    coned: int  # terms from this index on have the cone's copy too
    k: int
    cone: int


class Target(NamedTuple):
    """The answer to the subproblem."""

    theta: Floats
    sparse: Floats  # the penalty's copy, with exact zeros
    normal: Floats  # the cone's multiplier


@compiled
def metric_of(
    hessian: Floats, terms: Indices, rho: float, damping: float, coned: int, k: int, cone: int
) -> Metric:
    """A `Metric` with these fields. `damping` is first added to the Hessian's diagonal, in place."""
    system = np.empty(hessian.shape)
    for a in range(len(terms)):
        hessian[a, a] += damping
        for c in range(len(terms)):
            system[a, c] = hessian[a, c]
        system[a, a] += rho * (1 + (terms[a] >= coned))
    return Metric(terms, hessian, np.linalg.cholesky(system), rho, coned, k, cone)


@compiled
def curvature(metric: Metric, theta: Floats, centre: Floats) -> float:
    """s'Hs, with H from the `metric` and s = theta - centre."""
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
    """Solve the subproblem, roughly.

    Parameters
    ----------
    metric, centre, gradient, penalty, weights : As in the statement above.
    normal : A guess at the cone's multiplier.
    directions, multipliers : The directions, and a guess at their multipliers, which is overwritten.
    effort : When to stop.
    """
    d, rho, coned, k, cone = len(centre), metric.rho, metric.coned, metric.k, metric.cone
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
        if a >= coned:
            state[d + a] = centre[a] + normal[a] / rho

    theta, sparse, residual = np.empty(d), np.empty(d), np.zeros(len(state))
    normal = np.zeros(d)
    history = anderson.new_history(len(state))
    stored = d - d  # a literal zero would make numba compile `advance` twice
    goal = last = 0.0
    for step in range(effort.steps):
        if cone != 0:
            normal = outside_cone(state[d:], k, cone)
        for a in range(d):
            shifted[a] = state[a] + shifts[a]
        settle(directions, multipliers, shifted, limits)
        for a in range(d):
            shifts[a] = shifted[a] - state[a]
            sparse[a] = shifted[a] - min(max(shifted[a], -limits[a]), limits[a])
            theta[a] = rho * (2 * sparse[a] - state[a] - centre[a]) - gradient[a]
            if a >= coned:
                theta[a] += rho * (state[d + a] - 2 * normal[a] - centre[a])
        _divide(metric, theta)
        for a in range(d):
            theta[a] += centre[a]
            residual[a] = theta[a] - sparse[a]
            if a >= coned:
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
def _divide(metric: Metric, right: Floats) -> None:
    """Overwrite `right` with (H + rho for each copy)^-1 right."""
    dense = np.empty(len(metric.terms))
    for a in range(len(dense)):
        dense[a] = right[metric.terms[a]]
    anderson.substitute(metric.factor, dense)
    for a in range(len(right)):
        right[a] /= STIFFNESS + metric.rho * (1 + (a >= metric.coned))
    for a in range(len(dense)):
        right[metric.terms[a]] = dense[a]
