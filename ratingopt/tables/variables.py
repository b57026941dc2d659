"""From a table's cells to its variables, in the same way for fitting and for scoring."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from ratingopt.arrays import Floats
from ratingopt.dataset.column import Check, Column
from ratingopt.dataset.column_spec import ColumnSpec
from ratingopt.dataset.firms import Firms
from ratingopt.tables.files.formats import sha256_of
from ratingopt.tables.layout.table import Table
from ratingopt.tables.roles.identity import Identity
from ratingopt.tables.values.numbers import Numbers


def read_firms(
    path: Path, table: Table, variables: Mapping[str, tuple[Numbers, ColumnSpec]], who: Identity
) -> Firms:
    """Return the rows of `table`, from the file at `path`, with their `variables` and `who` they are.

    Fitting and scoring both read a file's rows in this way.
    """
    ratios, checks = read_variables(variables)
    checks = [*table.checks, *checks, *who.checks]
    notes = [str(check) for check in checks if check.warns]
    lines = table.columns[0].lines
    percent = frozenset(name for name, (read, _) in variables.items() if read.percentages)
    roles = who.firm, who.date, who.dates
    return Firms(table.source, sha256_of(path), lines, ratios, *roles, checks, notes, percent=percent)


def read_variables(variables: Mapping[str, tuple[Numbers, ColumnSpec]]) -> tuple[pd.DataFrame, list[Check]]:
    """Return `variables` as a DataFrame, each read by its spec, and the checks on their cells."""
    ratios: dict[str, Floats | pd.Categorical] = {}
    checks = []
    for name, (read, spec) in variables.items():
        ratios[name], found = _as_text(read.column, spec) if spec.is_text else read.as_variable()
        checks += found
    return pd.DataFrame(ratios), checks


def _as_text(column: Column, spec: ColumnSpec) -> tuple[pd.Categorical, list[Check]]:
    column.require_calculated()
    text, checks = spec.text(column.cells), []
    if blanks := np.flatnonzero(text.codes < 0).tolist():
        checks.append(column.check(blanks, "Blank", "Read as blank"))
    if unseen := np.flatnonzero(text.codes >= len(spec.levels or ())).tolist():
        problem = f"A level that the model has not seen, such as {column.shown(unseen[0])}"
        checks.append(column.check(unseen, problem, "Scored as a blank is", warns=True))
    return text, checks
