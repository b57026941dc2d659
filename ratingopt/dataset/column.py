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
        listed = _listed(list(map(str, lines[:MOST_LISTED])), len(lines))
        return cls(f"{'rows' if len(lines) > 1 else 'row'} {listed}", "", problem, action, len(lines), warns)

    def __str__(self) -> str:
        column = f" (column '{self.column}')" if self.column else ""
        return f"{self.problem}: {self.where}{column}. {self.action}."


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    heading: str  # as written, so it may be blank or repeated
    letter: str
    array: Cells
    lines: Sequence[int]  # each cell's row number in the file
    aside: bool = False  # belongs to a short table beside the data

    @cached_property
    def cells(self) -> list[object]:
        """As a list, which is too large to keep for every column."""
        return list(self.array.tolist())

    def address(self, index: int) -> str:
        return f"{self.letter}{self.lines[index]}"

    def shown(self, index: int) -> str:
        return f"'{text_of(self.array[index])[:40]}'"

    def quote(self, index: int) -> str:
        return f"{self.shown(index)} in cell {self.address(index)} (column '{self.name}')"

    def check(self, indices: Sequence[int], problem: str, action: str, warns: bool = False) -> Check:
        where = _listed([self.address(index) for index in indices[:MOST_LISTED]], len(indices))
        return Check(where, self.name, problem, action, len(indices), warns)

    @cached_property
    def keys(self) -> list[str]:
        """Equal for one name however it is cased, spaced or punctuated; empty where there is none."""
        return list(map(cache(_key), self.cells))

    @cached_property
    def labels(self) -> Indices:
        """A number for each distinct key, and -1 where there is none."""
        return labels_of(self.keys)

    def sample(self, size: int = 200) -> Sequence[object]:
        return sample_of(self.array, size)

    def require_calculated(self) -> None:
        if self.array.dtype == object and UNCALCULATED in (cells := self.array.tolist()):
            raise uncalculated_error(f"cell {self.address(cells.index(UNCALCULATED))}")


def column_of(values: Any, name: str, letter: str = "") -> Column:
    cells = pd.Series(values).astype(object)
    return Column(name, name, letter, cells.where(cells.notna(), "").to_numpy(), range(1, len(cells) + 1))


def _key(cell: object) -> str:
    text = plain(cell)
    if code := _WHOLE.fullmatch(text):
        return code[1]
    return text.replace(" ", "").replace(".", "").replace(",", "").strip("-?")


def sample_of(cells: Cells, size: int) -> list[object]:
    return list((cells if len(cells) <= size else cells[_sampled(len(cells), size)]).tolist())


@lru_cache
def _sampled(count: int, size: int) -> Indices:
    """Neither the first nor every nth would do: tables are sorted, and panels repeat."""
    return np.array(random.Random(0).sample(range(count), size))


def _listed(first: list[str], count: int) -> str:
    return ", ".join(first) + f" and {count - len(first):,} more" * (count > len(first))


def uncalculated_error(where: str) -> InputError:
    remedy = "Open the workbook in Excel or LibreOffice, recalculate it and save it."
    return InputError(f"The formula in {where} was never calculated. {remedy}")
