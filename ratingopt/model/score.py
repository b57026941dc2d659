"""The score as a function of raw columns, and what each column does to it.

A contribution is measured from the typical firm m, which has the training median of every column:

    r(x) = r(m) + sum over p of (x_p - m_p) (b + B (x + m))_p

So two columns share their product equally, and the terms are the score's exact Shapley values.
The effect of a blank or of a level is added to its own column's term. The typical firm has neither.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from ratingopt.arrays import Flags, Floats, Indices
from ratingopt.errors import InputError
from ratingopt.model.classifier import Coefficients
from ratingopt.model.effects import Effects, kind_count, kinds_of
from ratingopt.model.scaling import CLIP, Scaling, scale
from ratingopt.tables.reading import Reading

CURVE_POINTS = 41
# A slope below this share of the variable's coefficients is a solver's rounding, and has no sign.
LEVEL = 1e-6


class Curve(NamedTuple):
    """How the typical firm's score changes as one column moves over its usual range."""

    values: Floats  # in the column's own units
    effects: Floats
    turn: float | None  # the value at which the effect turns round


def read_values(ratios: pd.DataFrame, readings: Mapping[str, Reading]) -> Floats:
    if missing := [name for name in readings if name not in ratios]:
        raise InputError(f"The model needs these columns: {', '.join(missing)}.")
    columns = [reading.numbers(ratios[name]) for name, reading in readings.items()]
    return np.array(columns).reshape(len(readings), len(ratios)).T


@dataclass(frozen=True, eq=False)
class Score:
    """Methods take a table with the variables' names, in which NaN is a blank.

    They give one row for each of its rows and, where they give a matrix, one column for each variable.
    """

    variables: tuple[str, ...]
    readings: tuple[Reading, ...]
    scalings: tuple[Scaling, ...]
    effects: tuple[Effects, ...]
    b: Floats
    B: Floats

    def __post_init__(self) -> None:
        for reading, effects in zip(self.readings, self.effects, strict=True):
            if len(effects.by_kind) != kind_count(reading) or not np.isfinite(effects.by_kind).all():
                raise ValueError("Each level needs one finite effect.")

    @property
    def is_text(self) -> Flags:
        return np.array([reading.is_text for reading in self.readings], bool)

    @property
    def fills(self) -> Floats:
        """The medians."""
        return np.array([scaling.fill for scaling in self.scalings])

    @property
    def typical(self) -> Floats:
        """m, as one row."""
        return scale(self.fills[None], self.scalings)

    @property
    def base(self) -> float:
        """The typical firm's score."""
        return float(self._form(self.typical)[0])

    @property
    def sizes(self) -> Floats:
        """Zero for a variable that changes no score."""
        added = [np.abs(effects.by_kind).max() for effects in self.effects]
        return np.abs(self.b) + np.abs(self.B).sum(axis=1) + added

    def values(self, ratios: pd.DataFrame) -> Floats:
        return read_values(ratios, dict(zip(self.variables, self.readings, strict=True)))

    def scaled(self, ratios: pd.DataFrame) -> Floats:
        return scale(self.values(ratios), self.scalings)

    def added(self, ratios: pd.DataFrame) -> Floats:
        """By blanks and levels."""
        added = self.values(ratios)
        for column, reading, effects in zip(added.T, self.readings, self.effects, strict=True):
            column[:] = effects.by_kind[kinds_of(column, reading)]
        return added

    def blank(self, ratios: pd.DataFrame) -> Flags:
        return np.isnan(self.values(ratios))

    def clipped(self, ratios: pd.DataFrame) -> Flags:
        values = self.values(ratios)
        low, high = np.array([scaling.limits for scaling in self.scalings]).T
        return ((values < low) | (values > high)) & ~self.is_text

    def unseen(self, ratios: pd.DataFrame) -> Flags:
        """Levels that no fitted row had."""
        return (self.values(ratios) == [len(each.levels) for each in self.effects]) & self.is_text

    def scores(self, ratios: pd.DataFrame) -> Floats:
        """Higher is more creditworthy."""
        return self._form(self.scaled(ratios)) + self.added(ratios).sum(axis=1)

    def contributions(self, ratios: pd.DataFrame) -> Floats:
        """Each row adds up to its score less `base`."""
        x, typical = self.scaled(ratios), self.typical
        return (x - typical) * (self.b + (x + typical) @ self.B) + self.added(ratios)

    def signs(self, x: Floats) -> Floats:
        """At scaled points: 1 where a higher value would raise the score, -1 where lower it, else 0."""
        slopes = self.b + 2 * x @ self.B
        return np.sign(slopes) * (np.abs(slopes) > LEVEL * self.sizes)

    def shares(self, ratios: pd.DataFrame) -> Floats:
        """Each variable's part of all contributions, whatever their signs."""
        sizes = np.abs(self.contributions(ratios)).sum(axis=0)
        return sizes / (sizes.sum() or 1.0)

    def states(self, ratios: pd.DataFrame) -> tuple[list[str], Indices]:
        """Values in words, such as "high Debt": all the phrases, and the place among them of each value's."""
        phrases: list[str] = []
        values, high = self.values(ratios), self.scaled(ratios) > self.typical
        places = np.empty(values.shape, np.int64)
        for place, (name, reading) in enumerate(zip(self.variables, self.readings, strict=True)):
            kinds = kinds_of(values[:, place], reading)
            if reading.levels is None:
                words, kinds = [f"low {name}", f"high {name}"], np.where(kinds, 2, high[:, place])
            else:
                words = [*(f"{name} {level}" for level in reading.levels), f"unseen {name}"]
            places[:, place] = len(phrases) + kinds
            phrases += [*words, f"blank {name}"]
        return phrases, places

    def curve(self, name: str, ratios: pd.DataFrame) -> Curve:
        """For a column of numbers, over the values that `ratios` holds, short of the wildest."""
        place = self.variables.index(name)
        column = self.readings[place].numbers(ratios[name])
        known = column[~np.isnan(column)].clip(*self.scalings[place].limits)
        values = np.unique(np.quantile(known, np.linspace(CLIP, 1 - CLIP, CURVE_POINTS), method="nearest"))
        if len(values) == 1:
            values = np.unique([known.min(), known.max()])
        turn = self._turn(place, values[0], values[-1]) if len(values) > 2 else None
        if turn is not None:
            values = np.union1d(values, [turn])
        return Curve(values, self._form(self._moved(place, values)) - self.base, turn)

    def _form(self, x: Floats) -> Floats:
        return Coefficients(np.arange(len(self.b)), self.b, self.B).scores(x)

    def _moved(self, place: int, values: Floats) -> Floats:
        """The typical firm, scaled, with each of these values in one column."""
        x = self.typical.repeat(len(values), axis=0)
        x[:, place] = self.scalings[place].apply(values)
        return x

    def _turn(self, place: int, low: float, high: float) -> float | None:
        from scipy.optimize import brentq  # slow to load, and scoring does not need it

        def slope(value: float) -> float:
            return float(self.b[place] + 2 * self.B[place] @ self._moved(place, np.array([value]))[0])

        if self.signs(self._moved(place, np.array([low, high])))[:, place].prod() >= 0:
            return None
        return float(brentq(slope, low, high, xtol=1e-12 * (high - low), disp=False))
