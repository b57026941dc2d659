"""The foot of the Model sheet: every constant that it takes to scale a variable or to read a cell."""

from dataclasses import dataclass

from ratingopt.dataset.groups import FEWEST_FIRMS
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


@dataclass(frozen=True)
class NumberCells:
    fill: str
    blank: str  # its effect
    codes: str | None
    limits: str | None  # a range whose least and greatest entries clip the value
    apart: dict[str, str]  # the scaled value of a "blank", a "negative" or a "zero", where it has its own
    scaling: tuple[str, ...]  # the ranges of knots, values and slopes; or power, mean and deviation


@dataclass(frozen=True)
class TextCells:
    levels: str
    numbers: str  # of the levels, from 1
    effects: str  # of each level, then of an unseen one and of a blank
    blank_words: str  # each between bars


@dataclass(frozen=True)
class Constants:
    """Where the constants lie. The Calculator's formulas read these very cells."""

    variables: list[NumberCells | TextCells]
    shares: str  # of the model's weight
    b: str
    B: str | None
    log_odds: tuple[str, ...] | None


def write_variables(
    page: Page, model: RatingModel, names: list[str], fills: list[str], blanks: list[str]
) -> list[NumberCells | TextCells]:
    texts = [index for index, text in enumerate(model.score.is_text) if text]
    numbers = [index for index in range(len(names)) if index not in texts]
    cells: dict[int, NumberCells | TextCells] = {}
    if texts:
        page.section("Levels")
        page.paragraph(LEVELS_NOTE, span=SPAN)
        cells |= {index: _write_levels(page, model, index, names[index]) for index in texts}
    codes = {}
    if coded := [index for index in numbers if model.score.specs[index].blank_numbers]:
        page.section("Codes that mean a blank")
        for index in coded:
            listed = model.score.specs[index].blank_numbers
            codes[index] = Block(page.sheet.name, page.row, 1).cells(0, 1, 0, len(listed))
            page.write([names[index], *listed], ["prose", *["number"] * len(listed)])
    apart = _write_apart(page, model, names)
    if numbers:
        _introduce(page, [model.score.scalings[index] for index in numbers])
    for index in numbers:
        limits, scaling = _write_scaling(page, model.score.scalings[index], names[index])
        cells[index] = NumberCells(
            fills[index], blanks[index], codes.get(index), limits, apart[index], scaling
        )
    return [cells[index] for index in range(len(names))]


def write_polyline(page: Page, line: Polyline, name: str, gives: str) -> tuple[str, ...]:
    block, count = Block(page.sheet.name, page.row, 3), len(line.knots)
    page.write([name, *line.knots], ["band", *["number band"] * count])
    page.write([gives, *line.values], ["text", *["score"] * count])
    page.write(["Slope", *line.slopes.tolist()], ["text", *["constant"] * count])
    return tuple(block.cells(row, 1, row, count) for row in range(3))


def _write_apart(page: Page, model: RatingModel, names: list[str]) -> list[dict[str, str]]:
    values = [
        {"blank": each.blank, "negative": each.negative, "zero": each.zero} for each in model.score.scalings
    ]
    shown = [index for index, own in enumerate(values) if set(own.values()) != {None}]
    cells: list[dict[str, str]] = [{} for _ in values]
    if shown:
        page.section("Inputs with a scaled value of their own")
        page.paragraph(APART_NOTE, span=SPAN)
        kinds = [Field(kind.capitalize(), [values[i][kind] for i in shown], "score") for kind in values[0]]
        block = page.table([Field("Variable", [names[index] for index in shown], "prose"), *kinds])
        for row, index in enumerate(shown):
            for column, (kind, value) in enumerate(values[index].items(), start=1):
                if value is not None:
                    cells[index][kind] = block.cells(row, column, row, column)
    return cells


def _write_levels(page: Page, model: RatingModel, index: int, name: str) -> TextCells:
    spec = model.score.specs[index]
    levels = spec.levels or ()
    block = page.table(
        [
            Field(name, [*levels, "(any other)", "(blank)"]),
            Field("Number", range(1, len(levels) + 3), "whole"),
            Field("Effect", model.score.effects[index].by_kind, "change"),
            Field("Fitted rows", model.histograms[index].counts, "whole"),
        ]
    )
    words = Block(page.sheet.name, page.row, 1).column(1)
    page.paragraph(f"|{'|'.join(sorted(spec.blank_words))}|", label="Also read as blank", span=SPAN)
    page.row += 1
    named, numbers = (block.cells(0, column, len(levels) - 1, column) for column in (0, 1))
    return TextCells(named, numbers, block.column(2), words)


def _introduce(page: Page, scalings: list[Scaling]) -> None:
    page.section("Scaling")
    if any(isinstance(scaling, TableScaling) for scaling in scalings):
        page.paragraph(TABLE_STEPS, span=SPAN)
    if powers := [scaling for scaling in scalings if isinstance(scaling, PowerScaling)]:
        clipped = any(scaling.clip for scaling in powers)
        page.paragraph("Clip the value to lie from Least to Most. " * clipped + POWER_STEPS, span=SPAN)
        headings = ["Power", "Mean", "Deviation", *["Least", "Most"] * clipped]
        page.write(["Variable", *headings], ["heading", *["number heading"] * len(headings)])


def _write_scaling(page: Page, scaling: Scaling, name: str) -> tuple[str | None, tuple[str, ...]]:
    if isinstance(scaling, TableScaling):
        cells = write_polyline(page, scaling.table, name, "Scaled")
        return cells[0], cells
    row = Block(page.sheet.name, page.row, 1)
    figures = [scaling.power, scaling.mean, scaling.deviation, *(scaling.clip or ())]
    page.write([name, *figures], ["prose", *["constant"] * len(figures)])
    return row.cells(0, 4, 0, 5) if scaling.clip else None, tuple(map(row.column, (1, 2, 3)))
