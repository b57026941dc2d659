import numpy as np
import pandas as pd
import pytest

from ratingopt.dataset.column_spec import ColumnSpec
from ratingopt.dataset.schema import Schema
from ratingopt.errors import InputError
from ratingopt.settings import Settings
from ratingopt.tables.new_firms import find_new_table, new_firms_from

DEFAULTS = Schema("Default", ("0", "1"), 0, is_ratings=False, firm="Borrower", date=None)


def read_new_firms(path, specs, settings, fitted=None):
    return new_firms_from(path, find_new_table(path, settings, list(specs)), specs, settings, fitted)


@pytest.fixture
def new(tmp_path):
    def run(text, variables=("Cover", "Debt"), **settings):
        (tmp_path / "new.csv").write_text(text)
        return read_new_firms(
            tmp_path / "new.csv", dict.fromkeys(variables, ColumnSpec()), Settings(**settings), DEFAULTS
        )

    return run


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("DEBT,cover\n1.234,2\n", [[2, 1.234]]),
        ("Debt;Cover\n1,234;0,5\n", [[0.5, 1.234]]),
        ("Cover,Debt\nn.a.,see note\n", [[np.nan, np.nan]]),
        ("Cover,Debt\n,\n1,2\n,\n\n3,4\n,\n", [[np.nan, np.nan], [1, 2], [np.nan, np.nan], [3, 4]]),
        ("Firm,Cover,Debt\nA,,\n,,\nB,1,2\nC,,\n", [[np.nan, np.nan], [1, 2], [np.nan, np.nan]]),
        ("New firms\n\nFirm,Cover,Debt\nShell,1,2\nTotal,3,4\n", [[1, 2], [3, 4]]),
        ("Firm,Cover,Debt\nShell,1,2\nEni,3,4\nTotal,4,6\n", [[1, 2], [3, 4]]),
        ("Firm,Cover,Debt\nShell,1,2\nEni,3,4\nTotal,4,6\nAverage,2,3\nMax,3,4\n", [[1, 2], [3, 4]]),
        ("Cover,Debt\n2 days,2\n3,4\n5 days,6\n7 days,8\n", [[2, 2], [3, 4], [5, 6], [7, 8]]),
        ("ID,Board,Cover,Debt\n1,Weak,neg.,2\n2,Good,3,4\n3,Average,5,9\n", [[np.nan, 2], [3, 4], [5, 9]]),
        ("Firm,Cover,Debt\nBP,1,2\nE,3,4\nMAX,2,7\n", [[1, 2], [3, 4], [2, 7]]),
        ("Firm,Cover,Debt\nA,1,2\nIndustrial and Commercial Bank of China Ltd,,\n", [[1, 2], [np.nan] * 2]),
        ("Firm,Cover,Debt\nA,1,2\nAll figures in millions unless otherwise stated,,\n", [[1, 2]]),
        ("Firm,Cover,Debt,X,Y\nA,neg.,not filed,n.a.,n.a.\nB,1,2,3,4\n", [[np.nan] * 2, [1, 2]]),
    ],
)
def test_every_firm_of_a_small_table_comes_out(new, text, expected):
    np.testing.assert_array_equal(new(text)[0].ratios, expected)


def test_every_row_that_gets_no_score_is_named(new):
    firms, _ = new("Title\n\nFirm,Cover,Debt\n,times,USD m\nA,1,2\nB,3,4\nSource: accounts\n")
    assert sorted(firms.notes) == [
        "A note: row 7. Not read as a firm.",
        "A second header: row 4. Not read as a firm.",
    ]


def test_one_variable_alone(new):
    np.testing.assert_array_equal(
        new('Cover\n1.5\n""\n\n2\n', ["Cover"])[0].ratios.Cover, [1.5, np.nan, np.nan, 2]
    )


def test_outcomes_are_found_and_an_odd_one_stops_nothing(new):
    firms, outcomes = new("Default - 1,Note,Borrower,Cover,Debt\n0,a,7,1,2\n1,b,7,3,4\nsoon,c,8,5,6\n")
    assert (firms.firm.name, outcomes.levels.tolist()) == ("Borrower", [0, 1, -1])
    assert any("'soon': A4" in note for note in firms.notes)
    assert new("Default,Cover,Debt\n,1,2\n")[1] is None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Covr,Sales\n1,2\n3,5\n", "nearest name is 'Covr'. Also missing: Debt"),
        ("Cover,Debt,Debt\n1,2,3\n", "several columns"),
        ("Cover,Debt\n" + "1,high\n" * 5, "needs numbers.*B2"),
        ("Cover;Debt\n1,234;5\n", "--decimal"),
    ],
)
def test_a_doubt_stops_with_its_cause(new, text, message):
    with pytest.raises(InputError, match=message):
        new(text)


def test_the_sheet_with_the_variables_is_read_and_other_formulas_do_not_matter(table, tmp_path):
    with pd.ExcelWriter(tmp_path / "new.xlsx", engine="openpyxl") as book:
        table.iloc[:, :8].to_excel(book, sheet_name="Other", index=False)
        table.assign(Unused="=1/8").to_excel(book, sheet_name="New", index=False)
    firms, _ = read_new_firms(tmp_path / "new.xlsx", {"Sales growth": ColumnSpec()}, Settings())
    np.testing.assert_array_equal(firms.ratios["Sales growth"], table["Sales growth"])
