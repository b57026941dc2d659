"""The Ratings sheet: one line for each row of the table, in its order."""

from typing import Any

import numpy as np
import pandas as pd
from xlsxwriter import Workbook

from ratingopt.report import rows
from ratingopt.report.fit.unseen import grade_names, unseen
from ratingopt.training.pipeline import ValidatedFit
from ratingopt.workbook.page import Field


def write_ratings(book: Workbook, fit: ValidatedFit) -> None:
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
    rows.write_rows(book, "Ratings", rows.labelled(fields, dataset.rows, target), dataset.rows)


def _out_of_fold(fit: ValidatedFit) -> list[Field]:
    held, rated = unseen(fit), fit.dataset.target.rated
    if not held:
        return []

    def field(heading: str, values: np.ndarray[Any, Any], style: str) -> Field:
        cells = np.full(len(rated), None)
        cells[rated] = values.tolist()
        return Field(heading, cells, style)

    if fit.model.schema.is_ratings:
        detail = field("Out-of-fold notch gap", fit.model.notch_gaps(fit.sample.levels, held.grades), "gap")
    else:
        detail = field("Out-of-fold probability", held.probabilities, "rate")
    return [
        field("Out-of-fold grade", np.array(grade_names(fit), object)[held.grades], "text"),
        detail,
        field("Out-of-fold score", held.scores, "score"),
        field("Fold", held.folds, "whole"),
    ]
