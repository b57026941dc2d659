"""The points table as a workbook of one sheet, made to be printed."""

import math

import numpy as np

from ratingopt.export.points import DECIMALS, SLOPE_DIGITS, Line, PointsTable, points_table
from ratingopt.export.stand_ins import STAND_INS_NOTE, stand_ins
from ratingopt.model.rating_model import MOST_MISSING, RatingModel
from ratingopt.workbook.page import Field, Page, workbook_bytes
from ratingopt.workbook.printing import paginate

WIDTHS = (34, 16, 22, 22, 20)
STEPS = (
    "For each variable, take the first line that fits the firm. The firm earns that line's Points, plus Per "
    "unit * (its value - From) if the line has them. Add up the points. The firm takes the first grade whose "
    "lowest total it reaches."
)
POWER_STEPS = (
    "Where a line has a Power, the firm earns Points + Per unit * y. For a value v >= 0, "
    "y = ((1 + v)^Power - 1) / Power. Below zero, y = -((1 - v)^(2 - Power) - 1) / (2 - Power)."
)


def points_workbook(model: RatingModel) -> bytes:
    """Return the points table of `model` as an .xlsx file. Raises InputError if it has products."""
    table = points_table(model)
    return workbook_bytes(lambda book: _write(Page(book, "Points", WIDTHS), model, table))


def _write(page: Page, model: RatingModel, table: PointsTable) -> None:
    page.title("Points")
    page.paragraph(STEPS, "prose")
    if any(line.power is not None for lines in table.lines.values() for line in lines):
        page.paragraph(POWER_STEPS, "prose")
    if model.importances:
        page.paragraph(
            f"A firm gets no grade if its lines' Missing weight adds up to over {MOST_MISSING:.0%}.", "prose"
        )
    error = math.ceil(table.error * 10**DECIMALS) / 10**DECIMALS
    page.paragraph(
        f"A total is {table.factor:,.15g} * (score {-model.score.base:+.10g}), so a median value earns no "
        f"points. Points are rounded to {DECIMALS} decimals, and Per unit to {SLOPE_DIGITS} digits or more. "
        f"Only a total within {error:g} of a lowest total can get another grade than the model's. "
        "Figures must be in the units of the fit, and 12% is 0.12."
    )
    _write_grades(page, model, table)
    if histories := [name for name in model.variables if name in model.score.derivation.histories]:
        page.section("History")
        page.paragraph(f"Work these out from the firm's earlier rows first: {', '.join(histories)}.", "prose")
    if model.formulas:
        _write_formulas(page, model)
    for name, lines in table.lines.items():
        page.section(name)
        page.table(_fields(lines))
    paginate(page)


def _write_grades(page: Page, model: RatingModel, table: PointsTable) -> None:
    scale = model.scale
    page.section("Grades")
    fields = [
        Field("Grade", scale.names, "label"),
        Field("Lowest total", [*table.lowest_totals, None], "change"),
    ]
    if scale.log_odds:
        ends = np.array([scale.log_odds.knots[-1], *scale.cutoffs, scale.log_odds.knots[0]])
        chances = np.maximum.accumulate(scale.probabilities(ends))
        fields += [Field("Default probability from", chances[:-1], "rate"), Field("To", chances[1:], "rate")]
    elif scale.grade_probabilities:
        fields.append(Field("Default probability", scale.grade_probabilities, "rate"))
    page.table(fields)


def _write_formulas(page: Page, model: RatingModel) -> None:
    page.section("Derived variables")
    for name, formula in model.formulas.items():
        page.paragraph(formula.text, "prose", label=name)
    page.paragraph(STAND_INS_NOTE)
    for words, value in stand_ins(model.formulas.values()).values():
        page.write([words, None, value], ["prose", "text", "number"])
    for name in dict.fromkeys(name for each in model.formulas.values() for name in each.inputs):
        if codes := model.row_inputs[name].codes:
            page.paragraph(f"{' or '.join(codes)} is a blank.", "prose", label=name)


def _fields(lines: list[Line]) -> list[Field]:
    when, points, start, slope, power, weight = zip(*lines, strict=True)
    fields = [
        Field("Value", when, "prose"),
        Field("Points", points, "change"),
        Field("From", start, "number"),
        Field("Power", power, "number"),
        Field("Per unit", slope, "number"),
        Field("Missing weight", weight, "rate"),
    ]
    return [field for field in fields if set(field.cells) != {None}]
