import numpy as np
import openpyxl
import pandas as pd
import pytest

from ratingopt.cli.main import main
from ratingopt.dataset.standard_ratios import ITEMS, RATIOS, allowed_ratios
from ratingopt.errors import InputError
from ratingopt.tables.derived.guessing import guess_items
from ratingopt.tables.reader import read_dataset
from ratingopt.tables.template.reading import settings_for

MAPPED = (
    "total assets=Total assets",
    "Total Debt=total debt",
    "equity=Equity",
    "revenue=Sales",
    "EBITDA=EBITDA",
)


def test_items_give_ratios_with_directions_and_leave_only_sizes(read, statements):
    dataset = read(statements, item=MAPPED)
    rising = {"Total assets", "Equity", "Sales", "EBITDA to assets", "EBITDA margin", "Equity to assets"}
    falling = {"Debt to assets", "Debt to equity", "Debt to EBITDA"}
    assert (set(dataset.constraints.increasing), set(dataset.constraints.decreasing)) == (rising, falling)
    assert set(dataset.ratios) == rising | falling | {"Sales to assets"}
    assert dataset.ratios["EBITDA margin"].to_numpy() == pytest.approx(statements.EBITDA / statements.Sales)
    for ratio, below in (("Debt to equity", statements.Equity), ("Debt to EBITDA", statements.EBITDA)):
        assert set(dataset.ratios[ratio][below <= 0]) == {dataset.ratios[ratio].max()}


def test_all_items_allow_every_ratio():
    assert len(allowed_ratios({item: item for item in ITEMS})) == len(RATIOS)


def test_the_rules_for_no_debt_no_interest_and_no_sales(read, statements):
    table = statements.assign(Interest=-0.05 * statements["Total debt"])
    table.loc[:1, ["Total debt", "Interest", "Sales", "EBITDA"]] = [[0, 0, 0, 5], [0, 0, 0, -5]]
    ratios = read(table, item=(*MAPPED, "interest=Interest")).ratios
    cover, margin = ratios["EBITDA to interest"], ratios["EBITDA margin"]
    assert cover[:2].tolist() == [cover.max(), cover.min()]
    assert cover[2] == pytest.approx(table.EBITDA[2] / -table.Interest[2])
    assert ratios["Debt to EBITDA"][:2].tolist() == [0, 0]
    assert margin[:2].tolist() == [0, margin.min()]


def test_the_analyst_overrules_a_standard_ratio(read, statements):
    table = statements.assign(**{"Debt to assets": np.sin(np.arange(len(statements)))})
    derive = ("Debt to equity=[Total debt]/abs([Equity])",)
    dataset = read(table, item=MAPPED, derive=derive, increasing=("Debt to EBITDA",), require=("EBITDA",))
    assert dataset.constraints.decreasing == ("Debt to assets (standard)",)
    assert "EBITDA" in dataset.ratios
    assert dataset.derivation.formulas["Debt to equity"].text == "[Total debt]/abs([Equity])"


@pytest.mark.parametrize(
    ("items", "words"),
    [
        (("profit=EBITDA",), "'profit' is not one of the items"),
        (("sales=Salse",), "The nearest name is 'Sales'"),
        (("sales=Sales", "sales=EBITDA"), "both 'Sales' and 'EBITDA'"),
        (("sales=Sales", "EBIT=Sales"), "both the item 'sales' and 'EBIT'"),
    ],
)
def test_a_wrong_item_is_named(read, statements, items, words):
    with pytest.raises(InputError, match=words):
        read(statements, item=items)


def test_only_a_table_of_amounts_gets_the_suggestion(read, statements, table):
    def suggested(table, **settings):
        return any("--item" in note for note in read(table, **settings).rows.notes)

    foreign = statements.set_axis(
        [*statements.columns[:3], "Aktywa", "Dlug", "Kapital", "Obrot", "Zysk"], axis=1
    )
    assert suggested(statements) and suggested(foreign)
    assert not suggested(table) and not suggested(statements, item=MAPPED)


def test_guesses_pass_over_ratios_and_liabilities_that_are_the_whole_side():
    names = ["Assets - Total", "Total liabilities", "Net income (%)", "Debt to equity", "Revenue", "Tot Debt"]
    assert guess_items(pd.DataFrame(np.ones((3, 6)), columns=names)) == {
        "total assets": "Assets - Total",
        "total debt": "Tot Debt",
        "sales": "Revenue",
    }


def test_a_template_holds_guessed_items_and_typed_formulas(read, statements, tmp_path, capsys):
    expected, path = read(statements, item=MAPPED), tmp_path / "run.xlsx"
    assert main(["template", str(path), "--from", str(tmp_path / "firms.csv")]) == 0
    assert "Confirm or clear" in capsys.readouterr().out
    pd.testing.assert_frame_equal(read_dataset(path, settings_for(path, {})).ratios, expected.ratios)

    book = openpyxl.load_workbook(path)
    sheet = book["Variables"]
    headings = [cell.value for cell in sheet[1]]
    learnt = {row[0]: row[headings.index("Learnt")] for row in sheet.values}
    assert learnt["Debt to assets"] == "decreasing (the standard direction)"
    sheet.append({1: "a=b", headings.index("Formula") + 1: "2*[Sales]"})
    book.save(path)
    assert (
        read_dataset(path, settings_for(path, {})).ratios["a=b"].tolist() == (2 * statements.Sales).tolist()
    )
    options = {"derive": ("[a=b]=3*[Sales]",), "item": ("EBIT=EBITDA",)}
    ratios = read_dataset(path, settings_for(path, options)).ratios
    assert ratios["a=b"].tolist() == (3 * statements.Sales).tolist()
    assert "EBIT margin" in ratios and "EBITDA margin" not in ratios


def test_a_template_keeps_the_formulas_that_it_was_given(read, statements, tmp_path):
    formula, path = "Gearing=[Total debt]/[Equity]", tmp_path / "run.xlsx"
    expected = read(statements, derive=(formula,), decreasing=("Gearing",), history=3)
    options = "--derive", formula, "--decreasing", "Gearing", "--history", "3"
    assert main(["template", str(path), "--from", str(tmp_path / "firms.csv"), *options]) == 0
    copy = read_dataset(path, settings_for(path, {}))
    assert (copy.derivation, copy.constraints) == (expected.derivation, expected.constraints)
