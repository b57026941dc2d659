"""Telling firms, dates and codes from ratios."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from ratingopt.arrays import Flags, Floats, Indices
from ratingopt.tables import headings
from ratingopt.tables.cells import is_blank
from ratingopt.tables.column import Column
from ratingopt.tables.dates import any_day_of, mostly_days
from ratingopt.tables.headings import words_of
from ratingopt.tables.numbers import Numbers

# Fewer distinct labels than this are a sector or a country, unless the heading says otherwise.
FEWEST_FIRMS = 30
FEWEST_NAMED_FIRMS = 10


def among(read: Numbers, rows: Flags) -> Numbers:
    """Roles are judged on rated rows, since a row of averages has fractions even under a code."""
    return read if rows.all() or read.is_text else replace(read, values=np.where(rows, read.values, np.nan))


def find_date(numbers: Iterable[Numbers], firm: Column | None) -> Column | None:
    """The date of the row, and not that of an event such as the founding, which a firm has only once.

    The finest comes first.
    """
    ranked = []
    for read in numbers:
        words = words_of(read.column.heading)
        if holds_dates(read) and headings.EVENT.isdisjoint(words) and 2 * len(read.blanks) < len(read.values):
            days = set(map(any_day_of, read.column.sample())) - {None}
            named = not headings.PERIOD.isdisjoint(words)
            pairs = set(zip(firm.keys, read.column.cells, strict=True)) if firm else set()
            moves = len(pairs) > 1.2 * len({key for key, _ in pairs})
            ranked.append(((moves, bool(days) or "date" in words, named, len(days)), read.column))
    return max(ranked, key=lambda entry: entry[0])[1] if ranked else None


def find_firm(numbers: Iterable[Numbers]) -> Column | None:
    """A column that names firms. One with repeats comes first, since repeats are what could leak."""
    ranked = [(merit, read.column) for read in numbers if (merit := _merit_as_firm(read))]
    return max(ranked, key=lambda entry: entry[0])[1] if ranked else None


def _merit_as_firm(read: Numbers) -> tuple[float, ...] | None:
    words = words_of(read.column.heading)
    named, bare = headings.names_firms(words), headings.LABEL.issuperset(words)
    if not (read.is_text or holds_codes(read) or (named and read.is_whole)) or holds_dates(read):
        return None
    counts = _rows_by_label(read.column)
    distinct, rows = len(counts), sum(counts)
    share, many = rows / len(read.values), distinct >= max(FEWEST_FIRMS, rows / 50) or distinct > rows / 2
    # "Client" over yes and no is a flag.
    if not ((named and distinct != 2) or (many and share > 0.5 and headings.GROUP.isdisjoint(words))):
        return None
    repeats = distinct < rows
    # "Legal entity" over GmbH, AG and KG is a form of firm.
    panel = repeats and (named or bare) and distinct >= FEWEST_NAMED_FIRMS
    return (
        named or repeats or read.is_text or not _counts_rows(read.known, distinct),
        share > 0.5,
        panel,
        panel and share > 0.99,
        many and (named or bare),
        named,
        "parent" not in words,
        repeats,
        share if panel else 0,
        # The fewest labels keep together a firm that changed its name, or that has several bonds.
        -distinct if panel and many else distinct,
    )


def _rows_by_label(column: Column) -> list[int]:
    """Without blanks, or a stand-in for one, such as Private among tickers."""
    counts = sorted(count for label, count in Counter(column.cells).items() if not is_blank(label))
    return counts[:-1] if len(counts) > FEWEST_NAMED_FIRMS and counts[-1] > 5 * counts[-2] else counts


def holds_dates(read: Numbers) -> bool:
    words = words_of(read.column.heading)
    if read.is_text:
        return mostly_days(read.column) or bool(words and words[-1] in headings.PERIOD)
    if not len(read.known):
        return False
    if headings.names_dates(words):
        return True
    if headings.PERIOD.isdisjoint(words) and (headings.names_firms(words) or headings.LABEL & {*words[-1:]}):
        return False  # customers may be numbered from 200001
    # As in 2024, 202403 and 20240331.
    low, high = read.known.min(), read.known.max()
    first = 1600 if not (headings.PERIOD | headings.EVENT).isdisjoint(words) else 1950
    return read.is_whole and any(first * unit <= low <= high < 2100 * unit for unit in (1, 100, 10_000))


def holds_codes(read: Numbers, firms: Indices | None = None) -> bool:
    """`firms` numbers the firm of each row."""
    column = read.column
    words = words_of(column.heading)
    if headings.names_a_code(words):
        return True
    if not read.is_whole:
        return False
    if column.heading in ("", "#") or words in (["unnamed"], ["index"]):
        return True
    if read.distinct > 2 and (headings.names_labels(words) or _has_leading_zeros(column)):
        return True
    return _counts_rows(read.known, read.distinct) or _has_fixed_width(read, firms)


def _has_leading_zeros(column: Column) -> bool:
    return any(isinstance(cell, str) and re.fullmatch(r"\s*0\d+\s*", cell) for cell in column.sample(1000))


def _counts_rows(known: Floats, distinct: int) -> bool:
    """Numbers given out in turn: to rows, perhaps afresh in each class, or to firms."""
    steps = np.diff(known)
    if len(steps) >= 9 and np.mean(steps == 1) >= 0.9 and 10 * distinct > len(known):
        return True
    if distinct < FEWEST_FIRMS:
        return False
    if distinct == len(known):
        # Amounts rise too in a table that is sorted by them, but they crowd at the low end.
        spread_evenly = np.median(known) - known.min() > np.ptp(known) / 4
        return bool(np.ptp(known) < 2 * distinct or (spread_evenly and np.mean(steps > 0) >= 0.95))
    return bool(np.ptp(known) < distinct and np.all(steps >= 0) and 30 * distinct > len(known))


def _has_fixed_width(read: Numbers, firms: Indices | None) -> bool:
    """Amounts vary in length and from year to year. Registry numbers and industry codes do neither."""
    low, high, distinct = read.known.min(), read.known.max(), read.distinct
    if low < 100 or distinct <= 2 or len(str(int(low))) != len(str(int(high))):
        return False
    if low >= 1e7 and distinct >= FEWEST_FIRMS and np.mean(read.known % 100 == 0) < 0.5:
        return True
    if firms is None:
        return False
    by_firm = pd.Series(read.values).groupby(firms)
    return bool((by_firm.count() > 1).sum() >= 10 and by_firm.nunique().max() == 1)
