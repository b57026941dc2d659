"""From a ratio to a scaled variable. A scaling rises with the ratio, unless it was learnt with a turn."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from statistics import NormalDist
from typing import NamedTuple, Self

import numpy as np

from ratingopt.arrays import Floats, Mask
from ratingopt.model.polyline import Polyline, distinct
from ratingopt.model.weighing import median, quantiles, tallied

CLIP = 0.025  # of the rows, at each end
PERCENTILES = np.linspace(CLIP, 1 - CLIP, 13)
# So many evenly weighted values stand in for unevenly weighted ones, where SciPy takes no weights.
STAND_INS = 10_000


class Turn(NamedTuple):
    """The value at which a curve turns round, and whether that is a peak."""

    value: float
    peak: bool  # and not a trough


@dataclass(frozen=True)
class BaseScaling:
    """A curve, and the scaled values of the inputs that do not follow it. None leaves those on the curve."""

    fill: float  # the median, which stands in for a blank that has no scaled value of its own
    blank: float | None = field(default=None, kw_only=True)
    negative: float | None = field(default=None, kw_only=True)
    zero: float | None = field(default=None, kw_only=True)

    @property
    def limits(self) -> tuple[float, float]:
        """The least and the greatest value that the curve tells apart."""
        raise NotImplementedError

    @property
    def corners(self) -> Floats:
        """Values among which the curve has its least and its greatest."""
        return np.array(self.limits)

    @property
    def turn(self) -> Turn | None:
        """Where the curve turns round, if it does."""
        return None

    @property
    def extent(self) -> tuple[float, float]:
        """The least and the greatest scaled value of any figure."""
        apart = [each for each in (self.negative, self.zero) if each is not None]
        scaled = np.append(self.curve(self.corners), apart)
        return float(scaled.min()), float(scaled.max())

    def curve(self, values: Floats) -> Floats:
        """Return the curve at `values`, without the rules for blanks, negatives and zeros."""
        raise NotImplementedError

    def with_cautious_blank(self, direction: int) -> Self:
        """Return the scaling with a blank that never helps a firm.

        A blank is then no better than the median, or as bad as the worst figure if it had no scaled value.

        `direction` is 1 if a higher scaled value is better, and -1 if it is worse.
        """
        if self.blank is None:
            return replace(self, blank=self.extent[direction < 0])
        typical = float(self.apply(np.array([self.fill]))[0])
        return replace(self, blank=direction * min(direction * self.blank, direction * typical))

    def apply(self, values: Floats) -> Floats:
        """Return `values` scaled, with the rules for blanks, negatives and zeros."""
        blank = np.isnan(values)
        values = np.where(blank, self.fill, values)
        scaled = self.curve(values)
        if self.negative is not None:
            scaled[values < 0] = self.negative
        if self.zero is not None:
            scaled[values == 0] = self.zero
        if self.blank is not None:
            scaled[blank] = self.blank
        return scaled


@dataclass(frozen=True)
class TableScaling(BaseScaling):
    """A scaling that is read off `table`, and clipped at its ends."""

    table: Polyline

    @property
    def limits(self) -> tuple[float, float]:
        """The table's first and last knots."""
        return self.table.knots[0], self.table.knots[-1]

    @property
    def corners(self) -> Floats:
        """The table's knots."""
        return np.array(self.table.knots)

    @property
    def turn(self) -> Turn | None:
        """The table's peak or trough, or None if it keeps one direction."""
        rises, falls = (np.flatnonzero(sign * self.table.slopes > 0) for sign in (1, -1))
        if not (len(rises) and len(falls)):
            return None
        peak = bool(rises[0] < falls[0])
        return Turn(self.table.knots[(rises if peak else falls)[-1] + 1], peak)

    def curve(self, values: Floats) -> Floats:
        """Return `values` as read off the table."""
        return self.table(values)

    def rescaled(self, centre: float, unit: float) -> "TableScaling":
        """Return the scaling with (x - `centre`) / `unit` in place of each scaled value x."""
        table = Polyline.through(np.array(self.table.knots), (np.array(self.table.values) - centre) / unit)
        blank, negative, zero = (
            None if each is None else (each - centre) / unit
            for each in (self.blank, self.negative, self.zero)
        )
        return TableScaling(self.fill, table, blank=blank, negative=negative, zero=zero)


@dataclass(frozen=True)
class PowerScaling(BaseScaling):
    """(YeoJohnson(value, power) - mean) / deviation. The defaults leave a value as it is."""

    power: float = 1.0
    mean: float = 0.0
    deviation: float = 1.0
    clip: tuple[float, float] | None = None

    @property
    def limits(self) -> tuple[float, float]:
        """The ends of `clip`, which are infinite if there is none."""
        return self.clip or (-np.inf, np.inf)

    def curve(self, values: Floats) -> Floats:
        """Return `values` clipped, transformed by Yeo-Johnson and standardised."""
        values = values.clip(*self.limits)
        if self.power != 1:
            from scipy.special import boxcox1p  # SciPy is slow to load, and most models score without it

            powers = np.where(values >= 0, self.power, 2 - self.power)
            values = np.sign(values) * boxcox1p(np.abs(values), powers)
        return (values - self.mean) / self.deviation


Scaling = TableScaling | PowerScaling
FLAT = PowerScaling(0.0, clip=(0.0, 0.0))  # always zero, for a column with no numbers


def scale(table: Floats, scalings: Sequence[Scaling]) -> Floats:
    """Return `table` with each column scaled by its own entry in `scalings`."""
    scaled = np.empty(table.shape, order="F")
    for index, scaling in enumerate(scalings):
        scaled[:, index] = scaling.apply(table[:, index])
    return scaled


def fit_scaling(
    column: Floats, rows: Floats, method: str, clipped: bool = False, apart: Mask | None = None
) -> Scaling:
    """A column's scaling, learnt from these rows alone. `rows` are their weights.

    If `clipped`, no value leaves their range. Rows that stand `apart` count only in the median.
    """
    filled = ~np.isnan(column)
    if not filled.any():
        return FLAT
    known, weights = tallied(column[filled], rows[filled])
    middle = median(known, weights)
    if apart is not None and apart.any() and (filled & ~apart).any():
        return replace(fit_scaling(column[~apart], rows[~apart], method, clipped), fill=middle)
    plain = PowerScaling(middle, clip=(float(known[0]), float(known[-1])) if clipped else None)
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
