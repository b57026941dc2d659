"""Finding codes such as -9 or 999 that stand for a blank, though nobody declared them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ratingopt.arrays import Floats, Mask
from ratingopt.dataset.column import Column
from ratingopt.dataset.column_spec import ColumnSpec
from ratingopt.errors import option
from ratingopt.runtime.cell_text import plain, text_of
from ratingopt.tables.values.numbers import Numbers

_STEMS = [
    *(f"{'9' * nines}{last}" for nines in range(1, 10) for last in "6789"),
    *(digit * count for digit in "678" for count in range(2, 10)),
    *(f"{'9' * nines}.{'9' * decimals}" for nines in range(2, 6) for decimals in (1, 2)),
]
# What data vendors and surveys write for a missing figure.
USUAL_CODES = np.array([-1, -7, -8, -9, *(sign * float(stem) for stem in _STEMS for sign in (1, -1))])
FEWEST_ROWS = 3
FEWEST_COLUMNS = 3
# A code is this many times as common as all ordinary values within 3 of it.
SPIKE = 5


def with_found_codes(
    numbers: Sequence[Numbers], declared: Mapping[Column, tuple[str, ...]]
) -> tuple[dict[Column, tuple[str, ...]], list[str]]:
    """Each column's codes, and a note of any that were found. A column with declared codes gets no others.

    It takes one code that fills several columns of the same rows to show that a table uses codes.
    """
    figures = [read for read in numbers if not read.is_text and len(read.known)]
    spikes = {read.column: _spikes(read) for read in figures if not declared[read.column]}
    spikes = {column: each for column, each in spikes.items() if each}
    codes = sorted({code for each in spikes.values() for code in each})
    needed = np.clip(len(figures) - 1, 2, FEWEST_COLUMNS)
    filled = (np.sum([each[code] for each in spikes.values() if code in each], axis=0) for code in codes)
    if not any(np.count_nonzero(columns >= needed) >= FEWEST_ROWS for columns in filled):
        return dict(declared), []
    cells = sum(np.count_nonzero(rows) for each in spikes.values() for rows in each.values())
    note = (
        f"Taken for a code, and read as blank: {', '.join(map(text_of, codes))}, in {cells:,} cells of "
        f"{', '.join(column.name for column in spikes)}. "
        f"Any {option('blank')} overrules this guess, even {option('blank')} n/a."
    )
    return {**declared, **{column: tuple(map(text_of, each)) for column, each in spikes.items()}}, [note]


def _spikes(read: Numbers) -> dict[float, Mask]:
    """The usual codes that stand out from the column's other values, each with its rows."""
    outer = read.known[(read.known <= -1) | (read.known >= 66)]
    found, counts = np.unique(outer[np.isin(outer, USUAL_CODES)], return_counts=True)
    codes = {code: count for code, count in zip(found.tolist(), counts, strict=True) if count >= FEWEST_ROWS}
    # Once 96 proves to be an ordinary value, 97 has one beside it.
    while codes:
        others = read.known[~np.isin(read.known, list(codes))]
        kept = {code: count for code, count in codes.items() if _stands_out(code, count, others)}
        if kept == codes:
            break
        codes = kept
    return {code: read.values == code for code in codes}


def _stands_out(code: float, count: int, others: Floats) -> bool:
    if code == -1:  # also a step of many scales, and a growth of -100%
        return bool(len(np.unique(others)) > 10 and others.min() >= 0)
    return bool(count >= SPIKE * np.count_nonzero(np.abs(others - code) <= 3))


def without_codes(read: Numbers, spec: ColumnSpec) -> Numbers:
    """The column with its codes read as blanks."""
    if not spec.codes:
        return read
    cells, words = read.column.array, spec.blank_words
    coded = spec.is_code(read.values)
    coded[[index for index in read.strays if plain(cells[index]) in words]] = True
    return replace(
        read,
        values=np.where(coded, np.nan, read.values),
        blanks=sorted([*read.blanks, *np.flatnonzero(coded).tolist()]),
        strays=[index for index in read.strays if not coded[index]],
    )
