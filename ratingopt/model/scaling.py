"""From a ratio to a scaled variable. Every scaling rises with the ratio, and gives a blank the median."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from ratingopt.arrays import Floats
from ratingopt.model.polyline import Polyline, distinct
from ratingopt.model.weighing import median, or_ones, quantiles, tallied

CLIP = 0.025  # of the rows, at each end
PERCENTILES = np.linspace(CLIP, 1 - CLIP, 13)
# So many evenly weighted values stand in for unevenly weighted ones, where SciPy takes no weights.
STAND_INS = 10_000


@dataclass(frozen=True)
class TableScaling:
    """Read off a table, and clipped at its ends."""

    fill: float  # stands in for a blank
    table: Polyline

    @property
    def limits(self) -> tuple[float, float]:
        return self.table.knots[0], self.table.knots[-1]

    def apply(self, values: Floats) -> Floats:
        return self.table(np.where(np.isnan(values), self.fill, values))


@dataclass(frozen=True)
class PowerScaling:
    """(YeoJohnson(value, power) - mean) / deviation. The defaults leave a value as it is."""

    fill: float
    power: float = 1.0
    mean: float = 0.0
    deviation: float = 1.0
    clip: tuple[float, float] | None = None

    @property
    def limits(self) -> tuple[float, float]:
        return self.clip or (-np.inf, np.inf)

    def apply(self, values: Floats) -> Floats:
        values = np.where(np.isnan(values), self.fill, values).clip(*self.limits)
        if self.power != 1:
            from scipy.special import boxcox1p  # SciPy is slow to load, and most models score without it

            powers = np.where(values >= 0, self.power, 2 - self.power)
            values = np.sign(values) * boxcox1p(np.abs(values), powers)
        return (values - self.mean) / self.deviation


Scaling = TableScaling | PowerScaling
FLAT = PowerScaling(0.0, clip=(0.0, 0.0))  # always zero, for a column with no numbers


def fit_scalings(
    table: Floats, method: str, weights: Floats | None = None, clipped: bool = False
) -> list[Scaling]:
    """One scaling for each column, learnt from these rows alone. If `clipped`, none leaves their range."""
    return [_fit(column, or_ones(weights, len(table)), method, clipped) for column in table.T]


def scale(table: Floats, scalings: Sequence[Scaling]) -> Floats:
    scaled = np.empty(table.shape, order="F")
    for place, scaling in enumerate(scalings):
        scaled[:, place] = scaling.apply(table[:, place])
    return scaled


def _fit(column: Floats, rows: Floats, method: str, clipped: bool) -> Scaling:
    filled = ~np.isnan(column)
    if not filled.any():
        return FLAT
    known, weights = tallied(column[filled], rows[filled])
    plain = PowerScaling(
        median(known, weights), clip=(float(known[0]), float(known[-1])) if clipped else None
    )
    if method == "none" or len(known) == 1:
        return plain

    def moments(scaling: Scaling) -> tuple[float, float]:
        values, shares = scaling.apply(np.append(known, np.nan)), np.append(weights, rows[~filled].sum())
        mean = float(np.average(values, weights=shares))
        return mean, float(np.average((values - mean) ** 2, weights=shares) ** 0.5) or 1.0

    if method != "yeo-johnson":
        knots, scaled = (_asinh if method == "asinh" else _normal_scores)(known, weights)
        mean, deviation = moments(TableScaling(plain.fill, Polyline.through(knots, scaled)))
        return TableScaling(plain.fill, Polyline.through(knots, (scaled - mean) / deviation))
    count = int(filled.sum()) if np.ptp(rows) == 0 else STAND_INS
    even = quantiles(known, weights, (np.arange(count) + 0.5) / count)
    powered = replace(plain, power=_likeliest_power(even))
    mean, deviation = moments(powered)
    return replace(powered, mean=mean, deviation=deviation)


def _normal_scores(known: Floats, weights: Floats) -> tuple[Floats, Floats]:
    knots = _knots(known, weights)
    ranks = (weights.cumsum() - weights / 2)[np.searchsorted(known, knots)] / weights.sum()
    return knots, np.array([NormalDist().inv_cdf(rank) for rank in ranks.clip(CLIP, 1 - CLIP)])


def _asinh(known: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Straight near the median and logarithmic far from it, so that, unlike ranks, it keeps distances."""
    knots = _knots(known, weights)
    first, centre, third = quantiles(known, weights, np.array([0.25, 0.5, 0.75]))
    spread = third - first or knots[-1] - knots[0] or 1.0
    # Percentiles lie far apart in a long tail, so half of them give way to even steps along the curve.
    low, high = np.arcsinh((knots[[0, -1]] - centre) / spread)
    between = np.linspace(low, high, len(PERCENTILES) // 2 + 2)[1:-1]
    knots = distinct(np.concatenate([knots[:-1:2], knots[-1:], centre + spread * np.sinh(between)]))
    return knots, np.arcsinh((knots - centre) / spread)


def _knots(known: Floats, weights: Floats) -> Floats:
    knots = distinct(quantiles(known, weights, PERCENTILES))
    if len(knots) > 1:
        return knots
    # A rare flag would be clipped away. Clip among its rare values instead.
    sides = [side for side in (known < knots[0], known > knots[0]) if side.any()]
    return distinct(
        np.append(knots, [quantiles(known[each], weights[each], np.array(0.5)) for each in sides])
    )


def _likeliest_power(values: Floats) -> float:
    from scipy.stats import yeojohnson_normmax

    if len(np.unique(values)) <= 2:
        return 1.0  # any power gives two values the same standardised form
    with np.errstate(all="ignore"):
        return float(yeojohnson_normmax(values))
