"""What is shown of each row of a table, by the Ratings sheet and by `score`."""

from itertools import compress

import numpy as np
import pandas as pd
from xlsxwriter import Workbook

from ratingopt.arrays import Mask
from ratingopt.dataset.firms import Firms
from ratingopt.dataset.target import Target
from ratingopt.model.rating_model import RatingModel
from ratingopt.report.wording import counted
from ratingopt.workbook.page import Field, write_listing

MOST_REASONS = 4
# A contribution under this share of a firm's largest is no reason.
FAINT = 0.1
# Beyond this many cells, contributions would make a workbook slow to write and to open.
MOST_CONTRIBUTIONS = 500_000
# Shown when a heading is selected.
NOTES = {
    "score": "Higher is more creditworthy.",
    "Score": "Higher is more creditworthy.",
    "Rank": "1 is the best score.",
    "Notch gap": "Positive where the model's grade is better than the given rating.",
    "Out-of-fold grade": "From a model that never saw this firm. Judge the model by these columns.",
    "Out-of-fold score": "Each fold has its own model, so these compare only within a fold.",
    "Reason 1": "The largest contributions to the score. High and low are against the median firm.",
    "Unseen levels": "Columns whose text the model has not seen. Each is scored as the worst level.",
    "Grade": "Empty where blanks carry over half of the model's weight.",
    "Worst grade": "The grade if each blank or unseen level hid the worst value.",
    "Final grade": "The model's grade after any notches and cap.",
    "To upgrade": "By how much the score must rise for the next better grade.",
    "To downgrade": "By how much the score may fall within this grade.",
    "What would move the grade": "The least change in at most three inputs that earns an upgrade.",
    "Base score": "The median firm's score. With the columns to its right, it adds up to the score.",
}


def labelled(fields: list[Field], firms: Firms, target: Target | None) -> list[Field]:
    """Return `fields` after the columns that identify the rows of `firms` and give their `target`.

    A column of the table is renamed if it could pass for one of `fields`.
    """
    taken = {field.heading.casefold() for field in fields}
    columns = (firms.firm, firms.date, target.column if target else None)
    own = [
        Field(each.name + " (given)" * (each.name.casefold() in taken), each.cells)
        for each in columns
        if each
    ]
    if firms.short_history is not None:
        own.append(Field("Short history", np.where(firms.short_history, "yes", "")))
    return [Field("Input row", firms.lines), *own, *fields]


def write_rows(book: Workbook, name: str, fields: list[Field], firms: Firms) -> None:
    """Add `fields` to `book` as the sheet `name`, with one line for each row of `firms`."""
    sheet = write_listing(book, name, fields, frozen=2 if firms.firm else 1).sheet
    headings = [field.heading for field in fields]
    sheet.print_area(0, 0, len(firms.lines), headings.index("Reason 1") + 1)
    for index, heading in enumerate(headings):
        if heading in NOTES:
            sheet.data_validation(0, index, 0, index, {"validate": "any", "input_message": NOTES[heading]})


def grade_fields(model: RatingModel, ratios: pd.DataFrame, target: Target | None) -> list[Field]:
    """Return the columns of the grade and any probability that `model` gives each row of `ratios`.

    Ratings in `target` add the notch gap. The cells are empty where the grade is withheld.
    """
    fields = [Field("Grade", model.grades(ratios))]
    if model.scale.has_probabilities:
        fields.append(Field("Default probability", model.probabilities(ratios), "rate"))
    if target and model.schema.is_ratings:
        gaps = model.notch_gaps(target.levels, model.scale.levels(model.scores(ratios), target.grades))
        fields.append(
            Field("Notch gap", np.where(target.rated & ~model.withheld(ratios), gaps, np.nan), "gap")
        )
    return fields


def withheld_note(model: RatingModel, ratios: pd.DataFrame) -> str | None:
    """Return a sentence that counts the rows of `ratios` which `model` does not grade, or None."""
    if not (count := int(model.withheld(ratios).sum())):
        return None
    return f"No grade for {counted(count, 'row')}, in which blanks carry over half of the model's weight."


def reason_fields(model: RatingModel, ratios: pd.DataFrame) -> list[Field]:
    """Return the columns that explain the score which `model` gives each row of `ratios`.

    They hold the largest contributions in words, then the inputs that were not used as they stand.
    """
    parts, (phrases, states) = model.contributions(ratios), model.score.states(ratios)
    # Rows share these strings, which saves a long table much time and memory.
    reasons = np.array([[f"{verb} by {each}" for each in phrases] for verb in ("Lowered", "Raised")], object)
    sizes, rows = np.abs(parts), np.arange(len(parts))
    faint, fields = FAINT * sizes.max(axis=1), []
    for turn, indices in enumerate(np.argsort(-sizes, kind="stable")[:, :MOST_REASONS].T, start=1):
        words = reasons[(parts[rows, indices] > 0).astype(int), states[rows, indices]]
        fields.append(Field(f"Reason {turn}", np.where(sizes[rows, indices] > faint, words, "")))

    def named(flags: Mask) -> list[str]:
        patterns = list(map(bytes, flags))
        texts = {each: ", ".join(compress(model.variables, each)) for each in set(patterns)}
        return [texts[each] for each in patterns]

    blank, clipped = named(model.score.blank(ratios)), named(model.score.clipped(ratios))
    unseen = [Field("Unseen levels", named(model.score.unseen(ratios)))] if model.score.is_text.any() else []
    missing = (model.score.blank(ratios) | model.score.unseen(ratios)).any(axis=1)
    worst = np.full(len(ratios), "", object)
    worst[missing] = model.scale.grades(model.score.worst_scores(ratios.iloc[np.flatnonzero(missing)]))
    return [
        *fields,
        Field("Blank inputs", blank),
        Field("Worst grade", worst),
        Field("Clipped inputs", clipped),
        *unseen,
    ]


def contribution_fields(model: RatingModel, ratios: pd.DataFrame) -> list[Field]:
    """Return the base score of `model` and each variable's contribution for the rows of `ratios`.

    In each row these columns add up to the score.
    """
    parts = zip(model.variables, model.contributions(ratios).T, strict=True)
    return [
        Field("Base score", np.full(len(ratios), model.score.base), "score"),
        *(Field(f"From {name}", part, "change") for name, part in parts),
    ]


def contributions_fit(model: RatingModel, ratios: pd.DataFrame) -> bool:
    """Return whether the contributions of `model` for `ratios` are few enough for a workbook."""
    return len(ratios) * len(model.variables) <= MOST_CONTRIBUTIONS
