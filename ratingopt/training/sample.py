"""Rated rows, ready to be fitted or split. They need not come from a file."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ratingopt.arrays import Floats, Indices, Mask
from ratingopt.dataset.column_spec import ColumnSpec
from ratingopt.dataset.constraints import Constraints
from ratingopt.dataset.dataset import Dataset
from ratingopt.dataset.groups import firms_by_kind, labels_of
from ratingopt.dataset.schema import Schema
from ratingopt.model.score import Score, read_values
from ratingopt.model.weighing import or_ones, totals
from ratingopt.optimize.problem import sample_rows
from ratingopt.validation.folds import group_rows

GOOD_OR_BAD = Schema("class", ("good", "bad"), worst_good=0, is_ratings=False, firm=None, date=None)
BY_ROW = ("levels", "weights", "firms", "groups", "duplicates")


@dataclass(frozen=True, eq=False)
class Sample:
    """Rated rows as arrays, with the specs, constraints and schema that a fit needs."""

    values: Floats  # rows by candidate variables, as `specs` give them
    levels: Indices  # each row's index in the schema's grades
    weights: Floats  # above zero, and standing for numbers of rows
    firms: Indices  # -1 where the firm has no name
    groups: Indices  # rows of one group never stand on both sides of a split
    duplicates: Indices  # equal for rows with equal values
    specs: dict[str, ColumnSpec]
    constraints: Constraints
    schema: Schema

    @classmethod
    def of(cls, ratios: pd.DataFrame, good: Mask, firms: Sequence[str] | None = None) -> "Sample":
        """Return a sample of the numeric `ratios`, with the classes in `good` and the names in `firms`."""
        specs, names = (
            dict.fromkeys(ratios.columns, ColumnSpec()),
            [""] * len(ratios) if firms is None else firms,
        )
        return cls._build(ratios, np.where(good, 0, 1), None, names, specs, Constraints(), GOOD_OR_BAD)

    @classmethod
    def from_dataset(cls, dataset: Dataset) -> "Sample":
        """Return the sample of the rated rows of `dataset`."""
        target = dataset.target
        rows = dataset.ratios[target.rated], target.levels[target.rated], target.rated_weights, dataset.firms
        return cls._build(*rows, dataset.specs, dataset.constraints, dataset.schema, dataset.groups)

    @classmethod
    def _build(
        cls,
        ratios: pd.DataFrame,
        levels: Indices,
        weights: Floats | None,
        names: Sequence[str],
        specs: dict[str, ColumnSpec],
        constraints: Constraints,
        schema: Schema,
        groups: Indices | None = None,
    ) -> "Sample":
        values = read_values(ratios, specs)
        duplicates = _duplicates(values)
        # Numbered by their values, so that folds do not depend on the order of the rows.
        groups = group_rows(values, names) if groups is None else groups
        by_group = pd.DataFrame({"row": duplicates, "level": levels}).groupby(groups)
        keys = pd.concat([by_group.sum(), by_group["row"].min()], axis=1).to_numpy()
        groups = np.argsort(np.lexsort(keys.T))[np.unique(groups, return_inverse=True)[1]]
        firms = labels_of(names)
        weights = or_ones(weights, len(levels))
        return cls(values, levels, weights, firms, groups, duplicates, specs, constraints, schema)

    @property
    def good(self) -> Mask:
        """The mask of the rows whose grade counts as good."""
        return self.levels <= self.schema.worst_good

    @cached_property
    def ratios(self) -> pd.DataFrame:
        """The values as a table that a model can score."""
        columns: dict[str, Any] = dict(zip(self.specs, self.values.T, strict=True))
        for name, spec in self.specs.items():
            if spec.levels is not None:
                indices = np.nan_to_num(columns[name], nan=-1).astype(int)
                columns[name] = pd.Categorical.from_codes(indices, pd.Index(spec.levels, dtype=object))
        return pd.DataFrame(columns, copy=False)

    def values_of(self, names: Sequence[str]) -> Floats:
        """Return the columns of the candidate variables in `names`."""
        return self.values[:, list(map(list(self.specs).index, names))]

    def scores(self, score: Score) -> Floats:
        """Return the value of `score` for each row."""
        return score.of_values(self.values_of(score.variables))

    def take(self, rows: Mask | Indices) -> "Sample":
        """Return the sample of the rows that `rows`, a mask or indices, selects."""
        rows = np.arange(len(self.levels))[rows]
        arrays = {name: getattr(self, name)[rows] for name in BY_ROW}
        return replace(self, values=self.values.T.take(rows, axis=1).T, **arrays)  # each column in one piece

    @cached_property
    def order(self) -> Indices:
        """The rows in an order that rests on their values, and not on the table's order."""
        return np.argsort(self.duplicates * len(self.schema.grades) + self.levels, kind="stable")

    def drawn(self, most: int) -> Indices:
        """Return the indices of at most `most` rows of each class, the same rows in any table order."""
        return self.order[sample_rows(self.good[self.order], most, 0)]

    def merged(self, most: int | None = None, seed: int = 0) -> "Sample":
        """Return the sample in a fixed order, with repeated rows merged and their weights added up.

        Of the merged rows, at most `most` of each class are kept, drawn with `seed`.
        """
        keys = self.duplicates * len(self.schema.grades) + self.levels
        _, firsts, indices = np.unique(keys, return_index=True, return_inverse=True)
        kept = sample_rows(self.good[firsts], most, seed) if most else slice(None)
        return replace(self.take(firsts[kept]), weights=totals(indices, self.weights)[kept])

    def firms_by_kind(self, kinds: Indices, count: int) -> Floats:
        """Return the number of firms of each of `count` kinds, given each row's kind in `kinds`.

        A row with no firm counts as one, or as several if whole weights say how often it repeats.
        """
        named = self.firms >= 0
        repeats = self.weights if (self.weights % 1 == 0).all() else 1.0
        alone = totals(kinds, ~named * repeats, count)
        return alone + firms_by_kind(kinds[named], self.firms[named], count)


def _duplicates(values: Floats) -> Indices:
    """Numbers for the distinct rows, which neither units nor the order of rows or columns change."""
    ranks = np.array([np.unique(column, return_inverse=True)[1] for column in values.T])
    hashes = pd.util.hash_pandas_object(pd.DataFrame(ranks.T), index=False).to_numpy()
    _, firsts, indices = np.unique(hashes, return_index=True, return_inverse=True)
    # The hashes, which do depend on the order of columns, only break ties.
    return np.argsort(np.argsort((ranks[:, firsts] ** 2).sum(axis=0), kind="stable"))[indices]
