"""What a model remembers of its fitted rows, for later reviews and for advice on a grade."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ratingopt.arrays import Floats
from ratingopt.model.fitted_rows import FittedRows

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
    def of(cls, values: Floats, scores: Floats) -> "Baseline":
        """From the fitted rows' scores, and their `values` of the model's variables."""
        return cls(FittedRows.of(values), _percentiles(scores), tuple(map(_percentiles, values.T)))

    def saved(self) -> dict[str, Any]:
        """As JSON holds it."""
        return {
            "auc": self.auc,
            "score_percentiles": self.score_percentiles.tolist(),
            "percentiles": [each.tolist() for each in self.percentiles],
            "rows": self.rows.saved(),
        }

    @classmethod
    def restored(cls, saved: dict[str, Any]) -> "Baseline":
        """From what `saved` gave."""
        return cls(
            FittedRows.restored(saved["rows"]),
            np.array(saved["score_percentiles"], float),
            tuple(np.array(each, float) for each in saved["percentiles"]),
            tuple(map(float, saved["auc"])),
        )


def _percentiles(values: Floats) -> Floats:
    known = np.sort(values[~np.isnan(values)])
    return known[(PERCENTILES * len(known)).astype(int)] if len(known) else known
