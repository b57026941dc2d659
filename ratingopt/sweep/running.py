"""Fitting the cells that the journal lacks."""

import logging
from collections import Counter
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from ratingopt.dataset.dataset import Dataset
from ratingopt.optimize.methods import solvers_ready
from ratingopt.runtime.parallel import DIED, in_processes
from ratingopt.settings import Settings
from ratingopt.sweep.grid import QUICKEST_FIRST, Cell
from ratingopt.sweep.journal import Journal
from ratingopt.sweep.outcome import FAILED, UNFINISHED, CellResult, fit_cell
from ratingopt.training.sample import Sample

log = logging.getLogger(__name__)

CRASHED = CellResult(FAILED, note=DIED)


@dataclass(frozen=True, eq=False)
class Sweep:
    """The outcome of every cell of a grid, with the table and the settings that they share."""

    dataset: Dataset
    settings: Settings  # those that the cells share
    outcomes: dict[Cell, CellResult]
    reused: set[Cell]

    @cached_property
    def statuses(self) -> Counter[str]:
        """The number of cells with each status."""
        return Counter(outcome.status for outcome in self.outcomes.values())

    @cached_property
    def methods(self) -> list[str]:
        """The methods of the grid, in the order of its cells."""
        return list(dict.fromkeys(cell.method for cell in self.outcomes))

    @cached_property
    def problems(self) -> list[Cell]:
        """One cell for each classifier, q and S."""
        return [cell for cell in self.outcomes if cell.method == self.methods[0]]

    @property
    def best(self) -> Cell | None:
        """The cell with the highest AUC on unseen firms, or None if no cell was tested.

        Ties go to fewer variables, then to the lower f.
        """
        merits = {
            cell: (each.auc_validation, -cell.size, -(each.objective or 0))
            for cell, each in self.outcomes.items()
            if each.auc_validation is not None
        }
        return max(merits, key=merits.__getitem__, default=None)

    def leader(self, cell: Cell) -> CellResult:
        """Return the outcome with the least f among all methods on the problem of `cell`."""
        rivals = [self.outcomes[cell._replace(method=method)] for method in self.methods]
        return min(rivals, key=lambda each: float("inf") if each.objective is None else each.objective)

    def relative_error(self, cell: Cell) -> float | None:
        """Return the share by which the f of `cell` exceeds the least that any method found.

        Returns None if there is only one method, or if the share cannot be worked out.
        """
        own, least = self.outcomes[cell].objective, self.leader(cell).objective
        if own is None or least is None or len(self.methods) == 1:
            return None
        return 0.0 if own == least else own / least - 1 if least else None


def run_sweep(dataset: Dataset, cells: list[Cell], shared: Settings, journal_path: Path) -> Sweep:
    """Fit the cells that the journal lacks. Ctrl-C ends it early, and leaves the rest unfinished.

    Parameters
    ----------
    dataset : The table, as read.
    cells : The grid.
    shared : The settings that all cells have in common.
    journal_path : The file that keeps finished cells between runs.
    """
    journal = Journal(journal_path, dataset.rows.sha256)
    outcomes = {cell: journal.find(cell.settings(shared)) or CellResult(UNFINISHED) for cell in cells}
    reused = {cell for cell in cells if outcomes[cell].finished}
    waiting = [cell for cell in cells if cell not in reused]
    waiting.sort(key=lambda cell: QUICKEST_FIRST.index(cell.method))
    settings = [cell.settings(shared) for cell in waiting]
    work = partial(fit_cell, Sample.from_dataset(dataset))
    try:
        if waiting:
            # Compiles once for all workers, and finds a missing solver before any cell does.
            with solvers_ready(settings[0]):
                log.info("Cells: %d of %d; Ctrl-C stops", len(reused), len(cells))
        with closing(in_processes(work, settings, shared.jobs)) as finishing:
            for count, (index, outcome) in enumerate(finishing, len(reused) + 1):
                outcomes[waiting[index]] = outcome or CRASHED
                if outcome and outcome.finished:
                    journal.add(settings[index], outcome)
                log.info("Cells: %d of %d; Ctrl-C stops", count, len(cells))
    except KeyboardInterrupt:
        if not any(outcome.finished for outcome in outcomes.values()):
            raise  # an earlier workbook is worth more than an empty one
    return Sweep(dataset, shared, outcomes, reused)
