"""The Ratings sheet: one line for each row of the table, in its order."""

from typing import Any

import numpy as np
import pandas as pd
from xlsxwriter import Workbook

from ratingopt.dataset.column import UNCALCULATED
from ratingopt.report import rows
from ratingopt.report.fit.analysis import LABELS
from ratingopt.report.fit.unseen import grade_names, unseen
from ratingopt.training.pipeline import ValidatedFit
from ratingopt.workbook.page import Field
from ratingopt.workbook.printing import leave_unprinted

SHEET = "Ratings"
# Columns left out for these reasons tell a reviewer nothing, or do not belong beside a name.
UNLISTED = ("empty", "constant", "a table beside the data", "a personal trait")
MOST_NAMES = 2  # labels that stand before the score
MOST_LABELS, MOST_LABEL_CELLS = 30, 3_000_000


def write_ratings(book: Workbook, fit: ValidatedFit) -> None:
    """Add the Ratings sheet to `book`, with the score, grade and reasons of each row of `fit`."""
    dataset, target, model = fit.dataset, fit.dataset.target, fit.model
    classes = np.array(["not fitted", "bad", "good"], object)[target.rated.astype(int) + target.good]
    ranks = pd.Series(fit.scores).rank(method="min", ascending=False).to_numpy()
    fields = [
        Field("Given class", classes),
        Field("Score", fit.scores, "score"),
        Field("Rank", ranks, "whole"),
        *rows.grade_fields(model, dataset.ratios, target),
        *_out_of_fold(fit),
        *rows.reason_fields(model, dataset.ratios),
    ]
    if rows.contributions_fit(model, dataset.ratios):
        fields += rows.contribution_fields(model, dataset.ratios)
    names, labels = _labels(fit)
    inputs = [_input(dataset.ratios[name]) for name in model.variables]
    own = rows.labelled(fields, dataset.rows, target)
    taken = {field.heading.casefold() for field in own}
    names, rest = (
        [
            each._replace(heading=each.heading + " (given)" * (each.heading.casefold() in taken))
            for each in added
        ]
        for added in (names, [*inputs, *labels])
    )
    rows.write_rows(book, SHEET, [*own[: -len(fields)], *names, *fields, *rest], dataset.rows)
    leave_unprinted(book.get_worksheet_by_name(SHEET), len(dataset.ratios) + 2)


def _labels(fit: ValidatedFit) -> tuple[list[Field], list[Field]]:
    """The columns left out of the fit: the first few of text, such as a firm's name, and then the others."""
    reasons = {column: reason for column, reason in fit.dataset.left_out.items() if reason not in UNLISTED}
    columns = sorted(
        (each for each in reasons if each.heading or reasons[each] in LABELS),
        key=lambda column: reasons[column] not in LABELS,
    )
    columns = columns[: min(MOST_LABELS, MOST_LABEL_CELLS // len(fit.scores))]
    fields = [
        Field(each.name, [None if cell == UNCALCULATED else cell for cell in each.cells]) for each in columns
    ]
    first = min(MOST_NAMES, sum(reasons[column] in LABELS for column in columns))
    return fields[:first], fields[first:]


def _input(column: "pd.Series[Any]") -> Field:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return Field(str(column.name), column.to_numpy(object))
    return Field(str(column.name), column.to_numpy(), "number")


def _out_of_fold(fit: ValidatedFit) -> list[Field]:
    held, rated = unseen(fit), fit.dataset.target.rated
    if not held:
        return []

    def field(heading: str, values: np.ndarray[Any, Any], style: str) -> Field:
        cells = np.full(len(rated), None if style == "text" else np.nan)
        cells[rated] = values
        return Field(heading, cells, style)

    if fit.model.schema.is_ratings:
        detail = field("Out-of-fold notch gap", fit.model.notch_gaps(fit.sample.levels, held.grades), "gap")
    else:
        detail = field("Out-of-fold probability", held.stated, "rate")
    return [
        field("Out-of-fold grade", np.array(grade_names(fit), object)[held.grades], "text"),
        detail,
        field("Out-of-fold score", held.scores, "score"),
        field("Fold", held.folds, "whole"),
    ]
