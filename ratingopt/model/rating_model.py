"""A fitted model: everything that it takes to score a firm from its raw ratios."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ratingopt.arrays import Floats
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

    def scores(self, ratios: pd.DataFrame) -> Floats:
        """r(x) for each row. Higher is more creditworthy."""
        return Coefficients(np.arange(len(self.b)), self.b, self.B).scores(self.scaled(ratios))
