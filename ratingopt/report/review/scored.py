"""What `score` writes: one line for each row of the new table, in its order. Imports no solver."""

import math
from functools import lru_cache

import numpy as np
from xlsxwriter import Workbook

from ratingopt.model.overrides import final_grades
from ratingopt.report import rows
from ratingopt.report.checks import write_checks
from ratingopt.report.review import advice, drift, summary, validation
from ratingopt.report.review.monitoring import Scored
from ratingopt.report.review.review import Review
from ratingopt.runtime.cell_text import csv_text
from ratingopt.workbook.chart_data import ChartData
from ratingopt.workbook.csv_file import csv_bytes
from ratingopt.workbook.page import Field, Page, workbook_bytes


def build_scored(scored: Scored, review: Review | None, suffix: str) -> bytes:
    """Return the content of the file for `scored` and its `review`. `suffix` is .xlsx or .csv."""
    model, firms = scored.model, scored.firms
    fields = [
        Field("score", scored.scores, "score"),
        *rows.grade_fields(model, firms.ratios, scored.outcomes),
        Field("Final grade", final_grades(model, firms.ratios, *scored.overrides)),
        *rows.reason_fields(model, firms.ratios),
        *advice.advice_fields(scored.what_if),
    ]
    if scored.fitted.any():
        fields.append(Field("In the fit", np.where(scored.fitted, "Yes", "")))
    if suffix == ".csv" or rows.contributions_fit(model, firms.ratios):
        fields += rows.contribution_fields(model, firms.ratios)
    fields = rows.labelled(fields, firms, scored.outcomes)
    if suffix != ".csv":
        return workbook_bytes(lambda book: _write_book(book, scored, review, fields))
    return csv_bytes(fields, _csv_cells)


def _csv_cells(field: Field) -> list[object]:
    if field.style == "gap":
        return [None if np.isnan(gap) else int(gap) for gap in np.asarray(field.cells).tolist()]
    if field.style in ("rate", "score"):
        return [None if math.isnan(each) else each for each in np.asarray(field.cells).tolist()]
    if field.heading == "Input row":
        return list(field.values)
    once_each = lru_cache(maxsize=None, typed=True)(csv_text)
    return list(map(once_each, field.values) if field.style == "text" else field.values)


def _write_book(book: Workbook, scored: Scored, review: Review | None, fields: list[Field]) -> None:
    # Sheets stand in the order in which they are made, and the charts' points come last.
    first = Page(book, "Review", summary.WIDTHS) if review else None
    rows.write_rows(book, "Scores", fields, scored.firms)
    if scored.what_if.searched:
        advice.write_what_if(book, scored)
    drift.write_drift(book, scored)
    if scored.moves is not None:
        drift.write_migration(book, scored.model.scale.names, scored.moves)
    if review and first:
        tests = Page(book, "Validation", validation.WIDTHS)
        if review.outcomes.is_ratings:
            validation.write_agreement(book, review)
        if review.segments:
            validation.write_segments(book, review)
        points = ChartData(book)
        summary.write_summary(first, review, points)
        validation.write_validation(tests, review, points)
    write_checks(book, scored.firms, scored.outcomes)
