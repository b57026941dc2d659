"""Reading a column as the segments by which results are broken down."""

import math
from collections.abc import Iterable

import numpy as np
import pandas as pd

from ratingopt.arrays import Days, Floats, Indices
from ratingopt.dataset.column import Column
from ratingopt.dataset.column_spec import ColumnSpec
from ratingopt.errors import option
from ratingopt.settings import Settings
from ratingopt.tables.layout.table import Table
from ratingopt.tables.roles import kinds
from ratingopt.tables.values.dates import day_text, read_dates
from ratingopt.tables.values.numbers import Numbers, read_numbers

MOST_VALUES = 30  # a column with more distinct numbers is an amount, unless they are codes
BANDS = 5
MOST_YEARS = 15


def read_segments(table: Table, names: Iterable[str], settings: Settings) -> dict[str, pd.Categorical]:
    """Each row's segment in each of the named columns, by the table's own names for them."""
    columns = list(dict.fromkeys(table.column(name, option("segment")) for name in names))
    # The other columns may settle the decimal mark.
    numbers = read_numbers(table.columns, settings.decimal, table.separator) if columns else {}
    labels = [match for name in settings.category for match in table.matches(name)]
    return {each.name: _segments(numbers[each], settings.date_order, each in labels) for each in columns}


def _segments(read: Numbers, date_order: str, is_category: bool) -> pd.Categorical:
    """Return the segments: text and codes as they stand, dates by year, and amounts in five bands."""
    column = read.column
    column.require_calculated()
    if not is_category and kinds.holds_dates(read):
        return years_of(read_dates(column, date_order))
    if read.is_text or is_category or not read.distinct:
        return text_segments(column)
    if read.distinct <= MOST_VALUES or kinds.holds_codes(read):
        indices, values = pd.factorize(read.values, sort=True)
        return _labelled(indices, [f"{value:.15g}" for value in values])
    return _bands(read.as_variable()[0])


def text_segments(column: Column) -> pd.Categorical:
    """Each cell's text, however it is cased or spaced."""
    return ColumnSpec.of_text(column.cells).text(column.cells)


def years_of(dates: Days) -> pd.Categorical:
    """Each date's year. A long history is cut into runs of several years."""
    years = dates.astype("datetime64[Y]")
    distinct = np.unique(years[~np.isnat(years)])
    length = max(1, math.ceil(len(distinct) / MOST_YEARS))
    runs = [distinct[start : start + length] for start in range(0, len(distinct), length)]
    indices = np.where(np.isnat(years), -1, np.searchsorted(distinct, years) // length)
    return _labelled(indices, [" to ".join(dict.fromkeys(map(day_text, run[[0, -1]]))) for run in runs])


def _bands(values: Floats) -> pd.Categorical:
    known = values[~np.isnan(values)]
    tops = np.unique(np.quantile(known, np.arange(1, BANDS + 1) / BANDS, method="lower"))
    indices = np.where(np.isnan(values), -1, np.searchsorted(tops, values))
    lows = [values[indices == index].min() for index in range(len(tops))]
    spans = enumerate(zip(lows, tops, strict=True), start=1)
    return _labelled(indices, [f"Band {number}: {low:,.6g} to {top:,.6g}" for number, (low, top) in spans])


def _labelled(indices: Indices, labels: list[str]) -> pd.Categorical:
    return pd.Categorical.from_codes(indices, pd.Index(labels, dtype=object))
