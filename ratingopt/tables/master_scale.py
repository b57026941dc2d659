"""Reading a master scale from a file or a sheet, and refusing one that does not hold together."""

import re
from itertools import pairwise
from pathlib import Path

import pandas as pd
from xlsxwriter.utility import xl_col_to_name

from ratingopt.dataset.column import Column
from ratingopt.errors import InputError
from ratingopt.runtime.cell_text import is_blank, name_key, plain, text_of
from ratingopt.settings.description import fraction
from ratingopt.settings.master_scale import MasterGrade, MasterScale, percent
from ratingopt.tables.files.formats import read_sheets
from ratingopt.tables.files.sheet import HEADER_SEARCH, Sheet

SHEET = "Master scale"
GRADE, PD, UPPER, LOWER = "Grade", "PD", "Upper PD", "Lower PD"
MOST_GRADES = 100
# Printed scales start a grade one last digit above the grade before it, and may end at 99.99%.
ROUNDING = 1.001e-4
# A heading has the first role that one of its words names.
_WORDS = {
    UPPER: {"upper", "max", "maximum", "high", "to"},
    LOWER: {"lower", "min", "minimum", "low", "from"},
    PD: {"pd", "probability"},
    GRADE: {"grade", "grades", "rating"},
}

Figures = list[float | None]


def read_master_scale(path: Path) -> MasterScale:
    """The scale in a text file or a workbook. Of several sheets, the one called Master scale comes first."""
    return _scale_among(read_sheets(path, None, None), path.name)


def master_scale_from_frame(frame: pd.DataFrame) -> MasterScale:
    """The scale in a DataFrame with the headings that a file would have."""
    rows = [list(frame.columns), *frame.astype(object).where(frame.notna(), "").to_numpy().tolist()]
    return _scale_among([Sheet.of("", rows, len(rows))], "the DataFrame")


def _scale_among(sheets: list[Sheet], source: str) -> MasterScale:
    sheets = list(filter(has_master_headings, sheets))
    sheets = [sheet for sheet in sheets if has_master_name(sheet.name)] or sheets
    if not sheets:
        raise InputError(f"There is no master scale in {source}: it needs the headings {GRADE} and {PD}.")
    if len(sheets) > 1:
        raise InputError(f"Several sheets of {source} hold a master scale. Call the right one '{SHEET}'.")
    if not (scale := master_scale_on(sheets[0], source)):
        raise InputError(f"The master scale in {source} has no grades under its headings.")
    return scale


def has_master_name(name: str) -> bool:
    """Whether a sheet's name is Master scale, however it is cased or spaced."""
    return name_key(name) == name_key(SHEET)


def has_master_headings(sheet: Sheet) -> bool:
    """Whether a row near the top has the headings of a master scale."""
    return _header_row(sheet) is not None


def master_scale_on(sheet: Sheet, source: str) -> MasterScale:
    """The scale under the sheet's headings, which is empty if nothing stands there."""
    try:
        columns = _columns(sheet)
        return _scale(columns) if columns[GRADE].cells else ()
    except InputError as error:
        raise InputError(f"Master scale in {source}: {error}") from None


def _role(heading: object) -> str | None:
    words = re.findall(r"[a-z]+", plain(heading))
    return next(
        (role for role, names in _WORDS.items() if names.intersection(words) and len(words) < 5), None
    )


def _header_row(sheet: Sheet) -> int | None:
    rows = enumerate(sheet.top(HEADER_SEARCH))
    return next((index for index, row in rows if {GRADE, PD} <= set(map(_role, row))), None)


def _columns(sheet: Sheet) -> dict[str, Column]:
    """Return the columns of `sheet` by role, without the empty rows."""
    top = _header_row(sheet) or 0
    headings, indices = list(map(text_of, sheet.row(top))), {}
    for role in _WORDS:
        found = [index for index, heading in enumerate(headings) if _role(heading) == role]
        found = [index for index in found if name_key(headings[index]) == name_key(role)] or found
        if len(found) > 1:
            first, second = (headings[index] for index in found[:2])
            raise InputError(f"'{first}' and '{second}' could both be the column {role}. Rename one.")
        if found:
            indices[role] = found[0]
    below = range(top + 1, len(sheet.lengths))
    rows = [row for row in below if any(text_of(sheet.columns[index][row]) for index in indices.values())]
    lines = [row + 1 for row in rows]
    return {
        role: Column(role, headings[index], xl_col_to_name(index), sheet.columns[index][rows], lines)
        for role, index in indices.items()
    }


def _scale(columns: dict[str, Column]) -> MasterScale:
    names = _names(columns[GRADE])
    figures = {role: _figures(column) for role, column in columns.items() if role != GRADE}
    probabilities = _complete(columns[PD], figures[PD])
    _check_order(columns[PD], probabilities)
    uppers = figures.get(UPPER, [None] * len(names))
    lowers = figures.get(LOWER, [None] * len(names))
    if all(upper is None for upper in uppers):
        uppers = [*lowers[1:], None]
        if all(upper is None for upper in uppers):
            return tuple(map(MasterGrade, names, probabilities))
        _complete(columns[LOWER], [0.0, *lowers[1:]])
    bounds = _complete(
        columns.get(UPPER, columns[PD]), [*uppers[:-1], 1.0 if uppers[-1] is None else uppers[-1]]
    )
    _check_bounds(names, probabilities, lowers, bounds)
    return tuple(map(MasterGrade, names, probabilities, bounds))


def _names(column: Column) -> list[str]:
    column.require_calculated()
    names = list(map(text_of, column.cells))
    if not 2 <= len(names) <= MOST_GRADES:
        raise InputError(f"it needs from 2 to {MOST_GRADES} grades, and has {len(names):,}.")
    keys = list(map(name_key, names))
    for index, key in enumerate(keys):
        if not key:
            raise InputError(f"cell {column.address(index)} is empty. Give the grade a name.")
        if key in keys[:index]:
            raise InputError(f"{column.quote(index)} is there twice. List each grade once.")
    return names


def _figures(column: Column) -> Figures:
    """Return the cells of `column` as fractions, with None for a blank."""
    column.require_calculated()
    values: dict[int, float] = {}
    for index, cell in enumerate(column.cells):
        try:
            values |= {} if is_blank(cell) else {index: fraction(text_of(cell))}
        except ValueError as wanted:
            raise InputError(f"{column.quote(index)} is not {wanted}.") from None
    bare = [index for index in values if "%" not in plain(column.cells[index])]
    # Under such a heading, cells that Excel shows as percentages still hold fractions.
    if "%" in column.heading and any(values[index] > 1 for index in bare):
        values |= {index: fraction(f"{text_of(column.cells[index])}%") for index in bare}
    elif len(bare) < len(values) and (doubtful := [index for index in bare if 0 < values[index] != 1]):
        as_percent = [value / 100 if index in doubtful else value for index, value in values.items()]
        if as_percent == sorted(as_percent):
            raise InputError(
                f"{column.quote(doubtful[0])} has no percent sign, but other cells have one. "
                "Write the whole column in one unit."
            )
    for index, value in values.items():
        if not 0 <= value <= 1:
            raise InputError(
                f"{column.quote(index)} is not between 0 and 1. Write the whole column as in 0.02 or 2%."
            )
    return [values.get(index) for index in range(len(column.cells))]


def _complete(column: Column, figures: Figures) -> list[float]:
    if None in figures:
        raise InputError(
            f"cell {column.address(figures.index(None))} is empty, which leaves a gap. "
            f"Give each grade its {column.name}."
        )
    return [figure for figure in figures if figure is not None]


def _check_order(column: Column, probabilities: list[float]) -> None:
    for index, (better, worse) in enumerate(pairwise(probabilities), start=1):
        if worse < better:
            raise InputError(
                f"{column.quote(index)} is below the {column.shown(index - 1)} before it. "
                "List the grades in order, best first, and in one unit."
            )


def _check_bounds(names: list[str], probabilities: list[float], lowers: Figures, uppers: list[float]) -> None:
    ends = [0.0, *uppers]
    for index, (name, probability, lower) in enumerate(zip(names, probabilities, lowers, strict=True)):
        start = probability if lower is None else min(lower, probability)
        if start < ends[index]:
            raise InputError(
                f"grades {names[index - 1]} and {name} overlap: the first runs up to {percent(ends[index])}, "
                f"and the second holds {percent(start)}."
            )
        if index and lower is not None and lower > ends[index] + ROUNDING:
            raise InputError(
                f"there is a gap between grade {names[index - 1]}, which ends at {percent(ends[index])}, "
                f"and grade {name}, which starts at {percent(lower)}."
            )
        if probability > uppers[index]:
            raise InputError(
                f"grade {name} has a PD of {percent(probability)}, "
                f"which is above its upper bound of {percent(uppers[index])}."
            )
    if uppers[-1] < 1 - ROUNDING:
        raise InputError(
            f"the last grade ends at {percent(uppers[-1])}, which leaves a gap above it. "
            f"Make its {UPPER} 100%, or leave it empty."
        )
