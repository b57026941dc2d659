"""Rated rows, ready to be fitted or split. They need not come from a file."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ratingopt.arrays import Flags, Indices
from ratingopt.optimize.problem import sample_rows
from ratingopt.tables.dataset import Dataset, Layout
from ratingopt.validation.folds import group_rows

GOOD_OR_BAD = Layout("class", ("good", "bad"), worst_good=0, is_ratings=False, firm=None, date=None)


@dataclass(frozen=True, eq=False)
class Sample:
    ratios: pd.DataFrame  # the candidate variables, NaN where blank
    levels: Indices  # each row's place in the layout's grades
    groups: Indices  # rows of one group never stand on both sides of a split
    layout: Layout

    @classmethod
    def of(cls, ratios: pd.DataFrame, good: Flags, firms: Sequence[str] | None = None) -> "Sample":
        groups = group_rows(ratios.to_numpy(), [""] * len(ratios) if firms is None else firms)
        return cls(ratios, np.where(good, 0, 1), groups, GOOD_OR_BAD)

    @classmethod
    def from_dataset(cls, dataset: Dataset) -> "Sample":
        rated = dataset.target.rated
        groups = group_rows(dataset.x, dataset.firms)
        return cls(dataset.ratios[rated], dataset.target.levels[rated], groups, dataset.layout)

    @property
    def good(self) -> Flags:
        return self.levels <= self.layout.worst_good

    def take(self, rows: Flags | Indices) -> "Sample":
        return replace(
            self, ratios=self.ratios.iloc[rows], levels=self.levels[rows], groups=self.groups[rows]
        )

    def thinned(self, most: int, seed: int) -> "Sample":
        """At most `most` rows of each class."""
        return self.take(sample_rows(self.good, most, seed))
