"""Named sets of variables side by side, on the same folds."""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from ratingopt.sweep.grid import Cell
from ratingopt.sweep.outcome import CellResult
from ratingopt.sweep.running import Sweep
from ratingopt.validation.metrics import UPPER_TAIL, Estimate

SEARCH = "(the search's own choice)"


class Standing(NamedTuple):
    """The best cell of one set, or of the search."""

    name: str
    cell: Cell
    outcome: CellResult
    lag: Estimate | None  # its AUC less the best's, fold by fold; None for the best, and without folds

    @property
    def verdict(self) -> str:
        """How this set compares with the best one, in words."""
        if not self.outcome.auc_folds:
            return "not tested"
        if self.lag is None:
            return "best"
        return "clearly worse" if self.lag.high < 0 else "within noise of the best"


def standings(sweep: Sweep) -> list[Standing]:
    """Return the standings of the sets in `sweep`, best first. It is empty without a named set."""
    if not any(cell.variable_set for cell in sweep.outcomes):
        return []

    def merit(cell: Cell) -> tuple[float, float]:
        return sweep.outcomes[cell].auc_validation or 0, sweep.outcomes[cell].auc_train or 0

    leaders: dict[str, Cell] = {}
    for cell in sorted(sweep.outcomes, key=merit, reverse=True):
        leaders.setdefault(cell.variable_set.name if cell.variable_set else SEARCH, cell)
    best = sweep.outcomes[next(iter(leaders.values()))]
    return [
        Standing(name, cell, sweep.outcomes[cell], _lag(sweep.outcomes[cell], best))
        for name, cell in leaders.items()
    ]


def _lag(outcome: CellResult, best: CellResult) -> Estimate | None:
    """Return the lag in AUC behind the best, with Student's interval over the folds."""
    if outcome is best or not outcome.auc_folds:
        return None
    gaps = np.subtract(outcome.auc_folds, best.auc_folds)
    mean, reach = (
        float(gaps.mean()),
        float(stdtrit(len(gaps) - 1, UPPER_TAIL) * gaps.std(ddof=1) / len(gaps) ** 0.5),
    )
    return Estimate(mean, mean - reach, mean + reach)
