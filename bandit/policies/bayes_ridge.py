"""TreeMix's model of a reward that is a plane in the context: a Bayesian ridge regression for each arm.

It sees z: a 1, then the context less its median, over its standard deviation. An indicator is mostly at its
median, so with many labels z is mostly zero, and only its other entries are visited.
"""

from typing import NamedTuple

import numpy as np

from bandit.arrays import Floats, Indices
from bandit.jit import compiled_part

INTERCEPT_PENALTY, SLOPE_PENALTY = 3.0, 8.0
INDICATOR_SPREAD = 0.7  # times the gap between a feature's two values, in place of its standard deviation
FARTHEST = 6.0  # in standard deviations; a value beyond is moved in to here
MARGIN = 0.05  # times the rarer reward's share: how near a prediction may come to 0 or 1


class BayesRidge(NamedTuple):
    """The arrays of every arm's regression, with the standardised context that is in hand."""

    centre: Floats
    scale: Floats
    z: Floats  # the entries that are not zero, for the context in hand
    columns: Indices  # their indices
    inverse: Floats  # [arm]: the inverse of the penalties plus sum z z'
    theta: Floats  # [arm]: the coefficients, were the intercept's prior mean zero
    product: Floats  # work space


def new_ridge(arms: int, known: Floats) -> BayesRidge:
    """Return a model of `arms` arms with no rows, whose scales are those of the `known` contexts."""
    size = known.shape[1] + 1
    centre, scale = np.zeros(size - 1), np.zeros(size - 1)
    if len(known):
        centre = np.partition(known, len(known) // 2, axis=0)[len(known) // 2].copy()
        low, high = known.min(axis=0), known.max(axis=0)
        two_valued = ((known == low) | (known == high)).all(axis=0)
        spread = np.where(two_valued, (high - low) * INDICATOR_SPREAD, (known - centre).std(axis=0))
        scale = 1 / np.where(spread > 1e-100, spread, np.inf)
    penalties = np.where(np.arange(size) == 0, INTERCEPT_PENALTY, SLOPE_PENALTY)
    return BayesRidge(
        centre,
        scale,
        z=np.ones(size),
        columns=np.zeros(size, np.int64),
        inverse=np.tile(np.diag(1 / penalties), (arms, 1, 1)),
        theta=np.zeros((arms, size)),
        product=np.zeros(size),
    )


@compiled_part
def standardise(ridge: BayesRidge, context: Floats) -> int:
    """Set `z` and `columns` of `ridge` for `context`, and return how many entries they have."""
    count = 1
    for feature in range(len(context)):
        value = (context[feature] - ridge.centre[feature]) * ridge.scale[feature]
        if value != 0:
            ridge.z[count], ridge.columns[count] = min(max(value, -FARTHEST), FARTHEST), feature + 1
            count += 1
    return count


@compiled_part
def fill_moments(ridge: BayesRidge, arm: int, count: int, rate: float, noise: float, moments: Floats) -> None:
    """Set `moments` to the first four moments of the mean reward of `arm` in the context in hand.

    `count` is what `standardise` returned. `rate` is the prior mean, and `noise` a reward's variance.
    """
    z, columns, inverse = ridge.z, ridge.columns, ridge.inverse[arm]
    mean = leverage = 0.0
    for i in range(count):
        row, product = inverse[columns[i]], 0.0
        for j in range(i):
            product += row[np.uint32(columns[j])] * z[j]  # unsigned: no test for wrapping
        leverage += (2 * product + row[columns[i]] * z[i]) * z[i]
        mean += (ridge.theta[arm, columns[i]] + rate * INTERCEPT_PENALTY * row[0]) * z[i]
    margin = MARGIN * min(rate, 1 - rate)
    mean, variance = min(max(mean, margin), 1 - margin), noise * max(leverage, 0.0)
    moments[0], moments[1] = mean, mean**2 + variance
    moments[2], moments[3] = mean**3 + 3 * mean * variance, mean**4 + 6 * mean**2 * variance + 3 * variance**2


@compiled_part
def update(ridge: BayesRidge, arm: int, count: int, reward: int) -> None:
    """Teach `ridge` the `reward` of `arm` in the context in hand, by Sherman and Morrison's formula.

    `count` is what `standardise` returned.
    """
    z, columns, inverse, product = ridge.z, ridge.columns, ridge.inverse[arm], ridge.product
    error, spread = float(reward), 1.0
    for j in range(len(product)):
        product[j] = 0.0
    for i in range(count):
        row, value = inverse[columns[i]], z[i]
        error -= ridge.theta[arm, columns[i]] * value
        for j in range(len(product)):
            product[j] += row[j] * value
    for i in range(count):
        spread += product[columns[i]] * z[i]
    for i in range(len(product)):
        row, step = inverse[i], product[i] / spread
        ridge.theta[arm, i] += step * error
        for j in range(len(product) if step else 0):
            row[j] -= step * product[j]
