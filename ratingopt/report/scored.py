"""What `score` writes: one line for each row of the new table, in its order. Imports no solver."""

import csv
import io
from collections.abc import Sequence

import numpy as np
from xlsxwriter import Workbook

from ratingopt.arrays import Flags
from ratingopt.model.rating_model import RatingModel
from ratingopt.report.page import Page
from ratingopt.tables.cells import csv_text
from ratingopt.tables.firms import Firms
from ratingopt.tables.target import Target


def build_scored(model: RatingModel, firms: Firms, outcomes: Target | None, suffix: str) -> bytes:
    """The file's content, for the suffix .xlsx or .csv."""
    names = np.array(model.variables)

    def named(flags: Flags) -> list[str]:
        return [", ".join(names[row]) for row in flags]

    labels = [column for column in (firms.firm, firms.date, outcomes and outcomes.column) if column]
    columns: list[tuple[str, Sequence[object]]] = [
        ("Input row", firms.lines),
        *((column.name, column.cells) for column in labels),
        ("score", model.scores(firms.ratios).tolist()),
        ("Blank inputs", named(firms.ratios[names].isna().to_numpy())),
        ("Clipped inputs", named(model.clipped(firms.ratios))),
    ]
    headings, cells = zip(*columns, strict=True)
    rows = zip(*cells, strict=True)
    if suffix == ".csv":
        text = io.StringIO()
        csv.writer(text).writerows(map(csv_text, row) for row in (headings, *rows))
        return text.getvalue().encode("utf-8-sig")  # Excel needs the mark to see UTF-8
    output = io.BytesIO()
    with Workbook(output, {"in_memory": True}) as book:
        page = Page(book, "Scores", [12, *[24] * len(labels), 14, 44, 44])
        page.write(headings, "heading")
        styles = ["score" if heading == "score" else "text" for heading in headings]
        for row in rows:
            page.write(row, styles)
        page.sheet.freeze_panes(1, 0)
    return output.getvalue()
