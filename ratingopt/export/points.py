"""A model without products as a table of points, which a person can apply by hand.

A variable's points are `factor` times what it adds to the median firm's score. So a firm's total is
`factor` times (its score - the median firm's), but for the rounding that `error` bounds.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ratingopt.errors import InputError
from ratingopt.model.rating_model import RatingModel
from ratingopt.model.scaling import PowerScaling, Scaling, TableScaling

DECIMALS = 3  # of points
SLOPE_DIGITS = 7
LEAST_SPAN = 100  # in points, from the lowest fitted scores to the highest


class Line(NamedTuple):
    """One line of a variable's table. A firm takes the first line that fits it.

    It earns points + slope * (value - start). With a power, (value - start) gives way to the value's
    Yeo-Johnson transform.
    """

    when: str
    points: float
    start: float | None = None
    slope: float | None = None
    power: float | None = None
    weight: float | None = None  # that goes missing with this line


@dataclass(frozen=True)
class PointsTable:
    """Each variable's lines, and the totals that earn the grades."""

    lines: dict[str, list[Line]]
    lowest_totals: list[float]  # of each grade but the last
    factor: float
    error: float  # the most points by which rounding moves a total against a lowest total


def points_table(model: RatingModel) -> PointsTable:
    """Return `model` as a table of points.

    Raises InputError if the score has products, which no such table can hold.
    """
    if model.B.any():
        raise InputError(
            "This model has products of variables, so it has no points table. "
            "Export it as .sql, or fit it again with --classifier linear."
        )
    score, edges = model.score, model.score_histogram.edges
    factor = 10.0 ** math.ceil(math.log10(LEAST_SPAN / (float(np.ptp(edges or [0])) or 1.0)))
    lines, error = {}, 0.5 * 10.0**-DECIMALS * (len(model.variables) + 1)
    for index, (name, spec) in enumerate(zip(model.variables, score.specs, strict=True)):
        weight = model.importances[index] if model.importances else None
        *effects, unseen, blank = (factor * score.effects[index].by_kind).tolist()
        scaling, unit = score.scalings[index], factor * model.b[index]
        blank += _points(scaling, unit, math.nan)
        when = " or ".join(["Blank", *spec.codes])
        exact = [Line(when, blank, weight=weight)]
        if spec.levels is None:
            exact += _number_lines(scaling, unit)
        else:
            exact += [Line(level, effect) for level, effect in zip(spec.levels, effects, strict=True)]
            exact.append(Line("Any other", unseen, weight=weight))
        lines[name] = [_rounded(line, scaling) for line in exact]
        error += _slope_error(exact, lines[name], scaling.limits[1])
    totals = [round(factor * (cutoff - score.base), DECIMALS) for cutoff in model.scale.cutoffs]
    return PointsTable(lines, totals, factor, error)


def _points(scaling: Scaling, unit: float, value: float) -> float:
    x, typical = scaling.apply(np.array([value, scaling.fill]))
    return float(unit * (x - typical))


def _number_lines(scaling: Scaling, unit: float) -> list[Line]:
    typical = scaling.apply(np.array([scaling.fill]))[0]

    def on_curve(value: float) -> float:
        return float(unit * (scaling.curve(np.array([value]))[0] - typical))

    apart = [("Negative", scaling.negative), ("Zero", scaling.zero)]
    lines = [Line(when, float(unit * (x - typical))) for when, x in apart if x is not None]
    low, high = scaling.limits
    if isinstance(scaling, TableScaling):
        knots = scaling.table.knots
        pieces = [
            Line(f"Under {end:,.15g}", on_curve(start), start, float(unit * slope))
            for start, end, slope in zip(knots, knots[1:], scaling.table.slopes, strict=False)
        ]
    else:
        when, slope = f"Under {high:,.15g}" if scaling.clip else "Any other", unit / scaling.deviation
        pieces = [Line(when, on_curve(scaling.fill), scaling.fill, float(slope))]
        if scaling.power != 1:
            points = -slope * scaling.mean - unit * typical
            pieces = [Line(when, float(points), None, float(slope), scaling.power)]
    if math.isfinite(high):
        pieces = [Line(f"Under {low:,.15g}", on_curve(low)), *pieces, Line("Any other", on_curve(high))]
    return lines + _without_repeats(pieces)


def _without_repeats(pieces: list[Line]) -> list[Line]:
    """A flat line is left out where the next one is the same."""
    pieces = [each if each.slope else Line(each.when, each.points) for each in pieces]
    return [
        each
        for each, after in zip(pieces, [*pieces[1:], None], strict=True)
        if not after or each[1:] != after[1:]
    ]


def _rounded(line: Line, scaling: Scaling) -> Line:
    """A power scaling keeps its slope whole, because its values may have no bounds."""
    slope = line.slope
    if slope and not isinstance(scaling, PowerScaling):
        slope = float(f"{slope:.{SLOPE_DIGITS}g}")
    return line._replace(points=round(line.points, DECIMALS) + 0.0, slope=slope)


def _slope_error(exact: list[Line], rounded: list[Line], high: float) -> float:
    errors, end = [0.0], high
    for before, after in zip(exact[::-1], rounded[::-1], strict=True):
        if before.start is not None and before.slope and after.slope:
            if before.slope != after.slope:
                errors.append(abs(before.slope - after.slope) * (end - before.start))
            end = before.start
    return max(errors)
