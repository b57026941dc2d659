"""A table made ready for a fit."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from ratingopt.arrays import Days, Flags, Floats
from ratingopt.errors import InputError
from ratingopt.settings import Settings
from ratingopt.tables import roles
from ratingopt.tables.cells import plain
from ratingopt.tables.dates import read_dates
from ratingopt.tables.numbers import Numbers, read_numbers
from ratingopt.tables.table import Column, read_table
from ratingopt.tables.target import Target, read_target

FEWEST_ROWS = 10
FEWEST_OF_A_CLASS = 2


@dataclass(frozen=True)
class Layout:
    """What a saved model remembers of its table, so that a new one is read in the same way."""

    target: str
    grades: tuple[str, ...]
    worst_good: int
    is_ratings: bool
    firm: str | None
    date: str | None


@dataclass(frozen=True, eq=False)
class Firms:
    """Every row of a table, in its order."""

    source: str
    sha256: str  # of the file
    lines: Sequence[int]  # each row's number in the file
    ratios: pd.DataFrame  # the variables, NaN where blank
    firm: Column | None
    date: Column | None
    dates: Days | None  # NaT where unknown; a year, quarter or month stands for its first day
    notes: list[str]  # what was found, left out or read as blank


@dataclass(frozen=True, eq=False)
class Dataset(Firms):
    """Only the rated rows are fitted; all are scored."""

    target: Target
    required: tuple[str, ...] = ()  # names in `ratios` that the model must use

    @property
    def layout(self) -> Layout:
        target = self.target
        firm, date = (column.name if column else None for column in (self.firm, self.date))
        return Layout(target.column.name, target.grades, target.worst_good, target.is_ratings, firm, date)

    @property
    def x(self) -> Floats:
        return self.ratios.to_numpy()[self.target.rated]

    @property
    def good(self) -> Flags:
        return self.target.good[self.target.rated]

    @property
    def firms(self) -> list[str]:
        """The firm of each rated row; empty where unknown."""
        rated = np.flatnonzero(self.target.rated).tolist()
        return [plain(self.firm.cells[row]) if self.firm else "" for row in rated]


def read_dataset(path: Path, settings: Settings) -> Dataset:
    table = read_table(path, settings.sheet, settings.encoding)
    target = read_target(table, settings)
    _check_classes(target)
    firm = table.column(settings.id, "--id") if settings.id else None
    date = table.column(settings.date, "--date") if settings.date else None
    excluded = [table.column(name, "--exclude") for name in settings.exclude]

    others = [column for column in table.columns if column not in (target.column, firm, date)]
    numbers = read_numbers(others, settings.decimal)
    firm = firm or roles.find_firm(numbers)
    date = date or roles.find_date(numbers)

    candidates: dict[Column, Numbers] = {}
    left_out = defaultdict(list)
    for column, read in numbers.items():
        if column not in (firm, date, *excluded):
            if reason := roles.why_not_a_variable(column, read, target):
                left_out[reason].append(column.name)
            else:
                candidates[column] = read
    notes = [f"Not a variable ({reason}): {', '.join(names)}." for reason, names in left_out.items()]
    if not candidates:
        raise InputError(" ".join(["No column of numbers is left to use as a variable.", *notes]))

    notes.insert(0, _firm_note(firm))
    if date:
        notes.insert(1, f"Date: {date.name}.")
    if unrated := np.flatnonzero(~target.rated).tolist():
        first = target.column.address(unrated[0])
        notes.append(
            f"Rows with no rating or outcome are scored but not fitted: {len(unrated):,}, from {first}."
        )
    for column, read in candidates.items():
        if read.strays:
            more = f", and so are {len(read.strays) - 1:,} more in its column" * (len(read.strays) > 1)
            notes.append(f"{column.quote(read.strays[0])} is not a number. It is read as blank{more}.")
    ratios = pd.DataFrame({column.name: read.values for column, read in candidates.items()})
    source = f"{path.name}, sheet {table.sheet}" if table.sheet else path.name
    dates = read_dates(date, settings.date_order) if date else None
    return Dataset(source, sha256_of(path), target.column.lines, ratios, firm, date, dates, notes, target)


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _firm_note(firm: Column | None) -> str:
    if firm and len(set(firm.cells)) < len(firm.cells):
        return f"Firm: {firm.name}. Validation keeps each firm on one side."
    found = f"Firm: {firm.name}, with one row each." if firm else "No firm column was found."
    return f"{found} If a firm has several rows, name its column with --id."


def _check_classes(target: Target) -> None:
    rows, good = int(target.rated.sum()), int(target.good.sum())
    counts = f"{good} good and {rows - good} bad, where good means that {target.meaning}"
    if rows and good in (0, rows):
        raise InputError(f"The table has only one class: {counts}. Try another --cutoff.")
    if rows < FEWEST_ROWS or min(good, rows - good) < FEWEST_OF_A_CLASS:
        raise InputError(
            f"Too few rows: {counts}. A fit needs {FEWEST_ROWS}, with {FEWEST_OF_A_CLASS} of each class."
        )
