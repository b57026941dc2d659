"""From a score to a grade and a default probability."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ratingopt.arrays import Floats, Indices
from ratingopt.dataset.ratings import GRADES
from ratingopt.model.polyline import Polyline
from ratingopt.settings.master_scale import MasterScale


@dataclass(frozen=True)
class Scale:
    """The grades of a score, and its default probabilities.

    With `log_odds`, a firm's probability is max(floor, 1 / (1 + exp(log_odds(score)))). Without, it is its
    grade's entry in `grade_probabilities`, and a scale that has neither gives no probability.
    """

    names: tuple[str, ...]  # best first
    cutoffs: tuple[float, ...]  # the lowest score of each grade but the last
    log_odds: Polyline | None = None  # of being good, by score; only for a two-valued target
    letters_only: bool = False  # the ratings had no + or -, so a notch is a whole letter
    floor: float = 0.0  # the least default probability
    # The master scale's probability for each of `names`, raised to the floor. Empty without a master scale.
    grade_probabilities: tuple[float, ...] = ()
    master: MasterScale = ()  # all of it, with any grades that no score reaches
    central_tendency: float | None = None  # the mean probability at calibration, if the user gave it

    def __post_init__(self) -> None:
        if len(self.names) != len(self.cutoffs) + 1 or not (np.diff(self.cutoffs) < 0).all():
            raise ValueError("Grades need falling cut-offs between them.")
        if self.log_odds and (self.log_odds.slopes < 0).any():
            raise ValueError("The odds of being good must rise with the score.")
        if len(self.grade_probabilities) not in (0, len(self.names)):
            raise ValueError("Each grade needs one probability.")
        if not all(0 <= each <= 1 for each in (self.floor, *self.grade_probabilities)):
            raise ValueError("A probability lies between 0 and 1.")

    @property
    def has_probabilities(self) -> bool:
        """Whether the scale gives default probabilities. One of ratings needs a master scale for that."""
        return bool(self.log_odds or self.grade_probabilities)

    def indices(self, scores: Floats) -> Indices:
        """Each score's index in `names`."""
        return np.searchsorted(-np.array(self.cutoffs), -scores)

    def grades(self, scores: Floats) -> NDArray[np.object_]:
        """Each score's grade."""
        return np.array(self.names, object)[self.indices(scores)]

    def probabilities(self, scores: Floats) -> Floats:
        """Each score's default probability, or NaN if the scale gives none."""
        if self.log_odds:
            return np.maximum(self.floor, 1 / (1 + np.exp(self.log_odds(scores))))
        if self.grade_probabilities:
            return np.array(self.grade_probabilities)[self.indices(scores)]
        return np.full(len(scores), np.nan)

    def levels(self, scores: Floats, grades: tuple[str, ...]) -> Indices:
        """Each score's index on the user's whole scale of ratings, of which `names` is a part."""
        return np.array([grades.index(name) for name in self.names])[self.indices(scores)]


def letters(grades: tuple[str, ...]) -> Indices | None:
    """Return the index of each grade's plain letters, or None unless `grades` are an agency's scale."""
    if grades != GRADES:
        return None
    return np.array([GRADES.index(grade.rstrip("+-")) for grade in GRADES])
