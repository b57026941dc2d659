"""From a score to a grade and, for a two-valued target, to a default probability."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ratingopt.arrays import Floats, Indices
from ratingopt.dataset.ratings import GRADES
from ratingopt.model.polyline import Polyline


@dataclass(frozen=True)
class Scale:
    names: tuple[str, ...]  # best first
    cutoffs: tuple[float, ...]  # the lowest score of each grade but the last
    log_odds: Polyline | None = None  # of being good, by score; only for a two-valued target
    letters_only: bool = False  # the ratings had no + or -, so a notch is a whole letter

    def __post_init__(self) -> None:
        if len(self.names) != len(self.cutoffs) + 1 or not (np.diff(self.cutoffs) < 0).all():
            raise ValueError("Grades need falling cut-offs between them.")
        if self.log_odds and (self.log_odds.slopes < 0).any():
            raise ValueError("The odds of being good must rise with the score.")

    def indices(self, scores: Floats) -> Indices:
        """Each score's index in `names`."""
        return np.searchsorted(-np.array(self.cutoffs), -scores)

    def grades(self, scores: Floats) -> NDArray[np.object_]:
        """Each score's grade."""
        return np.array(self.names, object)[self.indices(scores)]

    def probabilities(self, scores: Floats) -> Floats:
        """Of default. A scale of ratings has none."""
        return 1 / (1 + np.exp(self.log_odds(scores))) if self.log_odds else np.full(len(scores), np.nan)

    def levels(self, scores: Floats, grades: tuple[str, ...]) -> Indices:
        """Each score's index on the user's whole scale of ratings, of which `names` is a part."""
        return np.array([grades.index(name) for name in self.names])[self.indices(scores)]


def letters(grades: tuple[str, ...]) -> Indices | None:
    """For each grade of an agency's scale, the index of its plain letters. None for any other scale."""
    if grades != GRADES:
        return None
    return np.array([GRADES.index(grade.rstrip("+-")) for grade in GRADES])
