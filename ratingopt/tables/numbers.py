"""Reading columns as numbers."""

import re
from dataclasses import dataclass, replace

import numpy as np

from ratingopt.arrays import Floats
from ratingopt.errors import InputError
from ratingopt.tables.cells import is_blank, number, text_of
from ratingopt.tables.table import Column

MARKS = ("point", "comma")
UNIT = re.compile(r"(?P<number>[-+\u2212]?\d[\d., ]*?) ?(?P<unit>[^\W\d_]+)")
# Products of values, and sums of those, must stay finite.
LARGEST = 1e50


@dataclass(frozen=True, eq=False)
class Numbers:
    values: Floats  # NaN where there is no number
    strays: list[int]  # the places of cells that are neither a number nor a usual way to write a blank

    @property
    def known(self) -> Floats:
        return self.values[~np.isnan(self.values)]

    @property
    def is_text(self) -> bool:
        return len(self.strays) > len(self.known)


def read_numbers(columns: list[Column], decimal: str) -> dict[Column, Numbers]:
    """With "auto", a column's own cells settle its decimal mark. If they cannot, the other columns do."""
    return dict(zip(columns, _read_all(list(map(_without_unit, columns)), decimal), strict=True))


def _without_unit(column: Column) -> Column:
    """45 for "45 days", if every such cell has the same unit. Mixed units stay text."""
    if not any(isinstance(cell, str) and UNIT.fullmatch(cell) for cell in column.cells[:100]):
        return column
    found = [UNIT.fullmatch(text_of(cell)) for cell in column.cells]
    units = {match["unit"].casefold() for match in found if match}
    bare = sum(not is_blank(cell) for cell, match in zip(column.cells, found, strict=True) if not match)
    if len(units) > 1 or 10 * bare > len(found) - found.count(None):
        return column
    return replace(
        column,
        cells=[match["number"] if match else cell for cell, match in zip(column.cells, found, strict=True)],
    )


def _read_all(columns: list[Column], decimal: str) -> list[Numbers]:
    if decimal != "auto":
        return [_read(column, decimal) for column in columns]
    marks = {column: _evident_mark(column) for column in columns}
    evident = set(marks.values()) - {None}
    usual = evident.pop() if len(evident) == 1 else None
    return [
        _read(column, settled) if (settled := mark or usual) else _read_either_way(column)
        for column, mark in marks.items()
    ]


def _evident_mark(column: Column) -> str | None:
    """The mark under which more cells are numbers."""
    lead = 0
    for cell in column.cells:
        if isinstance(cell, str) and ("." in cell or "," in cell):
            lead += (number(cell, "point") is not None) - (number(cell, "comma") is not None)
            if abs(lead) >= 20:
                break
    return "point" if lead > 0 else "comma" if lead < 0 else None


def _read_either_way(column: Column) -> Numbers:
    by_point, by_comma = (_read(column, mark) for mark in MARKS)
    differ = np.flatnonzero(np.abs(by_point.values - by_comma.values) > 0)
    if len(differ) and not by_point.is_text:
        raise InputError(
            f"{column.quote(differ[0])} could have a decimal mark or a thousands mark. "
            "Give --decimal point or --decimal comma."
        )
    return by_point


def _read(column: Column, mark: str) -> Numbers:
    values = np.empty(len(column.cells))
    strays = []
    unusual: dict[object, tuple[float | None, bool]] = {}
    for place, cell in enumerate(column.cells):
        value = _ordinary(cell, mark)
        if value is None:
            if cell not in unusual:
                unusual[cell] = number(cell, mark), is_blank(cell)
            value, blank = unusual[cell]
            if value is None or abs(value) > LARGEST:
                value = np.nan
                if not blank:
                    strays.append(place)
        values[place] = value
    return Numbers(values, strays)


def _ordinary(cell: object, mark: str) -> float | None:
    """A short cut past `number` for the cells that Python reads as we do."""
    if isinstance(cell, float) or (mark == "point" and isinstance(cell, str) and "_" not in cell):
        try:
            value = float(cell)
        except ValueError:
            return None
        return value if abs(value) <= LARGEST else None
    return None
