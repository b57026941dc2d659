"""The Calculator sheet: live formulas from raw ratios to a grade, which read the Model and Scale sheets."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ratingopt.model.effects import kinds_of
from ratingopt.model.rating_model import RatingModel
from ratingopt.report.fit.constants import Constants, TextCells
from ratingopt.report.fit.formulas import NOT_A_NUMBER, adding, formulas, special
from ratingopt.runtime.cell_text import text_of
from ratingopt.training.pipeline import ValidatedFit
from ratingopt.workbook.page import Field, Page

ROWS = 200
EXAMPLES = 5
HELP = (
    "Type or paste firms into the yellow cells, over the examples. An empty cell, an error or a word such as "
    "n.a. is a blank. A firm with over half of the weight blank gets no grade. "
    "Clear rows with the Delete key; do not cut or move them. "
    f"For more than {ROWS} firms, copy the last row down."
)


def calculator_headings(model: RatingModel) -> list[Field]:
    return [
        Field("Score", [], "score"),
        Field("Grade", model.scale.names),
        *([Field("Default probability", [], "rate")] if model.scale.log_odds else []),
        Field("Check", [NOT_A_NUMBER]),
        Field("Firm", ["0" * 24]),
        *(
            Field(name, each.levels or [], "text" if each.is_text else "number")
            for name, each in zip(model.variables, model.score.specs, strict=True)
        ),
        *(Field(f"Value used for x{index + 1}", [], "number") for index in range(len(model.variables))),
        *(Field(f"x{index + 1}", [], "score") for index in range(len(model.variables))),
        *(Field(f"Added for x{index + 1}", [], "score") for index in adding(model)),
        *(Field(f"x{index + 1} read as", []) for index in special(model)),
        Field("Weight of blanks", [], "share"),
    ]


def write_calculator(
    page: Page, fit: ValidatedFit, constants: Constants, grades: str, cutoffs: str | None
) -> None:
    model, sheet = fit.model, page.sheet
    headings = calculator_headings(model)
    count = len(model.variables)
    first = [heading.heading for heading in headings].index("Firm") + 1  # the first variable's column
    page.write(["Calculator"], "title")
    page.paragraph(HELP, span=min(first + 3, len(headings)))
    page.row += 1
    page.table([heading._replace(cells=[]) for heading in headings])
    sheet.freeze_panes(page.row, first)
    sheet.repeat_rows(page.row - 1)
    sheet.print_area(0, 0, page.row + ROWS - 1, first + count - 1)
    sheet.set_landscape()
    for column, cells in enumerate(constants.variables, start=first):
        if isinstance(cells, TextCells):
            choices = {"validate": "list", "source": f"={cells.levels}", "show_error": False}
            sheet.data_validation(page.row, column, page.row + ROWS - 1, column, choices)

    names, examples = _examples(fit)
    stored = list(_stored_values(model, examples))
    typed = examples[list(model.variables)].astype(object).to_numpy().tolist()
    # Excel would make a date of a level such as 1-9, in a cell that is not formatted as text.
    inputs = ["text input" if text else "input" for text in (True, *model.score.is_text)]
    for index in range(ROWS):
        given = [names[index], *typed[index]] if index < len(stored) else []
        given = [None if pd.isna(cell) else cell for cell in given] or [None] * (1 + count)
        cells_of_row = dict(formulas(model, constants, grades, cutoffs, page.row, first))
        row = page.row
        page.write([None] * (first - 1) + given, ["text"] * (first - 1) + inputs)
        values = stored[index] if index < len(stored) else [""] * len(cells_of_row)
        for (column, formula), value in zip(sorted(cells_of_row.items()), values, strict=True):
            sheet.write_formula(row, column, formula, page.formats[headings[column].style], value)


def _examples(fit: ValidatedFit) -> tuple[list[str], pd.DataFrame]:
    """Rows from the best score to the worst, and one with a blank if there is one."""
    dataset = fit.dataset
    blanks = fit.model.score.blank(dataset.ratios).mean(axis=1)
    order = np.argsort(-fit.scores, kind="stable")
    order = order[blanks[order] < 1]
    spread = order[np.linspace(0, len(order) - 1, EXAMPLES).astype(int)]
    rows = list(dict.fromkeys([*spread.tolist(), *order[blanks[order] > 0][:1].tolist()]))
    names = [
        text_of(dataset.rows.firm.cells[row]) if dataset.rows.firm else f"Row {dataset.rows.lines[row]}"
        for row in rows
    ]
    return names, dataset.ratios.iloc[rows]


def _stored_values(model: RatingModel, examples: pd.DataFrame) -> Iterator[list[object]]:
    """What the formulas give, in the order of their columns, for readers that do not calculate."""
    scores, blanks, values = model.scores(examples), model.score.blank(examples), model.score.values(examples)
    limits = np.array([scaling.limits for scaling in model.score.scalings]).T
    numbers = np.column_stack([kinds_of(*each) + 1 for each in zip(values.T, model.score.specs, strict=True)])
    filled = np.where(blanks, model.score.fills, values)
    used = np.where(
        model.score.is_text, numbers, np.where(model.score.apart(filled).any(0), filled, filled.clip(*limits))
    )
    chances, x, clipped = (
        model.probabilities(examples),
        model.score.scaled(examples),
        model.score.clipped(examples),
    )
    added, unseen = model.score.added(examples)[:, adding(model)], model.score.unseen(examples)
    read_as = np.select([blanks, clipped, unseen], ["blank", "clipped", "unseen"], "given")[:, special(model)]
    missing = model.missing_weights(examples)
    for row, grade in enumerate(model.grades(examples)):
        chance = [chances[row] if grade else ""] if model.scale.log_odds else []
        check = f"{blanks[row].sum()} blank, {clipped[row].sum()} clipped"
        check += f", {unseen[row].sum()} unseen" * bool(model.score.is_text.any())
        yield [
            scores[row],
            grade,
            *chance,
            check,
            *used[row],
            *x[row],
            *added[row],
            *read_as[row],
            missing[row],
        ]
