"""The rows under a header: which are firms, and which are totals, notes or a table at the side."""

import math
import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice

from ratingopt.errors import InputError
from ratingopt.tables.cells import number, plain, text_of
from ratingopt.tables.column import Check
from ratingopt.tables.header import Header, Row, is_value, is_word
from ratingopt.tables.headings import TOTAL
from ratingopt.tables.sheet import UNCALCULATED, Sheet

_TOTALS = "A row of totals"
_NOTE = re.compile(r"(sources?|notes?)\b.*[: ].*|[*`#].*|.*: .*|(\S+ ){6}.*")


@dataclass(frozen=True)
class Body:
    rows: list[Row]
    lines: list[int]  # each row's number in the file
    width: int  # columns from here on belong to a table at the side
    checks: list[Check]


def read_body(sheet: Sheet, header: Header, unlabelled: bool) -> Body:
    """In an `unlabelled` table only its place tells which firm a row is, so an empty one is kept."""
    below, names = sheet.rows[header.first_data_row :], sheet.rows[header.row]
    width = _width(below, header.headings)
    words = {cell for cell in names[:width] if is_word(cell)}
    kept: dict[int, Row] = {}
    skipped = defaultdict(list)
    for line, row in enumerate(below[: _end(below, slice(width))], start=header.first_data_row + 1):
        cells = row[:width]
        repeats_headings = len(words.intersection(cells[:20])) > 1
        if repeats_headings and cells == names[:width]:
            skipped["The header again"].append(line)
        elif repeats_headings and not any(map(is_value, cells)):
            raise InputError(f"Row {line} starts a second table with other headings. Give it its own sheet.")
        elif any(map(text_of, cells)) or (unlabelled and (len(row) >= width or width == 1)):
            kept[line] = row

    for from_end in (False, True):
        while len(kept) > 1:
            line = next(reversed(kept) if from_end else iter(kept))
            if _is_total(kept[line][:width], kept.values()):
                skipped[_TOTALS].append(line)
            elif _is_note(kept[line][:width], apart=from_end and line - 1 not in kept):
                skipped["A note"].append(line)
            else:
                break
            del kept[line]

    above = [place + 1 for place in range(header.first_data_row) if any(map(text_of, sheet.rows[place]))]
    if titles := [line for line in above if line != header.row + 1]:
        skipped["A title or a second header"] = titles
    checks = [
        Check.of_rows(sorted(lines), kind, "Not read as a firm", warns=kind == _TOTALS)
        for kind, lines in skipped.items()
    ]
    if sheet.separator:
        checks += _check_lengths(kept, header.headings)
    return Body(list(kept.values()), list(kept), width, checks)


def _check_lengths(rows: dict[int, Row], headings: list[str]) -> list[Check]:
    """In a text file, a separator too many or too few moves the cells after it into other columns."""
    headed = 1 + max(place for place, heading in enumerate(headings) if heading)
    longer = [line for line, row in rows.items() if len(row) > len(headings)]
    for line in longer:
        # An empty cell too many is harmless only if it is the file's habit.
        if 2 * len(longer) < len(rows) or any(map(text_of, rows[line][len(headings) :])):
            raise InputError(
                f"Row {line} has more cells than the header. Put quotes round values with commas."
            )
    short = [line for line, row in rows.items() if len(row) < headed and any(map(is_value, row))]
    if short and any(len(row) >= headed and not text_of(row[headed - 1]) for row in rows.values()):
        raise InputError(
            f"Row {short[0]} has fewer cells than the header and the other rows. Is one missing?"
        )
    action = "The last columns are read as blank"
    return [Check.of_rows(short, "Fewer cells than the header", action, warns=True)] if short else []


def _width(rows: list[list[object]], headings: list[str]) -> int:
    """A table at the side ends well above the data: after an empty column, or very early without one."""
    height = len(rows)
    while height and sum(bool(text_of(cell)) for cell in rows[height - 1]) < 2:
        height -= 1  # footnotes do not make their column longer
    rows = rows[:height]
    ends = [_end(rows, slice(column, column + 1)) for column in range(len(headings))]
    for column in range(1, len(headings)):
        left, right = max(ends[:column]), max(ends[column:])
        after_gap = not headings[column - 1] and not ends[column - 1]
        if 0 < right <= (0.8 * left if after_gap else min(40, left / 5)):
            return column
    return len(headings)


def _end(rows: list[list[object]], columns: slice) -> int:
    """How many rows it takes to hold all that is in these columns."""
    return next((end for end in range(len(rows), 0, -1) if any(map(text_of, rows[end - 1][columns]))), 0)


def _is_total(row: Row, rows: Collection[Row]) -> bool:
    labels = [plain(cell) for cell in row if is_word(cell)]
    words = set(re.findall(r"\w+", labels[0])) if len(labels) == 1 else set()
    if words != {"total"}:
        return bool(words & TOTAL) and words <= TOTAL | {"grand", "overall", "dev"}
    # Total is also a firm. Its row would have as many words as the others, and would not add up.
    if any(sum(map(is_word, other[: len(row)])) > 1 for other in islice(rows, 20)):
        return True
    return UNCALCULATED in row or any(_adds_up(row, rows, column) for column in range(len(row)))


def _adds_up(row: Row, rows: Collection[Row], column: int) -> bool:
    def figure(cells: Row) -> float:
        cell = cells[column] if column < len(cells) else ""
        return number(cell, "point") or number(cell, "comma") or 0

    return bool(figure(row)) and math.isclose(2 * figure(row), sum(map(figure, rows)), rel_tol=1e-3)


def _is_note(row: Row, apart: bool) -> bool:
    cells = [cell for cell in row if text_of(cell)]
    return len(cells) == 1 and is_word(cells[0]) and (apart or bool(_NOTE.fullmatch(plain(cells[0]))))
