"""Finding the table on a sheet: its header, its rows and its named columns."""

import difflib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

from xlsxwriter.utility import xl_col_to_name

from ratingopt.errors import InputError
from ratingopt.tables.cells import is_blank, is_value, plain, text_of
from ratingopt.tables.files import HEADER_SEARCH, Sheet, read_sheets


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    heading: str  # as written, so it may be blank or repeated
    letter: str
    cells: Sequence[object]
    lines: Sequence[int]  # each cell's row number in the file

    def address(self, place: int) -> str:
        return f"{self.letter}{self.lines[place]}"

    def quote(self, place: int) -> str:
        return f"'{text_of(self.cells[place])[:40]}' in cell {self.address(place)} (column '{self.name}')"


@dataclass(frozen=True)
class Table:
    sheet: str
    columns: list[Column]

    def column(self, name: str, option: str) -> Column:
        """The column that an option names, whatever its case and spacing."""
        matches = [column for column in self.columns if column.name == name]
        matches = matches or [column for column in self.columns if _key(column.name) == _key(name)]
        if len(matches) == 1:
            return matches[0]
        names = {_key(column.name): column.name for column in self.columns}
        nearest = names[difflib.get_close_matches(_key(name), names, n=1, cutoff=0)[0]]
        problem = "several columns" if matches else "no column"
        raise InputError(f"{option} '{name}' matches {problem}. The nearest name is '{nearest}'.")


def read_table(path: Path, sheet: str | None = None, encoding: str | None = None) -> Table:
    found = [(each, _header_row(each)) for each in read_sheets(path, sheet, encoding)]
    tables = [(each, header) for each, header in found if header is not None]
    if not tables:
        raise InputError(f"{path.name} holds no table: a row of headings with rows of numbers under it.")
    if len(tables) > 1:
        names = ", ".join(f"'{each.name}'" for each, _ in tables)
        raise InputError(f"Several sheets hold a table: {names}. Choose one with --sheet.")
    return _table(*tables[0])


def _header_row(sheet: Sheet) -> int | None:
    """The last wide row of words before the data. Narrow rows above it are titles."""
    top = [[cell for cell in row if not is_blank(cell)] for row in sheet.rows[:HEADER_SEARCH]]
    widest = max(map(len, top), default=0)
    header = None
    for place, cells in enumerate(top):
        if len(cells) < 2 or 2 * len(cells) <= widest:
            continue
        values = [text_of(cell) for cell in cells if is_value(cell)]
        if not values or (header is None and (2 * len(values) < len(cells) or _counts_up(values))):
            # A row of units has repeats, which the header above it has not.
            if header is None or len(set(cells)) >= len(set(top[header])):
                header = place
        elif header is not None:
            return header
    return None


def _counts_up(values: list[str]) -> bool:
    """As years or column numbers do in a header."""
    first = int(values[0]) if values[0].isdecimal() else 0
    return len(values) > 1 and values == [str(first + step) for step in range(len(values))]


def _table(sheet: Sheet, header: int) -> Table:
    headings = [" ".join(text_of(cell).split()) for cell in sheet.rows[header]]
    width = len(headings)
    for row, place in sheet.uncalculated:
        if row >= header:
            raise InputError(
                f"The formula in cell {xl_col_to_name(place)}{row + 1} was never calculated. "
                "Open the workbook in Excel or LibreOffice and save it."
            )

    lines, rows = [], []
    for line, cells in enumerate(sheet.rows[header + 1 :], start=header + 2):
        if any(map(text_of, cells[width:])):
            raise InputError(
                f"Row {line} has more cells than the header. Put quotes round values with commas."
            )
        if any(map(text_of, cells)) and cells != sheet.rows[header]:
            lines.append(line)
            rows.append(cells[:width])

    repeats = Counter(headings)
    columns = []
    for place, (_, *values) in enumerate(zip_longest(headings, *rows, fillvalue="")):
        heading, letter = headings[place], xl_col_to_name(place)
        if heading or any(map(text_of, values)):
            name = heading if heading and repeats[heading] == 1 else f"{heading} (column {letter})".strip()
            columns.append(Column(name, heading, letter, values, lines))
    return Table(sheet.name, columns)


def _key(name: str) -> str:
    return plain(name).replace(" ", "").replace("_", "")
