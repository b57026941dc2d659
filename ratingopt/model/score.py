"""The score as a function of raw columns, and what each column does to it.

A contribution is measured from the typical firm m, which has the training median of every column:

    r(x) = r(m) + sum over p of (x_p - m_p) (b + B (x + m))_p

So two columns share their product equally, and the terms are the score's exact Shapley values.
The effect of a blank or of a level is added to its own column's term. The typical firm has neither.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from ratingopt.arrays import Floats, Indices, Mask
from ratingopt.dataset.column_spec import ColumnSpec
from ratingopt.dataset.derivation import Derivation
from ratingopt.errors import InputError
from ratingopt.model.classifier import Coefficients
from ratingopt.model.effects import Effects, kind_count, kinds_of
from ratingopt.model.scaling import CLIP, Scaling, scale
from ratingopt.tables.derived.computing import with_derived

CURVE_POINTS = 41
# A slope below this share of the variable's coefficients is a solver's rounding, and has no sign.
LEVEL = 1e-6


class Curve(NamedTuple):
    """How the typical firm's score changes as one column moves over its usual range."""

    values: Floats  # in the column's own units
    effects: Floats
    turn: float | None  # the value at which the effect turns round


def read_values(ratios: pd.DataFrame, specs: Mapping[str, ColumnSpec]) -> Floats:
    """Return the columns of `ratios` that `specs` names, as a matrix. A missing one raises InputError."""
    if missing := [name for name in specs if name not in ratios]:
        raise InputError(f"The model needs these columns: {', '.join(missing)}.")
    columns = [spec.numbers(ratios[name]) for name, spec in specs.items()]
    return np.array(columns).reshape(len(specs), len(ratios)).T


@dataclass(frozen=True, eq=False)
class Score:
    """The score as a function of a table's raw columns.

    Methods take `ratios`, a table with the variables' names, in which NaN is a blank. They give one row for
    each of its rows and, where they give a matrix, one column for each variable. A derived variable is
    computed from its inputs, and read by its own name only if the table lacks them.
    """

    variables: tuple[str, ...]
    specs: tuple[ColumnSpec, ...]
    scalings: tuple[Scaling, ...]
    effects: tuple[Effects, ...]
    b: Floats
    B: Floats
    derivation: Derivation = field(default_factory=Derivation)  # of those variables that are computed

    def __post_init__(self) -> None:
        for spec, effects in zip(self.specs, self.effects, strict=True):
            if len(effects.by_kind) != kind_count(spec) or not np.isfinite(effects.by_kind).all():
                raise ValueError("Each level needs one finite effect.")

    @property
    def is_text(self) -> Mask:
        """Whether each variable holds levels of text."""
        return np.array([spec.is_text for spec in self.specs], bool)

    @property
    def fills(self) -> Floats:
        """Each variable's median in the fit."""
        return np.array([scaling.fill for scaling in self.scalings])

    @property
    def typical(self) -> Floats:
        """The typical firm m, which has every variable's median, as one scaled row."""
        return scale(self.fills[None], self.scalings)

    @property
    def base(self) -> float:
        """The typical firm's score."""
        return float(self._form(self.typical)[0])

    @property
    def sizes(self) -> Floats:
        """The size of each variable's coefficients and effects. It is zero if they change no score."""
        added = [np.abs(effects.by_kind).max() for effects in self.effects]
        return np.abs(self.b) + np.abs(self.B).sum(axis=1) + added

    @property
    def blank_effects(self) -> Floats:
        """How the typical firm's score changes if each variable alone is blank."""
        x = self.typical.repeat(len(self.b), axis=0)
        np.fill_diagonal(x, scale(np.full(self.typical.shape, np.nan), self.scalings))
        changes = self._form(x) - self.base + [effects.blank for effects in self.effects]
        return np.asarray(changes * (np.abs(changes) > 1e-12))

    def values(self, ratios: pd.DataFrame) -> Floats:
        """Return the variables of `ratios` as unscaled numbers. A level of text gives its index."""
        specs = dict(zip(self.variables, self.specs, strict=True))
        return read_values(with_derived(ratios, self.derivation, specs), specs)

    def scaled(self, ratios: pd.DataFrame) -> Floats:
        """Return the variables of `ratios` after scaling."""
        return scale(self.values(ratios), self.scalings)

    def added(self, ratios: pd.DataFrame) -> Floats:
        """Return what each blank and each level of text in `ratios` adds to the score."""
        return self._added(self.values(ratios))

    def blank(self, ratios: pd.DataFrame) -> Mask:
        """Mark the values of `ratios` that are blank."""
        return np.isnan(self.values(ratios))

    def clipped(self, ratios: pd.DataFrame) -> Mask:
        """Mark the values of `ratios` that are clipped, because they lie beyond their scaling's limits."""
        values = self.values(ratios)
        low, high = np.array([scaling.limits for scaling in self.scalings]).T
        return ((values < low) | (values > high)) & ~self.is_text & ~self.apart(values).any(axis=0)

    def unseen(self, ratios: pd.DataFrame) -> Mask:
        """Mark the levels in `ratios` that no fitted row had."""
        return (self.values(ratios) == [len(each.levels) for each in self.effects]) & self.is_text

    def scores(self, ratios: pd.DataFrame) -> Floats:
        """Return the score of each row of `ratios`. A higher score is more creditworthy."""
        return self.of_values(self.values(ratios))

    def of_values(self, values: Floats) -> Floats:
        """The scores of rows that `values` has read."""
        return self._form(scale(values, self.scalings)) + self._added(values).sum(axis=1)

    def contributions(self, ratios: pd.DataFrame) -> Floats:
        """Return each variable's term for `ratios`. Each row adds up to its score less `base`."""
        values, typical = self.values(ratios), self.typical
        x = scale(values, self.scalings)
        return (x - typical) * (self.b + (x + typical) @ self.B) + self._added(values)

    def worst_scores(self, ratios: pd.DataFrame) -> Floats:
        """The scores if each blank and each unseen level hid the worst value, or as they stand if lower."""
        x, added, missing = self.scaled(ratios), self.added(ratios), self.blank(ratios) | self.unseen(ratios)
        scores = self._form(x) + added.sum(axis=1)
        for index in np.flatnonzero(missing.any(axis=0)).tolist():
            rows, scaling = missing[:, index], self.scalings[index]
            low, high = scaling.extent
            if not np.isfinite(high - low):  # an unclipped scaling has no worst value
                continue
            x[rows, index] = self._worst_values(x[rows], index, low, high)
            added[rows, index] = min(self.effects[index].levels, default=0.0)
        return np.minimum(scores, self._form(x) + added.sum(axis=1))

    def worst_moves(self, x: Floats, low: Floats, high: Floats) -> Floats:
        """For one scaled firm, the change if each variable alone takes its worst value in a range."""
        moved = x.repeat(len(self.b), axis=0)
        for index in range(len(self.b)):
            moved[index, index] = self._worst_values(x, index, low[index], high[index])[0]
        return np.minimum(0.0, self._form(moved) - self._form(x))

    def signs(self, ratios: pd.DataFrame) -> Floats:
        """1 where a somewhat higher value would raise the score, -1 where it would lower it, and else 0."""
        values, slopes = self.values(ratios), self.b + 2 * self.scaled(ratios) @ self.B
        signs = np.sign(slopes) * (np.abs(slopes) > LEVEL * self.sizes)
        for column, raw, scaling in zip(signs.T, values.T, self.scalings, strict=True):
            if (turn := scaling.turn) is not None:
                column *= np.where((raw < turn.value) == turn.peak, 1, -1)
        return signs * ~np.isnan(values) * ~self.apart(values).any(axis=0)

    def shares(self, ratios: pd.DataFrame) -> Floats:
        """Each variable's part of all contributions, whatever their signs."""
        sizes = np.abs(self.contributions(ratios)).sum(axis=0)
        return sizes / (sizes.sum() or 1.0)

    def states(self, ratios: pd.DataFrame) -> tuple[list[str], Indices]:
        """Values in words, such as "high Debt": all the phrases, and each value's index among them."""
        phrases: list[str] = []
        values = self.values(ratios)
        negative, zero = self.apart(values)
        numeric = np.select([np.isnan(values), negative, zero], [4, 3, 2], values > self.fills)
        indices = np.empty(values.shape, np.int64)
        for index, (name, spec) in enumerate(zip(self.variables, self.specs, strict=True)):
            if spec.levels is None:
                words = [f"{word} {name}" for word in ("low", "high", "zero", "negative")]
                kinds = numeric[:, index]
            else:
                words = [*(f"{name} {level}" for level in spec.levels), f"unseen {name}"]
                kinds = kinds_of(values[:, index], spec)
            indices[:, index] = len(phrases) + kinds
            phrases += [*words, f"blank {name}"]
        return phrases, indices

    def curve(self, name: str, ratios: pd.DataFrame) -> Curve:
        """Return the effect of the numeric variable `name` over its values in `ratios`, less the wildest."""
        index = self.variables.index(name)
        scaling, values = self.scalings[index], self.values(ratios)
        on_curve = ~np.isnan(values) & ~self.apart(values).any(axis=0)
        known = values[on_curve[:, index], index].clip(*scaling.limits)
        known = known if len(known) else np.array([scaling.fill])
        points = np.unique(np.quantile(known, np.linspace(CLIP, 1 - CLIP, CURVE_POINTS), method="nearest"))
        if len(points) == 1:
            points = np.unique([known.min(), known.max()])
        turn = self._turn(index, points[0], points[-1]) if len(points) > 2 or scaling.turn else None
        if turn is not None:
            points = np.union1d(points, [turn])
        return Curve(points, self._form(self._moved(index, points)) - self.base, turn)

    def _added(self, values: Floats) -> Floats:
        added = np.zeros(values.shape, order="F")
        for index, (spec, effects) in enumerate(zip(self.specs, self.effects, strict=True)):
            if effects.by_kind.any():
                added[:, index] = effects.by_kind[kinds_of(values[:, index], spec)]
        return added

    def _form(self, x: Floats) -> Floats:
        return Coefficients(np.arange(len(self.b)), self.b, self.B).scores(x)

    def apart(self, values: Floats) -> Mask:
        """Two tables: the negative values, and the zeros, that have scaled values of their own."""
        negative, zero = np.array(
            [(each.negative is not None, each.zero is not None) for each in self.scalings], bool
        ).T
        return np.array([(values < 0) & negative, (values == 0) & zero])

    def _worst_values(self, x: Floats, index: int, low: float, high: float) -> Floats:
        """For each scaled firm, the value of one variable between `low` and `high` that scores least."""
        square = self.B[index, index]
        slopes = self.b[index] + 2 * (x @ self.B[index] - square * x[:, index])
        if square > 0:
            return np.clip(-slopes / (2 * square), low, high)
        return np.where(slopes + square * (low + high) > 0, low, high)

    def _moved(self, index: int, values: Floats) -> Floats:
        """The typical firm, scaled, with each of these values on one column's curve."""
        x = self.typical.repeat(len(values), axis=0)
        x[:, index] = self.scalings[index].curve(values)
        return x

    def _turn(self, index: int, low: float, high: float) -> float | None:
        from scipy.optimize import brentq  # slow to load, and scoring does not need it

        def slope(value: float) -> float:
            return float(self.b[index] + 2 * self.B[index] @ self._moved(index, np.array([value]))[0])

        if (turn := self.scalings[index].turn) is not None:
            return turn.value if self.sizes[index] else None
        ends = np.array([slope(low), slope(high)])
        if ends.prod() >= 0 or np.abs(ends).min() <= LEVEL * self.sizes[index]:
            return None
        return float(brentq(slope, low, high, xtol=1e-12 * (high - low), disp=False))
