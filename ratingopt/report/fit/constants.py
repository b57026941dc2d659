"""The foot of the Model sheet: every constant that it takes to read a row, scale it and rate it.

Each function gives the addresses of what it wrote, by the keys of `export/description.py`.
"""

from collections.abc import Iterable

from ratingopt.dataset.column_spec import ColumnSpec
from ratingopt.dataset.groups import FEWEST_FIRMS
from ratingopt.export.excel import Addresses
from ratingopt.export.overrides import NO_CAP, LadderTable
from ratingopt.export.stand_ins import STAND_INS_NOTE, stand_ins
from ratingopt.export.terms import Key
from ratingopt.model.grades import Scale
from ratingopt.model.polyline import Polyline
from ratingopt.model.rating_model import RatingModel
from ratingopt.model.scaling import PowerScaling, Scaling, TableScaling
from ratingopt.workbook.page import Block, Field, Page

SPAN = 14  # the names, and as many columns as a scaling's table has
TABLE_STEPS = (
    "Clip the value to the ends of its table. Find the last entry that is not above it. "
    "Then x = that entry's scaled value + its slope * (value - entry)."
)
POWER_STEPS = (
    "y = ((1 + v)^Power - 1) / Power for a value v >= 0, and y = -((1 - v)^(2 - Power) - 1) / (2 - Power) "
    "below zero. Then x = (y - Mean) / Deviation. At Power 1, y is v."
)
APART_NOTE = (
    "Such an input takes the x below, and skips the scaling. "
    "Where the cell is empty, a blank counts as the median, and a negative value or a zero as any other."
)
LEVELS_NOTE = (
    f"A level's effect is added to the score. Levels with fewer than {FEWEST_FIRMS} firms share one effect, "
    "or have none if even together they are that few. Zero is the average over the fitted rows."
)
LADDER_NOTE = (
    "Notches move a grade from rung to rung, and stop at the first and the last. "
    "The final grade is the worse of that grade and the cap."
)


def write_constants(
    page: Page, model: RatingModel, names: list[str], summary: Block, matrix: str | None
) -> Addresses:
    """Write the rest of the model's constants, and give the addresses of them all.

    Parameters
    ----------
    names : The variables, as the sheet calls them.
    summary : Their table, whose second to fifth columns hold the share, the median, b and a blank's effect.
    matrix : The range of B, if the score has products.
    """
    cells = {Key("shares"): summary.column(1), Key("b"): summary.column(3), Key("B"): matrix or ""}
    for index in range(len(names)):
        cells[Key("median", index)] = summary.cells(index, 2, index, 2)
        cells[Key("added for a blank", index)] = summary.cells(index, 4, index, 4)
    return {
        **cells,
        **_write_formulas(page, model),
        **_write_levels(page, model, names),
        **_write_codes(page, model),
        **_write_apart(page, model, names),
        **_write_scalings(page, model, names),
        **_write_probabilities(page, model.scale),
        **_write_ladder(page, LadderTable.of(model)),
    }


def _write_formulas(page: Page, model: RatingModel) -> Addresses:
    if not model.formulas:
        return {}
    page.section("Derived variables")
    for name, formula in model.formulas.items():
        page.paragraph(formula.text, "prose", label=name, span=SPAN)
    cells = {}
    if found := stand_ins(model.formulas.values()):
        page.paragraph(STAND_INS_NOTE, span=SPAN)
    for node, (words, value) in found.items():
        cells[Key("stand-in", node)] = Block(page.sheet.name, page.row, 1).column(1)
        page.write([words, value], ["prose", "constant"])
    return cells


def _write_levels(page: Page, model: RatingModel, names: list[str]) -> Addresses:
    if model.score.is_text.any():
        page.section("Levels")
        page.paragraph(LEVELS_NOTE, span=SPAN)
    cells: dict[Key, str | tuple[str, ...]] = {}
    for index, spec in enumerate(model.score.specs):
        if spec.levels is None:
            continue
        block = page.table(
            [
                Field(names[index], [*spec.levels, "(any other)", "(blank)"]),
                Field("Number", range(1, len(spec.levels) + 3), "whole"),
                Field("Effect", model.score.effects[index].by_kind, "change"),
                Field("Fitted rows", model.histograms[index].counts, "whole"),
            ]
        )
        levels, numbers = (block.cells(0, column, len(spec.levels) - 1, column) for column in (0, 1))
        cells[Key("levels", index)] = levels, numbers, _write_words(page, spec.blank_words, "blank")
        cells[Key("effects", index)] = block.column(2)
        page.row += 1
    return cells


def _write_words(page: Page, words: Iterable[str], meaning: str) -> str:
    cell = Block(page.sheet.name, page.row, 1).column(1)
    page.paragraph(f"|{'|'.join(sorted(words))}|", label=f"Also read as {meaning}", span=SPAN)
    return cell


def _write_codes(page: Page, model: RatingModel) -> Addresses:
    specs = model.row_inputs.items()
    coded = {name: spec.blank_numbers for name, spec in specs if spec.blank_numbers and not spec.is_text}
    if coded:
        page.section("Codes that mean a blank")
    cells = {}
    for name, codes in coded.items():
        cells[Key("codes", name)] = Block(page.sheet.name, page.row, 1).cells(0, 1, 0, len(codes))
        page.write([name, *codes], ["prose", *["number"] * len(codes)])
    return cells


def _write_apart(page: Page, model: RatingModel, names: list[str]) -> Addresses:
    kinds = ("blank", "negative", "zero")
    values = [[getattr(scaling, kind) for kind in kinds] for scaling in model.score.scalings]
    shown = [index for index, own in enumerate(values) if set(own) != {None}]
    if not shown:
        return {}
    page.section("Inputs with a scaled value of their own")
    page.paragraph(APART_NOTE, span=SPAN)
    fields = [
        Field(kind.capitalize(), [values[i][at] for i in shown], "score") for at, kind in enumerate(kinds)
    ]
    block = page.table([Field("Variable", [names[index] for index in shown], "prose"), *fields])
    return {
        Key(kind, index): block.cells(row, column, row, column)
        for row, index in enumerate(shown)
        for column, kind in enumerate(kinds, start=1)
    }


def _write_scalings(page: Page, model: RatingModel, names: list[str]) -> Addresses:
    scalings = {
        index: each for index, each in enumerate(model.score.scalings) if not model.score.is_text[index]
    }
    if scalings:
        _introduce(page, list(scalings.values()))
    cells: dict[Key, str | tuple[str, ...]] = {}
    for index, scaling in scalings.items():
        if isinstance(scaling, TableScaling):
            table = _write_polyline(page, scaling.table, names[index], "Scaled")
            cells |= {Key("table", index): table, Key("limits", index): table[0]}
            continue
        row = Block(page.sheet.name, page.row, 1)
        figures = [scaling.power, scaling.mean, scaling.deviation, *(scaling.clip or ())]
        page.write([names[index], *figures], ["prose", *["constant"] * len(figures)])
        for column, name in enumerate(("power", "mean", "deviation"), start=1):
            cells[Key(name, index)] = row.column(column)
        cells[Key("limits", index)] = row.cells(0, 4, 0, 5)
    return cells


def _introduce(page: Page, scalings: list[Scaling]) -> None:
    page.section("Scaling")
    if any(isinstance(scaling, TableScaling) for scaling in scalings):
        page.paragraph(TABLE_STEPS, span=SPAN)
    if powers := [scaling for scaling in scalings if isinstance(scaling, PowerScaling)]:
        clipped = any(scaling.clip for scaling in powers)
        page.paragraph("Clip the value to lie from Least to Most. " * clipped + POWER_STEPS, span=SPAN)
        headings = ["Power", "Mean", "Deviation", *["Least", "Most"] * clipped]
        page.write(["Variable", *headings], ["heading", *["number heading"] * len(headings)])


def _write_polyline(page: Page, line: Polyline, name: str, gives: str) -> tuple[str, ...]:
    block, count = Block(page.sheet.name, page.row, 3), len(line.knots)
    page.write([name, *line.knots], ["band", *["number band"] * count])
    page.write([gives, *line.values], ["text", *["score"] * count])
    page.write(["Slope", *line.slopes.tolist()], ["text", *["constant"] * count])
    return tuple(block.cells(row, 1, row, count) for row in range(3))


def _write_probabilities(page: Page, scale: Scale) -> Addresses:
    if not scale.has_probabilities:
        return {}
    page.section("Default probability")
    if not scale.log_odds:
        fields = [
            Field("Grade", scale.names, "label"),
            Field("Probability", scale.grade_probabilities, "constant"),
        ]
        return {Key("grade probabilities"): page.table(fields).column(1)}
    page.paragraph("1 / (1 + exp(y)), where y is read off this table as a scaled value is.", span=SPAN)
    line = _write_polyline(page, scale.log_odds, "Score", "y, the log odds of being good")
    floor = Block(page.sheet.name, page.row, 1).column(1)
    if scale.floor:
        page.write(["The least probability", scale.floor], ["text", "constant"])
    return {Key("log odds"): line, Key("log odds limits"): line[0], Key("floor"): floor}


def _write_ladder(page: Page, table: LadderTable) -> Addresses:
    page.section("Notches and caps")
    page.paragraph(LADDER_NOTE, span=SPAN)
    block = page.table(
        [
            Field("Grade or cap", table.grades, "label"),
            Field("Rank", range(1, len(table.grades) + 1), "whole"),
            Field("Rung", table.rungs, "whole"),
            *([Field("Also typed as", table.aliases)] if table.aliases else []),
        ]
    )
    grades, ranks, rungs, aliases = map(block.column, range(4))
    words = _write_words(page, ColumnSpec(NO_CAP).blank_words, "no cap")
    return {
        Key("ladder"): (grades, ranks, words),
        Key("aliases"): (aliases, ranks, words),
        Key("ladder grades"): grades,
        Key("rungs"): rungs,
    }
