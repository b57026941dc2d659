"""The score as a function of raw columns, and what each column does to it.

A contribution is measured from the typical firm m, which has the training median of every column:

    r(x) = r(m) + sum over p of (x_p - m_p) (b + B (x + m))_p

So two columns share their product equally, and the terms are the score's exact Shapley values.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from ratingopt.arrays import Flags, Floats
from ratingopt.errors import InputError
from ratingopt.model.classifier import Coefficients
from ratingopt.model.scaling import CLIP, Scaling, scale

CURVE_POINTS = 41


class Curve(NamedTuple):
    """How the typical firm's score changes as one column moves over its usual range."""

    values: Floats  # in the column's own units
    effects: Floats
    turn: float | None  # the value at which the effect turns round


@dataclass(frozen=True, eq=False)
class Score:
    """Methods take a table with the variables' names, in which NaN is a blank.

    They give one row for each of its rows and, where they give a matrix, one column for each variable.
    """

    variables: tuple[str, ...]
    scalings: tuple[Scaling, ...]
    b: Floats
    B: Floats

    @property
    def typical(self) -> pd.DataFrame:
        return pd.DataFrame([[scaling.fill for scaling in self.scalings]], columns=list(self.variables))

    @property
    def base(self) -> float:
        """The typical firm's score."""
        return float(self.scores(self.typical)[0])

    def values(self, ratios: pd.DataFrame) -> Floats:
        if missing := [name for name in self.variables if name not in ratios]:
            raise InputError(f"The model needs these columns: {', '.join(missing)}.")
        return ratios[list(self.variables)].to_numpy(float)

    def scaled(self, ratios: pd.DataFrame) -> Floats:
        return scale(self.values(ratios), self.scalings)

    def blank(self, ratios: pd.DataFrame) -> Flags:
        return np.isnan(self.values(ratios))

    def clipped(self, ratios: pd.DataFrame) -> Flags:
        values = self.values(ratios)
        low, high = np.array([scaling.limits for scaling in self.scalings]).T
        return (values < low) | (values > high)

    def scores(self, ratios: pd.DataFrame) -> Floats:
        """r(x). Higher is more creditworthy."""
        return Coefficients(np.arange(len(self.b)), self.b, self.B).scores(self.scaled(ratios))

    def contributions(self, ratios: pd.DataFrame) -> Floats:
        """Each row adds up to its score less `base`."""
        x, typical = self.scaled(ratios), self.scaled(self.typical)
        return (x - typical) * (self.b + (x + typical) @ self.B)

    def shares(self, ratios: pd.DataFrame) -> Floats:
        """Each variable's part of all contributions, whatever their signs."""
        sizes = np.abs(self.contributions(ratios)).sum(axis=0)
        return sizes / (sizes.sum() or 1.0)

    def states(self, ratios: pd.DataFrame) -> list[list[str]]:
        """For each variable, each row's value in words, such as "high Debt"."""
        sides = np.where(self.blank(ratios), 2, self.scaled(ratios) > self.scaled(self.typical))
        return [
            np.array([f"low {name}", f"high {name}", f"blank {name}"], object)[side].tolist()
            for name, side in zip(self.variables, sides.T, strict=True)
        ]

    def curve(self, name: str, ratios: pd.DataFrame) -> Curve:
        """Over the values that `ratios` holds, short of the wildest."""
        place = self.variables.index(name)
        scaling, column = self.scalings[place], self.values(ratios)[:, place]
        known = column[~np.isnan(column)].clip(*scaling.limits)
        values = np.unique(np.quantile(known, np.linspace(CLIP, 1 - CLIP, CURVE_POINTS), method="nearest"))
        if len(values) == 1:
            values = np.unique([known.min(), known.max()])
        turn = self._turn(place, values[0], values[-1]) if len(values) > 2 else None
        if turn is not None:
            values = np.union1d(values, [turn])
        moved = self.typical.iloc[[0] * len(values)].assign(**{name: values})
        return Curve(values, self.scores(moved) - self.base, turn)

    def _turn(self, place: int, low: float, high: float) -> float | None:
        from scipy.optimize import brentq  # slow to load, and scoring does not need it

        typical = self.scaled(self.typical)[0]

        def slope(value: float) -> float:
            x = typical.copy()
            x[place] = self.scalings[place].apply(np.array([value]))[0]
            return float(self.b[place] + 2 * self.B[place] @ x)

        if slope(low) * slope(high) >= 0:
            return None
        return float(brentq(slope, low, high, xtol=1e-12 * (high - low), disp=False))
