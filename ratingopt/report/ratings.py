"""The Ratings sheet: one line for each row of the table, in its order."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from xlsxwriter import Workbook

from ratingopt.fitting import Fit
from ratingopt.report.page import Page


def write_ratings(book: Workbook, fit: Fit) -> None:
    dataset, target = fit.dataset, fit.dataset.target
    names = np.array(fit.model.variables)
    blank = dataset.ratios[names].isna().to_numpy()
    labels = [column for column in (dataset.firm, dataset.date, target.column) if column]
    # Heading, cells, style and width.
    columns: list[tuple[str, Sequence[object], str, float]] = [
        ("Input row", target.column.lines, "text", 12),
        *(
            (column.name, column.cells, "text", _width([column.name, *column.cells[:500]]))
            for column in labels
        ),
        (
            "Given class",
            np.where(target.good, "good", np.where(target.rated, "bad", "not fitted")).tolist(),
            "text",
            14,
        ),
        ("Score", fit.scores.tolist(), "score", 14),
        ("Rank", pd.Series(fit.scores).rank(method="min", ascending=False).tolist(), "whole", 12),
        ("Blank inputs", [", ".join(names[row]) if row.any() else None for row in blank], "text", 44),
    ]
    headings, cells, styles, widths = zip(*columns, strict=True)

    page = Page(book, "Ratings", widths)
    page.write(headings, ["number heading" if style in ("score", "whole") else "heading" for style in styles])
    for row in zip(*cells, strict=True):
        page.write(row, styles)
    page.sheet.freeze_panes(1, 0)
    page.sheet.repeat_rows(0)
    page.sheet.autofilter(0, 0, page.row - 1, len(columns) - 1)


def _width(cells: Sequence[object]) -> float:
    return min(44, 4 + max(len(str(cell)) for cell in cells))
