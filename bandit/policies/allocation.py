"""Turning what a policy believes about its arms into the probabilities with which to play them."""

import numpy as np
from scipy.special import ndtr

from bandit.arrays import Floats, Mask
from bandit.policies.checks import check_number
from ratingopt.errors import InputError

EXPLORED_SHARE = 0.1  # the floors of all the arms add up to this, unless a floor is given
STEPS = 12  # of the sum that stands for the integral
REACH = 3.0  # in standard deviations


def checked_floor(floor: float | None, arms: int) -> float:
    """Return the least probability for each of `arms` arms: `floor` if valid, or the default if None."""
    if floor is None:
        return EXPLORED_SHARE / arms
    check_number("floor", floor, highest=1)
    if not 1e-6 <= floor <= 1 / arms + 1e-12:
        raise InputError(f"With {arms} arms the floor must be from 0.000001 to {1 / arms:.4g}, not {floor}.")
    return min(float(floor), 1 / arms)


def allocate(means: Floats, deviations: Floats, tried: Mask, floor: float) -> Floats:
    """Return the probability of each [row, arm], at least `floor`, from its `means` and `deviations`.

    An arm that is not `tried` gets an even share, and the others get their chance of being the best.
    """
    shares = np.full(means.shape, 1 / len(tried))
    if tried.any():
        shares[:, tried] = tried.mean() * chance_of_best(means[:, tried], deviations[:, tried])
    return np.minimum(floor + (1 - floor * len(tried)) * shares, 1)


def chance_of_best(means: Floats, deviations: Floats) -> Floats:
    """Return the chance that each [row, arm] is its row's largest, for normal `means` and `deviations`.

    It is the integral of the arm's density times the others' distribution functions. The steps are shortest
    at the low end, where an arm that is well known has its narrow peak.
    """
    means, deviations = means.T.copy(), np.maximum(deviations.T, 1e-9, order="C")
    low, high = ((means + side * REACH * deviations).max(axis=0) for side in (-1, 1))
    chances, before = np.zeros(means.shape), ndtr((low - means) / deviations)
    for step in range(1, STEPS + 1):
        after = ndtr((low + (high - low) * (step / STEPS) ** 2 - means) / deviations)
        middle = (before + after) / 2
        chances += (after - before) / middle * middle.prod(axis=0)
        before = after
    return np.asarray((chances / chances.sum(axis=0)).T)
