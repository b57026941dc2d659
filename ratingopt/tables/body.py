"""The rows under a header: which are firms, and which are totals, notes or a table at the side."""

import re
from collections import defaultdict
from dataclasses import dataclass

from ratingopt.errors import InputError
from ratingopt.tables.cells import plain, text_of
from ratingopt.tables.column import Check
from ratingopt.tables.header import Header, Row, is_value, is_word
from ratingopt.tables.headings import TOTAL
from ratingopt.tables.sheet import Sheet

_NOTE = re.compile(r"(sources?|notes?)\b.*[: ].*|[*`#].*|.*: .*|(\S+ ){6}.*")


@dataclass(frozen=True)
class Body:
    rows: list[Row]
    lines: list[int]  # each row's number in the file
    width: int  # columns from here on belong to a table at the side
    checks: list[Check]


def read_body(sheet: Sheet, header: Header) -> Body:
    below, names = sheet.rows[header.first_data_row :], sheet.rows[header.row]
    width = _width(below, header.headings)
    words = {cell for cell in names[:width] if is_word(cell)}
    kept: dict[int, Row] = {}
    skipped = defaultdict(list)
    for line, row in enumerate(below, start=header.first_data_row + 1):
        if not any(map(text_of, row[:width])):
            continue
        if len(words.intersection(row[: min(width, 20)])) < 2:
            kept[line] = row
        elif row[:width] == names[:width]:
            skipped["The header again"].append(line)
        elif any(map(is_value, row[:width])):
            kept[line] = row
        else:
            raise InputError(
                f"Row {line} starts a second table with other headings. Give it a sheet of its own."
            )

    for from_end in (False, True):
        while len(kept) > 1:
            line = next(reversed(kept) if from_end else iter(kept))
            cells, apart = kept[line][:width], from_end and line - 1 not in kept
            if not (
                kind := "A row of totals"
                if _is_total(cells)
                else "A note"
                if _is_note(cells, apart)
                else None
            ):
                break
            skipped[kind].append(line)
            del kept[line]

    above = [place + 1 for place in range(header.first_data_row) if any(map(text_of, sheet.rows[place]))]
    if titles := [line for line in above if line != header.row + 1]:
        skipped["A title or a second header"] = titles
    checks = [
        Check.of_rows(sorted(lines), kind, "Not read as a firm", warns=kind == "A row of totals")
        for kind, lines in skipped.items()
    ]
    if sheet.separator:
        checks += _check_lengths(kept, header.headings)
    return Body(list(kept.values()), list(kept), width, checks)


def _check_lengths(rows: dict[int, Row], headings: list[str]) -> list[Check]:
    """In a text file, a separator too many or too few moves the cells after it into other columns."""
    headed = 1 + max(place for place, heading in enumerate(headings) if heading)
    for line, row in rows.items():
        if any(map(text_of, row[len(headings) :])):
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
    ends = [
        next(
            (end for end in range(len(rows), 0, -1) if any(map(text_of, rows[end - 1][column : column + 1]))),
            0,
        )
        for column in range(len(headings))
    ]
    for column in range(1, len(headings)):
        left, right = max(ends[:column]), max(ends[column:])
        after_gap = not headings[column - 1] and not ends[column - 1]
        if 0 < right <= (0.8 * left if after_gap else min(40, left / 5)):
            return column
    return len(headings)


def _is_total(row: Row) -> bool:
    """Total is also a firm, whose row would hold a rating or other words as well."""
    words = [re.findall(r"\w+", plain(cell)) for cell in row if is_word(cell)]
    return len(words) == 1 and bool(words[0]) and set(words[0]) <= TOTAL | {"grand", "overall", "dev"}


def _is_note(row: Row, apart: bool) -> bool:
    cells = [cell for cell in row if text_of(cell)]
    return len(cells) == 1 and is_word(cells[0]) and (apart or bool(_NOTE.fullmatch(plain(cells[0]))))
