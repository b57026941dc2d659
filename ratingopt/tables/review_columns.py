"""The columns that `score` reads beside a model's inputs: overrides, benchmarks and segments."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ratingopt.arrays import Indices
from ratingopt.dataset.benchmark import Benchmark
from ratingopt.dataset.column import Column
from ratingopt.dataset.ratings import GRADES, UNRATED, read_rating
from ratingopt.errors import InputError
from ratingopt.settings import Settings
from ratingopt.tables.layout.table import Table
from ratingopt.tables.roles.benchmarks import read_benchmark
from ratingopt.tables.roles.target import read_levels
from ratingopt.tables.segments import read_segments
from ratingopt.tables.values.numbers import Numbers, read_numbers

MOST_NOTCHES = 30  # beyond any scale, so a larger figure is something else


@dataclass(frozen=True, eq=False)
class ReviewColumns:
    """The overrides, benchmarks and segments of a table that is scored.

    An entry for each row of the table. `notches` and `caps` are None if no column was named.
    """

    notches: Indices | None = None
    caps: Indices | None = None  # indices among the grades; UNRATED where there is no cap
    benchmarks: list[Benchmark] = field(default_factory=list)
    segments: dict[str, pd.Categorical] = field(default_factory=dict)


def read_review_columns(
    table: Table, settings: Settings, grades: tuple[str, ...], notches: str | None, cap: str | None
) -> ReviewColumns:
    """Read from `table` the columns `notches` and `cap`, and the benchmarks and segments of `settings`.

    `grades` are those that an override can give, best first.
    """
    rivals = list(dict.fromkeys(table.column(name, "--benchmark") for name in settings.benchmark))
    # The other columns may settle the decimal mark.
    numbers = read_numbers(table.columns, settings.decimal, table.separator) if rivals or notches else {}
    return ReviewColumns(
        notches=_notches(numbers[table.column(notches, "--notches")]) if notches else None,
        caps=_caps(table.column(cap, "--cap"), grades) if cap else None,
        benchmarks=[read_benchmark(numbers[column], [grades]) for column in rivals],
        segments=read_segments(table, settings.segment, settings),
    )


def _notches(read: Numbers) -> Indices:
    """A cell that cannot be read stops the run, since it would change a firm's grade."""
    values = np.nan_to_num(read.as_variable()[0])
    odd = np.flatnonzero((values % 1 != 0) | (np.abs(values) > MOST_NOTCHES)).tolist()
    # "2 down" must not pass for two notches up.
    if read.unit not in ("", "notch", "notches"):
        odd += [index for index, cell in enumerate(read.column.cells) if str(cell)[-1:].isalpha()]
    if wrong := [*read.strays, *odd]:
        raise InputError(
            f"--notches needs whole numbers up to {MOST_NOTCHES}, such as +1 for an upgrade and -2 for a "
            f"downgrade, unlike {read.column.quote(min(wrong))}."
        )
    return values.astype(np.int64)


def _caps(column: Column, grades: tuple[str, ...]) -> Indices:
    column.require_calculated()
    caps = read_levels(column, grades)
    ratings = [read_rating(grade) or 0 for grade in grades]
    # On a scale of agency symbols, a cap that it lacks gives its best grade at or below that cap.
    if (np.diff(ratings) > 0).all() and max(map(len, grades)) > 1:
        agency = (
            level
            if level in (None, UNRATED)
            else min(int(np.searchsorted(ratings, level or 0)), len(grades) - 1)
            for level in read_levels(column, GRADES)
        )
        caps = [other if own is None else own for own, other in zip(caps, agency, strict=True)]
    if None in caps:
        raise InputError(
            f"--cap needs grades from {grades[0]} to {grades[-1]}, unlike {column.quote(caps.index(None))}. "
            "Correct it, or leave the cell empty."
        )
    return np.array(caps)
