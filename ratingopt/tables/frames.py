"""A DataFrame as a table. Its cells are read as a file's are, but every column is a candidate."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from xlsxwriter.utility import xl_col_to_name

from ratingopt.dataset.column import Column, column_of
from ratingopt.dataset.column_spec import ColumnSpec
from ratingopt.dataset.dataset import Dataset
from ratingopt.dataset.firms import Firms
from ratingopt.dataset.formula import LARGEST
from ratingopt.dataset.groups import find_groups
from ratingopt.dataset.target import Target
from ratingopt.errors import InputError, option
from ratingopt.settings import Settings
from ratingopt.tables.derived.definitions import define
from ratingopt.tables.derived.fitting import derive, refuse_roles
from ratingopt.tables.layout.table import Table
from ratingopt.tables.roles.candidates import spec_for
from ratingopt.tables.roles.named import named_columns
from ratingopt.tables.values.numbers import Numbers, read_numbers
from ratingopt.tables.values.special_codes import with_found_codes, without_codes
from ratingopt.tables.variables import read_variables

SOURCE = "A table from Python"


def dataset_from_frame(
    frame: pd.DataFrame, target: Target, firm: Column | None, settings: Settings
) -> Dataset:
    """Return a Dataset of `frame`, read under `settings`, in which every column is a candidate.

    `target` has each row's outcome, and `firm` names each row's firm or is None.
    """
    figures = _read(frame, list(frame.columns))
    definitions = define(Table(SOURCE, [read.column for read in figures], ",", []), settings)
    named = named_columns(definitions.table, settings, None)
    refuse_roles(definitions, named, None)
    labelled = [read.column for read in figures if frame[read.column.name].dtype == "category"]
    codes, notes = with_found_codes(figures, named.codes)
    named = replace(named, categories=named.categories + labelled, codes=codes)
    numbers = {}
    for read in figures:
        if read.column in named.required and len(read.blanks) == len(frame):
            raise InputError(f"{option('require')} '{read.column.name}' cannot be a variable: it is empty.")
        numbers[read.column] = without_codes(read, ColumnSpec(named.codes[read.column]))
    columns = {column: spec_for(read, named, target.rated) for column, read in numbers.items()}
    derived = derive(definitions, numbers, columns, named, target)
    columns, numbers = derived.specs(columns), numbers | derived.numbers
    variables = {column.name: (numbers[column], spec) for column, spec in columns.items()}
    ratios, checks = read_variables(variables)
    labels = pd.DataFrame({"level": target.levels, "weight": target.weights, "firm": firm and firm.keys})
    hashes = pd.util.hash_pandas_object(pd.concat([ratios, labels], axis=1), index=False)
    x = np.array([how.numbers(ratios[name])[target.rated] for name, (_, how) in variables.items()]).T
    firms = firm.labels if firm else np.full(len(frame), -1)
    groups = find_groups(x, firms[target.rated], find_runs=not firm)
    notes += [f"{groups.runs_note} `groups` overrules this guess."] * groups.by_runs
    rows = Firms(
        source=SOURCE,
        sha256=hashlib.sha256(hashes.to_numpy().tobytes()).hexdigest(),
        lines=range(1, len(frame) + 1),
        ratios=ratios,
        firm=firm,
        date=None,
        dates=None,
        checks=checks,
        notes=[*notes, *(str(check) for check in checks if check.warns)],
    )
    return Dataset(
        rows=derived.rows(rows),
        groups=groups.labels,
        target=target,
        specs={column.name: spec for column, spec in columns.items()},
        constraints=derived.constraints(named, columns),
        derivation=derived.derivation,
        weight=None if target.weights is None else Column("sample_weight", "", "", np.empty(0), ()),
    )


def read_frame(frame: pd.DataFrame, specs: Mapping[str, ColumnSpec]) -> tuple[pd.DataFrame, list[str]]:
    """New rows for a fitted model, and what there is to warn of."""
    pairs = zip(_read(frame, list(specs)), specs.values(), strict=True)
    ratios, checks = read_variables(
        {read.column.name: (without_codes(read, how), how) for read, how in pairs}
    )
    return ratios, [str(check) for check in checks if check.warns]


def _read(frame: pd.DataFrame, names: Sequence[str]) -> list[Numbers]:
    letters = {name: xl_col_to_name(index) for index, name in enumerate(frame)}
    columns = [_column(frame[name], name, letters[name]) for name in names]
    written = [column for column in columns if not pd.api.types.is_numeric_dtype(frame[column.name])]
    numbers = read_numbers(written, "auto", ",")
    return [numbers.get(column) or _of_numbers(column, frame[column.name]) for column in columns]


def _column(series: "pd.Series[Any]", name: str, letter: str) -> Column:
    """Plain numbers need no object for each cell."""
    if series.dtype in (np.float64, np.int64):
        return Column(name, name, letter, series.to_numpy(), range(1, len(series) + 1))
    return column_of(series, name, letter)


def _of_numbers(column: Column, series: "pd.Series[Any]") -> Numbers:
    values = series.to_numpy(float, na_value=np.nan)
    strays = np.abs(values) > LARGEST  # as a division by zero leaves
    indices = (np.flatnonzero(flags).tolist() for flags in (np.isnan(values), strays))
    return Numbers(column, np.where(strays, np.nan, values), next(indices), next(indices), [])
