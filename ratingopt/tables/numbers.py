"""Reading columns as numbers."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ratingopt.arrays import Floats
from ratingopt.errors import InputError
from ratingopt.tables.cells import BLANKS, is_blank, number, plain, text_of
from ratingopt.tables.column import Check, Column
from ratingopt.tables.decimals import Mark, find_marks

UNIT = re.compile(r"(?P<number>[-+\u2212\u25b3\u25b2(]?\d[\d., ]*?\)?) ?(?P<unit>[^\W\d_]+)")
# Products of values, and sums of those, must stay finite.
LARGEST = 1e50


@dataclass(frozen=True, eq=False)
class Numbers:
    column: Column
    values: Floats  # NaN where there is no number
    blanks: list[int]  # the places of empty cells, and of usual ways to write a blank
    strays: list[int]  # the places of all other cells with no number
    percentages: list[int]  # the places of numbers that had a percent sign
    doubt: str | None = None  # about the decimal mark
    unit: str = ""

    @cached_property
    def known(self) -> Floats:
        return self.values[~np.isnan(self.values)]

    @cached_property
    def is_text(self) -> bool:
        """Mostly words. One word many times over, among varied numbers, is just a way to write a blank."""
        if len(self.strays) <= len(self.known):
            return False
        return 3 * len({self.column.cells[place] for place in self.strays}) > len(np.unique(self.known))

    def as_variable(self) -> tuple[Floats, list[Check]]:
        """The values and what there is to say of them. Doubts stop a run only here, where they matter."""
        column = self.column
        if self.strays:
            column.require_calculated()
        if self.doubt:
            raise InputError(f"{self.doubt}. Give --decimal point or --decimal comma.")
        self._refuse_mixed_percentages()
        checks = []
        if self.strays:
            problem = f"Not a number, such as {column.shown(self.strays[0])}"
            checks.append(column.check(self.strays, problem, "Read as blank", warns=True))
        if self.blanks:
            marks = sorted({text_of(cell) for cell in {column.cells[place] for place in self.blanks}} - {""})
            problem = f"Blank, or written as {', '.join(marks)}" if marks else "Blank"
            checks.append(column.check(self.blanks, problem, "Read as blank, not as zero"))
        if self.unit:
            places = np.flatnonzero(~np.isnan(self.values)).tolist()
            checks.append(
                column.check(places, f"The unit '{self.unit}'", "Read past", warns=self.unit != "x")
            )
        return self.values, checks

    def _refuse_mixed_percentages(self) -> None:
        """Beside 12.5%, a bare 0.125 is the same figure. A bare 12.5 may or may not be."""
        signed = np.zeros(len(self.values), bool)
        signed[self.percentages] = True
        sizes = np.abs(self.values)
        with_sign, bare = (np.flatnonzero(flags & (sizes > 0)) for flags in (signed, ~signed))
        if len(with_sign) and len(bare) > 2 and np.median(sizes[bare]) > 30 * np.median(sizes[with_sign]):
            raise InputError(
                f"{self.column.quote(with_sign[0])} has a percent sign, but {self.column.shown(bare[0])} "
                f"in cell {self.column.address(bare[0])} has none. Write the whole column in one way."
            )


def read_numbers(columns: Sequence[Column], decimal: str, separator: str) -> dict[Column, Numbers]:
    bare = {column: _without_unit(column) for column in columns}
    cells = {column: each for column, (each, _) in bare.items()}
    marks = find_marks(cells, separator) if decimal == "auto" else dict.fromkeys(columns, Mark(decimal))
    return {
        column: replace(_read(column, each, marks[column].name), doubt=marks[column].doubt, unit=unit)
        for column, (each, unit) in bare.items()
    }


def _without_unit(column: Column) -> tuple[Sequence[object], str]:
    """45 for "45 days", if nearly every cell has that same unit. Mixed units stay text."""
    if not any(isinstance(cell, str) and UNIT.fullmatch(cell.strip()) for cell in column.sample()):
        return column.cells, ""
    pairs = [(cell, UNIT.fullmatch(text_of(cell))) for cell in column.cells]
    units = Counter(match["unit"].casefold() for _, match in pairs if match)
    bare = sum(not is_blank(cell) for cell, match in pairs if not match)
    if len(units) > 1 or 10 * bare > units.total():
        return column.cells, ""
    return [match["number"] if match else cell for cell, match in pairs], next(iter(units))


def _read(column: Column, cells: Sequence[object], mark: str) -> Numbers:
    values = np.array([cell if type(cell) is float else _ordinary(cell, mark) for cell in cells])
    blanks: list[int] = []
    strays: list[int] = []
    percentages = []
    unusual: dict[object, tuple[float | None, bool, bool]] = {}
    for place in np.flatnonzero(~(np.abs(values) <= LARGEST)).tolist():
        cell = cells[place]
        if cell not in unusual:
            text = plain(cell)
            unusual[cell] = number(cell, mark), text in BLANKS, "%" in text
        value, blank, percentage = unusual[cell]
        if value is None or abs(value) > LARGEST:
            value = np.nan
            (blanks if blank else strays).append(place)
        elif percentage:
            percentages.append(place)
        values[place] = value
    return Numbers(column, values, blanks, strays, percentages)


def _ordinary(cell: object, mark: str) -> float:
    """A short cut past `number` for the text that Python reads as we do; NaN for the rest."""
    if type(cell) is not str or not cell or "_" in cell or (mark == "comma" and "." in cell):
        return np.nan
    try:
        return float(cell if mark == "point" else cell.replace(",", "."))
    except ValueError:
        return np.nan
