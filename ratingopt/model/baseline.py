"""What a model remembers of its fitted rows, for later reviews and for advice on a grade."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ratingopt.arrays import Floats
from ratingopt.model.fitted_rows import FittedRows, own_values
from ratingopt.model.score import Score

PERCENTILES = np.arange(1, 100) / 100


@dataclass(frozen=True, eq=False)
class Baseline:
    """The fitted rows, in brief. Each percentile is a value that a row had."""

    rows: FittedRows
    score_percentiles: Floats
    percentiles: tuple[Floats, ...]  # of each variable; empty if it had no value
    auc: tuple[float, ...] = ()  # on unseen firms, with its interval's ends; empty without validation

    def __post_init__(self) -> None:
        sizes = {len(each) for each in (self.score_percentiles, *self.percentiles)}
        if not sizes <= {0, len(PERCENTILES)} or len(self.auc) not in (0, 3):
            raise ValueError("A percentile or an end of an interval is missing.")

    @classmethod
    def of(cls, score: Score, ratios: pd.DataFrame) -> "Baseline":
        """Return the baseline of `score` on `ratios`, the table that it was fitted on."""
        percentiles = tuple(map(_percentiles, score.values(ratios).T))
        return cls(FittedRows.of(own_values(score, ratios)), _percentiles(score.scores(ratios)), percentiles)

    def saved(self) -> dict[str, Any]:
        """Return the baseline as a dictionary that JSON can hold."""
        return {
            "auc": self.auc,
            "score_percentiles": self.score_percentiles.tolist(),
            "percentiles": [each.tolist() for each in self.percentiles],
            "rows": self.rows.saved(),
        }

    @classmethod
    def restored(cls, saved: dict[str, Any]) -> "Baseline":
        """Rebuild a baseline from the dictionary `saved`."""
        return cls(
            FittedRows.restored(saved["rows"]),
            np.array(saved["score_percentiles"], float),
            tuple(np.array(each, float) for each in saved["percentiles"]),
            tuple(map(float, saved["auc"])),
        )


def _percentiles(values: Floats) -> Floats:
    known = np.sort(values[~np.isnan(values)])
    return known[(PERCENTILES * len(known)).astype(int)] if len(known) else known
