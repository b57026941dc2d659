"""Telling a row of totals, or a note, from a firm at the top or the bottom of a table."""

import math
import re
from functools import partial

import numpy as np

from ratingopt.arrays import Floats, Indices
from ratingopt.dataset.column import UNCALCULATED, Cells
from ratingopt.runtime.cell_text import number, plain, text_of
from ratingopt.tables.files.sheet import Sheet
from ratingopt.tables.layout.header import Header, Row, is_word
from ratingopt.tables.roles.headings import TOTAL
from ratingopt.tables.values.numbers import ordinary_numbers

_NOTE = re.compile(r"(sources?|notes?)\b.*[: ].*|[*`#].*|.*: .*")
SENTENCE = 7  # words
STATISTICS = (np.mean, np.median, np.min, np.max, len, partial(np.std, ddof=1))
NEARBY = 20  # rows


def is_total(row: Row, sheet: Sheet, header: Header, rows: Indices) -> bool:
    """Return whether `row` sums up the other `rows` of `sheet`, and is not a firm.

    Its only word says so. But Total and MAX are also firms, and Average is also a level of text.
    """
    indices = [index for index, cell in enumerate(row) if is_word(cell)]
    if len(indices) != 1 or not _names_a_total(row[indices[0]]):
        return False
    labels = sheet.columns[indices[0]]
    if indices[0] in header.numeric:
        return True
    if np.count_nonzero(labels[rows] == row[indices[0]]) > 2:
        return False
    # A firm would have as many words as the others.
    if np.mean([sum(map(is_word, sheet.row(other)[: len(row)])) > 1 for other in rows[:NEARBY]]) >= 0.5:
        return True
    totals = [other for other in (*rows[:NEARBY], *rows[-NEARBY:]) if _names_a_total(labels[other])]
    return UNCALCULATED in row or _sums_up(row, sheet, np.setdiff1d(rows, totals))


def is_note(row: Row, apart: bool) -> bool:
    """Return whether `row` is a note: one cell of text that reads like one, or that stands `apart`."""
    cells = [cell for cell in row if text_of(cell)]
    if len(cells) != 1 or not is_word(cells[0]):
        return False
    # A long name has capitals where a sentence has none.
    capitals = [word[0].isupper() for word in text_of(cells[0]).split()]
    is_sentence = len(capitals) >= SENTENCE and 2 * sum(capitals) < len(capitals)
    return apart or is_sentence or bool(_NOTE.fullmatch(plain(cells[0])))


def _names_a_total(cell: object) -> bool:
    words = set(re.findall(r"\w+", plain(cell)))
    return bool(words & TOTAL) and words <= TOTAL | {"grand", "overall", "dev"}


def _sums_up(row: Row, sheet: Sheet, firms: Indices) -> bool:
    """Whether some figures are the sums of their columns, or most are another statistic of theirs."""
    sums, matches = 0, []
    for cell, column in zip(row, sheet.columns, strict=False):
        if (own := _figure(cell)) and len(others := _figures(column[firms])) > 1:
            sums += math.isclose(own, others.sum(), rel_tol=1e-3)
            matches.append([math.isclose(own, statistic(others), rel_tol=0.02) for statistic in STATISTICS])
    # Among a few firms, one sum may be chance: the third is numbered 1 + 2.
    by_chance = len(firms) < NEARBY and len(matches) > 1
    return sums > by_chance or bool(matches and np.mean(matches, axis=0).max() > 0.5)


def _figures(cells: Cells) -> Floats:
    values = ordinary_numbers(cells, "point")
    rest = np.isnan(values)
    values[rest] = np.array(list(map(_figure, cells[rest].tolist())), float)
    return values[~np.isnan(values)]


def _figure(cell: object) -> float | None:
    figure = number(cell, "point")
    return number(cell, "comma") if figure is None else figure
