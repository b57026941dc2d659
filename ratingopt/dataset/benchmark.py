"""A score or a rating that the model is compared with."""

from typing import NamedTuple

from ratingopt.arrays import Floats


class Benchmark(NamedTuple):
    """One value for each row of the table, and NaN where it has none."""

    name: str
    values: Floats
    is_ratings: bool  # a higher value is then better, while a score may run either way
