"""Estimates of a mean reward from a log, and of the gap between two, with 95% intervals.

Let w be 1 / propensity where a rule's choice matches the log, and 0 elsewhere.

    IPS        sum(w r) / rows
    SNIPS      sum(w r) / sum(w)

A short log may lack the rare heavy rows that carry most of the variance. So each variance is raised by that
of one more row, as heavy as any that was seen or seems to be missing, and as surprising as a reward can be.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bandit.arrays import Floats, Mask
from bandit.bounds import Z_95, wilson
from bandit.logs.log import Log


@dataclass(frozen=True)
class Estimate:
    """A figure and its 95% interval.

    Parameters
    ----------
    value
        The estimate. It is NaN if no row bears on it.
    low, high
        The ends of the interval.
    """

    value: float
    low: float
    high: float

    def widened(self, margin: float) -> "Estimate":
        """Return the estimate of a mean reward with an independent error added.

        Parameters
        ----------
        margin
            Half the width of that error's own 95% interval.
        """
        below, above = (math.hypot(self.value - end, margin) for end in (self.low, self.high))
        return Estimate(self.value, max(self.value - below, 0), min(self.value + above, max(self.high, 1)))


UNKNOWN = Estimate(math.nan, 0.0, 1.0)


def rate(value: float, trials: float) -> Estimate:
    """Return the rate `value`, seen over `trials` trials, with Wilson's interval."""
    low, high = (wilson(value * trials, trials, z) for z in (-Z_95, Z_95))
    return Estimate(value, min(max(low, 0.0), value), max(min(high, 1.0), value))


@dataclass(frozen=True)
class Weighted:
    """A log's rewards, weighted to stand for those of some rule."""

    weights: Floats
    rewards: Floats
    heaviest: float  # the weight of the extra row

    @classmethod
    def matching(cls, log: Log, matches: Mask) -> "Weighted":
        """Return the rewards of `log`, weighted for the rule that agrees with it in `matches`."""
        weights = matches / log.propensities
        missing = min(len(weights) - weights.sum(), 1 / log.propensities.min())
        return cls(weights, log.rewards.astype(float), max(weights.max(), missing))

    @classmethod
    def as_logged(cls, log: Log) -> "Weighted":
        """Return the rewards of `log` with equal weights, for the rule that made it."""
        return cls(np.ones(len(log.rewards)), log.rewards.astype(float), 1.0)

    @cached_property
    def effective_size(self) -> float:
        """The effective number of rows, sum(w)^2 / sum(w^2)."""
        return float(self.weights.sum() ** 2 / (self.weights @ self.weights)) if self.weights.any() else 0.0

    @cached_property
    def mean(self) -> float:
        """The weighted mean reward."""
        return min(float(self.weights @ self.rewards / self.weights.sum()), 1.0)

    @cached_property
    def errors(self) -> Floats:
        """Each row's part in the error of the mean."""
        return self.weights * (self.rewards - self.mean) / self.weights.sum()

    @cached_property
    def variance(self) -> float:
        """The variance of the mean, raised by that of one more heavy and surprising row."""
        extra = self.heaviest * max(self.mean, 1 - self.mean) / (self.weights.sum() + self.heaviest)
        return float(self.errors @ self.errors + extra**2)

    def snips(self) -> Estimate:
        """Return the self-normalised IPS estimate of the mean reward, with its interval."""
        if not self.weights.any():
            return UNKNOWN
        # So many plain trials would have that variance. If no reward differs, it says nothing.
        trials = self.mean * (1 - self.mean) / self.variance
        varied = np.ptp(self.rewards[self.weights > 0])
        return rate(self.mean, trials if varied else min(self.effective_size, self.variance**-0.5))

    def ips(self) -> Estimate:
        """Return the IPS estimate of the mean reward, with its interval."""
        if not self.weights.any():
            return UNKNOWN
        terms, rows = self.weights * self.rewards, len(self.weights)
        value, variance = float(terms.mean()), float(terms.var() / rows + (self.heaviest / rows) ** 2)
        # A score interval, with a variance in proportion to the value. It keeps a width when wins are few.
        shift = Z_95**2 / 2 * variance / max(value, self.heaviest / rows)
        reach = math.sqrt(Z_95**2 * variance + shift**2)
        return Estimate(value, max(0.0, value + shift - reach), value + shift + reach)

    def gain_over(self, other: "Weighted") -> Estimate:
        """Return this SNIPS estimate less that of `other` on the same rows, by Newcombe's paired method."""
        one, two = self.snips(), other.snips()
        if math.isnan(gap := one.value - two.value):
            return Estimate(gap, one.low - two.high, one.high - two.low)
        correlation = float(self.errors @ other.errors) / math.sqrt(self.variance * other.variance)

        def joined(a: float, b: float) -> float:
            return math.sqrt(max(a * a + b * b - 2 * correlation * a * b, 0))

        below = joined(one.value - one.low, two.high - two.value)
        return Estimate(gap, gap - below, gap + joined(one.high - one.value, two.value - two.low))
