import numpy as np
import openpyxl
import pandas as pd
import pytest

from ratingopt.dataset.ratings import GRADES
from ratingopt.export.description import NOT_A_NUMBER
from ratingopt.model.saved import load_model, to_json
from ratingopt.report.fit.calculator import ROWS
from ratingopt.settings.master_scale import MasterGrade
from ratingopt.synthetic import synthetic_ratings
from tests.export.libreoffice import needs_libreoffice, recalculate
from tests.report.reading import sheet
from tests.training.test_constraints import firms as firms_with_text

FIRST_ROW, FIRMS = 5, 60
MIX = "Mix=max([{}], 0.1) / ([{}] - log([{}]))"
MASTER = tuple(MasterGrade(name, 1e-4 * 1.5**index) for index, name in enumerate(GRADES))
LEARNT = {
    "classifier": "linear",
    "shapes": "turning",
    "negative_worst": ("Debt to equity",),
    "require": ("Debt to equity", "Dividend payout", "Interest cover", "Sales growth"),
    "max_variables": 6,
    "folds": 0,
}


def calculator(path):
    return sheet(path, "Calculator", header=FIRST_ROW - 2)


def assert_rates(cells, model, firms):
    np.testing.assert_allclose(cells.Score.astype(float), model.scores(firms), rtol=1e-9, atol=1e-9)
    assert cells.Grade.fillna("").tolist() == model.grades(firms)
    counts = np.sum(
        [model.score.blank(firms), model.score.clipped(firms), model.score.unseen(firms)], axis=2
    ).T
    check = "{} blank, {} clipped" + ", {} unseen" * bool(model.score.is_text.any())
    assert cells.Check.tolist() == [check.format(*each) for each in counts]
    if model.scale.has_probabilities:
        expected = model.probabilities(firms)
        np.testing.assert_allclose(cells["Default probability"].astype(float), expected, atol=1e-9)


@pytest.fixture(scope="module")
def knowing(report_on):
    """With text, a numbered category, codes, an effect of blanks, and a scaling that directions clip."""
    table = firms_with_text().assign(Band=[1, 2, 3] * 80).replace({"Sector": {"Steel": "St*", "Tea": None}})
    table["d"] = table.d.mask(table.d.isna() & (table.index % 2 == 0), -9)
    rules = {
        "increasing": ("b",),
        "blank": ("d=-9", "Sector=unknown"),
        "category": ("Band",),
        "max_variables": 5,
    }
    return report_on(table, scaling="yeo-johnson", require=("a", "d", "Sector", "Band"), folds=0, **rules)


def test_stored_values_are_the_models(ratings, defaults, knowing):
    for report in (ratings, defaults, knowing):
        cells = calculator(report.path).dropna(subset="Firm")
        assert report.model.score.blank(cells).any()
        assert_rates(cells, report.model, cells)


@pytest.fixture(scope="module")
def recalculated(ratings, defaults, knowing, report_on, firms, tmp_path_factory):
    """Firms are pasted into each report. openpyxl drops every stored value, so LibreOffice must calculate."""
    folder, random = tmp_path_factory.mktemp("calculators"), np.random.default_rng(0)
    reports = {
        "ratings": ratings,
        "defaults": defaults,
        "knowing": knowing,
        "yeo-johnson": report_on(firms, scaling="yeo-johnson", folds=0),
        "learnt": report_on(synthetic_ratings(firms=150), **LEARNT),
        "derived": report_on(firms, derive=(MIX.format(*firms.columns[-3:]),), require=("Mix",), folds=0),
        "one variable": report_on(firms, scaling="none", classifier="linear", max_variables=1, folds=0),
        "rating probabilities": report_on(firms, master_scale=MASTER, folds=0),
        "master grades": report_on(
            defaults.table, target="Failed", good="0", master_scale=MASTER, central_tendency=0.01, folds=0
        ),
    }
    pasted = {}
    for name, report in reports.items():
        block = report.table[list(report.model.row_inputs)][-FIRMS:].reset_index(drop=True)
        numbers = block.select_dtypes("number")
        numbers = (numbers * random.choice([1, 1, 1, 1, 0, -3, 40, np.nan], numbers.shape)).round(6)
        block[numbers.columns] = numbers
        if "Sector" in block:
            block.loc[4:11, "Sector"] = [
                " POWER\u00a0",
                "St1",
                "St*",
                "?",
                "N/A",
                "Unknown",
                "Retail.",
                "#DIV/0!",
            ]
        block.iloc[:3, 0] = block.iloc[3] = np.nan
        book = openpyxl.load_workbook(report.path)
        cells = book["Calculator"]
        first = [cell.value for cell in cells[FIRST_ROW - 1]].index("Firm") + 1
        for row, values in enumerate(block.to_numpy().tolist(), start=FIRST_ROW):
            for column, value in enumerate([f"Firm {row}", *values], start=first):
                cells.cell(row, column).value = None if pd.isna(value) else value
        for row, text in ((0, "n.a."), (1, "=1/0"), (2, " "), (FIRMS, "12.5%")):
            cells.cell(FIRST_ROW + row, first + 1).value = text
        book.save(folder / f"{name}.xlsx")
        pasted[name] = report.model, block, folder / "out" / f"{name}.xlsx"
    recalculate(folder)
    return pasted


@needs_libreoffice
@pytest.mark.parametrize(
    "name",
    [
        "ratings",
        "defaults",
        "knowing",
        "yeo-johnson",
        "learnt",
        "derived",
        "one variable",
        "rating probabilities",
        "master grades",
    ],
)
def test_libreoffice_rates_a_pasted_block_as_python_does(recalculated, name):
    model, block, path = recalculated[name]
    cells = calculator(path).reindex(range(ROWS))
    assert_rates(cells[:FIRMS], model, block)
    assert cells.Check[FIRMS] == NOT_A_NUMBER
    assert cells[["Score", "Grade"]][FIRMS:].isna().all(axis=None)


@needs_libreoffice
def test_the_model_survives_being_saved_by_libreoffice(recalculated):
    for model, _, path in recalculated.values():
        assert to_json(load_model(path)) == to_json(model)
