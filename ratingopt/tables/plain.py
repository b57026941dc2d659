"""The reader's front door for other packages: a table as plain columns, none of which has a role."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from xlsxwriter.utility import xl_col_to_name

from ratingopt.dataset.column import Column
from ratingopt.dataset.column_spec import ColumnSpec
from ratingopt.errors import InputError
from ratingopt.runtime.cell_text import text_of
from ratingopt.settings import Settings
from ratingopt.tables.files.formats import read_sheets
from ratingopt.tables.layout.table import Table, quoted, read_table
from ratingopt.tables.roles.kinds import holds_codes, holds_dates
from ratingopt.tables.values.dates import SERIALS, mostly_days
from ratingopt.tables.values.numbers import Numbers, read_numbers

__all__ = [
    "Column",
    "Numbers",
    "Table",
    "holds_codes",
    "holds_days",
    "levels_of",
    "quoted",
    "read_file",
    "read_frame",
]


def read_file(
    path: Path, names: Sequence[str], has_header: bool = True, **reading: Any
) -> tuple[Table, dict[Column, Numbers]]:
    """Read the table in a file, and each of its columns as numbers.

    Parameters
    ----------
    path
        The file.
    names
        Headings that the table may have, which help to find it.
    has_header
        If False, the columns go by their letters, and may be parted by spaces.
    **reading
        The settings `sheet`, `encoding` and `decimal`.
    """
    settings = Settings(**reading)
    if has_header:
        table = read_table(path, settings, lambda each: any(map(each.matches, names)), names)
    else:
        table = _bare_table(path, settings)
    return table, read_numbers(table.columns, settings.decimal, table.separator)


def read_frame(frame: pd.DataFrame) -> tuple[Table, dict[Column, Numbers]]:
    """Read a DataFrame as `read_file` would read the same table.

    Parameters
    ----------
    frame
        The table.
    """
    if not isinstance(frame, pd.DataFrame) or frame.empty or frame.columns.has_duplicates:
        raise InputError("The table must be a DataFrame with some rows, and no two columns of one name.")
    columns, lines = [], range(2, len(frame) + 2)
    for index, (name, cells) in enumerate(frame.items()):
        array = np.where(cells.isna(), "", cells.to_numpy(object))
        columns.append(Column(str(name), str(name), xl_col_to_name(index), array, lines))
    return Table("The table", columns, ",", []), read_numbers(columns, "auto", ",")


def levels_of(read: Numbers) -> pd.Categorical:
    """Return a column's cells as levels, however each is cased or spaced. 1 and 1.0 are one level.

    Parameters
    ----------
    read
        The column.
    """
    cells = np.array(read.column.cells, object)
    exact = np.abs(read.values) < 1e15  # a float would lose the last digits of a longer code
    cells[exact] = read.values[exact]
    return ColumnSpec.of_text(cells.tolist()).text(cells)


def holds_days(read: Numbers) -> bool:
    """Return whether a column holds whole dates, and not just years or months.

    Parameters
    ----------
    read
        The column.
    """
    if read.is_text or (read.known > 1e7).all():
        return mostly_days(read.column)
    return bool(SERIALS.start <= read.known.min() <= read.known.max() < SERIALS.stop) and holds_dates(read)


def _bare_table(path: Path, settings: Settings) -> Table:
    """A table with no header, whose columns go by their letters."""
    sheets = [each for each in read_sheets(path, settings.sheet, settings.encoding) if not each.hidden]
    if len(sheets) != 1:
        raise InputError(f"{path.name} has {len(sheets)} sheets. Choose one with --sheet.")
    rows = {line: row for line, row in enumerate(sheets[0].rows, start=1) if any(map(text_of, row))}
    if all(len(row) == 1 for row in rows.values()):  # parted by spaces, as many public tables are
        rows = {line: list(text_of(row[0]).split()) for line, row in rows.items()}
    if not rows:
        raise InputError(f"{path.name} holds no table.")
    width = len(next(iter(rows.values())))
    for line, row in rows.items():
        if len(row) != width:
            raise InputError(f"Row {line} has {len(row)} cells, but the first row has {width}.")
    letters, lines = map(xl_col_to_name, range(width)), list(rows)
    grid = zip(letters, zip(*rows.values(), strict=True), strict=True)
    columns = [Column(letter, "column", letter, np.array(cells, object), lines) for letter, cells in grid]
    return Table(path.name, columns, sheets[0].separator, [])
