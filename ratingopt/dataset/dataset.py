"""A table made ready for a fit."""

from dataclasses import dataclass, field

import numpy as np

from ratingopt.arrays import Flags, Floats, Indices
from ratingopt.dataset.column import Column
from ratingopt.dataset.column_spec import Reading
from ratingopt.dataset.constraints import Knowledge
from ratingopt.dataset.firms import Firms
from ratingopt.dataset.schema import Layout
from ratingopt.dataset.target import Target


@dataclass(frozen=True, eq=False)
class Dataset(Firms):
    """Only the rated rows are fitted; all are scored. `ratios` holds the candidate variables."""

    target: Target
    readings: dict[str, Reading]  # of each candidate
    knowledge: Knowledge
    groups: Indices  # of each rated row; rows of one group stay on one side of every validation split
    weight: Column | None = None
    left_out: dict[Column, str] = field(default_factory=dict)  # the other columns, each with its reason

    @property
    def layout(self) -> Layout:
        target = self.target
        names = (column.name if column else None for column in (self.firm, self.date, self.weight))
        return Layout(target.column.name, target.grades, target.worst_good, target.is_ratings, *names)

    @property
    def x(self) -> Floats:
        """The columns of numbers."""
        return self.ratios.select_dtypes("number").to_numpy()[self.target.rated]

    @property
    def good(self) -> Flags:
        return self.target.good[self.target.rated]

    @property
    def firms(self) -> list[str]:
        """The firm of each rated row; empty where unknown."""
        keys = self.firm.keys if self.firm else [""] * len(self.lines)
        return [keys[row] for row in np.flatnonzero(self.target.rated).tolist()]
