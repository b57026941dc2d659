"""The rows of any table, with their firms and dates: what a fit and `score` have in common."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from ratingopt.arrays import Days, Floats
from ratingopt.tables.column import Check, Column
from ratingopt.tables.files import sha256_of
from ratingopt.tables.identity import Identity
from ratingopt.tables.numbers import Numbers
from ratingopt.tables.reading import Reading
from ratingopt.tables.table import Table


@dataclass(frozen=True, eq=False)
class Firms:
    """Every row of a table, in its order."""

    source: str
    sha256: str  # of the file
    lines: Sequence[int]  # each row's number in the file
    ratios: pd.DataFrame  # the variables, NaN where blank; text is categorical
    firm: Column | None
    date: Column | None
    dates: Days | None  # NaT where unknown; a year, quarter or month stands for its first day
    checks: list[Check]
    notes: list[str]  # what the user should see without opening the checks
    percent: frozenset[str] = field(
        default=frozenset(), kw_only=True
    )  # variables written with a percent sign


def read_firms(
    path: Path, table: Table, variables: Mapping[str, tuple[Numbers, Reading]], who: Identity
) -> Firms:
    """The one way from cells to variables, for fitting and for scoring."""
    ratios, checks = read_variables(variables)
    checks = [*table.checks, *checks, *who.checks]
    notes = [str(check) for check in checks if check.warns]
    lines = table.columns[0].lines
    percent = frozenset(name for name, (read, _) in variables.items() if read.percentages)
    roles = who.firm, who.date, who.dates
    return Firms(table.source, sha256_of(path), lines, ratios, *roles, checks, notes, percent=percent)


def read_variables(variables: Mapping[str, tuple[Numbers, Reading]]) -> tuple[pd.DataFrame, list[Check]]:
    ratios: dict[str, Floats | pd.Categorical] = {}
    checks = []
    for name, (read, reading) in variables.items():
        ratios[name], found = _as_text(read.column, reading) if reading.is_text else read.as_variable()
        checks += found
    return pd.DataFrame(ratios), checks


def _as_text(column: Column, reading: Reading) -> tuple[pd.Categorical, list[Check]]:
    column.require_calculated()
    text, checks = reading.text(column.cells), []
    if blanks := np.flatnonzero(text.codes < 0).tolist():
        checks.append(column.check(blanks, "Blank", "Read as blank"))
    if unseen := np.flatnonzero(text.codes >= len(reading.levels or ())).tolist():
        problem = f"A level that the model has not seen, such as {column.shown(unseen[0])}"
        checks.append(column.check(unseen, problem, "Scored as a blank is", warns=True))
    return text, checks
