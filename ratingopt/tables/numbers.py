"""Reading columns as numbers."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ratingopt.arrays import Floats
from ratingopt.errors import InputError
from ratingopt.tables.cells import is_blank, number, plain, text_of
from ratingopt.tables.column import Check, Column

MARKS = ("point", "comma")
UNIT = re.compile(r"(?P<number>[-+\u2212\u25b3\u25b2(]?\d[\d., ]*?\)?) ?(?P<unit>[^\W\d_]+)")
# Products of values, and sums of those, must stay finite.
LARGEST = 1e50
# Cells of one column that are asked about their decimal mark.
WITNESSES = 200


@dataclass(frozen=True, eq=False)
class Numbers:
    column: Column
    values: Floats  # NaN where there is no number
    blanks: list[int]  # the places of empty cells, and of usual ways to write a blank
    strays: list[int]  # the places of all other cells with no number
    doubt: int | None = None  # the place of a cell whose decimal mark nothing settles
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
        column.require_calculated()
        if self.doubt is not None:
            raise InputError(
                f"{column.quote(self.doubt)} could have a decimal mark or a thousands mark. "
                "Give --decimal point or --decimal comma."
            )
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
            checks.append(column.check(places, f"The unit '{self.unit}'", "Read past"))
        return self.values, checks

    def _refuse_mixed_percentages(self) -> None:
        """Beside 12.5%, a bare 0.125 is the same figure. A bare 12.5 may or may not be."""
        if not any(isinstance(cell, str) and "%" in plain(cell) for cell in self.column.sample()):
            return
        signed = np.array([isinstance(cell, str) and "%" in plain(cell) for cell in self.column.cells])
        sizes = np.abs(self.values)
        with_sign, bare = (np.flatnonzero(flags & (sizes > 0)) for flags in (signed, ~signed))
        if len(with_sign) and len(bare) > 2 and np.median(sizes[bare]) > 30 * np.median(sizes[with_sign]):
            raise InputError(
                f"{self.column.quote(with_sign[0])} has a percent sign, but {self.column.shown(bare[0])} "
                f"in cell {self.column.address(bare[0])} has none. Write the whole column in one way."
            )


def read_numbers(columns: Sequence[Column], decimal: str, separator: str) -> dict[Column, Numbers]:
    """With "auto", a column's own cells settle its decimal mark. If they cannot, the whole table's do."""
    bare = {column: _without_unit(column) for column in columns}
    votes = {column: _votes(cells) if decimal == "auto" else Counter() for column, (cells, _) in bare.items()}
    everyone = sum(votes.values(), Counter())
    numbers = {}
    for column, (cells, unit) in bare.items():
        own, doubtful = votes[column], votes[column]["either"]
        mark = decimal if decimal != "auto" else _settled(own, doubtful) or _settled(everyone, doubtful)
        # Where commas part the cells, nobody writes a thousand as 1.000.
        if not mark and separator == "," and not everyone["comma"] and not any("," in str(c) for c in cells):
            mark = "point"
        read = replace(_read(column, cells, mark or max(MARKS, key=own.__getitem__)), unit=unit)
        if not mark and doubtful:
            read = replace(
                read, doubt=next(place for place, cell in enumerate(cells) if _vote(cell) == "either")
            )
        numbers[column] = read
    return numbers


def _vote(cell: object) -> str:
    """The one mark under which the cell is a number; "either" for 1,234; "neither" for words."""
    by_point, by_comma = (number(cell, mark) for mark in MARKS)
    if by_point == by_comma:
        return "neither"
    return "point" if by_comma is None else "comma" if by_point is None else "either"


def _votes(cells: Sequence[object]) -> Counter[str]:
    marked = [
        cell for cell in cells if type(cell) is str and ("." in cell or "," in cell or not cell.isascii())
    ]
    votes = Counter(map(_vote, marked[:: 1 + len(marked) // WITNESSES]))
    if 2 * (votes["point"] + votes["comma"]) < WITNESSES // 2 < len(marked) and votes["neither"]:
        votes = Counter(map(_vote, set(marked)))  # "n.a." has crowded out the witnesses
    return votes


def _settled(votes: Counter[str], doubtful: int) -> str | None:
    """A few cells that disagree with many are slips, and must not decide for the rest."""
    loser, winner = sorted(MARKS, key=votes.__getitem__)
    lead = votes[winner]
    if not doubtful:
        return winner if lead > votes[loser] else None
    enough = lead >= doubtful or (lead >= 3 and 5 * lead >= doubtful)
    return winner if enough and lead >= 10 * votes[loser] else None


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
    unusual: dict[object, tuple[float | None, bool]] = {}
    for place in np.flatnonzero(~(np.abs(values) <= LARGEST)).tolist():
        cell = cells[place]
        if cell not in unusual:
            unusual[cell] = number(cell, mark), is_blank(cell)
        value, blank = unusual[cell]
        if value is None or abs(value) > LARGEST:
            value = np.nan
            (blanks if blank else strays).append(place)
        values[place] = value
    return Numbers(column, values, blanks, strays)


def _ordinary(cell: object, mark: str) -> float:
    """A short cut past `number` for the text that Python reads as we do; NaN for the rest."""
    if type(cell) is not str or not cell or "_" in cell or (mark == "comma" and "." in cell):
        return np.nan
    try:
        return float(cell if mark == "point" else cell.replace(",", "."))
    except ValueError:
        return np.nan
