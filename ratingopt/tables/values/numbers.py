"""Reading columns as numbers."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from fastnumbers import try_array

from ratingopt.arrays import Floats
from ratingopt.dataset.column import Cells, Check, Column
from ratingopt.dataset.formula import LARGEST
from ratingopt.errors import InputError
from ratingopt.runtime.cell_text import BLANKS, is_blank, number, plain, text_of
from ratingopt.tables.values.decimals import Mark, find_marks

# Of a cell's plain text.
UNIT = re.compile(r"(?P<number>[-+\u25b3\u25b2(]?\d[\d.,' \u2019]*?\)?) ?(?P<unit>[^\W\d_]+)(?P<close>\)?)")
_BATCH = 4096  # cells that are Python objects at one time


@dataclass(frozen=True, eq=False)
class Numbers:
    """A column read as numbers, with the indices of the cells that held none."""

    column: Column
    values: Floats  # NaN where there is no number
    blanks: list[int]  # the indices of empty cells, and of usual ways to write a blank
    strays: list[int]  # the indices of all other cells with no number
    percentages: list[int]  # the indices of numbers that had a percent sign
    doubt: str | None = None  # about the decimal mark
    unit: str = ""

    @cached_property
    def known(self) -> Floats:
        """The values that are not blank."""
        missing = np.isnan(self.values)
        return self.values[~missing] if missing.any() else self.values

    @cached_property
    def distinct(self) -> int:
        """How many different values there are, without blanks."""
        return len(np.unique(self.known))

    @cached_property
    def is_whole(self) -> bool:
        """Whether the values are whole numbers, but for an odd cell or two."""
        fractions = np.count_nonzero(self.known != np.floor(self.known))
        return bool(len(self.known) and fractions <= min(2, len(self.known) // 50))

    @cached_property
    def is_text(self) -> bool:
        """Whether the cells are mostly words.

        One word many times over, among varied numbers, is just a way to write a blank.
        """
        if len(self.strays) <= len(self.known):
            return False
        return not self.distinct or 3 * len(set(self.column.array[self.strays].tolist())) > self.distinct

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
            cells = column.array[self.blanks]
            written = cells[cells == cells].tolist()  # a set would keep each NaN apart
            marks = sorted({text_of(cell) for cell in set(written)} - {""})
            problem = f"Blank, or written as {', '.join(marks)}" if marks else "Blank"
            checks.append(column.check(self.blanks, problem, "Read as blank, not as zero"))
        if self.unit:
            indices = np.flatnonzero(~np.isnan(self.values)).tolist()
            checks.append(
                column.check(indices, f"The unit '{self.unit}'", "Read past", warns=self.unit != "x")
            )
        return self.values, checks

    def _refuse_mixed_percentages(self) -> None:
        """Beside 12.5%, a bare 0.125 is the same figure. A bare 12.5 may or may not be."""
        if not self.percentages:
            return
        signed = np.zeros(len(self.values), bool)
        signed[self.percentages] = True
        sizes = np.abs(self.values)
        with_sign, bare = (np.flatnonzero(flags & (sizes > 0)) for flags in (signed, ~signed))
        if not (len(with_sign) and len(bare)):
            return
        bare = bare[np.argsort(-sizes[bare], kind="stable")]
        usual = np.median(sizes[bare])
        slipped = len(bare) <= len(with_sign) and usual > max(1, sizes[with_sign].max())
        if slipped or usual > 30 * np.median(sizes[with_sign]):
            raise InputError(
                f"{self.column.quote(with_sign[0])} has a percent sign, but {self.column.shown(bare[0])} "
                f"in cell {self.column.address(bare[0])} has none. Write the whole column in one way."
            )


def read_numbers(columns: Sequence[Column], decimal: str, separator: str) -> dict[Column, Numbers]:
    """Read each of the `columns` as numbers.

    `decimal` is "point", "comma" or "auto", and `separator` is that of a text file.
    """
    bare = {column: _without_unit(column) for column in columns}
    cells = {column: each for column, (each, _) in bare.items()}
    marks = find_marks(cells, separator) if decimal == "auto" else dict.fromkeys(columns, Mark(decimal))
    return {
        column: replace(_read(column, each, marks[column].name), doubt=marks[column].doubt, unit=unit)
        for column, (each, unit) in bare.items()
    }


def _without_unit(column: Column) -> tuple[Cells, str]:
    """45 for "45 days", if nearly every cell has that same unit. Mixed units stay text."""
    texts = (cell for cell in column.sample() if isinstance(cell, str) and cell and not cell[-1].isdecimal())
    if not any(UNIT.fullmatch(plain(cell)) for cell in texts):
        return column.array, ""
    pairs = [(cell, UNIT.fullmatch(plain(cell))) for cell in column.cells]
    units = Counter(match["unit"] for _, match in pairs if match)
    bare = sum(not is_blank(cell) for cell, match in pairs if not match)
    if len(units) > 1 or bare > max(units.total() / 10, units.total() > 2):
        return column.array, ""
    cells = [match["number"] + match["close"] if match else cell for cell, match in pairs]
    return np.array(cells, object), next(iter(units))


def _read(column: Column, cells: Cells, mark: str) -> Numbers:
    values = ordinary_numbers(cells, mark)
    indices = np.flatnonzero(np.isnan(values))
    distinct: dict[object, int] = {}
    kinds = np.array([distinct.setdefault(cell, len(distinct)) for cell in cells[indices].tolist()], np.int64)
    texts = list(map(plain, distinct))
    found = np.array([number(cell, mark) for cell in distinct], float)[kinds]
    read = np.abs(found) <= LARGEST
    values[indices[read]] = found[read]
    blank = np.array([text in BLANKS for text in texts], bool)[kinds]
    percentage = np.array(["%" in text for text in texts], bool)[kinds]
    blanks, strays, percentages = (
        indices[each].tolist() for each in (blank, ~read & ~blank, read & percentage)
    )
    return Numbers(column, values, blanks, strays, percentages)


def ordinary_numbers(cells: Cells, mark: str) -> Floats:
    """The numbers that have nothing but digits, a sign, the mark and an exponent; NaN for all other cells."""
    values = np.empty(len(cells))
    for start in range(0, len(cells), _BATCH):
        # fastnumbers would read the words and signs of other scripts too, such as the Chinese for five.
        batch = cells[start : start + _BATCH].tolist()
        batch = [cell if type(cell) is not str or cell.isascii() else "" for cell in batch]
        if mark == "comma":
            batch = [
                cell.replace(".", "?").replace(",", ".") if type(cell) is str else cell for cell in batch
            ]
        try_array(batch, values[start : start + _BATCH], on_fail=np.nan, on_type_error=np.nan)
    values[np.abs(values) > LARGEST] = np.nan
    return values
