"""Finding the header among the titles, codes and units at the top of a sheet."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise

from ratingopt.dataset.column import UNCALCULATED
from ratingopt.runtime.cell_text import is_blank, name_key, number, plain, text_of
from ratingopt.tables.files.sheet import HEADER_SEARCH, Sheet
from ratingopt.tables.values.dates import day_of

Row = Sequence[object]

_UNIT = re.compile(
    r"(?:[\W\d]|in|x|times|ratio|pct|percent|days?|years?|units?|text|number|date|usd|eur|gbp|jpy"
    r"|k|m|mn|mm|bn|millions?|thousands?|[百千万億円倍日人])+"
)
_NUMBER_WITH_UNIT = re.compile(r"[-+]?\d[\d.,]* ?[^\W\d_]+")
# This many rows settle which columns hold numbers.
_SAMPLE = 30
_SUBTOTALS = 5  # rows


@dataclass(frozen=True)
class Header:
    """A table's headings, with the indices of their row and of the first row of data."""

    row: int
    headings: list[str]
    first_data_row: int
    numeric: frozenset[int]  # the columns that hold numbers near the top


def is_value(cell: object) -> bool:
    """Whether the cell looks like data and not like a heading."""
    if isinstance(cell, float) or cell == UNCALCULATED:
        return True
    return number(cell, "point") is not None or number(cell, "comma") is not None or day_of(cell) is not None


def is_word(cell: object) -> bool:
    """Return whether `cell` holds text that is neither data, such as a number or a date, nor a blank."""
    return not (is_value(cell) or is_blank(cell))


def find_header(sheet: Sheet, expected: Collection[str] = ()) -> Header | None:
    """Return the header of `sheet`, or None. `expected` holds headings that the table is known to have."""
    top = sheet.top(HEADER_SEARCH)
    widths = [sum(bool(text_of(cell)) for cell in row) for row in top]
    filled = sorted(width for width in widths if width > 1) or [1]
    # Narrow rows are titles. The widest of all may owe its width to a table at the side.
    wide = [index for index, width in enumerate(widths) if 2 * width > filled[3 * len(filled) // 4]]
    numeric = _numeric_columns([top[index] for index in wide[1:][-_SAMPLE:]])
    # Figures above the first row that has a word for each column of numbers are subtotals, not data.
    start = next((index for index in wide[:_SUBTOTALS] if _names_all(top[index], numeric)), 0)
    data = next(
        (index for index in wide if index >= start and _is_data(top[index], numeric, index == wide[0])),
        len(top),
    )

    keys = set(map(name_key, expected))
    hits = {
        index: len(keys.intersection(map(name_key, top[index]))) for index in wide if keys and index <= data
    }
    if any(hits.values()):
        row = max(hits, key=hits.__getitem__)
    elif data < len(top) and (above := [index for index in range(data) if widths[index] > 1]):
        row = _most_like_names(top, above, numeric, data)
        if 2 * widths[row] <= widths[data] and row not in wide:
            return None
    else:
        return None

    first = row + 1
    for index in range(first, data):
        if _is_second_header(top[index], numeric):
            first = index + 1
        elif any(map(text_of, top[index])):
            break
    return Header(row, _headings(top, row), first, numeric)


def _numeric_columns(rows: list[Row]) -> frozenset[int]:
    votes: Counter[int] = Counter()
    for row in rows:
        for column, cell in enumerate(row):
            votes[column] += 0 if is_blank(cell) else 2 if _is_figure(cell) else -1
    return frozenset(column for column, vote in votes.items() if vote > 0)


def _is_figure(cell: object) -> bool:
    return is_value(cell) or bool(_NUMBER_WITH_UNIT.fullmatch(text_of(cell)))


def _is_unit(cell: object) -> bool:
    return bool(_UNIT.fullmatch(plain(cell)))


def _names_all(row: Row, numeric: frozenset[int]) -> bool:
    names = {
        cell
        for column, cell in enumerate(row)
        if column in numeric and is_word(cell) and not _is_figure(cell)
    }
    return len(names) >= max(2, 0.8 * len(numeric))


def _is_data(row: Row, numeric: frozenset[int], is_first: bool) -> bool:
    cells = [cell for column, cell in enumerate(row) if column in numeric and not is_blank(cell)]
    figures = [text_of(cell) for cell in cells if _is_figure(cell)]
    if _numbers_the_columns(row) or (is_first and len(figures) < len(cells)):
        return False
    return 2 * len(figures) > len(cells) and not (is_first and _counts_up(figures))


def _numbers_the_columns(row: Row) -> bool:
    texts = list(filter(None, map(text_of, row)))
    return len(texts) > 4 and texts[0] in ("0", "1") and _counts_up(texts)


def _counts_up(texts: list[str]) -> bool:
    """Return whether `texts` count up or down by one, as years or column numbers do in a header."""
    steps = {int(b) - int(a) for a, b in pairwise(texts) if a.isdecimal() and b.isdecimal()}
    return all(text.isdecimal() for text in texts) and steps in ({1}, {-1})


def _most_like_names(top: list[list[object]], indices: list[int], numeric: frozenset[int], data: int) -> int:
    """Names are many and different, unlike groups and units. Of two such rows the lower counts."""
    rows = [row for row in top[data : data + _SAMPLE] if _is_data(row, numeric, is_first=False)]
    labels = {(column, cell) for row in rows for column, cell in enumerate(row) if column not in numeric}

    def names(index: int) -> float:
        cells = [cell for column, cell in enumerate(top[index]) if (column, cell) not in labels]
        if _is_data(top[index], numeric, is_first=True):
            return 0
        texts = {plain(cell) for cell in cells if not is_blank(cell)}
        stems = {text.rstrip("0123456789") for text in texts}
        over_numbers = [cell for column, cell in enumerate(top[index]) if column in numeric]
        units = sum(is_blank(cell) or _is_unit(cell) for cell in over_numbers)
        are_codes = len(stems) <= 2 and len(texts) > 3  # X1, X2, X3, ..., Y
        return len(texts) * (0.6 if 2 * units > len(over_numbers) or are_codes else 1)

    counts = {index: names(index) for index in indices}
    return max(index for index, count in counts.items() if count >= 0.75 * max(counts.values()))


def _is_second_header(row: Row, numeric: frozenset[int]) -> bool:
    """Units or codes under the names. A firm's row may have one word for a blank, many times over."""
    cells = [cell for column, cell in enumerate(row) if column in numeric and text_of(cell)]
    words = list(filter(is_word, cells))
    if has_units := any(map(_is_unit, words)):  # a dash then stands for no unit
        cells = [cell for cell in cells if not is_blank(cell)]
    varied = len(set(words)) > 1 or has_units
    return _numbers_the_columns(row) or (varied and 2 * len(words) > len(cells))


def _may_name(cell: object) -> bool:
    """A group may be a year, but no other figure."""
    return is_word(cell) or day_of(cell) is not None


def _headings(top: list[list[object]], row: int) -> list[str]:
    """The row above lends its text to a blank heading, and its group names to repeated ones."""
    headings = [" ".join(text_of(cell).split()) for cell in top[row]]
    above = (
        [" ".join(text_of(cell).split()) if _may_name(cell) else "" for cell in top[row - 1]] if row else []
    )
    if sum(map(bool, above)) < 2:
        return headings
    repeats, group, grouped = Counter(headings), "", []
    for heading, upper in zip(headings, above + [""] * len(headings), strict=False):
        group = upper or group
        grouped.append(
            upper if not heading else f"{group} {heading}".strip() if repeats[heading] > 1 else heading
        )
    counts = Counter(grouped)
    return [new if counts[new] == 1 else old for old, new in zip(headings, grouped, strict=True)]
