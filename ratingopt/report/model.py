"""The Model sheet: what each variable does, and every constant that it takes to score a firm by hand."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ratingopt.fitting import Fit
from ratingopt.model.polyline import Polyline
from ratingopt.model.rating_model import RatingModel
from ratingopt.model.scaling import PowerScaling, RankScaling
from ratingopt.model.score import Curve
from ratingopt.report import charts
from ratingopt.report.chart_data import ChartData
from ratingopt.report.charts import Axis
from ratingopt.report.page import Block, Field, Page, text_width
from ratingopt.report.wording import direction, figure

COLUMNS = 13  # after the names: as many as a table of percentiles has
MOST_CHARTS = 24
CHARTS_ACROSS, CHART_ROWS, CHART_LINES_TO_A_PAGE = 4, 13, 3
POWER_STEPS = (
    "y = ((1 + v)^Power - 1) / Power for a value v >= 0, and y = -((1 - v)^(2 - Power) - 1) / (2 - Power) "
    "below zero. Then x = (y - Mean) / Deviation. At Power 1, y is v."
)


@dataclass(frozen=True)
class Constants:
    """Where the constants lie. The Calculator's formulas read these very cells."""

    fills: list[str]
    b: str
    B: str | None
    # By variable: the ranges of knots, values and slopes, or the cells of power, mean and deviation.
    scalings: list[tuple[str, str, str]]
    log_odds: tuple[str, str, str] | None


def model_widths(model: RatingModel) -> list[float]:
    names = min(48, max(24, 8 + max(map(text_width, model.variables))))
    return [names, *[12.5] * max(COLUMNS, len(model.variables))]


def write_model(page: Page, fit: Fit, points: ChartData) -> Constants:
    model, ratios = fit.model, fit.sample.ratios
    names = [f"x{place}  {name}" for place, name in enumerate(model.variables, start=1)]
    curves = [model.curve(name, ratios) for name in model.variables]
    shares, span = model.shares(ratios), 1 + COLUMNS
    page.sheet.set_landscape()

    page.title("Model")
    formula = "b'x + x'Bx" if model.shape.curved else "b'x"
    page.paragraph(
        f"Score = {formula}, where x holds the scaled variables. The classifier is {model.shape}. "
        f"A firm with the median of every variable scores {model.base:.4f}. A variable's share is its "
        "part of all that moves the fitted firms away from that score. A blank counts as the median.",
        span=span,
    )
    page.section("Variables")
    summary = page.table(
        [
            Field("Variable", names),
            Field("Share", shares, "share"),
            Field("Median", [scaling.fill for scaling in model.scalings], "number"),
            Field("b", model.b, "score"),
            Field("Turning point", [curve.turn and float(f"{curve.turn:.4g}") for curve in curves], "number"),
            Field("Blank", model.blank(ratios).mean(axis=0), "share"),
            Field("Clipped", model.clipped(ratios).mean(axis=0), "share"),
            Field("Effect", list(map(direction, curves))),
            Field("", [None] * len(names)),  # room for the words
        ]
    )
    matrix = None
    if model.shape.curved:
        page.section("Quadratic coefficients B")
        columns = [Field(f"x{place}", column, "score") for place, column in enumerate(model.B.T, start=1)]
        matrix = page.table([Field("Variable", names), *columns]).cells(0, 1, len(names) - 1, len(names))

    breaks = [page.row + 1]
    page.section("Shapes")
    page.paragraph(
        "The change in the median firm's score as one variable moves, in its own units.", span=span
    )
    shown = np.argsort(-shares, kind="stable")[:MOST_CHARTS]
    reach = max(np.abs(curves[place].effects).max() for place in shown)
    shapes = [_shape(page, model.variables[place], curves[place], reach, points) for place in shown]
    top = page.row
    charts.place(page, shapes, CHARTS_ACROSS, charts.pixels(model_widths(model)[:span]), CHART_ROWS)
    breaks += [*range(top, page.row, CHART_ROWS * CHART_LINES_TO_A_PAGE)[1:], page.row + 1]
    page.sheet.set_h_pagebreaks(breaks)

    scalings = _write_scalings(page, model, names)
    log_odds = None
    if model.scale.log_odds:
        page.section("Default probability")
        page.paragraph("1 / (1 + exp(y)), where y is read off this table as a scaled value is.", span=span)
        log_odds = _write_polyline(page, model.scale.log_odds, "Score", "y, the log odds of being good")
    fills = [summary.cells(place, 2, place, 2) for place in range(len(names))]
    return Constants(fills, summary.column(3), matrix, scalings, log_odds)


def _shape(page: Page, name: str, curve: Curve, reach: float, points: ChartData) -> Any:
    """All shapes share one vertical scale, so that a weak variable looks weak."""
    low, high = curve.values[[0, -1]]
    skewed = low > 0 and high > 50 * low
    turn = "" if curve.turn is None else f"; turns at {figure(curve.turn)}"
    x = Axis(f"Value{', on a log scale' * bool(skewed)}{turn}", logarithmic=bool(skewed))
    step = 10.0 ** np.floor(np.log10(reach or 1))
    limit = float(np.ceil(reach / step) * step) or 1.0
    series = [points.series("Change in score", curve.values, curve.effects)]
    return charts.lines(page, name, series, x, Axis("Change in score", low=-limit, high=limit))


def _write_scalings(page: Page, model: RatingModel, names: list[str]) -> list[tuple[str, str, str]]:
    page.section("Scaling")
    if any(isinstance(scaling, RankScaling) for scaling in model.scalings):
        page.paragraph(
            "Clip the value to the ends of its table. Find the last entry that is not above it. "
            "Then x = that entry's scaled value + its slope * (value - entry).",
            span=1 + COLUMNS,
        )
    if any(isinstance(scaling, PowerScaling) for scaling in model.scalings):
        page.paragraph(POWER_STEPS, span=1 + COLUMNS)
        page.write(["Variable", "Power", "Mean", "Deviation"], ["heading", *["number heading"] * 3])
    cells = []
    for name, scaling in zip(names, model.scalings, strict=True):
        if isinstance(scaling, RankScaling):
            cells.append(_write_polyline(page, scaling.table, name, "Scaled"))
        else:
            row = Block(page.sheet.name, page.row, 1)
            page.write([name, scaling.power, scaling.mean, scaling.deviation], ["text", *["number"] * 3])
            cells.append((row.column(1), row.column(2), row.column(3)))
    return cells


def _write_polyline(page: Page, line: Polyline, name: str, gives: str) -> tuple[str, str, str]:
    block, count = Block(page.sheet.name, page.row, 3), len(line.knots)
    page.write([name, *line.knots], ["band", *["number band"] * count])
    page.write([gives, *line.values], ["text", *["score"] * count])
    page.write(["Slope", *line.slopes.tolist()], ["text", *["number"] * count])
    return block.cells(0, 1, 0, count), block.cells(1, 1, 1, count), block.cells(2, 1, 2, count)
