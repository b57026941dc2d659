"""Confidence bounds on a rate, from k wins in n rows. A negative z gives the lower bound."""

import math

import numpy as np

from bandit.arrays import Floats
from bandit.jit import compiled_part

Z_95 = 1.959963984540054  # alpha = 0.05, half in each tail


@compiled_part
def wald(k: float, n: float, z: float) -> float:
    """Return the bound at `z` standard errors for `k` wins in `n` rows, by the paper's formulas (1) and (2).

    The bound has no width where every reward is the same.
    """
    p = k / n
    return p + z * math.sqrt(p * (1 - p) / n)


@compiled_part
def wilson(k: float, n: float, z: float) -> float:
    """Return Wilson's bound: the rate that lies `z` of its own standard errors above `k` / `n`."""
    return (k + z * z / 2 + z * math.sqrt(k * (n - k) / n + z * z / 4)) / (n + z * z)


def rate_beliefs(k: Floats, n: Floats) -> tuple[Floats, Floats]:
    """Return the rates `k` / `n`, and the standard deviations of their posteriors under a uniform prior."""
    smoothed = (k + 1) / (n + 2)
    return k / np.maximum(n, 1), np.sqrt(smoothed * (1 - smoothed) / (n + 3))
