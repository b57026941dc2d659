"""A fitted model: everything that it takes to score a firm from its raw ratios."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ratingopt.arrays import Flags, Floats
from ratingopt.errors import InputError
from ratingopt.model.classifier import Coefficients, Shape
from ratingopt.model.scaling import Scaling, scale


@dataclass(frozen=True, eq=False)
class RatingModel:
    variables: tuple[str, ...]
    scalings: tuple[Scaling, ...]
    b: Floats
    B: Floats
    shape: Shape
    q: float
    good_means: str

    def scaled(self, ratios: pd.DataFrame) -> Floats:
        """The model's variables, found by name and scaled. NaN is a blank."""
        if missing := [name for name in self.variables if name not in ratios]:
            raise InputError(f"The model needs these columns: {', '.join(missing)}.")
        return scale(ratios[list(self.variables)].to_numpy(float), self.scalings)

    def clipped(self, ratios: pd.DataFrame) -> Flags:
        """Which values of the model's variables lie beyond their limits."""
        values = ratios[list(self.variables)].to_numpy(float)
        low, high = np.array([(scaling.low, scaling.high) for scaling in self.scalings], float).T
        return (values < low) | (values > high)

    def scores(self, ratios: pd.DataFrame) -> Floats:
        """r(x) for each row. Higher is more creditworthy."""
        return Coefficients(np.arange(len(self.b)), self.b, self.B).scores(self.scaled(ratios))
