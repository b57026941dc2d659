"""A sweep in brief: for scripts as JSON, and for the terminal."""

from dataclasses import asdict

from ratingopt.report.fit.facts import table_facts
from ratingopt.report.wording import counted
from ratingopt.sweep.comparison import Standing, standings
from ratingopt.sweep.grid import Cell
from ratingopt.sweep.outcome import FAILED, UNFINISHED
from ratingopt.sweep.running import Sweep

MOST_LINES = 100


def facts(sweep: Sweep) -> dict[str, object]:
    """Return the facts of `sweep` that `sweep --json` prints.

    Outside scripts rely on these keys. Add freely, but rename none.
    """
    best = sweep.best
    return {
        "status": "interrupted" if sweep.statuses[UNFINISHED] else "complete",
        **table_facts(sweep.dataset),
        "cells": [_cell(sweep, cell) for cell in sweep.outcomes],
        "best": best and _cell(sweep, best),
        "sets": [
            _cell(sweep, each.cell) | {"lag": each.lag and each.lag.value, "verdict": each.verdict}
            for each in standings(sweep)
        ],
        "warnings": warnings(sweep),
    }


def _cell(sweep: Sweep, cell: Cell) -> dict[str, object]:
    return {
        "classifier": cell.shape.classifier,
        "inside": cell.shape.inside,
        "q": cell.q,
        "max_variables": cell.size,
        "method": cell.method,
        "set": cell.variable_set.name if cell.variable_set else None,
        **asdict(sweep.outcomes[cell]),
        "relative_error": sweep.relative_error(cell),
        "reused": cell in sweep.reused,
    }


def in_words(status: str) -> str:
    """Return a cell's `status` with spaces in place of underscores."""
    return status.replace("_", " ")


def tally(sweep: Sweep) -> str:
    """Return the number of cells in `sweep` as text, with the count of each status."""
    counts = ", ".join(f"{count:,} {in_words(status)}" for status, count in sweep.statuses.most_common())
    reused = f"; {len(sweep.reused):,} kept from an earlier run" if sweep.reused else ""
    return f"{len(sweep.outcomes):,} ({counts}){reused}"


def best_in_words(sweep: Sweep, best: Cell) -> str:
    """Return a line that names the cell `best` of `sweep` and gives its AUC on unseen firms."""
    return f"{best}: AUC {sweep.outcomes[best].auc_validation:.3f} on unseen firms"


def warnings(sweep: Sweep) -> list[str]:
    """Return the warnings about the unfinished and the failed cells of `sweep`."""
    found = []
    if left := sweep.statuses[UNFINISHED]:
        found.append(f"Interrupted with {counted(left, 'cell')} unfinished. Repeat the command to go on.")
    notes = [outcome.note for outcome in sweep.outcomes.values() if outcome.status == FAILED]
    return found + [f"{counted(notes.count(note), 'cell')} failed. {note}" for note in dict.fromkeys(notes)]


def _set_lines(ranked: list[Standing]) -> list[str]:
    width = max(len(each.name) for each in ranked)
    lines = [f"{'Set':<{width}}  Variables    AUC     Lag  Verdict"]
    for each in ranked:
        auc = "" if each.outcome.auc_validation is None else f"{each.outcome.auc_validation:.3f}"
        lag = f"{each.lag.value:+.3f}" if each.lag else ""
        lines.append(
            f"{each.name:<{width}}  {len(each.outcome.variables):>9}  {auc:>5}  {lag:>6}  {each.verdict}"
        )
    return lines


def digest(sweep: Sweep) -> str:
    """Return the table and the lines about `sweep` that are printed in the terminal."""
    width = max(len("Classifier"), *(len(str(cell.shape)) for cell in sweep.outcomes))
    schema = f"{{:<{width}}} {{:>6}} {{:>3}}  {{:<6}} {{:>7}} {{:>6}} {{:>7}}  {{}}"
    lines = [schema.format("Classifier", "q", "S", "Method", "f", "AUC", "Seconds", "Status")]
    for cell, each in sweep.outcomes.items():
        figures = zip((each.objective, each.auc_validation, each.fit_seconds), (5, 3, 1), strict=True)
        shown = ["" if value is None else f"{value:.{digits}f}" for value, digits in figures]
        lines.append(
            schema.format(
                str(cell.shape), f"{cell.q:g}", cell.size, cell.method, *shown, in_words(each.status)
            )
        )
    best = sweep.best
    return "\n".join(
        [
            *(
                _set_lines(ranked)
                if (ranked := standings(sweep))
                else lines
                if len(lines) <= MOST_LINES
                else []
            ),
            f"Cells: {tally(sweep)}",
            *(
                [
                    f"Best: {best_in_words(sweep, best)}",
                    f"For its report: solve with {best.options(sweep.settings)}",
                ]
                if best
                else []
            ),
            *(f"Warning: {warning}" for warning in warnings(sweep)),
        ]
    )
