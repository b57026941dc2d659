"""The Model sheet: what each variable does, and every constant that it takes to score a firm by hand."""

from typing import Any

import numpy as np

from ratingopt.export.excel import Addresses
from ratingopt.model.rating_model import RatingModel
from ratingopt.model.score import Curve
from ratingopt.report.fit import demands
from ratingopt.report.fit.constants import SPAN, write_constants
from ratingopt.report.fit.variables import effect, rising_shares
from ratingopt.report.wording import figure
from ratingopt.training.pipeline import ValidatedFit
from ratingopt.workbook import charts
from ratingopt.workbook.chart_data import ChartData
from ratingopt.workbook.charts import Axis
from ratingopt.workbook.page import Block, Field, Page
from ratingopt.workbook.styles import text_width

MOST_CHARTS = 24
MOST_BARS = 15  # the commonest levels
CHARTS_ACROSS, CHART_ROWS, CHART_LINES_TO_A_PAGE = 4, 13, 3


def model_widths(model: RatingModel) -> list[float]:
    names = min(48, max(24, 8 + max(map(text_width, model.variables))))
    return [names, *[12.5] * max(SPAN - 1, len(model.variables))]


def write_model(page: Page, fit: ValidatedFit, points: ChartData) -> Addresses:
    model, ratios = fit.model, fit.sample.ratios
    names = [f"x{index}  {name}" for index, name in enumerate(model.variables, start=1)]
    pairs = zip(model.variables, model.score.is_text, strict=True)
    curves = [None if text else model.score.curve(name, ratios) for name, text in pairs]
    page.sheet.set_landscape()

    page.title("Model")
    formula = "b'x + x'Bx" if model.shape.curved else "b'x"
    formula += " + the effects of blanks and levels" * any(each.by_kind.any() for each in model.score.effects)
    page.paragraph(
        f"Score = {formula}, where x holds the scaled variables. The classifier is {model.shape}. "
        f"A firm with the median of every variable scores {model.score.base:.4f}. A variable's share is its "
        "part of all that moves the fitted firms away from that score. "
        "A firm gets no grade if its blanks carry over half of these shares.",
        span=SPAN,
    )
    summary = _write_summary(page, fit, names, curves)
    matrix = None
    if model.shape.curved:
        page.section("Quadratic coefficients B")
        columns = [Field(f"x{index}", column, "score") for index, column in enumerate(model.B.T, start=1)]
        matrix = page.table([Field("Variable", names, "prose"), *columns]).cells(
            0, 1, len(names) - 1, len(names)
        )
    _write_shapes(page, fit, curves, points)
    return write_constants(page, model, names, summary, matrix)


def _write_summary(page: Page, fit: ValidatedFit, names: list[str], curves: list[Curve | None]) -> Block:
    model, ratios = fit.model, fit.sample.ratios
    words = [(effect(fit, name), demands.rule(fit, name)) for name in model.variables]
    page.section("Variables")
    return page.table(
        [
            Field("Variable", names, "prose"),
            Field("Share", model.importances, "share"),
            Field("Median", np.where(model.score.is_text, np.nan, model.score.fills), "constant"),
            Field("b", model.b, "score"),
            Field("Added for a blank", [effects.blank for effects in model.score.effects], "change"),
            Field("Turning point", [curve and curve.turn for curve in curves], "constant"),
            Field("Blank", model.score.blank(ratios).mean(axis=0), "share"),
            Field("Clipped", model.score.clipped(ratios).mean(axis=0), "share"),
            Field("Higher is better for", rising_shares(fit), "share"),
            Field("Effect", [". ".join(filter(None, each)) for each in words]),
            *[Field("", [None] * len(names))] * 4,  # room for the words
        ]
    )


def _write_shapes(page: Page, fit: ValidatedFit, curves: list[Curve | None], points: ChartData) -> None:
    """All shapes share one vertical scale, so that a weak variable looks weak."""
    model, breaks = fit.model, [page.row + 1]
    page.section("Shapes")
    page.paragraph(
        "The change in the median firm's score as one variable moves, in its own units.", span=SPAN
    )
    shown = np.argsort(-model.score.shares(fit.sample.ratios), kind="stable")[:MOST_CHARTS]
    pairs = zip(curves, model.score.effects, strict=True)
    reach = max(np.abs(curve.effects if curve else effects.by_kind).max() for curve, effects in pairs)
    step = 10.0 ** np.floor(np.log10(reach or 1))
    limit = float(np.ceil(reach / step) * step) or 1.0
    heights = Axis("Change in score", low=-limit, high=limit)
    shapes = [
        _line(page, model.variables[index], curve, heights, points)
        if (curve := curves[index])
        else _bars(page, model, index, heights, points)
        for index in shown
    ]
    top = page.row
    charts.arrange(page, shapes, CHARTS_ACROSS, charts.pixels(model_widths(model)[:SPAN]), CHART_ROWS)
    breaks += [*range(top, page.row, CHART_ROWS * CHART_LINES_TO_A_PAGE)[1:], page.row + 1]
    page.sheet.set_h_pagebreaks(breaks)


def _line(page: Page, name: str, curve: Curve, heights: Axis, points: ChartData) -> Any:
    low, high = curve.values[[0, -1]]
    skewed = low > 0 and high > 50 * low
    turn = "" if curve.turn is None else f"; turns at {figure(curve.turn)}"
    digits = "0.0E+0" if max(-low, high) >= 1e6 else "General"
    x = Axis(f"Value{', on a log scale' * bool(skewed)}{turn}", digits, logarithmic=bool(skewed))
    return charts.lines(page, name, [points.series(heights.name, curve.values, curve.effects)], x, heights)


def _bars(page: Page, model: RatingModel, index: int, heights: Axis, points: ChartData) -> Any:
    levels, effects = model.score.specs[index].levels or (), model.score.effects[index].by_kind
    common = np.argsort(-np.array(model.histograms[index].counts[:-2]), kind="stable")[:MOST_BARS]
    order = common[np.argsort(-effects[common], kind="stable")]
    series = points.series(heights.name, [levels[level] for level in order], effects[order])
    x = Axis("Level" if len(levels) <= MOST_BARS else "The commonest levels")
    return charts.bars(page, model.variables[index], [series], x, heights)
