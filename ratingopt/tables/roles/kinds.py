"""Telling dates and codes from figures. The cells decide; a heading only settles what they leave open."""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from ratingopt.arrays import Floats, Indices, Mask
from ratingopt.dataset.column import Column
from ratingopt.runtime.cell_text import is_blank, plain
from ratingopt.tables.roles import headings
from ratingopt.tables.roles.headings import words_of
from ratingopt.tables.roles.identity import Identity
from ratingopt.tables.values.dates import EXCEL_EPOCH, MONTH_NAME, SERIALS, any_day_of, mostly_days
from ratingopt.tables.values.numbers import Numbers

# With fewer values than this, a column that counts up may be a scale.
FEWEST_SERIALS = 30
# Excel's day counts from 1990 to 2035. An amount does not keep to so narrow a range.
RECENT_DAYS = (32_874, 49_674)
NEARLY_ALL = 0.9

_PART_OF_YEAR = re.compile(rf"{MONTH_NAME}|[qh][1-4]|[1-4][qh]|\d\d?[月월]|(?:mon|tues|wednes|thurs|fri)day")


def among(read: Numbers, rows: Mask) -> Numbers:
    """Return the column `read` with its numbers blank outside `rows`.

    Roles are judged on rated rows, since a row of averages has fractions even under a code.
    """
    return read if rows.all() or read.is_text else replace(read, values=np.where(rows, read.values, np.nan))


def find_date(numbers: Iterable[Numbers], firm: Column | None) -> Column | None:
    """Return the column among `numbers` that dates each row, or None. `firm` is the firm's column, if any.

    The date of an event such as the founding, which a firm has only once, is passed over. The finest comes
    first. A count of periods serves if there is nothing else.
    """
    ranked = []
    for read in numbers:
        column, words = read.column, words_of(read.column.heading)
        if column is firm or 2 * len(read.blanks) >= len(read.values) or headings.EVENT.intersection(words):
            continue
        if (dated := holds_dates(read)) or (firm and _counts_periods(read, firm.labels)):
            cells = set(column.sample())
            pairs = set(zip(firm.keys, column.cells, strict=True)) if firm else set()
            moves = len(pairs) > 1.2 * len({key for key, _ in pairs})
            named = not headings.PERIOD.isdisjoint(words)
            ranked.append(((moves, dated, named, len(set(map(any_day_of, cells))), len(cells)), column))
    return max(ranked, key=lambda entry: entry[0])[1] if ranked else None


def holds_dates(read: Numbers) -> bool:
    """Whether the cells are days, months or years: as text, as 2024, 202403 or 20240331, or as day counts."""
    if read.is_text:
        return mostly_days(read.column)
    if not len(read.known) or (low := read.known.min()) < 1600:
        return False
    words, known, high = words_of(read.column.heading), read.known, read.known.max()
    named = not (headings.PERIOD | headings.EVENT).isdisjoint(words)
    if not named and headings.names_labels(words):
        return False  # customers may be numbered from 200001
    if SERIALS.start <= low <= high < SERIALS.stop:
        return _are_day_counts(read, headings.names_dates(words))
    first = 1600 if named else 1950
    for unit in (1, 10, 100, 10_000) if named else (1, 100, 10_000):
        if first * unit <= low <= high < 2100 * unit:
            months = known // max(1, unit // 100) % 100
            return bool((named or read.is_whole) and (unit < 100 or np.all((months >= 1) & (months <= 12))))
    return headings.names_dates(words) and headings.PERIOD.issuperset(words) and low > 10_000


def _are_day_counts(read: Numbers, named: bool) -> bool:
    if named or not read.is_whole:
        return named
    days = np.datetime64(EXCEL_EPOCH, "D") + read.known.astype("timedelta64[D]")
    at_turn = np.mean((days + 1) - (days + 1).astype("datetime64[M]") <= np.timedelta64(1, "D"))
    recent = RECENT_DAYS[0] <= read.known.min() <= read.known.max() <= RECENT_DAYS[1]
    return bool(at_turn >= NEARLY_ALL or (recent and not _are_round(read.known)))


def holds_calendar(read: Numbers, who: Identity) -> bool:
    """Whether the column gives a part of the date, such as the quarter, or counts the periods."""
    words = words_of(read.column.heading)
    if read.is_text:
        cells = {plain(cell) for cell in set(read.column.sample()) if not is_blank(cell)}
        named = bool(words) and headings.PERIOD.issuperset(words) and len(cells) > 2
        return named or sum(bool(_PART_OF_YEAR.fullmatch(cell)) for cell in cells) > NEARLY_ALL * len(cells)
    if who.firm and _counts_periods(read, who.firm.labels):
        return True
    if not read.is_whole or read.known.min() < 1 or read.known.max() > 12:
        return False
    # Years mostly end with a quarter, and most often in December.
    year_ends = read.known.max() == 12 and np.mean(read.known % 3 == 0) > 0.7
    if year_ends or not headings.PART_OF_YEAR.isdisjoint(words):
        return True
    if who.dates is None:
        return False
    # The quarter and the month come round with the date's month, in the whole table or within each firm.
    keys = [who.dates.astype("datetime64[M]").astype(np.int64) % 12]
    by_month = pd.Series(read.values).groupby(keys).nunique()
    if len(by_month) > 1 and by_month.max() == 1 and len(read.known) > 3 * len(by_month):
        return True
    return bool(who.firm and read.distinct > 2 and _cycles(read, who.firm.labels, who.dates.astype(np.int64)))


def _cycles(read: Numbers, firms: Indices, times: Indices) -> bool:
    order = np.lexsort((times, firms))
    steps = np.diff(read.values[order])[np.diff(firms[order]) == 0]
    steps = steps[~np.isnan(steps)]
    return bool(len(steps) >= 10 and np.mean(steps % read.known.max() == 1) >= NEARLY_ALL and steps.min() < 0)


def _counts_periods(read: Numbers, firms: Indices) -> bool:
    """Each firm's rows count up by one, most from the same start or to the same end. Ages do neither."""
    if read.is_text or not read.is_whole or not 1 < read.distinct <= len(read.known) / 3:
        return False
    if np.ptp(read.known) >= 2 * read.distinct or firms.max() > len(firms) / 2:
        return False
    spans = pd.Series(read.values).groupby(firms).agg(["min", "max", "count", "nunique"])
    spans = spans[spans["count"] > 1]
    unbroken = (spans["nunique"] == spans["count"]) & (spans["max"] - spans["min"] < 1.5 * spans["count"])
    shared = (spans["min"] == read.known.min()) | (spans["max"] == read.known.max())
    return bool(len(spans) > 2 and unbroken.mean() >= NEARLY_ALL and shared.mean() > 0.5)


def holds_codes(read: Numbers, firms: Indices | None = None) -> bool:
    """Whether a column of numbers holds labels. `firms` numbers the firm of each row."""
    column, words = read.column, words_of(read.column.heading)
    if not len(read.known) or read.known.min() < -1:
        return False
    if not read.is_whole:
        # An industry code may be 46.90, but no code is below 1.
        return headings.names_a_code(words) and read.known.min() >= 1
    if headings.names_a_code(words) or column.heading in ("", "#") or words in (["unnamed"], ["index"]):
        return True
    if read.distinct <= 2:
        return False
    if headings.names_labels(words) or _has_leading_zeros(column) or counts_rows(read):
        return True
    # "Registry number" and "Employees No." end alike, but no two firms share the first.
    low, high = read.known.min(), read.known.max()
    numbered = not headings.LABEL.isdisjoint(words[-1:])
    long = low >= 1e9 and len(str(int(low))) == len(str(int(high)))
    if not (numbered or long) or _are_round(read.known):
        return False
    if read.distinct >= 0.99 * len(read.known):
        return bool(np.median(read.known) - low > (high - low) / 10)  # amounts crowd at the low end
    if firms is None:
        return False
    by_firm = pd.Series(read.values).groupby(firms).nunique()
    return bool(by_firm.max() == 1 and read.distinct >= 0.99 * by_firm.sum())


def _are_round(known: Floats) -> bool:
    return bool(np.mean(known % 100 == 0) >= 0.5)


def _has_leading_zeros(column: Column) -> bool:
    return any(
        isinstance(cell, str) and re.fullmatch(r"\s*0\d+\s*", cell) for cell in set(column.sample(500))
    )


def counts_rows(read: Numbers) -> bool:
    """Whether the numbers were given out in turn: to rows, perhaps afresh in each class, or to firms."""
    known, distinct, steps = read.known, read.distinct, np.diff(read.known)
    if len(steps) >= 9 and np.mean(steps == 1) >= NEARLY_ALL and 10 * distinct > len(known):
        return True
    if distinct < FEWEST_SERIALS:
        return False
    if distinct == len(known):
        # Amounts rise too in a table that is sorted by them, but they crowd at the low end.
        spread_evenly = np.median(known) - known.min() > np.ptp(known) / 4
        return bool(np.ptp(known) < 2 * distinct or (spread_evenly and np.mean(steps > 0) >= 0.95))
    return bool(np.ptp(known) < distinct and np.all(steps >= 0) and 30 * distinct > len(known))
