"""Reading a column of dates, years or quarters as days that can be put in order."""

import datetime
import re
from dataclasses import replace
from functools import cache

import numpy as np

from ratingopt.arrays import Days
from ratingopt.dataset.column import Column
from ratingopt.errors import InputError
from ratingopt.runtime.cell_text import is_blank, plain

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
# Excel counts days from here. Only counts from 1954 to 2099 are taken for dates.
EXCEL_EPOCH = datetime.date(1899, 12, 30)
SERIALS = range(20_000, 73_000)

_YEAR = r"(?P<year>(?:19|20)\d\d)"
_ANY_YEAR = r"'?(?P<year>(?:19|20)?\d\d)"
MONTH_NAME = rf"(?P<name>{'|'.join(MONTHS)})(?:r?uary|ch|il|[ey]|ust|t|t?ember|ober)?\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_FORMS = [
    re.compile(form)
    for form in (
        rf"{_YEAR}(?:(?P<month>\d\d)(?P<day>\d\d)?)?",
        rf"{_YEAR} ?[-/.年년] ?(?:(?P<month>\d\d?) ?(?:[-/.月월]期? ?(?:{_DAY}[.日일]?)?)?|度)?",
        rf"(?P<first>\d\d?)[-/. ] ?(?P<second>\d\d?)[-/. ] ?{_ANY_YEAR}",
        rf"(?P<month>\d\d?)[-/.]{_YEAR}",
        rf"(?:{_DAY}[-/. ]*)?{MONTH_NAME}[-/, ]*{_ANY_YEAR}",
        rf"{MONTH_NAME} {_DAY},? {_YEAR}",
        rf"{_YEAR}[-/ ]{MONTH_NAME}(?:[-/ ]{_DAY})?",
        rf"(?:fy ?)?{_YEAR}[-/ ]?q(?P<quarter>[1-4])",
        rf"q(?P<quarter>[1-4])[-/ ]?(?:fy)?{_ANY_YEAR}",
        rf"(?P<quarter>[1-4])q[-/ ]?{_ANY_YEAR}",
        rf"[fc]y ?{_ANY_YEAR}",
        rf"(?:fy ?)?{_YEAR}[-/](?:\d\d|\d{{4}})",  # a fiscal year, as 2023/24
    )
]
_SHORT = re.compile(r"\d\d[-/.]\d\d?[-/.]\d\d?")
_PERIOD = re.compile(r"(\d{1,3})(?:\.0)?")
_TIME = re.compile(r"[ t]\d\d?:\d\d.*")


def day_of(cell: object, day_first: bool = True) -> datetime.date | None:
    """Return the date in `cell`, or None.

    A year, quarter or month stands for its first day. `day_first` says how to read a date such as 01/02/2024.
    """
    if isinstance(cell, datetime.date):
        return datetime.date(cell.year, cell.month, cell.day)
    text = _TIME.sub("", plain(cell)).removesuffix(".0")
    if re.fullmatch(r"\d+\.\d", text):
        return None  # a figure such as 2024.5
    for form in _FORMS:
        if found := form.fullmatch(text):
            parts = {name: part for name, part in found.groupdict().items() if part}
            if "first" in parts:
                parts["day"], parts["month"] = (parts["first"], parts["second"])[:: 1 if day_first else -1]
            year, month = int(parts["year"]), int(parts.get("month", 3 * int(parts.get("quarter", 1)) - 2))
            if "name" in parts:
                month = MONTHS.index(parts["name"]) + 1
            try:
                return datetime.date(_full_year(year), month, int(parts.get("day", 1)))
            except ValueError:
                continue
    return None


def any_day_of(cell: object) -> datetime.date | None:
    """Return the date in `cell`, read day first or else month first, or None if it holds none."""
    return day_of(cell) or day_of(cell, day_first=False)


def mostly_days(column: Column) -> bool:
    """Return whether most of the filled cells in a sample of `column` are dates."""
    cells = [cell for cell in column.sample(50) if not is_blank(cell)]
    return 2 * sum(bool(any_day_of(cell)) for cell in cells) > len(cells)


def _full_year(year: int) -> int:
    return year if year >= 100 else year + (2000 if year < 70 else 1900)


def read_dates(column: Column, order: str) -> Days:
    """Return the dates of `column`, with NaT where a cell holds none.

    `order` says which part of a date comes first. With "auto", the cells settle that.
    """
    if _holds_periods(column):
        return _read_periods(column)
    if order == "year-first":
        return _read_year_first(column)
    if order != "auto":
        return _read(column, order == "day-first")
    by_day, by_month = (_read(column, day_first) for day_first in (True, False))
    if any(_SHORT.fullmatch(plain(cell)) for cell in column.sample()):
        by_year = _read_year_first(column)
        if _has_year_first(column, by_year, by_day, by_month):
            return by_year
    return _day_or_month_first(column, by_day, by_month)


def _holds_periods(column: Column) -> bool:
    return all(_PERIOD.fullmatch(plain(cell)) or is_blank(cell) for cell in set(column.sample()))


def _read_periods(column: Column) -> Days:
    """A count of periods has only an order, so period 0 stands as the year 1, and so on."""

    @cache
    def read(cell: object) -> str:
        found = _PERIOD.fullmatch(plain(cell))
        return f"{int(found[1]) + 1:04d}" if found else "NaT"

    return np.array(list(map(read, column.cells)), "datetime64[D]")


def day_text(day: np.datetime64) -> str:
    """A day from `read_dates` as users know it."""
    year = int(str(day)[:4])
    return f"period {year - 1}" if year <= 1000 else str(day)


def _has_year_first(column: Column, by_year: Days, by_day: Days, by_month: Days) -> bool:
    """21/03/31 may be in 2021 or in 2031. Reporting dates are the ends of months."""
    known = ~np.isnat(by_year)
    if not known.any() or (~known & ~np.isnat(by_day)).any():
        return False
    specs = [days[known] for days in (by_year, by_day)]
    at_ends = [np.mean((days + 1).astype("datetime64[M]") == days + 1) for days in specs]
    if max(at_ends) > 0.5:
        return bool(at_ends[0] > at_ends[1])
    # Other reporting dates keep to one day of the month, and any dates keep to a few years.
    others = (days[known] for days in (by_day, by_month))
    if any(_days_used(days) == 1 and not np.isnat(days).any() for days in others):
        return False
    years = [len(np.unique(days.astype("datetime64[Y]"))) for days in specs]
    if years[0] < years[1] or (_days_used(specs[0]) <= 3 and years[0] <= 10):
        raise InputError(
            f"{column.quote(int(known.argmax()))} could have its year first or last. "
            "Give --date-order year-first, day-first or month-first."
        )
    return False


def _read_year_first(column: Column) -> Days:
    def in_full(cell: object) -> object:
        text = plain(cell)
        return f"{_full_year(int(text[:2]))}{text[2:]}" if _SHORT.fullmatch(text) else cell

    return _read(replace(column, array=np.array(list(map(cache(in_full), column.cells)), object)), True)


def _day_or_month_first(column: Column, by_day: Days, by_month: Days) -> Days:
    specs = [by_day, by_month]
    only_day, only_month = (~np.isnat(one) & np.isnat(other) for one, other in (specs, specs[::-1]))
    if only_day.any() != only_month.any():
        return by_day if only_day.any() else by_month
    ranks = [np.unique(days, return_inverse=True)[1] for days in specs]
    if not np.array_equal(ranks[0], ranks[1]):
        index = np.flatnonzero(by_day.view(np.int64) != by_month.view(np.int64))[0]
        raise InputError(
            f"{column.quote(index)} could have its day or its month first. "
            "Give --date-order day-first or --date-order month-first."
        )
    # Only the order matters, and it is the same. Of the two, reporting dates keep to fewer days of the month.
    return min(specs, key=_days_used)


def _days_used(days: Days) -> int:
    """How many different days of the month."""
    return len(np.unique(days - days.astype("datetime64[M]")))


def _read(column: Column, day_first: bool) -> Days:
    read = cache(lambda cell: np.datetime64(day_of(cell, day_first) or _serial(cell), "D"))
    return np.array(list(map(read, column.cells)), "datetime64[D]")


def _serial(cell: object) -> datetime.date | None:
    whole = plain(cell).partition(".")[0]
    is_serial = len(whole) == 5 and whole.isdecimal() and int(whole) in SERIALS
    return EXCEL_EPOCH + datetime.timedelta(int(whole)) if is_serial else None
