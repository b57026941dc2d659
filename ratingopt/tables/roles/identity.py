"""Which firm and date each row belongs to."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ratingopt.arrays import Days, Indices, Mask
from ratingopt.dataset.column import Check, Column
from ratingopt.tables.values.dates import read_dates

DITTOS = frozenset({'"', "''", "\u201d", "\u2032\u2032", "〃", "同上", "상동", "ditto", '"-"', "тоже"})
# Without dates, it takes this many names to tell a pivot table from a list with some names missing.
FEWEST_NAMES = 5


@dataclass(frozen=True, eq=False)
class Identity:
    """The firm and the date of each row, where the table has them, with the checks made on them."""

    firm: Column | None
    date: Column | None
    dates: Days | None
    checks: list[Check]

    @property
    def owners(self) -> Indices | None:
        """A number for the firm of each row. A row with no firm is one of its own."""
        if not self.firm:
            return None
        owners = self.firm.labels
        return np.where(owners < 0, owners.max() + np.cumsum(owners < 0), owners)


def identify(firm: Column | None, date: Column | None, date_order: str) -> Identity:
    """Return each row's firm and date, from the columns `firm` and `date`, read in `date_order`.

    A ditto mark, or a blank that a pivot table left, takes the firm above it.
    """
    dates, checks = None, []
    if date:
        date.require_calculated()
        dates = read_dates(date, date_order)
        if undated := np.flatnonzero(np.isnat(dates)).tolist():
            problem = f"No date that can be put in order, such as {date.shown(undated[0])}"
            checks.append(date.check(undated, problem, "The row is kept, with no date"))
            dates = dates if len(undated) < len(dates) else None
    if firm:
        firm.require_calculated()
        blank = np.array([not key for key in firm.keys])
        carried = np.array([key in DITTOS for key in firm.keys]) | (blank & _is_pivoted(firm, blank, dates))
        if alone := np.flatnonzero(blank & ~carried).tolist():
            # Were they rows of one firm, it would stand on both sides of a split.
            checks.append(firm.check(alone, "No firm", "Treated as a firm of its own", warns=True))
        if indices := np.flatnonzero(carried).tolist():
            checks.append(firm.check(indices, "No firm", "Takes the name above it", warns=True))
            sources = np.maximum.accumulate(np.where(carried, 0, np.arange(len(carried))))
            firm = replace(firm, array=firm.array[sources])
    return Identity(firm, date, dates, checks)


def _is_pivoted(firm: Column, blank: Mask, dates: Days | None) -> bool:
    """Whether each name stands only on the first of its firm's rows, as a pivot table leaves it."""
    names = np.count_nonzero(~blank)
    if blank[0] or names > 0.7 * len(blank) or len(set(firm.array[~blank].tolist())) < names:
        return False
    if dates is None:
        return bool(FEWEST_NAMES <= names <= len(blank) / 2)
    return not pd.DataFrame({"firm": np.cumsum(~blank), "date": dates}).duplicated().any()
