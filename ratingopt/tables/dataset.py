"""A table made ready for a fit."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from ratingopt.arrays import Flags, Floats
from ratingopt.errors import InputError
from ratingopt.settings import Settings
from ratingopt.tables import leaks, roles
from ratingopt.tables.candidates import EXCLUDED, reading_for, why_left_out
from ratingopt.tables.column import Check, Column
from ratingopt.tables.firms import Firms, read_firms
from ratingopt.tables.identity import identify
from ratingopt.tables.named import Knowledge, named_columns
from ratingopt.tables.numbers import read_numbers
from ratingopt.tables.ratings import UNRATED
from ratingopt.tables.reading import Reading
from ratingopt.tables.table import Table, read_table
from ratingopt.tables.target import (
    FEWEST_OF_A_CLASS,
    Target,
    possible_targets,
    read_target,
    with_both_classes,
)
from ratingopt.tables.weights import weighted

FEWEST_ROWS = 10


@dataclass(frozen=True)
class Layout:
    """What a saved model remembers of its table, so that a new one is read in the same way."""

    target: str
    grades: tuple[str, ...]
    worst_good: int
    is_ratings: bool
    firm: str | None
    date: str | None
    weight: str | None = None


@dataclass(frozen=True, eq=False)
class Dataset(Firms):
    """Only the rated rows are fitted; all are scored. `ratios` holds the candidate variables."""

    target: Target
    readings: dict[str, Reading]  # of each candidate
    knowledge: Knowledge
    weight: Column | None = None
    left_out: dict[Column, str] = field(default_factory=dict)  # the other columns, each with its reason

    @property
    def layout(self) -> Layout:
        target = self.target
        names = (column.name if column else None for column in (self.firm, self.date, self.weight))
        return Layout(target.column.name, target.grades, target.worst_good, target.is_ratings, *names)

    @property
    def x(self) -> Floats:
        """The columns of numbers."""
        return self.ratios.select_dtypes("number").to_numpy()[self.target.rated]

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
    named = named_columns(table, settings, target.column)
    others = [column for column in table.columns if column is not target.column]
    numbers = read_numbers(others, settings.decimal, table.separator)
    target = weighted(target, numbers.pop(named.weight)) if named.weight else target
    target = with_both_classes(target) if settings.all_grades else target
    _check_classes(target)
    numbers = {column: Reading(named.codes[column]).without_codes(read) for column, read in numbers.items()}
    judged = {column: roles.among(read, target.rated) for column, read in numbers.items()}

    free = [read for column, read in judged.items() if not column.aside and column not in named.taken]
    firm = named.firm or roles.find_firm(free)
    date = named.date or roles.find_date(free, firm)
    who = identify(firm, date, settings.date_order)
    readings, left_out, owners = {}, {}, who.owners
    for column, read in judged.items():
        if column not in (firm, date):
            reading = reading_for(read, named, target.rated)
            if reason := why_left_out(read, reading, target, named, owners):
                left_out[column] = reason
            else:
                readings[column] = reading
    del judged, free  # copies of the numbers
    reasons = _reasons(left_out)
    if not readings:
        raise InputError(" ".join(["No column is left to use as a variable.", *reasons]))
    knowledge = named.knowledge(readings, [column for column, each in readings.items() if each.is_text])

    variables = {column.name: (numbers[column], reading) for column, reading in readings.items()}
    firms = read_firms(path, table, variables, who)
    checks = _row_checks(firms, target)
    by_name = {column.name: reading for column, reading in readings.items()}
    notes = [_firm_note(firms.firm), *([f"Date: {date.name}."] if date else [])]
    if text := [name for name, reading in by_name.items() if reading.is_text]:
        notes.append(f"Text candidates: {', '.join(text)}.")
    notes += [*reasons, *firms.notes, *(str(each) for each in checks if each.warns)]
    firms = replace(firms, checks=firms.checks + checks, notes=notes)
    return Dataset(
        **vars(firms),
        target=target,
        readings=by_name,
        knowledge=knowledge,
        weight=named.weight,
        left_out=left_out,
    )


def _reasons(left_out: dict[Column, str]) -> list[str]:
    names = defaultdict(list)
    for column, reason in left_out.items():
        if reason != EXCLUDED:
            names[reason].append(column.name)
    return [f"Not a variable ({reason}): {', '.join(each)}." for reason, each in names.items()]


def _row_checks(firms: Firms, target: Target) -> list[Check]:
    checks = []
    if unrated := np.flatnonzero(target.levels == UNRATED).tolist():
        checks.append(
            target.column.check(unrated, "No rating or outcome", "Scored, but not fitted", warns=True)
        )
    rated, lines = target.rated, np.array(firms.lines)
    if weightless := lines[(target.levels != UNRATED) & ~rated].tolist():
        checks.append(Check.of_rows(weightless, "A weight of zero", "Scored, but not fitted"))
    hashes = pd.util.hash_pandas_object(firms.ratios, index=False)
    if repeats := lines[
        pd.DataFrame({"x": hashes, "y": target.levels}).duplicated().to_numpy() & rated
    ].tolist():
        action = "Kept, on the same side of every validation split"
        checks.append(Check.of_rows(repeats, "The same figures and rating as an earlier row", action))
    for name, values in firms.ratios.select_dtypes("number").items():
        if leaks.parts_classes(values.to_numpy()[rated], target.good[rated]):
            action = "Kept. If it is known only after the rating, --exclude it"
            checks.append(
                Check("every row", str(name), "Parts good from bad without one error", action, warns=True)
            )
    return checks


def _firm_note(firm: Column | None) -> str:
    if firm and len(set(names := list(filter(None, firm.keys)))) < len(names):
        return f"Firm: {firm.name}. Validation keeps each firm on one side."
    found = f"Firm: {firm.name}, with one row each." if firm else "No firm column was found."
    return f"{found} If a firm has several rows, name its column with --id."


def _check_classes(target: Target) -> None:
    rows, good = int(target.rated.sum()), int(target.good.sum())
    counts = f"{good} good and {rows - good} bad, where good means that {target.meaning}"
    if rows and good in (0, rows):
        several = len(np.unique(target.levels[target.rated])) > 1
        remedy = " Try another --cutoff, or --pairs grades." * several
        raise InputError(f"The table has only one class: {counts}.{remedy}")
    if rows < FEWEST_ROWS or min(good, rows - good) < FEWEST_OF_A_CLASS:
        raise InputError(
            f"Too few rows: {counts}. A fit needs {FEWEST_ROWS}, with {FEWEST_OF_A_CLASS} of each class."
        )
