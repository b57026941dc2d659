"""A table made ready for a fit."""

from dataclasses import dataclass, field

import numpy as np

from ratingopt.arrays import Floats, Indices, Mask
from ratingopt.dataset.column import Column
from ratingopt.dataset.column_spec import ColumnSpec
from ratingopt.dataset.constraints import Constraints
from ratingopt.dataset.firms import Firms
from ratingopt.dataset.schema import Schema
from ratingopt.dataset.target import Target


@dataclass(frozen=True, eq=False)
class Dataset(Firms):
    """Only the rated rows are fitted; all are scored. `ratios` holds the candidate variables."""

    target: Target
    specs: dict[str, ColumnSpec]  # of each candidate
    constraints: Constraints
    groups: Indices  # of each rated row; rows of one group stay on one side of every validation split
    weight: Column | None = None
    left_out: dict[Column, str] = field(default_factory=dict)  # the other columns, each with its reason

    @property
    def schema(self) -> Schema:
        target = self.target
        names = (column.name if column else None for column in (self.firm, self.date, self.weight))
        return Schema(target.column.name, target.grades, target.worst_good, target.is_ratings, *names)

    @property
    def x(self) -> Floats:
        """The columns of numbers."""
        return self.ratios.select_dtypes("number").to_numpy()[self.target.rated]

    @property
    def good(self) -> Mask:
        return self.target.good[self.target.rated]

    @property
    def firms(self) -> list[str]:
        """The firm of each rated row; empty where unknown."""
        keys = self.firm.keys if self.firm else [""] * len(self.lines)
        return [keys[row] for row in np.flatnonzero(self.target.rated).tolist()]
