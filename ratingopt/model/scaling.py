"""From a ratio to a scaled variable. Every scaling rises with the ratio, and gives a blank the median."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from ratingopt.arrays import Floats
from ratingopt.model.polyline import Polyline, distinct

CLIP = 0.025  # of the rows, at each end
PERCENTILES = np.linspace(CLIP, 1 - CLIP, 13)


@dataclass(frozen=True)
class RankScaling:
    """Standardised normal scores of ranks, read off a table of percentiles and clipped at its ends."""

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

    @property
    def limits(self) -> tuple[float, float]:
        return -np.inf, np.inf

    def apply(self, values: Floats) -> Floats:
        values = np.where(np.isnan(values), self.fill, values)
        if self.power != 1:
            from scipy.special import boxcox1p  # SciPy is slow to load, and most models score without it

            powers = np.where(values >= 0, self.power, 2 - self.power)
            values = np.sign(values) * boxcox1p(np.abs(values), powers)
        return (values - self.mean) / self.deviation


Scaling = RankScaling | PowerScaling


def fit_scalings(table: Floats, method: str) -> list[Scaling]:
    """One scaling for each column, learnt from these rows alone."""
    # Sorted, so that the order of the rows cannot reach the last digits.
    return [_fit(np.sort(column), method) for column in table.T]


def scale(table: Floats, scalings: Sequence[Scaling]) -> Floats:
    scaled = np.empty(table.shape, order="F")
    for place, scaling in enumerate(scalings):
        scaled[:, place] = scaling.apply(table[:, place])
    return scaled


def _fit(column: Floats, method: str) -> Scaling:
    known = column[~np.isnan(column)]
    plain = PowerScaling(fill=float(np.median(known)) if len(known) else 0.0)
    if method == "none" or not len(known) or known[0] == known[-1]:
        return plain
    if method == "robust":
        knots = _knots(known)
        ranks = (np.searchsorted(known, knots) + np.searchsorted(known, knots, "right")) / (2 * len(known))
        normal = np.array([NormalDist().inv_cdf(rank) for rank in ranks.clip(CLIP, 1 - CLIP)])
        mean, deviation = _moments(RankScaling(plain.fill, Polyline.through(knots, normal)).apply(column))
        return RankScaling(plain.fill, Polyline.through(knots, (normal - mean) / deviation))
    powered = replace(plain, power=_likeliest_power(known))
    return PowerScaling(plain.fill, powered.power, *_moments(powered.apply(column)))


def _knots(known: Floats) -> Floats:
    knots = distinct(known[np.round(PERCENTILES * (len(known) - 1)).astype(int)])
    if len(knots) > 1:
        return knots
    # A rare flag would be clipped away. Clip among its rare values instead.
    sides = (side for side in (known[known < knots[0]], known[known > knots[0]]) if len(side))
    return distinct(np.append(knots, [side[len(side) // 2] for side in sides]))


def _moments(values: Floats) -> tuple[float, float]:
    return float(values.mean()), float(values.std()) or 1.0


def _likeliest_power(values: Floats) -> float:
    from scipy.stats import yeojohnson_normmax

    if len(np.unique(values)) <= 2:
        return 1.0  # any power gives two values the same standardised form
    with np.errstate(all="ignore"):
        return float(yeojohnson_normmax(values))
