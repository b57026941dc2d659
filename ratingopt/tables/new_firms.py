"""A table of firms that a saved model is to score."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ratingopt.dataset.column import Check, Column
from ratingopt.dataset.column_spec import ColumnSpec
from ratingopt.dataset.firms import Firms
from ratingopt.dataset.ratings import UNRATED
from ratingopt.dataset.schema import Schema
from ratingopt.dataset.target import Target
from ratingopt.errors import InputError
from ratingopt.runtime.cell_text import plain
from ratingopt.settings import Settings
from ratingopt.tables.layout.body import NOT_A_FIRM, TITLE
from ratingopt.tables.layout.table import Table, read_table
from ratingopt.tables.roles import kinds
from ratingopt.tables.roles.firm_column import find_firm_columns
from ratingopt.tables.roles.identity import identify
from ratingopt.tables.roles.target import read_levels
from ratingopt.tables.roles.weights import weighted
from ratingopt.tables.values.numbers import Numbers, read_numbers
from ratingopt.tables.values.special_codes import without_codes
from ratingopt.tables.variables import read_firms

# In fewer rows than this, a variable with words and no numbers may be a matter of a stray cell or two.
FEWEST_FOR_TEXT = 5


def find_new_table(path: Path, settings: Settings, variables: Sequence[str]) -> Table:
    """Return the table in the file at `path`. Of several sheets, the one with all `variables` is read."""
    return read_table(path, settings, lambda each: all(map(each.matches, variables)), variables)


def new_firms_from(
    path: Path, table: Table, specs: Mapping[str, ColumnSpec], settings: Settings, fitted: Schema | None
) -> tuple[Firms, Target | None]:
    """Every row, with the model's variables, and its outcomes if the table has them.

    `fitted` is the layout of the table that the model was fitted to. Options override it. An excluded column
    is not guessed to be the firm, the date or the outcome.
    """
    columns = _variable_columns(table, list(specs))
    taken = [*columns, *(column for name in settings.exclude for column in table.matches(name))]

    def role(given: str | None, option: str, known: str | None) -> Column | None:
        if given:
            return table.column(given, option)
        matches = table.matches(known) if known else []
        return matches[0] if len(matches) == 1 else None

    outcome = role(settings.target, "--target", fitted.target if fitted else None)
    if fitted and not outcome:
        # As "Default - 1" is to "Default".
        alike = [each for each in table.columns if _letters(each.name) == _letters(fitted.target) != ""]
        outcome = alike[0] if len(alike) == 1 and alike[0] not in taken else None
    numbers = read_numbers(
        [each for each in table.columns if each is not outcome or each in columns],
        settings.decimal,
        table.separator,
    )
    weight = role(settings.weight, "--weight", fitted.weight if fitted else None)
    free = [read for each, read in numbers.items() if each not in (*taken, weight) and not each.aside]
    firm = role(settings.id, "--id", fitted.firm if fitted else None)
    if not firm and (guesses := find_firm_columns(free, list(numbers.values()))):
        firm = guesses[0].read.column
    date = role(settings.date, "--date", fitted.date if fitted else None) or kinds.find_date(free, firm)

    chosen = {
        name: (without_codes(numbers[column], spec), spec)
        for (name, spec), column in zip(specs.items(), columns, strict=True)
    }
    firms = read_firms(path, table, chosen, identify(firm, date, settings.date_order))
    checks = [check for read, how in chosen.values() if not how.is_text for check in _check_has_numbers(read)]
    outcomes = None
    if fitted and outcome:
        outcomes, found = _read_outcomes(outcome, fitted)
        checks += found
    notes = [f"Outcomes: {outcomes.column.name}."] if outcomes else []
    if outcomes and weight and weight in numbers:
        try:
            outcomes = weighted(outcomes, numbers[weight])
            notes.append(f"Weights: {weight.name}.")
        except InputError as error:  # no score depends on a weight either
            checks.append(
                Check(f"column {weight.letter}", "", str(error).rstrip("."), "Rows count equally", warns=True)
            )
    # Whoever pastes the scores beside the table must know of every row that has none.
    passed = [each for each in table.checks if each.action == NOT_A_FIRM and each.problem != TITLE]
    notes += [*(str(each) for each in passed if not each.warns), *firms.notes, *map(str, checks)]
    return replace(firms, checks=firms.checks + checks, notes=notes), outcomes


def _letters(name: str) -> str:
    return "".join(filter(str.isalpha, plain(name)))


def _variable_columns(table: Table, variables: Sequence[str]) -> list[Column]:
    missing = [name for name in variables if not table.matches(name)]
    try:
        columns = [table.column(name, "The model's variable") for name in variables]
    except InputError as error:
        others = f" Also missing: {', '.join(missing[1:])}." if missing[1:] else ""
        raise InputError(f"{error}{others}") from None
    if twice := [column for column in columns if columns.count(column) > 1]:
        raise InputError(
            f"Column '{twice[0].name}' matches two of the model's variables: {', '.join(variables)}."
        )
    return columns


def _check_has_numbers(read: Numbers) -> list[Check]:
    column = read.column
    if read.is_text and len(read.strays) >= FEWEST_FOR_TEXT and not len(read.known):
        raise InputError(f"The model needs numbers where the table has text: {column.quote(read.strays[0])}.")
    if len(read.known):
        return []
    return [
        column.check(range(len(read.values)), "No number in the whole column", "Scored as blank", warns=True)
    ]


def _read_outcomes(column: Column, fitted: Schema) -> tuple[Target | None, list[Check]]:
    """No score depends on an outcome, so one that cannot be read is reported and stops nothing."""
    indices = read_levels(column, tuple(fitted.grades), between=fitted.is_ratings)
    checks = []
    if unknown := [row for row, index in enumerate(indices) if index is None]:
        problem = f"Not on the model's scale, such as {column.shown(unknown[0])}"
        checks.append(column.check(unknown, problem, "Scored, but counted as unrated", warns=True))
    levels = np.array([UNRATED if index is None else index for index in indices])
    target = Target(column, levels, tuple(fitted.grades), fitted.worst_good, fitted.is_ratings)
    return target if target.rated.any() else None, checks
