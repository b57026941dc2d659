"""What a sweep's charts show."""

import math
from itertools import islice, product
from typing import Any

import numpy as np

from ratingopt.model.classifier import Shape
from ratingopt.sweep.comparison import Standing
from ratingopt.sweep.running import Sweep
from ratingopt.workbook.chart_data import ChartData
from ratingopt.workbook.charts import COLOURS, Axis, Series, bars, lines
from ratingopt.workbook.page import Block, Page

MOST_CHARTS = 12
NAMES = {"ha": "HA", "local": "Local", "exact": "Exact", "cpa": "CPA"}


def accuracy_charts(page: Page, sweep: Sweep, points: ChartData, table: Block, column: int) -> list[Any]:
    """Return charts for `page` of each classifier's AUC in `sweep`, along S or q.

    Their data goes in `points`. With one S and one q, a bar chart reads the AUC from `column` of `table`.
    """
    measure, label = ("auc_validation", "unseen") if sweep.best else ("auc_train", "fitted")
    aucs = {cell: getattr(sweep.leader(cell), measure) or np.nan for cell in sweep.problems}
    known = [auc for auc in aucs.values() if not np.isnan(auc)] or [0.5]
    # One scale for all, so that classifiers can be compared.
    low, high = math.floor(min(known) * 50 - 0.1) / 50, min(1, math.ceil(max(known) * 50 + 0.1) / 50)
    y = Axis(f"AUC on {label} firms", "0.000", low, high)
    sizes, qs = sorted({cell.size for cell in aucs}), sorted({cell.q for cell in aucs})
    if len(sizes) == len(qs) == 1:
        series = [Series("AUC", table.column(0), table.column(column))]
        return [bars(page, "AUC by classifier", series, Axis(""), y._replace(low=min(0.5, low)))]

    by_size = len(sizes) >= len(qs) or (len(sizes) > 2 and len(qs) <= len(COLOURS))
    x, along, across = (
        (Axis("S, the most variables", step=_step(sizes[-1])), sizes, qs)
        if by_size
        else (Axis("q"), qs, sizes)
    )

    def line(shape: Shape, value: Any) -> Series:
        cells = [cell for cell in aucs if cell.shape == shape and (cell.q if by_size else cell.size) == value]
        name = f"{'q' if by_size else 'S'} = {value:g}"
        return points.series(name, np.array(along, float), np.array([aucs[cell] for cell in cells]))

    groups = [across[start : start + len(COLOURS)] for start in range(0, len(across), len(COLOURS))]
    shapes = dict.fromkeys(cell.shape for cell in aucs)
    charts = []
    for shape, group in islice(product(shapes, groups), MOST_CHARTS):
        series = [line(shape, value) for value in group]
        title = str(shape).capitalize() + (f", {series[0].name}" if len(series) == 1 else "")
        charts.append(lines(page, title, series, x, y, marked=True))
    return charts


def set_chart(page: Page, ranked: list[Standing], points: ChartData) -> Any:
    """Return a bar chart for `page` of the AUC of each set in `ranked`, with its data in `points`."""
    tested = any(each.outcome.auc_folds for each in ranked)
    aucs = np.array(
        [each.outcome.auc_validation if tested else each.outcome.auc_train for each in ranked], float
    )
    series = points.series("AUC", [each.name for each in ranked], aucs)
    y = Axis(
        f"AUC on {'unseen' if tested else 'fitted'} firms",
        "0.000",
        math.floor(10 * np.nanmin([*aucs, 0.5])) / 10,
    )
    return bars(page, "AUC by set", [series], Axis(""), y, labelled=True)


def _step(highest: int) -> int | None:
    """Left to itself, a short axis of counts would show halves."""
    return 1 if highest <= 10 else None


def time_chart(page: Page, sweep: Sweep, points: ChartData) -> Any:
    """Return a chart for `page` of each method's times in `sweep`, with its data in `points`."""
    series = []
    for method in sweep.methods:
        outcomes = [sweep.outcomes[cell._replace(method=method)] for cell in sweep.problems]
        solved = [each.fit_seconds for each in outcomes if each.status in ("optimal", "heuristic")]
        seconds = np.sort(np.array(solved or [np.nan], float))
        series.append(points.series(NAMES[method], np.arange(1.0, len(seconds) + 1), seconds))
    x = Axis("Cells solved within the time limit, quickest first", low=0, step=_step(len(sweep.problems)))
    return lines(page, "Time by method", series, x, Axis("Seconds", logarithmic=True), marked=True)
