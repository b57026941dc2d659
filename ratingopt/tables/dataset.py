"""A table made ready for a fit."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from ratingopt.arrays import Flags, Floats, Indices
from ratingopt.errors import InputError
from ratingopt.settings import Settings
from ratingopt.tables import leaks, roles
from ratingopt.tables.column import Check, Column
from ratingopt.tables.firms import Firms, read_firms
from ratingopt.tables.named import Named, named_columns
from ratingopt.tables.numbers import Numbers, read_numbers
from ratingopt.tables.table import Table, read_table
from ratingopt.tables.target import Target, possible_targets, read_target

FEWEST_ROWS = 10
FEWEST_OF_A_CLASS = 2
EXCLUDED = "excluded"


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
class Dataset(Firms):
    """Only the rated rows are fitted; all are scored. `ratios` holds the candidate variables."""

    target: Target
    required: tuple[str, ...] = ()  # names in `ratios` that the model must use
    left_out: dict[Column, str] = field(default_factory=dict)  # the other columns, each with its reason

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
        keys = self.firm.keys if self.firm else [""] * len(self.lines)
        return [keys[row] for row in np.flatnonzero(self.target.rated).tolist()]


def read_dataset(path: Path, settings: Settings) -> Dataset:
    return dataset_from(path, find_table(path, settings), settings)


def find_table(path: Path, settings: Settings) -> Table:
    def suits(table: Table) -> bool:
        return len(table.columns[0].lines) >= FEWEST_ROWS and bool(possible_targets(table, settings))

    return read_table(path, settings, suits, [settings.target] if settings.target else [])


def dataset_from(path: Path, table: Table, settings: Settings) -> Dataset:
    target = read_target(table, settings)
    _check_classes(target)
    named = named_columns(table, settings, target.column)
    others = [column for column in table.columns if column is not target.column]
    numbers = read_numbers(others, settings.decimal, table.separator)
    judged = {column: roles.among(read, target.rated) for column, read in numbers.items()}

    free = [read for column, read in judged.items() if not column.aside and column not in named.taken]
    firm, date = named.firm or roles.find_firm(free), named.date or roles.find_date(free)
    owners = pd.factorize(np.array(firm.keys, object))[0] if firm else None
    left_out = {
        column: reason
        for column, read in judged.items()
        if column not in (firm, date) and (reason := _why_left_out(read, target, named, owners))
    }
    variables = {column.name: numbers[column] for column in others if column not in (firm, date, *left_out)}
    reasons = _reasons(left_out)
    if not variables:
        raise InputError(" ".join(["No column of numbers is left to use as a variable.", *reasons]))

    firms = read_firms(path, table, variables, firm, date, settings.date_order)
    checks = _row_checks(firms, target)
    notes = [_firm_note(firms.firm), *([f"Date: {date.name}."] if date else []), *reasons, *firms.notes]
    firms = replace(
        firms, checks=firms.checks + checks, notes=notes + [str(each) for each in checks if each.warns]
    )
    required = tuple(column.name for column in named.required)
    return Dataset(**vars(firms), target=target, required=required, left_out=left_out)


def _why_left_out(read: Numbers, target: Target, named: Named, firms: Indices | None) -> str | None:
    column = read.column
    if column in named.excluded:
        return EXCLUDED
    if read.strays and column.heading and not column.aside:
        column.require_calculated()
    unusable = "text" if read.is_text else "empty" if not len(read.known) else None
    unusable = unusable or ("constant" if np.ptp(read.known) == 0 else None)
    if column in named.required:
        if unusable:
            raise InputError(f"--require '{column.name}' cannot be a variable: it is {unusable}.")
        return None
    if column.aside:
        return "a table beside the data"
    if roles.holds_dates(read):
        return "dates"
    if unusable in ("empty", "constant"):
        return unusable
    if leaks.restates(read, target):
        return "restates the target"
    if leaks.is_second_rating(read):
        return "a second rating"
    if unusable:
        return unusable
    if roles.holds_codes(read, firms):
        return "a code or row number"
    return None if column.heading else "no heading"


def _reasons(left_out: dict[Column, str]) -> list[str]:
    names = defaultdict(list)
    for column, reason in left_out.items():
        if reason != EXCLUDED:
            names[reason].append(column.name)
    return [f"Not a variable ({reason}): {', '.join(each)}." for reason, each in names.items()]


def _row_checks(firms: Firms, target: Target) -> list[Check]:
    checks = []
    if unrated := np.flatnonzero(~target.rated).tolist():
        checks.append(
            target.column.check(unrated, "No rating or outcome", "Scored, but not fitted", warns=True)
        )
    rated, lines = target.rated, np.array(firms.lines)
    hashes = pd.util.hash_pandas_object(firms.ratios, index=False)
    if repeats := lines[
        pd.DataFrame({"x": hashes, "y": target.levels}).duplicated().to_numpy() & rated
    ].tolist():
        action = "Kept, on the same side of every validation split"
        checks.append(Check.of_rows(repeats, "The same figures and rating as an earlier row", action))
    for name, values in firms.ratios.items():
        if leaks.parts_classes(values.to_numpy()[rated], target.good[rated]):
            action = "Kept. If it is known only after the rating, --exclude it"
            checks.append(
                Check("every row", str(name), "Parts good from bad without one error", action, warns=True)
            )
    return checks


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
