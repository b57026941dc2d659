"""A column of cells that knows their addresses, and what was found in them."""

import random
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ratingopt.arrays import Indices
from ratingopt.dataset.groups import labels_of
from ratingopt.errors import InputError
from ratingopt.runtime.cell_text import plain, text_of

# Stands in the cell of a formula that has no stored value. No workbook can hold this text.
UNCALCULATED = "\x00formula"
# A workbook's cells are objects. A text file's are numpy's strings, which take a quarter of the memory.
Cells = NDArray[Any]

MOST_LISTED = 5  # addresses in one check
# One export pads a firm's number with zeros, the next drops them, and a third makes a decimal of it.
_WHOLE = re.compile(r"0*(\d+)(?:[.,]00?)?")


@dataclass(frozen=True)
class Check:
    """One line of the Data checks sheet. Repeats of a problem share a line."""

    where: str
    column: str
    problem: str
    action: str
    count: int = 1
    warns: bool = False  # also shown on the terminal and the Summary

    @classmethod
    def of_rows(cls, lines: Sequence[int], problem: str, action: str, warns: bool = False) -> "Check":
        """Return a check of the rows numbered `lines`, with their `problem` and the `action` taken."""
        listed = _listed(list(map(str, lines[:MOST_LISTED])), len(lines))
        return cls(f"{'rows' if len(lines) > 1 else 'row'} {listed}", "", problem, action, len(lines), warns)

    def __str__(self) -> str:
        column = f" (column '{self.column}')" if self.column else ""
        return f"{self.problem}: {self.where}{column}. {self.action}."


@dataclass(frozen=True, eq=False)
class Column:
    """One column of a table, with its name, its cells and their addresses in the file."""

    name: str
    heading: str  # as written, so it may be blank or repeated
    letter: str
    array: Cells
    lines: Sequence[int]  # each cell's row number in the file
    aside: bool = False  # belongs to a short table beside the data

    @cached_property
    def cells(self) -> list[object]:
        """The cells as a list, which is too large to keep for every column."""
        return list(self.array.tolist())

    def address(self, index: int) -> str:
        """Return the address of the cell at `index`, such as B7."""
        return f"{self.letter}{self.lines[index]}"

    def shown(self, index: int) -> str:
        """Return the first 40 characters of the cell at `index`, in quotes."""
        return f"'{text_of(self.array[index])[:40]}'"

    def quote(self, index: int) -> str:
        """Return the text, address and column of the cell at `index`, for a message."""
        return f"{self.shown(index)} in cell {self.address(index)} (column '{self.name}')"

    def check(self, indices: Sequence[int], problem: str, action: str, warns: bool = False) -> Check:
        """Return a check of the cells at `indices`, with their `problem` and the `action` taken."""
        where = _listed([self.address(index) for index in indices[:MOST_LISTED]], len(indices))
        return Check(where, self.name, problem, action, len(indices), warns)

    @cached_property
    def keys(self) -> list[str]:
        """A key for each cell, which ignores case, spacing and punctuation. An empty cell's is empty."""
        return list(map(cache(_key), self.cells))

    @cached_property
    def labels(self) -> Indices:
        """A number for each distinct key, and -1 where there is none."""
        return labels_of(self.keys)

    def sample(self, size: int = 200) -> Sequence[object]:
        """Return at most `size` of the cells, which are the same on every call."""
        return sample_of(self.array, size)

    def require_calculated(self) -> None:
        """Raise InputError if a cell holds a formula that was never calculated."""
        if self.array.dtype == object and UNCALCULATED in (cells := self.array.tolist()):
            raise uncalculated_error(f"cell {self.address(cells.index(UNCALCULATED))}")


def column_of(values: Any, name: str, letter: str = "") -> Column:
    """Return `values` as a Column with this `name` and `letter`. Missing values become empty cells."""
    cells = pd.Series(values).astype(object)
    return Column(name, name, letter, cells.where(cells.notna(), "").to_numpy(), range(1, len(cells) + 1))


def _key(cell: object) -> str:
    text = plain(cell)
    if code := _WHOLE.fullmatch(text):
        return code[1]
    return text.replace(" ", "").replace(".", "").replace(",", "").strip("-?")


def sample_of(cells: Cells, size: int) -> list[object]:
    """Return all `cells` or, if there are more than `size`, a seeded random sample of that many."""
    return list((cells if len(cells) <= size else cells[_sampled(len(cells), size)]).tolist())


@lru_cache
def _sampled(count: int, size: int) -> Indices:
    """Neither the first nor every nth would do: tables are sorted, and panels repeat."""
    return np.array(random.Random(0).sample(range(count), size))


def _listed(first: list[str], count: int) -> str:
    return ", ".join(first) + f" and {count - len(first):,} more" * (count > len(first))


def uncalculated_error(where: str) -> InputError:
    """Return the error for a formula that was never calculated. `where` names its cell."""
    remedy = "Open the workbook in Excel or LibreOffice, recalculate it and save it."
    return InputError(f"The formula in {where} was never calculated. {remedy}")
