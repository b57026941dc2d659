"""What `assign` writes: the user's table, with the campaign's columns after its own."""

from collections.abc import Mapping
from functools import lru_cache, partial
from typing import Any

import numpy as np
from xlsxwriter import Workbook

from bandit.tables.source import NUMBERS, Source
from ratingopt.runtime.cell_text import csv_text
from ratingopt.workbook.csv_file import csv_bytes
from ratingopt.workbook.page import Field, workbook_bytes, write_listing


def assigned_file(source: Source, kinds: Mapping[str, str], added: dict[str, Any], suffix: str) -> bytes:
    """Return `source` with the `added` columns, as the content of a file with `suffix` .csv or .xlsx.

    The context columns that `kinds` marks as numbers are written as the numbers that were read.
    """
    numeric = {source.context_column(name) for name, kind in kinds.items() if kind == NUMBERS}
    fields = []
    for column in source.table.columns:
        cells, values = np.array(column.cells, object), source.numbers[column].values
        if column in numeric:
            cells = np.where(np.isnan(values), cells, values)
        if not column.aside:
            fields.append(Field(column.heading, cells, "number" if column in numeric else "text"))
    fields += [
        Field(name, cells, "score" if name == "propensity" else "text") for name, cells in added.items()
    ]
    if suffix == ".xlsx":
        return workbook_bytes(partial(_write, fields))
    return csv_bytes(fields, _csv_cells)


def _csv_cells(column: Field) -> list[object]:
    """Fractions, and texts that start and end with a letter or digit, are written as they are."""
    once_each = lru_cache(maxsize=None, typed=True)(csv_text)
    return [
        cell
        if (type(cell) is float and cell % 1 > 0) or (type(cell) is str and (cell[:1] + cell[-1:]).isalnum())
        else once_each(cell)
        for cell in column.values
    ]


def _write(fields: list[Field], book: Workbook) -> None:
    write_listing(book, "Assigned", fields)
