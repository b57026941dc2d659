"""From a ratio to a scaled variable: fill blanks, clip, centre, Yeo-Johnson, standardise.

Every method is a choice of constants in that one chain, so there is one way to apply them.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import boxcox1p

from ratingopt.arrays import Floats

CLIP_QUANTILES = (0.025, 0.975)
# Clipped values need no more than this many evenly spaced quantiles to fix one exponent.
POWER_SAMPLE = 1000
TAME_POWERS = (-2.0, 4.0)


@dataclass(frozen=True)
class Scaling:
    """scaled = (YeoJohnson((clip(value, low, high) - centre) / spread, power) - mean) / deviation."""

    fill: float  # stands in for a blank
    low: float | None = None
    high: float | None = None
    centre: float = 0.0
    spread: float = 1.0
    power: float = 1.0
    mean: float = 0.0
    deviation: float = 1.0

    def apply(self, values: Floats) -> Floats:
        values = np.where(np.isnan(values), self.fill, values)
        values = (np.clip(values, self.low, self.high) - self.centre) / self.spread
        return (_yeo_johnson(values, self.power) - self.mean) / self.deviation


def _yeo_johnson(values: Floats, power: float) -> Floats:
    if power == 1:
        return values
    return np.sign(values) * boxcox1p(np.abs(values), np.where(values >= 0, power, 2 - power))


def fit_scalings(table: Floats, method: str) -> list[Scaling]:
    """One scaling for each column, learnt from these rows alone."""
    return [_fit(column, method) for column in table.T]


def scale(table: Floats, scalings: Sequence[Scaling]) -> Floats:
    scaled = [scaling.apply(column) for scaling, column in zip(scalings, table.T, strict=True)]
    return np.column_stack(scaled)


def _fit(column: Floats, method: str) -> Scaling:
    known = np.sort(column[~np.isnan(column)])
    scaling = Scaling(fill=float(np.median(known)) if len(known) else 0.0)
    if method == "none" or not len(known) or known[0] == known[-1]:
        return scaling
    if method == "robust":
        scaling = _tamed(scaling, known)
        known = known[np.linspace(0, len(known) - 1, min(len(known), POWER_SAMPLE)).astype(int)]
    scaling = replace(scaling, power=_likeliest_power(scaling.apply(known), tame=method == "robust"))
    # Sorted, so that the order of the rows cannot reach the last digits.
    powered = scaling.apply(np.sort(column))
    return replace(scaling, mean=float(powered.mean()), deviation=float(powered.std()) or 1.0)


def _tamed(scaling: Scaling, known: Floats) -> Scaling:
    """Clipped, centred on the median and divided by the interquartile range."""
    low, high = np.quantile(known, CLIP_QUANTILES)
    if low == high:
        # A rare flag would be clipped away. Clip among its rare values instead.
        rare_low, rare_high = np.quantile(known[known != low], CLIP_QUANTILES)
        low, high = min(low, rare_low), max(high, rare_high)
    first, third = np.quantile(known, (0.25, 0.75))
    spread = third - first or high - low
    return replace(scaling, low=float(low), high=float(high), centre=scaling.fill, spread=float(spread))


def _likeliest_power(values: Floats, tame: bool) -> float:
    # Imported here because they take half a second and scoring does not need them.
    from scipy.optimize import minimize_scalar
    from scipy.stats import yeojohnson_normmax

    if len(np.unique(values)) <= 2:
        return 1.0  # any power gives two values the same standardised form
    with np.errstate(all="ignore"):
        if not tame:
            return float(yeojohnson_normmax(values))
        # SciPy's search cannot be bounded, and its care for wild values makes it ten times slower.
        stretch = np.mean(np.sign(values) * np.log1p(np.abs(values)))

        def surprise(power: float) -> float:
            return float(np.log(_yeo_johnson(values, power).std()) - power * stretch)

        return float(minimize_scalar(surprise, bounds=TAME_POWERS, options={"xatol": 1e-3}).x)
