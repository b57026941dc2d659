"""A model's scale as text for the terminal."""

import numpy as np
import pandas as pd

from ratingopt.errors import option
from ratingopt.model.grades import Scale
from ratingopt.model.rating_model import RatingModel
from ratingopt.settings.master_scale import percent


def grade_table(new: RatingModel, old: RatingModel, ratios: pd.DataFrame) -> str:
    """Return a table of the rows of `ratios` and their mean probability in each grade of `new`.

    The probabilities of the `old` model stand beside them.
    """
    scores = new.scores(ratios)[~new.withheld(ratios)]
    indices, count = new.scale.indices(scores), len(new.scale.names)
    rows = np.bincount(indices, minlength=count)
    table = {"Grade": list(new.scale.names), "Rows": [f"{each:,}" for each in rows]}
    for heading, scale in (("Mean probability", new.scale), ("Before", old.scale)):
        if scale.has_probabilities:
            sums = np.bincount(indices, scale.probabilities(scores), count)
            table[heading] = [
                f"{total / size:.2%}" if size else "" for total, size in zip(sums, rows, strict=True)
            ]
    changed = (new.scale.grades(scores) != old.scale.grades(scores)).sum()
    return (
        f"{pd.DataFrame(table).to_string(index=False)}\nGrades that change: {changed:,} of {len(scores):,}."
    )


def floor_note(scale: Scale) -> str | None:
    """Return a note on the master grades of `scale` whose probability is below its floor, or None."""
    names = [grade.name for grade in scale.master if grade.probability < scale.floor]
    if not names:
        return None
    return (
        f"The master scale's PD is below the floor for {', '.join(names)}. "
        f"No firm gets a probability under {percent(scale.floor)} unless {option('pd_floor')} is lowered."
    )
