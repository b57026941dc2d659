"""A column of cells that knows their addresses, and what was found in them."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from ratingopt.tables.cells import plain, text_of
from ratingopt.tables.sheet import UNCALCULATED
from ratingopt.tables.workbooks import uncalculated_error

MOST_LISTED = 5  # addresses in one check
_PUNCTUATION = str.maketrans("", "", " .,")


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
    cells: Sequence[object]
    lines: Sequence[int]  # each cell's row number in the file
    aside: bool = False  # belongs to a short table beside the data

    def address(self, place: int) -> str:
        return f"{self.letter}{self.lines[place]}"

    def shown(self, place: int) -> str:
        return f"'{text_of(self.cells[place])[:40]}'"

    def quote(self, place: int) -> str:
        return f"{self.shown(place)} in cell {self.address(place)} (column '{self.name}')"

    def check(self, places: Sequence[int], problem: str, action: str, warns: bool = False) -> Check:
        where = _listed([self.address(place) for place in places[:MOST_LISTED]], len(places))
        return Check(where, self.name, problem, action, len(places), warns)

    @cached_property
    def keys(self) -> list[str]:
        """Equal for one name however it is cased, spaced or punctuated; empty where there is none."""
        keys = {cell: plain(cell).translate(_PUNCTUATION).strip("-?") for cell in set(self.cells)}
        return [keys[cell] for cell in self.cells]

    def sample(self, size: int = 200) -> Sequence[object]:
        return sample_of(self.cells, size)

    def require_calculated(self) -> None:
        if UNCALCULATED in self.cells:
            raise uncalculated_error(f"cell {self.address(self.cells.index(UNCALCULATED))}")


def sample_of(cells: Sequence[object], size: int) -> Sequence[object]:
    """Neither the first nor every nth would do: tables are sorted, and panels repeat."""
    return cells if len(cells) <= size else random.Random(0).sample(cells, size)


def _listed(first: list[str], count: int) -> str:
    return ", ".join(first) + f" and {count - len(first):,} more" * (count > len(first))
