"""Turning columns of numbers and labels, with blanks, into the numbers that a policy takes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bandit.arrays import Floats
from ratingopt.errors import InputError

MOST_LABELS = 50  # of one column; the commonest get a feature each
FEWEST_ROWS = 5  # for a label to get one
MOST_VALUES = 100_000_000  # in all the contexts


@dataclass(frozen=True)
class Feature:
    """A column's numbers, with `fill` for a blank, or else an indicator of one `label`. "" is the blank."""

    column: str
    fill: float | None = None
    label: str | None = None

    def values(self, frame: pd.DataFrame) -> Floats:
        """Return this feature's number for each row of `frame`."""
        column = frame[self.column]
        if self.fill is not None:
            return column.fillna(self.fill).to_numpy(float)
        return np.asarray(column.isna() if holds_numbers(column) else column == self.label, float)


def holds_numbers(column: "pd.Series[Any]") -> bool:
    """Return whether `column` holds numbers, and not labels."""
    return column.dtype.kind == "f"


def features_of(frame: pd.DataFrame) -> list[Feature]:
    """Return the features that vary in the rows of `frame`.

    A label that gets no feature is told apart from the rest by zeros.
    """
    features = []
    for name in frame.columns:
        column = frame[name]
        if holds_numbers(column):
            features += [Feature(name, fill=float(column.median()))] if column.nunique() > 1 else []
            features += [Feature(name, label="")] if 0 < column.count() < len(column) else []
        else:
            counts = sorted((-count, str(label)) for label, count in column.value_counts().items() if count)
            commonest = counts[: len(counts) - 1 if len(counts) <= 2 else MOST_LABELS]
            features += [Feature(name, label=label) for count, label in commonest if -count >= FEWEST_ROWS]
    return features


def encode(frame: pd.DataFrame, features: list[Feature]) -> Floats:
    """Return the values of `features` in the rows of `frame`, as an array by [row, feature]."""
    if len(frame) * len(features) > MOST_VALUES:
        raise InputError(f"The contexts pass {MOST_VALUES:,} values. Leave columns out with --exclude.")
    frame = frame.astype({name: "category" for name in frame.columns if not holds_numbers(frame[name])})
    contexts = np.empty((len(features), len(frame)))
    for index, feature in enumerate(features):
        contexts[index] = feature.values(frame)
    return contexts.T.copy()
