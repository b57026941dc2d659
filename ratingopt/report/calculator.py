"""The Calculator sheet: live formulas from raw ratios to a grade, which read the Model and Scale sheets."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from xlsxwriter.utility import xl_range, xl_rowcol_to_cell

from ratingopt.fitting import Fit
from ratingopt.model.rating_model import RatingModel
from ratingopt.model.scaling import RankScaling, Scaling
from ratingopt.report.model import Constants
from ratingopt.report.page import Field, Page

ROWS = 200
EXAMPLES = 5
# The results lead, so that they stay in view beside any input.
SCORE, GRADE = 0, 1
NOT_A_NUMBER = "A number is stored as text"
HELP = (
    "Type or paste firms into the yellow cells, over the examples. An empty cell, an error or a word such as "
    "n.a. is a blank. Clear rows with the Delete key; do not cut or move them. "
    f"For more than {ROWS} firms, copy the last row down."
)


def calculator_headings(model: RatingModel) -> list[Field]:
    return [
        Field("Score", [], "score"),
        Field("Grade", model.scale.names),
        *([Field("Default probability", [], "rate")] if model.scale.log_odds else []),
        Field("Check", [NOT_A_NUMBER]),
        Field("Firm", [" " * 24]),
        *(Field(name, [], "number") for name in model.variables),
        *(Field(f"Value used for x{place + 1}", [], "number") for place in range(len(model.variables))),
        *(Field(f"x{place + 1}", [], "score") for place in range(len(model.variables))),
    ]


def write_calculator(page: Page, fit: Fit, constants: Constants, grades: str, cutoffs: str | None) -> None:
    model, sheet = fit.model, page.sheet
    headings = calculator_headings(model)
    count = len(model.variables)
    first = len(headings) - 3 * count  # the column of the first variable
    page.write(["Calculator"], "title")
    page.paragraph(HELP, span=min(first + 3, len(headings)))
    page.row += 1
    page.table([heading._replace(cells=[]) for heading in headings])
    sheet.freeze_panes(page.row, first)
    sheet.repeat_rows(page.row - 1)
    sheet.print_area(0, 0, page.row + ROWS - 1, first + count - 1)
    sheet.set_landscape()

    names, examples = _examples(fit)
    stored = list(_stored_values(model, examples))
    for place in range(ROWS):
        given = [names[place], *model.values(examples)[place].tolist()] if place < len(stored) else []
        given = [None if pd.isna(cell) else cell for cell in given] or [None] * (1 + count)
        formulas = dict(_formulas(model, constants, grades, cutoffs, page.row, first))
        row = page.row
        page.write([None] * (first - 1) + given, ["text"] * (first - 1) + ["input"] * (1 + count))
        values = stored[place] if place < len(stored) else [""] * len(formulas)
        for (column, formula), value in zip(sorted(formulas.items()), values, strict=True):
            sheet.write_formula(row, column, formula, page.formats[headings[column].style], value)


def _examples(fit: Fit) -> tuple[list[object], pd.DataFrame]:
    """Rows from the best score to the worst, and one with a blank if there is one."""
    dataset = fit.dataset
    blanks = fit.model.blank(dataset.ratios).mean(axis=1)
    order = np.argsort(-fit.scores, kind="stable")
    order = order[blanks[order] < 1]
    spread = order[np.linspace(0, len(order) - 1, EXAMPLES).astype(int)]
    rows = list(dict.fromkeys([*spread.tolist(), *order[blanks[order] > 0][:1].tolist()]))
    names = [dataset.firm.cells[row] if dataset.firm else f"Row {dataset.lines[row]}" for row in rows]
    return names, dataset.ratios.iloc[rows]


def _stored_values(model: RatingModel, examples: pd.DataFrame) -> Iterator[list[object]]:
    """What the formulas give, in the order of their columns, for readers that do not calculate."""
    scores, blanks = model.scores(examples), model.blank(examples)
    filled = np.where(blanks, model.values(model.typical), model.values(examples))
    used = filled.clip(*np.array([scaling.limits for scaling in model.scalings]).T)
    chances, x, clipped = model.scale.probabilities(scores), model.scaled(examples), model.clipped(examples)
    for row, grade in enumerate(model.grades(examples)):
        chance = [chances[row]] if model.scale.log_odds else []
        check = f"{blanks[row].sum()} blank, {clipped[row].sum()} clipped"
        yield [scores[row], grade, *chance, check, *used[row], *x[row]]


def _formulas(
    model: RatingModel, constants: Constants, grades: str, cutoffs: str | None, row: int, first: int
) -> Iterator[tuple[int, str]]:
    count = len(model.variables)
    starts = range(first, first + 3 * count, count)
    given, used, x = (xl_range(row, start, row, start + count - 1) for start in starts)
    score, check = xl_rowcol_to_cell(row, SCORE), xl_rowcol_to_cell(row, first - 2)
    empty = f"COUNTA({xl_range(row, first - 1, row, first + count - 1)})=0"

    for place, scaling in enumerate(model.scalings):
        cell, value = (xl_rowcol_to_cell(row, start + place) for start in starts[:2])
        filled = f"IF(OR(ISNUMBER({cell}),ISLOGICAL({cell})),{cell}*1,{constants.fills[place]})"
        if isinstance(scaling, RankScaling):
            filled = _clipped(filled, constants.scalings[place][0])
        yield starts[1] + place, f'=IF({empty},"",{filled})'
        yield starts[2] + place, f'=IF({value}="","",{_scaled(value, scaling, constants.scalings[place])})'

    # Text such as 12.5% or (3) must not pass for a blank.
    digits = f"SUMPRODUCT(ISTEXT({given})*ISNUMBER(FIND({{0;1;2;3;4;5;6;7;8;9}},{given})))"
    blanks = f"{count}-SUMPRODUCT(--(ISNUMBER({given})+ISLOGICAL({given})>0))"
    clipped = f"SUMPRODUCT(ISNUMBER({given})*ISERROR(1/({given}={used})))"  # <> would pass on an error
    counts = f'({blanks})&" blank, "&{clipped}&" clipped"'
    yield first - 2, f'=IF({empty},"",IF({digits}>0,"{NOT_A_NUMBER}",{counts}))'

    square = f"+SUMPRODUCT(MMULT({x},{constants.B}),{x})" if constants.B else ""
    yield (
        SCORE,
        f'=IF(OR({check}="",{check}="{NOT_A_NUMBER}"),"",SUMPRODUCT(MMULT({x},{constants.b})){square})',
    )
    passed = f"SUMPRODUCT(--({cutoffs}>{score}))" if cutoffs else "0"
    yield GRADE, f'=IF({score}="","",INDEX({grades},1+{passed}))'
    if constants.log_odds:
        odds = _along(_clipped(score, constants.log_odds[0]), constants.log_odds)
        yield GRADE + 1, f'=IF({score}="","",1/(1+EXP({odds})))'


def _scaled(value: str, scaling: Scaling, cells: tuple[str, str, str]) -> str:
    if isinstance(scaling, RankScaling):
        return _along(value, cells)
    power, mean, deviation = cells
    above = f"IF({power}=0,LN(1+{value}),((1+{value})^{power}-1)/{power})"
    below = f"IF({power}=2,LN(1-{value}),((1-{value})^(2-{power})-1)/(2-{power}))"
    return f"(IF({power}=1,{value},IF({value}>=0,{above},-{below}))-{mean})/{deviation}"


def _clipped(value: str, knots: str) -> str:
    return f"MAX(MIN({knots}),MIN(MAX({knots}),{value}))"


def _along(value: str, polyline: tuple[str, str, str]) -> str:
    knot, start, slope = (f"LOOKUP({value},{polyline[0]},{row})" for row in polyline)
    return f"{start}+{slope}*({value}-{knot})"
