"""What people add to the model's grade: notches, and then a cap.

Grades are indices on the ladder, best first. A notch moves a grade to the next of the rungs:

    final = max(rung(clip(rung's position - notches, first, last)), min(cap, last rung))
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ratingopt.arrays import Floats, Indices
from ratingopt.dataset.ratings import GRADES, UNRATED
from ratingopt.model.rating_model import RatingModel

NO_CAP = UNRATED  # below every index, so it never binds


@dataclass(frozen=True, eq=False)
class Ladder:
    """The grades that an override can give.

    `names` holds them, best first. `rungs` are the indices of those that notches step along: all of them,
    unless the model knows whole letters only. Neither reaches an agency's D, which is an event.
    """

    names: tuple[str, ...]
    rungs: Indices

    @classmethod
    def of(cls, model: RatingModel) -> "Ladder":
        """The whole scale of the given ratings, or else the master scale, or else the model's own grades."""
        if not model.schema.is_ratings:
            own = (
                tuple(grade.name for grade in model.scale.master if grade.probability < 1)
                or model.scale.names
            )
            return cls(own, np.arange(len(own)))
        names = GRADES[:-1] if model.schema.grades == GRADES else model.schema.grades
        return cls(names, np.unique(model.coarse(np.arange(len(names)))))

    def indices(self, model: RatingModel, scores: Floats) -> Indices:
        """The model's grade of each score. A grade that the ladder lacks, such as D, comes after its last."""
        return model.scale.levels(scores, self.names_with(model))

    def names_with(self, model: RatingModel) -> tuple[str, ...]:
        """The names of the `indices`."""
        return tuple(dict.fromkeys([*self.names, *model.scale.names]))

    def final(self, grades: Indices, notches: Indices, caps: Indices) -> Indices:
        """`grades` moved up by positive `notches`, to no better than `caps`, which may be NO_CAP."""
        positions = (np.searchsorted(self.rungs, grades) - notches).clip(0, len(self.rungs) - 1)
        # A model of format 1 may itself give D. No notch moves a grade to it, or away from it.
        notched = np.where(grades < len(self.names), self.rungs[positions], grades)
        return np.maximum(notched, np.minimum(caps, len(self.names) - 1))


def final_grades(model: RatingModel, ratios: pd.DataFrame, notches: Indices, caps: Indices) -> list[str]:
    """Each row's grade after its overrides, or an empty string where the model withholds its grade.

    Parameters
    ----------
    model, ratios : The model, and a table that it can score.
    notches : Whole numbers, one for each row. A positive one is an upgrade.
    caps : For each row, the index in `Ladder.of(model).names` of its best possible grade, or NO_CAP.
    """
    ladder = Ladder.of(model)
    names, final = (
        ladder.names_with(model),
        ladder.final(ladder.indices(model, model.scores(ratios)), notches, caps),
    )
    return list(np.where(model.withheld(ratios), "", np.array(names, object)[final]).tolist())
