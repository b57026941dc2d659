"""The constraint that the score moves only one way with a variable p, over a whole box of x:

    sign * (b_p + 2 sum_q B_pq middle_q) - 2 sum_q |B_pq| radius_q >= 0

Each has a multiplier, which shifts the slopes of its terms and adds to their penalties.
"""

from typing import NamedTuple

import numpy as np

from ratingopt.arrays import Floats, Indices
from ratingopt.runtime.jit import compiled

SWEEPS = 8
STEPS = 40


class Directions(NamedTuple):
    """For each row: shifts @ theta[terms] - radii @ |theta[terms]| >= 0. Its first term is b_p."""

    terms: Indices
    shifts: Floats
    radii: Floats


@compiled
def add_multiplier(
    directions: Directions, row: int, multiplier: float, values: Floats, limits: Floats
) -> None:
    """Add a `multiplier` of one `row` to the `values` of its terms, and to the `limits` that shrink them."""
    for entry in range(directions.terms.shape[1]):
        a = directions.terms[row, entry]
        values[a] += multiplier * directions.shifts[row, entry]
        limits[a] += multiplier * directions.radii[row, entry]


@compiled
def unbalanced(
    directions: Directions, multipliers: Floats, gradient: Floats, normal: Floats, weights: Floats
) -> Floats:
    """For each term, the part of |gradient + normal| that the `multipliers` leave, over its weight."""
    descent, allowances = np.empty(len(gradient)), np.zeros(len(gradient))
    for a in range(len(gradient)):
        descent[a] = -gradient[a] - normal[a]
    for row in range(len(multipliers)):
        add_multiplier(directions, row, max(multipliers[row], 0.0), descent, allowances)
    for a in range(len(gradient)):
        descent[a] = (abs(descent[a]) - allowances[a]) / weights[a]
    return descent


@compiled
def settle(directions: Directions, multipliers: Floats, values: Floats, limits: Floats) -> None:
    """Find the multipliers with which shrinking `values` by `limits` gives a point that obeys.

    Both come in with the current multipliers added, and leave with the new ones.
    """
    for _ in range(SWEEPS):
        moved = False
        for row in range(len(multipliers)):
            change = _root(directions, row, -multipliers[row], values, limits)
            add_multiplier(directions, row, change, values, limits)
            multipliers[row] += change
            moved |= abs(change) > 1e-6 * multipliers[row]
        if not moved:
            return


@compiled
def _root(directions: Directions, row: int, least: float, values: Floats, limits: Floats) -> float:
    """The change of a multiplier that leaves no slack. Slack is piecewise linear, and rises with it."""
    change, low, high = 0.0, -np.inf, np.inf
    for _ in range(STEPS):
        slack = slope = size = 0.0
        for entry in range(directions.terms.shape[1]):
            a = directions.terms[row, entry]
            shift, radius = directions.shifts[row, entry], directions.radii[row, entry]
            value = values[a] + change * shift
            excess = abs(value) - limits[a] - change * radius
            if excess > 0:
                factor = (shift if value > 0 else -shift) - radius
                slack += factor * excess
                slope += factor * factor
                size += abs(factor * value)
        if abs(slack) <= 1e-12 * size or (slack > 0 and change <= least):
            break
        low, high = (change, high) if slack < 0 else (low, change)
        change = max(least, change - slack / slope)
        if not low < change < high:
            change = 0.5 * (low + high) if high - low < np.inf else change
    return change


@compiled
def obeying(directions: Directions, theta: Floats) -> Floats:
    """theta, with each b_p moved as far as its direction needs."""
    terms, shifts, radii = directions
    moved = np.empty(len(theta))
    for a in range(len(theta)):
        moved[a] = theta[a]
    for row in range(len(terms)):
        needed = 0.0
        for entry in range(1, terms.shape[1]):
            value = theta[terms[row, entry]]
            needed += radii[row, entry] * abs(value) - shifts[row, entry] * value
        sign = shifts[row, 0]
        moved[terms[row, 0]] = sign * max(sign * theta[terms[row, 0]], needed)
    return moved
