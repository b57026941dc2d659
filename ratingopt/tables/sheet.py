"""A sheet of cells, and the limits on its size."""

from dataclasses import dataclass
from itertools import chain
from typing import IO

from ratingopt.errors import InputError

MOST_ROWS = 1_000_000
MOST_COLUMNS = 1_000
MOST_CELLS = 100_000_000
MOST_BYTES = 2_000_000_000  # unpacked
HEADER_SEARCH = 200  # rows
PIECE = 50_000_000  # bytes

# Stands in the cell of a formula that has no stored value. No workbook can hold this text.
UNCALCULATED = "\x00formula"


@dataclass(frozen=True)
class Sheet:
    name: str  # empty for a text file
    rows: list[list[object]]  # from the first row and column of the file, so that places are addresses
    encoding: str = ""  # of a text file
    separator: str = ""


def size_fits(rows: int, columns: int) -> bool:
    return rows <= MOST_ROWS + HEADER_SEARCH and columns <= MOST_COLUMNS and rows * columns <= MOST_CELLS


def check_size(rows: int, columns: int, sheet: str = "") -> None:
    if not size_fits(rows, columns):
        raise InputError(
            f"{f'Sheet {sheet!r}' if sheet else 'The table'} spans {rows:,} rows and {columns:,} columns. "
            f"The limit is {MOST_ROWS:,} rows, {MOST_COLUMNS:,} columns and {MOST_CELLS:,} cells."
        )


def check_bytes(size: int, name: str) -> None:
    if size > MOST_BYTES:
        raise InputError(f"{name} holds {size / 1e9:.1f} GB unpacked. The limit is {MOST_BYTES / 1e9:g} GB.")


def read_within_limit(file: IO[bytes]) -> bytes:
    """A long text file is refused before it is held in memory."""
    if len(first := file.read(PIECE)) < PIECE:
        return first
    lines = 0
    for piece in chain([first], iter(lambda: file.read(PIECE), b"")):
        lines += 0 if b"\0" in piece else piece.count(b"\n")  # in UTF-16, letters hold that byte too
        if not size_fits(lines, 1):
            raise InputError(f"The table has over {MOST_ROWS:,} rows, which is the limit.")
    file.seek(0)
    return file.read()
