"""A sheet of cells, and the limits on its size."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, zip_longest
from typing import NamedTuple

import numpy as np

from ratingopt.arrays import Indices
from ratingopt.dataset.column import Cells
from ratingopt.errors import InputError

MOST_ROWS = 1_000_000
MOST_COLUMNS = 1_000
MOST_CELLS = 100_000_000
MOST_BYTES = 2_000_000_000  # unpacked
LIMIT = f"The limit is {MOST_ROWS:,} rows, {MOST_COLUMNS:,} columns and {MOST_CELLS:,} cells."
HEADER_SEARCH = 200  # rows
BATCH = 128  # rows; many more would keep the garbage collector busy


Position = tuple[int, int]  # a row and a column, from 0


@dataclass(frozen=True, eq=False)
class Sheet:
    """The cells of one sheet or text file, held by column."""

    name: str  # empty for a text file
    columns: list[Cells]  # from the first row and column of the file, so that indices are addresses
    lengths: Indices  # of the rows, before the short ones were filled with empty cells
    encoding: str = ""  # of a text file
    separator: str = ""
    hidden: bool = False  # and so not read

    @classmethod
    def of(
        cls, name: str, rows: Iterable[Sequence[object]], height: int, encoding: str = "", separator: str = ""
    ) -> "Sheet":
        """Return a sheet called `name` that holds `rows`, of which there are at most `height`."""
        columns: list[Cells] = []
        lengths: list[int] = []
        rows = iter(rows)
        while batch := list(islice(rows, BATCH)):
            top = len(lengths)
            lengths += map(len, batch)
            check_size(height, width := max(lengths[top:]), name)
            while len(columns) < width:
                columns.append(np.empty(height, np.dtypes.StringDType() if encoding else object))
                columns[-1][:top] = ""
            for column, cells in zip_longest(columns, zip_longest(*batch, fillvalue="")):
                column[top : len(lengths)] = cells or ""
        columns = [column[: len(lengths)] for column in columns]
        return cls(name, columns, np.array(lengths, np.int64), encoding, separator)

    def row(self, index: int) -> list[object]:
        """Return the cells of the row at `index`, counted from 0."""
        return [column[index] for column in self.columns[: self.lengths[index]]]

    def top(self, count: int) -> list[list[object]]:
        """Return the first `count` rows, or all if there are fewer."""
        return [self.row(index) for index in range(min(count, len(self.lengths)))]

    @cached_property
    def rows(self) -> list[list[object]]:
        """All the rows, each as a list of cells."""
        return self.top(len(self.lengths))


class Extras(NamedTuple):
    """What a workbook's cells do not show."""

    uncalculated: list[Position]
    merged: list[tuple[Position, Position]] | None = None  # corners; None if calamine can find them


def size_fits(rows: int, columns: int) -> bool:
    """Return whether a sheet of so many `rows` and `columns` is within the limits."""
    return rows <= MOST_ROWS + HEADER_SEARCH and columns <= MOST_COLUMNS and rows * columns <= MOST_CELLS


def check_size(rows: int, columns: int, sheet: str = "") -> None:
    """Raise InputError, naming any `sheet`, if so many `rows` and `columns` are beyond the limits."""
    if not size_fits(rows, columns):
        raise InputError(
            f"{f'Sheet {sheet!r}' if sheet else 'The table'} spans {rows:,} rows and {columns:,} columns. "
            + LIMIT
        )


def check_bytes(size: int, name: str) -> None:
    """Raise InputError if the file `name`, of `size` bytes when unpacked, is beyond the limit."""
    if size > MOST_BYTES:
        raise InputError(f"{name} holds {size / 1e9:.1f} GB unpacked. The limit is {MOST_BYTES / 1e9:g} GB.")
