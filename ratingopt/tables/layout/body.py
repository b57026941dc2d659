"""The rows under a header: which are firms, and which are totals, notes or a table at the side."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import chain

import numpy as np

from ratingopt.arrays import Indices
from ratingopt.dataset.column import Cells, Check
from ratingopt.errors import InputError
from ratingopt.runtime.cell_text import plain, text_of
from ratingopt.tables.files.sheet import Sheet
from ratingopt.tables.layout.asides import is_note, is_total
from ratingopt.tables.layout.header import Header, is_value, is_word
from ratingopt.tables.values.decimals import MARKS
from ratingopt.tables.values.numbers import ordinary_numbers

_TOTALS = "A row of totals"
NOT_A_FIRM, TITLE = "Not read as a firm", "A title"


@dataclass(frozen=True)
class Body:
    """The rows of firms under a header, by column, with checks on the rows that were skipped."""

    columns: list[Cells]
    lines: list[int]  # each row's number in the file
    width: int  # columns from here on belong to a table at the side
    checks: list[Check]


def read_body(sheet: Sheet, header: Header, unlabelled: bool) -> Body:
    """Return the rows of firms under the `header` of `sheet`, without totals, notes and repeated headers.

    In an `unlabelled` table only its position tells which firm a row is, so an empty one is kept.
    """
    width = _width(sheet, header)
    names = sheet.row(header.row)[:width]
    words = set(filter(is_word, names))
    rows = np.arange(header.first_data_row, max(map(filled_height, sheet.columns[:width])))
    empty, skipped = [], defaultdict(list)
    for index in _without_figures(sheet, header, rows, width).tolist():
        cells = sheet.row(index)[:width]
        repeats_headings = len(words.intersection(cells[:20])) > 1
        if repeats_headings and list(map(plain, cells)) == list(map(plain, names)):
            skipped["The header again"].append(index)
        elif repeats_headings and not any(map(is_value, cells)):
            raise InputError(
                f"Row {index + 1} starts a second table with other headings. Give it its own sheet."
            )
        elif not any(map(text_of, cells)) and not (unlabelled and width in (1, len(cells))):
            empty.append(index)
    rows = np.setdiff1d(rows, np.array([*empty, *chain(*skipped.values())], np.int64), assume_unique=True)

    for end in (0, -1):
        while len(rows) > 1:
            cells = sheet.row(index := int(rows[end]))[:width]
            if is_total(cells, sheet, header, rows):
                skipped[_TOTALS].append(index)
            elif is_note(cells, apart=end == -1 and rows[-2] < index - 1):
                skipped["A note"].append(index)
            else:
                break
            rows = rows[:-1] if end else rows[1:]

    above = [index for index, row in enumerate(sheet.top(header.first_data_row)) if any(map(text_of, row))]
    for index in set(above) - {header.row}:
        skipped[TITLE if index < header.row else "A second header"].append(index)
    checks = [
        Check.of_rows(sorted(index + 1 for index in indices), kind, NOT_A_FIRM, kind == _TOTALS)
        for kind, indices in skipped.items()
    ]
    if sheet.separator:
        checks += _check_lengths(sheet, rows, header.headings)
    # A slice copies nothing.
    taken = slice(rows[0], rows[-1] + 1) if len(rows) and rows[-1] - rows[0] < len(rows) else rows
    return Body([column[taken] for column in sheet.columns], (rows + 1).tolist(), width, checks)


def filled_height(cells: Cells) -> int:
    """How many rows it takes to hold all that is in the column."""
    if len(cells) and text_of(cells[-1]):
        return len(cells)
    return next((int(index) + 1 for index in np.flatnonzero(cells != "")[::-1] if text_of(cells[index])), 0)


def _without_figures(sheet: Sheet, header: Header, rows: Indices, width: int) -> Indices:
    """Only these rows can be empty or hold headings. A heading may be a figure too, as a year is."""
    for index in sorted(header.numeric.intersection(range(width))):
        column = sheet.columns[index]
        for mark in MARKS:
            cells = column[rows]
            rows = rows[np.isnan(ordinary_numbers(cells, mark)) | (cells == column[header.row])]
    return rows


def _check_lengths(sheet: Sheet, rows: Indices, headings: list[str]) -> list[Check]:
    """In a text file, a separator too many or too few moves the cells after it into other columns."""
    headed, lengths = 1 + max(index for index, heading in enumerate(headings) if heading), sheet.lengths[rows]
    longer = rows[lengths > len(headings)]
    # An empty cell too many is harmless only if it is the file's habit.
    if 2 * len(longer) >= len(rows):
        beyond = sheet.columns[len(headings) :]
        longer = longer[[any(text_of(column[index]) for column in beyond) for index in longer.tolist()]]
    if len(longer):
        raise InputError(
            f"Row {longer[0] + 1} has more cells than the header. Put quotes round values with commas."
        )
    short = [index + 1 for index in rows[lengths < headed].tolist() if any(map(is_value, sheet.row(index)))]
    if short and not all(map(text_of, sheet.columns[headed - 1][rows[lengths >= headed]])):
        raise InputError(
            f"Row {short[0]} has fewer cells than the header and the other rows. Is one missing?"
        )
    action = "The last columns are read as blank"
    return [Check.of_rows(short, "Fewer cells than the header", action, warns=True)] if short else []


def _width(sheet: Sheet, header: Header) -> int:
    """A table at the side ends well above the data: after an empty column, or very early without one."""
    headings, top = header.headings, header.first_data_row
    bottom = max(map(filled_height, sheet.columns))
    while bottom > top and sum(bool(text_of(cell)) for cell in sheet.row(bottom - 1)) < 2:
        bottom -= 1  # footnotes do not make their column longer
    ends = [filled_height(column[top:bottom]) for column in sheet.columns[: len(headings)]]
    for column in range(1, len(headings)):
        left, right = max(ends[:column]), max(ends[column:])
        after_gap = not headings[column - 1] and not ends[column - 1]
        if 0 < right <= (0.8 * left if after_gap else min(40, left / 5)):
            return column
    return len(headings)
