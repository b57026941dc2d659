"""The Model sheet: what each variable does, and every constant that it takes to score a firm by hand."""

import numpy as np

from ratingopt.export.excel import Addresses
from ratingopt.model.rating_model import RatingModel
from ratingopt.report.fit import demands
from ratingopt.report.fit.boundaries import write_boundaries
from ratingopt.report.fit.constants import SPAN, write_constants
from ratingopt.report.fit.shapes import write_shapes
from ratingopt.report.fit.variables import curves, effect, rising_shares
from ratingopt.training.pipeline import ValidatedFit
from ratingopt.workbook.chart_data import ChartData
from ratingopt.workbook.page import Block, Field, Page
from ratingopt.workbook.styles import text_width


def model_widths(model: RatingModel) -> list[float]:
    """Return the column widths of the Model sheet for `model`."""
    names = min(48, max(24, 8 + max(map(text_width, model.variables))))
    return [names, *[12.5] * max(SPAN - 1, len(model.variables) * model.shape.curved)]


def write_model(page: Page, fit: ValidatedFit, points: ChartData) -> Addresses:
    """Write the model of `fit` on `page`, and return the addresses of its constants.

    The charts keep their data in `points`.
    """
    model = fit.model
    names = [f"x{index}  {name}" for index, name in enumerate(model.variables, start=1)]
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
    summary = _write_summary(page, fit, names)
    matrix = None
    if model.shape.curved:
        page.section("Quadratic coefficients B")
        columns = [Field(f"x{index}", column, "score") for index, column in enumerate(model.B.T, start=1)]
        matrix = page.table([Field("Variable", names, "prose"), *columns]).cells(
            0, 1, len(names) - 1, len(names)
        )
    write_shapes(page, fit, points, SPAN)
    write_boundaries(page, fit, points, SPAN)
    return write_constants(page, model, names, summary, matrix)


def _write_summary(page: Page, fit: ValidatedFit, names: list[str]) -> Block:
    model, ratios = fit.model, fit.sample.ratios
    words = [(effect(fit, name), demands.rule(fit, name)) for name in model.variables]
    turns = [curve.turn if (curve := curves(fit).get(name)) else None for name in model.variables]
    page.section("Variables")
    return page.table(
        [
            Field("Variable", names, "prose"),
            Field("Share", model.importances, "share"),
            Field("Median", np.where(model.score.is_text, np.nan, model.score.fills), "constant"),
            Field("b", model.b, "score"),
            Field("Added for a blank", [effects.blank for effects in model.score.effects], "change"),
            Field("Turning point", turns, "constant"),
            Field("Blank", model.score.blank(ratios).mean(axis=0), "share"),
            Field("Clipped", model.score.clipped(ratios).mean(axis=0), "share"),
            Field("Higher is better for", rising_shares(fit), "share"),
            Field("Effect", [". ".join(filter(None, each)) for each in words], "prose", 5),
        ]
    )
