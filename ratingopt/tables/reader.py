"""Reading a file into a Dataset."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from ratingopt.arrays import Indices, Mask
from ratingopt.dataset.column import Check, Column
from ratingopt.dataset.column_spec import ColumnSpec
from ratingopt.dataset.dataset import Dataset
from ratingopt.dataset.firms import Firms
from ratingopt.dataset.groups import find_groups
from ratingopt.dataset.ratings import UNRATED
from ratingopt.dataset.target import Target
from ratingopt.errors import InputError
from ratingopt.settings import Settings
from ratingopt.tables.derived.definitions import define
from ratingopt.tables.derived.fitting import derive, refuse_leaks, refuse_roles
from ratingopt.tables.derived.guessing import item_notes
from ratingopt.tables.layout.table import Table, read_table
from ratingopt.tables.roles import kinds, leaks
from ratingopt.tables.roles.benchmarks import read_benchmark
from ratingopt.tables.roles.candidates import CERTAIN, EXCLUDED, spec_for, why_left_out
from ratingopt.tables.roles.firm_column import FirmColumn, find_firm_columns, joined_firms
from ratingopt.tables.roles.headings import names_firms
from ratingopt.tables.roles.identity import Identity, identify
from ratingopt.tables.roles.named import named_columns
from ratingopt.tables.roles.target import FEWEST_OF_A_CLASS, possible_targets, read_target, with_both_classes
from ratingopt.tables.roles.weights import weighted
from ratingopt.tables.segments import read_segments
from ratingopt.tables.values.numbers import Numbers, read_numbers
from ratingopt.tables.values.special_codes import with_found_codes, without_codes
from ratingopt.tables.variables import read_firms

FEWEST_ROWS = 10


def read_dataset(path: Path, settings: Settings) -> Dataset:
    """Read the file at `path` under `settings`, and return it as a Dataset that is ready to fit."""
    return dataset_from(path, find_table(path, settings), settings)


def find_table(path: Path, settings: Settings) -> Table:
    """Return the table in the file at `path`.

    Of several sheets, the one with enough rows and a possible target under `settings` is read.
    """

    def suits(table: Table) -> bool:
        return len(table.columns[0].lines) >= FEWEST_ROWS and bool(possible_targets(table, settings))

    return read_table(path, settings, suits, [settings.target] if settings.target else [])


def dataset_from(path: Path, table: Table, settings: Settings) -> Dataset:
    """Give each column of `table` its role under `settings`, and return the Dataset.

    `path` is the table's file, whose hash is recorded.
    """
    target = read_target(table, settings)
    definitions = define(table, settings)
    named = named_columns(definitions.table, settings, target.column)
    refuse_roles(definitions, named, target.column)
    others = [column for column in table.columns if column is not target.column]
    numbers = read_numbers(others, settings.decimal, table.separator)
    target = weighted(target, numbers.pop(named.weight)) if named.weight else target
    target = with_both_classes(target) if settings.all_grades else target
    _check_classes(target)
    unused = set(named.excluded) - set(definitions.inputs)
    codes, code_notes = with_found_codes(
        [read for column, read in numbers.items() if column not in unused], named.codes
    )
    named = replace(named, codes=codes)
    numbers = {column: without_codes(read, ColumnSpec(codes[column])) for column, read in numbers.items()}
    judged = {column: kinds.among(read, target.rated) for column, read in numbers.items()}

    free = [read for column, read in judged.items() if not column.aside and column not in named.taken]
    outcomes = np.where(target.rated, target.levels, np.nan)
    guesses = [] if named.firm else find_firm_columns(free, list(judged.values()), outcomes)
    firm = guesses[0].read.column if guesses else named.firm
    date = named.date or kinds.find_date(free, firm)
    who = identify(firm, date, settings.date_order)
    figures = [read for column, read in judged.items() if column not in (firm, date, *named.excluded)]
    groups, firm_notes = _group(who, guesses, figures, target.rated, guessed=not named.firm)
    owners = np.zeros(len(outcomes), np.int64)
    owners[target.rated] = groups
    specs, left_out = {}, {}
    for column, read in judged.items():
        if column not in (firm, date):
            spec = spec_for(read, named, target.rated)
            if reason := why_left_out(read, spec, target, named, who, owners):
                left_out[column] = reason
            else:
                specs[column] = spec
    refuse_leaks(definitions, judged, named, target)
    del judged, free, guesses, figures  # copies of the numbers
    derived = derive(definitions, numbers, specs, named, target, who)
    specs, left_out, numbers = derived.specs(specs), left_out | derived.left_out, numbers | derived.numbers
    reasons = _reasons(left_out)
    if not specs:
        raise InputError(" ".join(["No column is left to use as a variable.", *reasons]))
    constraints = derived.constraints(named, specs)

    variables = {column.name: (numbers[column], spec) for column, spec in specs.items()}
    firms = derived.rows(read_firms(path, table, variables, who))
    checks = _row_checks(firms, target)
    by_name = {column.name: spec for column, spec in specs.items()}
    notes = firm_notes
    if date:
        notes.append(f"Date: {date.name}." + " This is a guess; --date overrules it." * (not named.date))
    if text := [name for name, spec in by_name.items() if spec.is_text]:
        notes.append(f"Text candidates: {', '.join(text)}.")
    notes += item_notes(definitions, firms.ratios)
    if set(left_out.values()) - CERTAIN:
        reasons.append("Where one of these guesses is wrong, --require or --category keeps the column.")
    notes += [*reasons, *code_notes, *firms.notes, *(str(each) for each in checks if each.warns)]
    firms = replace(firms, checks=firms.checks + checks, notes=notes)
    return Dataset(
        rows=firms,
        target=target,
        specs=by_name,
        constraints=constraints,
        groups=groups,
        weight=named.weight,
        left_out=left_out,
        derivation=derived.derivation,
        benchmarks=[read_benchmark(numbers[column], [target.grades]) for column in named.benchmarks],
        segments=read_segments(table, settings.segment, settings),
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
        action = "Kept"
        checks.append(Check.of_rows(repeats, "The same figures and rating as an earlier row", action))
    for name, values in firms.ratios.select_dtypes("number").items():
        if leaks.parts_classes(values.to_numpy()[rated], target.good[rated]):
            action = "Kept. If it is known only after the rating, --exclude it"
            checks.append(
                Check("every row", str(name), "Parts good from bad without one error", action, warns=True)
            )
    return checks


def _group(
    who: Identity, guesses: Sequence[FirmColumn], figures: Sequence[Numbers], rated: Mask, guessed: bool
) -> tuple[Indices, list[str]]:
    """The group of each rated row, and notes that say how the groups were made."""
    # A row number names no firm, so it does not tell a row from its copy.
    numbered = bool(guesses) and guesses[0].counts.max() == 1 and not guesses[0].read.is_text
    numbered = numbered and kinds.counts_rows(guesses[0].read) and not names_firms(guesses[0].words)
    firms = who.firm.labels if who.firm and not numbered else np.full(len(rated), -1)
    firms, others = joined_firms(firms, guesses[1:])
    measured = [
        read for read in figures if not (read.is_text or kinds.holds_dates(read) or kinds.holds_codes(read))
    ]
    x = np.array([read.values[rated] for read in measured] or [np.zeros(rated.sum())]).T
    groups = find_groups(x, firms[rated], guessed, None if who.dates is None else who.dates[rated])

    if not who.firm:
        note = "No firm column was found. If a firm has several rows, name its column with --id."
    elif np.bincount(who.firm.labels + 1)[1:].max(initial=0) < 2:
        note = f"Firm: {who.firm.name}, with one row each."
        note += " If a firm has several rows, name its column with --id."
    else:
        note = f"Firm: {who.firm.name}. Validation keeps each firm on one side."
        note += " This is a guess; --id overrules it." * guessed
    notes = [note, *(f"Rows with the same {column.name} stay on one side too." for column in others)]
    return groups.labels, notes + [f"{groups.runs_note} --id overrules this guess."] * groups.by_runs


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
