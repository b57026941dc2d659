"""The Calculator sheet: live formulas from raw inputs to a grade, which read the Model and Scale sheets."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from xlsxwriter.utility import xl_col_to_name

from ratingopt.export.description import NOT_A_NUMBER, describe
from ratingopt.export.excel import ROW, Addresses, formula
from ratingopt.export.overrides import BAD_NOTCHES, LadderTable, final_grade
from ratingopt.export.terms import Input, Key, Step, Term, layers
from ratingopt.export.values import evaluator
from ratingopt.model.rating_model import RatingModel
from ratingopt.runtime.cell_text import text_of
from ratingopt.training.pipeline import ValidatedFit
from ratingopt.workbook.page import Field, Page

ROWS = 200
EXAMPLES = 5
HELP = (
    "Type or paste firms into the yellow cells, over the examples. An empty cell, an error or a word such as "
    "n.a. is a blank. A firm with over half of the weight blank gets no grade. "
    "Notches move the grade up if positive, and the final grade is no better than the Cap. "
    "Clear rows with the Delete key; do not cut or move them. "
    f"For more than {ROWS} firms, copy the last row down."
)


class Columns(NamedTuple):
    """The sheet's columns, from the left. The results lead, so that they stay in view beside any input."""

    results: list[Step]
    firm: Input
    inputs: list[Input]
    notches: Input
    cap: Input
    final: Step
    workings: list[Step]

    @classmethod
    def of(cls, model: RatingModel) -> "Columns":
        """Return the columns that the Calculator needs for `model`."""
        description, notches, cap = describe(model), Input("Notches"), Input("Cap")
        results = [*description.results, description.check]
        final = final_grade(LadderTable.of(model), description.grade, notches, cap)
        known, used, x, added = zip(*description.variables, strict=True)
        runs = [*used, *x, *filter(None, added), *known]  # formulas read each of these as one range
        placed = {*results, final, *runs}
        others = [step for layer in layers([*results, final]) for step in layer if step not in placed]
        inputs = list(description.inputs.values())
        return cls(results, Input("Firm"), inputs, notches, cap, final, runs + others)

    @property
    def typed(self) -> list[Input]:
        """The yellow columns."""
        return [self.firm, *self.inputs, self.notches, self.cap]

    @property
    def all(self) -> list[Input | Step]:
        """Every column, from left to right."""
        return [*self.results, *self.typed, self.final, *self.workings]


def calculator_headings(model: RatingModel) -> list[Field]:
    """Return the Calculator's headings for `model`, as fields that give the columns' widths."""
    return _headings(model, Columns.of(model))


def write_calculator(
    page: Page, fit: ValidatedFit, constants: Addresses, grades: str, cutoffs: str | None
) -> None:
    """Write the Calculator for the model of `fit` on `page`.

    `constants` lie on the Model sheet, and the ranges `grades` and `cutoffs` on the Scale sheet.
    """
    model, sheet, columns = fit.model, page.sheet, Columns.of(fit.model)
    indices: dict[Term, int] = {each: index for index, each in enumerate(columns.all)}
    addresses = {**constants, Key("grades"): grades, Key("cutoffs"): cutoffs or ""}
    first = indices[columns.firm] + 1
    page.write(["Calculator"], "title")
    page.paragraph(HELP, span=first + 3)
    page.row += 1
    page.table([heading._replace(cells=[]) for heading in _headings(model, columns)])
    sheet.freeze_panes(page.row, first)
    sheet.repeat_rows(page.row - 1)
    sheet.print_area(0, 0, page.row + ROWS - 1, indices[columns.final])
    sheet.set_landscape()

    specs = zip(columns.inputs, model.row_inputs.values(), strict=True)
    levels = {each: Key("levels", model.variables.index(each.name)) for each, spec in specs if spec.is_text}
    for each, key in (levels | {columns.cap: Key("ladder")}).items():
        choices = {"validate": "list", "source": f"={addresses[key][0]}", "show_error": False}
        sheet.data_validation(page.row, indices[each], page.row + ROWS - 1, indices[each], choices)
    # Excel would make a date of a level such as 1-9, in a cell that is not formatted as text.
    texts = {columns.firm, columns.cap, *levels}
    styles = ["text"] * (first - 1) + ["text input" if each in texts else "input" for each in columns.typed]

    left, right = (xl_col_to_name(indices[each]) for each in (columns.firm, columns.inputs[-1]))
    formulas = {
        step: f'IF(COUNTA({left}{ROW}:{right}{ROW})=0,"",{formula(step.term, indices, addresses)})'
        for step in columns.all
        if isinstance(step, Step)
    }
    end = page.row + ROWS
    for cells in [*_examples(fit, columns), {}]:
        row, value = page.row, evaluator(cells)
        page.write([None] * (first - 1) + [cells.get(each) for each in columns.typed], styles)
        for step, text in formulas.items():
            stored, style = _cached(value(step) if cells else None), page.formats[step.style]
            sheet.write_formula(row, indices[step], f"={text.replace(ROW, str(row + 1))}", style, stored)
    _copy_down(page, {indices[step]: text for step, text in formulas.items()}, end)


def _copy_down(page: Page, formulas: dict[int, str], end: int) -> None:
    """Repeat the last row, whose `formulas` are given by column, up to the row `end`.

    XlsxWriter would search each formula for newer functions, which takes longer than all else here.
    So the rows go straight into its table of cells.
    """
    last = page.sheet.table[page.row - 1]
    for row in range(page.row, end):
        number = str(row + 1)
        page.sheet.table[row] = last | {
            column: last[column]._replace(formula=text.replace(ROW, number))
            for column, text in formulas.items()
        }
    page.row, page.sheet.dim_rowmax = end, end - 1


def _headings(model: RatingModel, columns: Columns) -> list[Field]:
    """Return the headings, each with cells as wide as it may have to hold."""
    texts: dict[Term, list[str]] = {
        columns.results[1]: list(model.scale.names),
        columns.results[-1]: [NOT_A_NUMBER],
        columns.firm: ["0" * 24],
        columns.cap: list(model.scale.names),
        columns.final: [BAD_NOTCHES],
    }
    for each, spec in zip(columns.inputs, model.row_inputs.values(), strict=True):
        texts |= {each: list(spec.levels)} if spec.levels is not None else {}
    return [
        Field(each.heading, texts.get(each, []), each.style)
        if isinstance(each, Step)
        else Field(each.name, texts.get(each, []), "text" if each in texts else "number")
        for each in columns.all
    ]


def _examples(fit: ValidatedFit, columns: Columns) -> Iterator[dict[Term, object]]:
    """Rows from the best score to the worst, and one with a blank if there is one."""
    firms = fit.dataset.rows
    blanks = fit.model.score.blank(firms.ratios).mean(axis=1)
    order = np.argsort(-fit.scores, kind="stable")
    order = order[blanks[order] < 1]
    spread = order[np.linspace(0, len(order) - 1, EXAMPLES).astype(int)]
    rows = list(dict.fromkeys([*spread.tolist(), *order[blanks[order] > 0][:1].tolist()]))
    table = firms.table[[each.name for each in columns.inputs]].iloc[rows].astype(object)
    for row, cells in zip(rows, table.to_numpy().tolist(), strict=True):
        name = text_of(firms.firm.cells[row]) if firms.firm else f"Row {firms.lines[row]}"
        given = zip([columns.firm, *columns.inputs], [name, *cells], strict=True)
        yield {each: cell for each, cell in given if not pd.isna(cell)}


def _cached(value: object) -> str | float:
    """A formula's value as the file stores it."""
    return float(value) if isinstance(value, int | float | np.number) else str(value or "")
