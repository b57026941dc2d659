"""A table made ready for a fit."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ratingopt.arrays import Floats, Indices, Mask
from ratingopt.dataset.benchmark import Benchmark
from ratingopt.dataset.column import Column
from ratingopt.dataset.column_spec import ColumnSpec
from ratingopt.dataset.constraints import Constraints
from ratingopt.dataset.derivation import Derivation
from ratingopt.dataset.firms import Firms
from ratingopt.dataset.schema import Schema
from ratingopt.dataset.target import Target


@dataclass(frozen=True, eq=False)
class Dataset:
    """A table's rows with their target. Only the rated rows are fitted, but all are scored."""

    rows: Firms
    target: Target
    specs: dict[str, ColumnSpec]  # of each candidate
    constraints: Constraints
    groups: Indices  # of each rated row; rows of one group stay on one side of every validation split
    weight: Column | None = None
    left_out: dict[Column, str] = field(default_factory=dict)  # the other columns, each with its reason
    benchmarks: list[Benchmark] = field(default_factory=list)
    segments: dict[str, pd.Categorical] = field(default_factory=dict)  # of every row, in each column named
    derivation: Derivation = field(default_factory=Derivation)  # of the candidates that are computed

    @property
    def ratios(self) -> pd.DataFrame:
        """The candidate variables, for every row."""
        return self.rows.ratios

    @property
    def schema(self) -> Schema:
        """The target's scale and the names of the columns with a role, as a model saves them."""
        target = self.target
        names = (column.name if column else None for column in (self.rows.firm, self.rows.date, self.weight))
        return Schema(target.column.name, target.grades, target.worst_good, target.is_ratings, *names)

    @property
    def x(self) -> Floats:
        """The numeric candidates of the rated rows, as a matrix."""
        return self.ratios.select_dtypes("number").to_numpy()[self.target.rated]

    @property
    def good(self) -> Mask:
        """Whether each rated row is good."""
        return self.target.good[self.target.rated]

    @property
    def firms(self) -> list[str]:
        """The firm of each rated row; empty where unknown."""
        keys = self.rows.firm.keys if self.rows.firm else [""] * len(self.rows.lines)
        return [keys[row] for row in np.flatnonzero(self.target.rated).tolist()]
