"""Telling firms, dates and codes from ratios."""

import re
from collections.abc import Mapping

import numpy as np

from ratingopt.arrays import Floats, Indices
from ratingopt.tables.cells import is_blank, is_date, plain, text_of
from ratingopt.tables.numbers import Numbers
from ratingopt.tables.table import Column
from ratingopt.tables.target import Target

# A heading's last word says what it holds: "Firm ID" is a code, and "Number of staff" is not.
FIRM_WORDS = frozenset(
    {"firm", "company", "issuer", "obligor", "borrower", "customer", "client", "entity", "corporation"}
    | {"symbol", "ticker", "isin", "cusip", "lei", "cik", "gvkey", "permno"}
)
LABEL_WORDS = frozenset({"id", "code", "name", "no", "nr", "num", "number", "key"})
GROUP_CODES = frozenset({"sic", "naics", "nace", "gics", "zip", "postcode"})
GROUP_WORDS = GROUP_CODES | {"sector", "industry", "country", "region", "state", "city", "agency", "analyst"}
CODE_WORDS = FIRM_WORDS | LABEL_WORDS | GROUP_CODES | {"row"}
PERIOD_WORDS = frozenset({"date", "year", "fy", "fyear", "period", "quarter", "month"})
# Fewer distinct labels than this are a sector or a country, unless the heading says otherwise.
FEWEST_FIRMS = 30


def find_date(numbers: Mapping[Column, Numbers]) -> Column | None:
    return next((column for column, read in numbers.items() if _holds_dates(column, read)), None)


def find_firm(numbers: Mapping[Column, Numbers]) -> Column | None:
    """A column that names firms. One with repeats comes first, since repeats are what could leak."""
    ranked = []
    for column, read in numbers.items():
        if _holds_dates(column, read) or not (read.is_text or _holds_codes(column, read)):
            continue
        words = _words(column)
        labels = [label for label in map(text_of, column.cells) if label]
        distinct = len(set(labels))
        subject = [word for word in words if word not in LABEL_WORDS]
        named = bool(subject) and subject[-1] in FIRM_WORDS
        many = distinct >= max(FEWEST_FIRMS, len(labels) / 50) or distinct > len(labels) / 2
        if 2 * len(labels) > len(column.cells) and (named or (many and GROUP_WORDS.isdisjoint(words))):
            repeats = distinct < len(labels)
            ranked.append(((repeats and (named or not subject), named, repeats, distinct), column))
    return max(ranked, key=lambda entry: entry[0])[1] if ranked else None


def why_not_a_variable(column: Column, read: Numbers, target: Target) -> str | None:
    values = read.values[target.rated]
    known = ~np.isnan(values)
    if _holds_dates(column, read):
        return "dates"
    if read.is_text:
        return "text"
    if not known.any():
        return "empty"
    if np.ptp(values[known]) == 0:
        return "constant"
    if _holds_codes(column, read):
        return "a code or row number"
    if not column.heading:
        return "no heading"
    if _restates(values[known], target.levels[target.rated][known]):
        return "restates the target"
    return None


def _words(column: Column) -> list[str]:
    return re.findall(r"[^\W\d_]+", plain(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column.heading)))


def _is_whole(read: Numbers) -> bool:
    return bool(len(read.known) and np.all(read.known % 1 == 0))


def _holds_dates(column: Column, read: Numbers) -> bool:
    words = _words(column)
    if read.is_text:
        cells = [cell for cell in column.cells[:100] if not is_blank(cell)]
        return 2 * sum(map(is_date, cells)) > len(cells) or bool(words and words[-1] in PERIOD_WORDS)
    if not _is_whole(read):
        return False
    # As in 2024, 202403 and 20240331.
    years = any(
        1950 * unit <= read.known.min() <= read.known.max() < 2100 * unit for unit in (1, 100, 10_000)
    )
    return bool(years or words[-1:] == ["date"] or (words and PERIOD_WORDS.issuperset(words)))


def _holds_codes(column: Column, read: Numbers) -> bool:
    if not _is_whole(read):
        return False
    words, known = _words(column), read.known
    if not column.heading or (words and words[-1] in CODE_WORDS):
        return True
    if any(isinstance(cell, str) and re.match(r"\s*0\d", cell) for cell in column.cells[:1000]):
        return True
    # Row numbers: all different, and either packed closely or rising down the table.
    distinct = len(np.unique(known)) == len(known) >= FEWEST_FIRMS
    return distinct and bool(np.ptp(known) < 2 * len(known) or np.all(np.diff(known) > 0))


def _restates(values: Floats, levels: Indices) -> bool:
    """Whether the target's level fixes the value, as it does an investment-grade flag."""
    kinds = np.unique(levels)
    return len(values) >= 3 * len(kinds) and all(np.ptp(values[levels == kind]) == 0 for kind in kinds)
