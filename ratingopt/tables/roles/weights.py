"""How much each row counts."""

from dataclasses import replace

import numpy as np

from ratingopt.dataset.target import Target
from ratingopt.errors import InputError
from ratingopt.tables.values.numbers import Numbers


def weighted(target: Target, read: Numbers) -> Target:
    """Return `target` with the weights in the column `read`. Only a rated row needs a weight."""
    values, rated = read.as_variable()[0], target.rated
    if len(wrong := np.flatnonzero(rated & ~(values >= 0))):
        raise InputError(f"A weight must be zero or more, unlike {read.column.quote(int(wrong[0]))}.")
    if not values[rated].any():
        raise InputError(f"Every weight in column '{read.column.name}' is zero.")
    # With a mean of 1 they stand for numbers of rows, whatever their unit.
    weights = np.where(rated, values, 0.0) / values[rated & (values > 0)].mean()
    return replace(target, weights=weights)
