"""Whether numbers written as text have a decimal point or a decimal comma."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ratingopt.dataset.column import Cells, Column, sample_of
from ratingopt.runtime.cell_text import number

MARKS = ("point", "comma")
# Cells of one column that are asked.
WITNESSES = 100
_PLAIN_POINT = re.compile(r"-?\d{1,15}\.(?:\d\d?|\d{4,})", re.ASCII)
_MARKED = re.compile(r"[.,\uff0e\uff0c]\d")


@dataclass(frozen=True)
class Mark:
    """A column's decimal mark, "point" or "comma", with any doubt about it."""

    name: str
    doubt: str | None = None  # why the column cannot be used until --decimal is given


def find_marks(cells: Mapping[Column, Cells], separator: str) -> dict[Column, Mark]:
    """Return the decimal mark of each column of `cells`. `separator` is that of a text file.

    A column's own cells settle its mark. If they cannot, the whole table's do.
    """
    votes = {column: _votes(each) for column, each in cells.items()}
    everyone = sum(votes.values(), Counter())
    return {column: _mark(column, each, votes[column], everyone, separator) for column, each in cells.items()}


def _mark(column: Column, cells: Cells, own: Counter[str], everyone: Counter[str], separator: str) -> Mark:
    def first(vote: str) -> str:
        return column.quote(next(index for index, cell in enumerate(cells) if _vote(cell) == vote))

    rarer, commoner = sorted(MARKS, key=own.__getitem__)
    if own[rarer] > 3 and 10 * own[rarer] > own[commoner]:
        return Mark(
            commoner, f"{first(rarer)} has a decimal {rarer}, but many in its column have a {commoner}"
        )
    if settled := _settled(own, own["either"]) or _settled(everyone, own["either"]):
        return Mark(settled)
    # Where commas part the cells, nobody writes a thousand as 1.000.
    if not own["either"] or (
        separator == "," and not everyone["comma"] and "," not in "".join(map(str, cells))
    ):
        return Mark("point")
    return Mark(commoner, f"{first('either')} could have a decimal mark or a thousands mark")


def _settled(votes: Counter[str], doubtful: int) -> str | None:
    """A few cells among many doubtful ones may be slips, and must not decide for the rest."""
    loser, winner = sorted(MARKS, key=votes.__getitem__)
    lead = votes[winner]
    if not doubtful:
        return winner if lead > votes[loser] else None
    enough = lead >= doubtful or (lead >= 3 and 5 * lead >= doubtful)
    return winner if enough and lead >= 10 * votes[loser] else None


def _votes(cells: Cells) -> Counter[str]:
    """Count the votes of a sample of `cells`, unless too few of those have a mark to speak for the column."""
    votes = Counter(map(_vote, filter(_may_have_mark, sample_of(cells, WITNESSES))))
    if 2 * (votes.total() - votes["neither"]) > WITNESSES:
        return votes
    # The quick tests come first, for the sake of whole numbers and of workbooks.
    rest = cells if cells.dtype == object else cells[~np.strings.isdigit(cells)]
    marked = [cell for cell in rest.tolist() if type(cell) is str and _may_have_mark(cell)]
    return Counter(map(_vote, sample_of(np.array(marked, object), WITNESSES)))


def _may_have_mark(cell: object) -> bool:
    return isinstance(cell, str) and bool(_MARKED.search(cell))


def _vote(cell: object) -> str:
    """The one mark under which the cell is a number; "either" for 1,234; "neither" for 12 and for words."""
    if isinstance(cell, str) and _PLAIN_POINT.fullmatch(cell):
        return "point"  # a quick answer for most cells
    by_point, by_comma = (number(cell, mark) for mark in MARKS)
    if by_point == by_comma:
        return "neither"
    return "point" if by_comma is None else "comma" if by_point is None else "either"
