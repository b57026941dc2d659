"""The Calculators of random models. tests/report/test_calculator.py tries those of real reports."""

import io
from types import SimpleNamespace

import numpy as np
import openpyxl
import pandas as pd
import pytest

from ratingopt.dataset.ratings import GRADES, read_rating
from ratingopt.export.overrides import BAD_CAP, BAD_NOTCHES, MOODYS
from ratingopt.export.terms import Step
from ratingopt.export.values import evaluator
from ratingopt.model.overrides import NO_CAP, Ladder, final_grades
from ratingopt.report.fit import calculator
from ratingopt.report.fit.constants import write_constants
from ratingopt.workbook.page import Field, Page, workbook_bytes
from tests.export.libreoffice import needs_libreoffice, recalculate
from tests.export.random_models import SEEDS, assert_rated_as_in_python, random_case

pytestmark = needs_libreoffice
FIRST_ROW, ROWS = 5, 60
UNREADABLE = [
    (1.5, None, BAD_NOTCHES),
    ("up", None, BAD_NOTCHES),
    (2024, None, BAD_NOTCHES),
    (1, "Z9", BAD_CAP),
]


def write(book, model, table):
    score, names = model.score, list(model.variables)
    page, scale = Page(book, "Model"), Page(book, "Scale")
    shares = model.importances or [0] * len(names)
    columns = [names, shares, score.fills, score.b, [each.blank for each in score.effects]]
    summary = page.table([Field("", each) for each in columns])
    matrix = page.table([Field("", each) for each in score.B]).cells(0, 0, len(names) - 1, len(names) - 1)
    constants = write_constants(page, model, names, summary, matrix)
    grades, cutoffs = (scale.table([Field("", each)]) for each in (model.scale.names, model.scale.cutoffs))
    firms = SimpleNamespace(ratios=table, table=table, firm=None, lines=table.index)
    fit = SimpleNamespace(model=model, scores=model.scores(table), dataset=SimpleNamespace(rows=firms))
    calculator.write_calculator(Page(book, "Calculator"), fit, constants, grades.column(0), cutoffs.column(0))


def overrides(model, seed):
    """Notches and caps as they are typed, and the final grades' arguments that they mean."""
    random, names = np.random.default_rng(seed), Ladder.of(model).names
    caps = [(None, NO_CAP), ("NR", NO_CAP)] * 4 + [(f" {name.lower()}", at) for at, name in enumerate(names)]
    if model.schema.grades == GRADES:
        caps += [(name, read_rating(name)) for name in MOODYS]
    notches = [(None, 0), ("n.a.", 0), *((each, each) for each in (0, 1, -1, 2, -3, 30, -30))]
    return [[kinds[at] for at in random.integers(len(kinds), size=ROWS)] for kinds in (notches, caps)]


@pytest.fixture(scope="module")
def calculated(tmp_path_factory):
    """For each seed, what was typed into its Calculator and what LibreOffice made of it."""
    folder, cases = tmp_path_factory.mktemp("random"), {}
    for seed in SEEDS:
        model, table = random_case(seed, ROWS)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(calculator, "ROWS", ROWS + len(UNREADABLE))
            content = workbook_bytes(lambda book, case=(model, table): write(book, *case))
        notches, caps = overrides(model, seed)
        rows = table.astype(object).where(table.notna(), None).to_numpy().tolist()
        typed = [
            ["A firm", *row, move[0], cap[0]] for row, move, cap in zip(rows, notches, caps, strict=True)
        ]
        graded = rows[np.flatnonzero(~model.withheld(table))[0]]
        typed += [["A firm", *graded, *each[:2]] for each in UNREADABLE]
        book = openpyxl.load_workbook(io.BytesIO(content))
        for row, values in enumerate(typed, start=FIRST_ROW):
            for column, value in enumerate(values, start=len(calculator.Columns.of(model).results) + 1):
                cell = book["Calculator"].cell(row, column)
                cell.value, cell.data_type = value, "s" if isinstance(value, str) else "n"
        book.save(folder / f"{seed}.xlsx")
        meant = [np.array([each[1] for each in column]) for column in (notches, caps)]
        cases[seed] = SimpleNamespace(model=model, table=table, typed=typed, overrides=meant)
    recalculate(folder)
    for seed, case in cases.items():
        path = folder / "out" / f"{seed}.xlsx"
        sheet = pd.read_excel(path, "Calculator", header=None, na_filter=False, engine="calamine")
        headings, *case.rows = sheet.to_numpy().tolist()[FIRST_ROW - 2 :]
        cells = pd.DataFrame(case.rows, columns=headings)
        case.cells = cells.loc[:, ~cells.columns.duplicated()]
    return cases


@pytest.mark.parametrize("seed", SEEDS)
def test_random_models_rate_as_in_python(calculated, seed):
    model, table, cells = calculated[seed].model, calculated[seed].table, calculated[seed].cells[:ROWS]
    chances = (
        cells["Default probability"].map(lambda cell: cell or np.nan)
        if model.scale.has_probabilities
        else None
    )
    assert_rated_as_in_python(model, table, cells.Score, cells.Grade, chances)
    counts = np.sum([model.score.blank(table), model.score.clipped(table), model.score.unseen(table)], axis=2)
    check = "{} blank, {} clipped" + ", {} unseen" * bool(model.score.is_text.any())
    assert cells.Check.tolist() == [check.format(*each) for each in counts.T]


@pytest.mark.parametrize("seed", SEEDS)
def test_final_grades_are_those_of_python(calculated, seed):
    case = calculated[seed]
    expected = final_grades(case.model, case.table, *case.overrides)
    assert case.cells["Final grade"].tolist() == expected + [each[2] for each in UNREADABLE]


@pytest.mark.parametrize("seed", SEEDS)
def test_every_value_that_a_workbook_would_store_is_the_calculated_one(calculated, seed):
    case = calculated[seed]
    columns = calculator.Columns.of(case.model)
    steps = {at: step for at, step in enumerate(columns.all) if isinstance(step, Step)}
    for typed, row in zip(case.typed[::3], case.rows[::3], strict=True):
        value = evaluator(dict(zip(columns.typed, typed, strict=True)))
        stored = ["" if value(step) is None else value(step) for step in steps.values()]
        close = [each if isinstance(each, str) else pytest.approx(each, 1e-9, 1e-9) for each in stored]
        assert [row[at] for at in steps] == close
