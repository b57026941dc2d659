"""Reading a column that holds the model in use, as a score or as ratings."""

import re
from collections.abc import Sequence

import numpy as np

from ratingopt.dataset.benchmark import Benchmark
from ratingopt.dataset.ratings import GRADES, UNRATED, is_unrated
from ratingopt.errors import InputError
from ratingopt.runtime.cell_text import plain
from ratingopt.tables.roles.target import read_levels
from ratingopt.tables.values.numbers import Numbers

_NUMBERED_GRADE = re.compile(r"([^\W\d]+) ?(\d+)")


def read_benchmark(read: Numbers, scales: Sequence[tuple[str, ...]]) -> Benchmark:
    """Return the column `read` as a Benchmark.

    It may hold numbers, grades of one of `scales`, agency ratings, or numbered grades such as R1 to R9.
    """
    column = read.column
    column.require_calculated()
    if len(read.known) and not read.is_text:
        return Benchmark(column.name, read.as_variable()[0], is_ratings=False)
    if all(map(is_unrated, set(column.cells))):
        raise InputError(f"--benchmark '{column.name}' is empty.")
    nearest = min(
        (read_levels(column, each) for each in (*scales, GRADES)), key=lambda each: each.count(None)
    )
    if None not in nearest:
        levels = np.array(nearest, float)
        return Benchmark(column.name, np.where(levels == UNRATED, np.nan, -levels), is_ratings=True)
    parts = {
        cell: _NUMBERED_GRADE.fullmatch(plain(cell)) for cell in set(column.cells) if not is_unrated(cell)
    }
    numbers = {cell: float(match[2]) for cell, match in parts.items() if match}
    if len(numbers) == len(parts) and len({match[1] for match in parts.values() if match}) == 1:
        values = np.array([numbers.get(cell, np.nan) for cell in column.cells])
        return Benchmark(column.name, values, is_ratings=False)
    raise InputError(
        f"--benchmark needs scores or ratings, but {column.quote(nearest.index(None))} is neither. "
        "Correct it, or leave the cell empty."
    )
