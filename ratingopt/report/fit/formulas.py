"""The formulas of one row of the Calculator."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from xlsxwriter.utility import xl_range, xl_rowcol_to_cell

from ratingopt.model.rating_model import MOST_MISSING, RatingModel
from ratingopt.model.scaling import Scaling, TableScaling
from ratingopt.report.fit.constants import Constants, NumberCells, TextCells

# The results lead, so that they stay in view beside any input.
SCORE, GRADE = 0, 1
NOT_A_NUMBER = "A number is stored as text"


class Steps(NamedTuple):
    """For one variable. Each is a formula without its guard for an empty row."""

    value: str
    x: str
    added: str
    read_as: str  # "blank", "clipped", "unseen" or "given"


def adding(model: RatingModel) -> list[int]:
    """The variables with an effect of a blank or of levels. Each has a column for it."""
    return [index for index, effects in enumerate(model.score.effects) if effects.by_kind.any()]


def special(model: RatingModel) -> list[int]:
    """The variables with levels or codes. Each has a column that says how its cell was read."""
    return [index for index, each in enumerate(model.score.specs) if each.is_text or each.blank_numbers]


def formulas(
    model: RatingModel, constants: Constants, grades: str, cutoffs: str | None, row: int, first: int
) -> Iterator[tuple[int, str]]:
    """Each with its column. `first` is that of the first variable."""
    count, adders, specials = len(model.variables), adding(model), special(model)
    starts = range(first, first + 4 * count, count)
    given, used, x = (xl_range(row, start, row, start + count - 1) for start in starts[:3])
    last = starts[3] + len(adders)
    score, check = xl_rowcol_to_cell(row, SCORE), xl_rowcol_to_cell(row, first - 2)
    empty = f"COUNTA({xl_range(row, first - 1, row, first + count - 1)})=0"

    for index, cells in enumerate(constants.variables):
        cell, value = (xl_rowcol_to_cell(row, start + index) for start in starts[:2])
        if isinstance(cells, TextCells):
            steps = _of_text(cell, value, cells)
        else:
            steps = _of_number(cell, value, cells, model.score.scalings[index])
        yield starts[1] + index, f'=IF({empty},"",{steps.value})'
        yield starts[2] + index, f'=IF({value}="","",{steps.x})'
        if index in adders:
            yield starts[3] + adders.index(index), f'=IF({value}="","",{steps.added})'
        if index in specials:
            yield last + specials.index(index), f'=IF({value}="","",{steps.read_as})'
    read_as = xl_range(row, last, row, last + len(specials) - 1) if specials else None
    yield first - 2, f'=IF({empty},"",{_check(model, given, used, read_as)})'

    total = f"SUMPRODUCT(MMULT({x},{constants.b}))"
    total += f"+SUMPRODUCT(MMULT({x},{constants.B}),{x})" if constants.B else ""
    total += f"+SUM({xl_range(row, starts[3], row, last - 1)})" if adders else ""
    yield SCORE, f'=IF(OR({check}="",{check}="{NOT_A_NUMBER}"),"",{total})'
    passed = f"SUMPRODUCT(--({cutoffs}>{score}))" if cutoffs else "0"
    yield last + len(specials), f'=IF({score}="","",{_missing_weight(model, constants, given, row, last)})'
    withheld = f"{xl_rowcol_to_cell(row, last + len(specials))}>{MOST_MISSING + 1e-9}"
    yield GRADE, f'=IF({score}="","",IF({withheld},"",INDEX({grades},1+{passed})))'
    if constants.log_odds:
        odds = _along(_clipped(score, constants.log_odds[0]), constants.log_odds)
        yield GRADE + 1, f'=IF({xl_rowcol_to_cell(row, GRADE)}="","",1/(1+EXP({odds})))'


def _without(model: RatingModel, indices: Iterable[int]) -> str:
    """A factor that leaves these variables out of a row."""
    kept = np.isin(range(len(model.variables)), list(indices), invert=True)
    return "" if kept.all() else f"*{{{','.join(map(str, kept.astype(int)))}}}"


def _plain_blanks(model: RatingModel, given: str) -> str:
    return f"(1-(ISNUMBER({given})+ISLOGICAL({given})>0)){_without(model, special(model))}"


def _missing_weight(model: RatingModel, constants: Constants, given: str, row: int, read_as: int) -> str:
    """The share of the model's weight that blanks and unseen levels carry. `read_as` is a first column."""
    total = f"SUMPRODUCT(MMULT({_plain_blanks(model, given)},{constants.shares}))"
    for column, index in enumerate(special(model), start=read_as):
        cell = xl_rowcol_to_cell(row, column)
        total += f'+OR({cell}="blank",{cell}="unseen")*INDEX({constants.shares},{index + 1})'
    return total


def _check(model: RatingModel, given: str, used: str, read_as: str | None) -> str:
    def among_special(word: str) -> str:
        return f'+COUNTIF({read_as},"{word}")' if read_as else ""

    numeric, plain = _without(model, np.flatnonzero(model.score.is_text)), _without(model, special(model))
    # Text such as 12.5% or (3) must not pass for a blank.
    digits = f"SUMPRODUCT(ISTEXT({given}){numeric}*ISNUMBER(FIND({{0;1;2;3;4;5;6;7;8;9}},{given})))"
    blank = f"SUMPRODUCT({_plain_blanks(model, given)})"
    clipped = f"SUMPRODUCT(ISNUMBER({given})*ISERROR(1/({given}={used})){plain})"  # <> would pass on an error
    counts = f'({blank}{among_special("blank")})&" blank, "&({clipped}{among_special("clipped")})&" clipped"'
    if numeric:
        counts += f'&", "&(0{among_special("unseen")})&" unseen"'
    return f'IF({digits}>0,"{NOT_A_NUMBER}",{counts})'


def _of_number(cell: str, value: str, cells: NumberCells, scaling: Scaling) -> Steps:
    known = f"OR(ISNUMBER({cell}),ISLOGICAL({cell}))"
    if cells.codes:
        known = f"AND({known},ISERROR(MATCH({cell},{cells.codes},0)))"
    filled = f"IF({known},{cell}*1,{cells.fill})"
    used, x = (
        _clipped(filled, cells.limits) if cells.limits else filled,
        _scaled(value, scaling, cells.scaling),
    )
    for kind, test in (("negative", "<0"), ("zero", "=0")):
        if kind in cells.apart:
            used, x = f"IF({filled}{test},{filled},{used})", f"IF({filled}{test},{cells.apart[kind]},{x})"
    return Steps(
        value=used,
        x=f"IF({known},{x},{cells.apart['blank']})" if "blank" in cells.apart else x,
        added=f"IF({known},0,{cells.blank})",
        read_as=f'IF({known},IF({cell}*1={value},"given","clipped"),"blank")',
    )


def _of_text(cell: str, value: str, cells: TextCells) -> Steps:
    # MATCH and COUNTIF would take ? and * in a level for wildcards.
    typed = _folded(f'TRIM(SUBSTITUTE({cell},"\u00a0"," "))')
    levels = _folded(cells.levels)
    same = f'EXACT({levels},{typed})+EXACT({levels}&".",{typed})+EXACT({levels},{typed}&".")'
    same += f'+EXACT({levels}&".0",{typed})'
    number = f"SUMPRODUCT(({same})*{cells.numbers})"
    unseen, blank = (f"ROWS({cells.levels})+{after}" for after in (1, 2))
    other = f'IF(ISNUMBER(FIND("|"&{typed}&"|",{cells.blank_words})),{blank},{unseen})'
    return Steps(
        value=f"IF(ISERROR({cell}),{blank},IF({number}>0,{number},{other}))",
        x="0",
        added=f"INDEX({cells.effects},{value})",
        read_as=f'IF({value}={blank},"blank",IF({value}={unseen},"unseen","given"))',
    )


def _folded(text: str) -> str:
    return f'LOWER(SUBSTITUTE({text},"\u2013","-"))'


def _scaled(value: str, scaling: Scaling, cells: tuple[str, ...]) -> str:
    if isinstance(scaling, TableScaling):
        return _along(value, cells)
    power, mean, deviation = cells
    above = f"IF({power}=0,LN(1+{value}),((1+{value})^{power}-1)/{power})"
    below = f"IF({power}=2,LN(1-{value}),((1-{value})^(2-{power})-1)/(2-{power}))"
    return f"(IF({power}=1,{value},IF({value}>=0,{above},-{below}))-{mean})/{deviation}"


def _clipped(value: str, knots: str) -> str:
    return f"MAX(MIN({knots}),MIN(MAX({knots}),{value}))"


def _along(value: str, polyline: tuple[str, ...]) -> str:
    knot, start, slope = (f"LOOKUP({value},{polyline[0]},{row})" for row in polyline)
    return f"{start}+{slope}*({value}-{knot})"
