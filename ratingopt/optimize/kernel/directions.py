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
    for place, a in enumerate(directions.terms[row]):
        values[a] += multiplier * directions.shifts[row, place]
        limits[a] += multiplier * directions.radii[row, place]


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
        for place, a in enumerate(directions.terms[row]):
            shift, radius = directions.shifts[row, place], directions.radii[row, place]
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
    theta = theta.copy()
    for row, terms in enumerate(directions.terms):
        needed = 0.0
        for place in range(1, len(terms)):
            value = theta[terms[place]]
            needed += directions.radii[row, place] * abs(value) - directions.shifts[row, place] * value
        sign = directions.shifts[row, 0]
        theta[terms[0]] = sign * max(sign * theta[terms[0]], needed)
    return theta
