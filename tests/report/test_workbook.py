import hashlib
import re
import zipfile
from dataclasses import replace

import numpy as np
import openpyxl
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from ratingopt.dataset.ratings import GRADES
from ratingopt.model.saved import load_model
from ratingopt.report import rows
from ratingopt.report.fit import facts, variables
from ratingopt.report.fit.document import build_report
from ratingopt.training import pipeline
from tests.report.reading import sheet, tables, words

PRINTED = ["Summary", "Contents", "Data checks", "Factors", "Selection", "Model", "Scale", "Validation"]
PRINTED += ["Agreement", "Segments", "Run record"]
SHEETS = [*PRINTED, "Calculator", "Bins", "Ratings"]


def test_every_sheet_is_there_with_native_charts_and_a_print_layout(ratings, defaults):
    for report in (ratings, defaults):
        book = openpyxl.load_workbook(report.path)
        assert [each.title for each in book if each.sheet_state == "visible"] == SHEETS
        assert all(book[name].sheet_properties.pageSetUpPr.fitToPage for name in SHEETS)
        assert (book["Ratings"].freeze_panes, book["Ratings"].auto_filter.ref[:3]) == ("C2", "A1:")
        parts = zipfile.ZipFile(report.path).namelist()
        drawn = {each.title: len(each._charts) for each in book if each._charts}
        assert drawn.pop("Model") - len(report.model.variables) in (1, 2)  # the grade boundaries
        assert drawn == {"Summary": 2, "Selection": 1, "Scale": 2, "Validation": 2}
        assert not [part for part in parts if "media" in part or "vba" in part]


def test_every_row_is_rated_in_order_by_the_saved_model(ratings):
    cells, table, model = sheet(ratings.path, "Ratings"), ratings.table, load_model(ratings.path)
    assert cells.Firm.tolist() == table.Firm.tolist()
    assert (cells["Given class"] == "not fitted").tolist() == (table.Rating == "NR").tolist()
    assert cells.Score[cells.Rank == 1].item() == cells.Score.max()
    np.testing.assert_allclose(model.scores(table), cells.Score, rtol=0, atol=1e-12)
    assert cells.Grade.tolist() == model.grades(table)
    indices = {grade: index for index, grade in enumerate(GRADES)}
    for grade, gap in (("Grade", "Notch gap"), ("Out-of-fold grade", "Out-of-fold notch gap")):
        np.testing.assert_array_equal(cells[gap], cells.Rating.map(indices) - cells[grade].map(indices))


def test_reasons_are_the_largest_of_contributions_that_add_up(ratings):
    cells = sheet(ratings.path, "Ratings")
    parts = cells.filter(like="From ").rename(columns=lambda heading: heading.removeprefix("From "))
    np.testing.assert_allclose(cells["Base score"] + parts.sum(axis=1), cells.Score, atol=1e-12)
    medians = ratings.table[ratings.table.Rating != "NR"].median(numeric_only=True)
    for row, name in parts.abs().idxmax(axis=1).items():
        side = "high" if ratings.table[name][row] > medians[name] else "low"
        side = "blank" if np.isnan(ratings.table[name][row]) else side
        assert cells["Reason 1"][row] == f"{'Raised' if parts[name][row] > 0 else 'Lowered'} by {side} {name}"


def test_the_validation_figures_follow_from_the_out_of_fold_columns(ratings):
    cells = sheet(ratings.path, "Ratings").dropna(subset="Fold")
    assert cells.groupby("Firm").Fold.nunique().max() == 1
    aucs = [
        roc_auc_score(fold["Given class"] == "good", fold["Out-of-fold score"])
        for _, fold in cells.groupby("Fold")
    ]
    np.testing.assert_allclose(tables(ratings.path, "Validation", "Fold")[0].AUC, aucs)
    overall = tables(ratings.path, "Validation", "Tested on")[0]
    assert overall.index.tolist() == ["Unseen firms", "Later dates", "Fitted firms"]
    assert overall.AUC["Unseen firms"] == pytest.approx(np.mean(aucs))
    assert f"AUC {np.mean(aucs):.3f}" in words(ratings.path, "Summary")
    assert tables(ratings.path, "Selection", "Most variables (S)")[0]["Mean AUC"][4] == pytest.approx(
        np.mean(aucs)
    )

    agreement = tables(ratings.path, "Agreement", "Grades of")[0]
    assert agreement["Within one"]["Unseen firms"] == pytest.approx(
        (cells["Out-of-fold notch gap"].abs() <= 1).mean()
    )
    assert agreement.Exact.iloc[-1] == pytest.approx(cells.Rating.value_counts(normalize=True).max())
    matrix = tables(ratings.path, "Agreement", "Given (down), model (across)")[0]
    assert (
        matrix.loc["BBB", "BBB+"] == ((cells.Rating == "BBB") & (cells["Out-of-fold grade"] == "BBB+")).sum()
    )


def test_the_scale_counts_the_rows_of_the_ratings_sheet(defaults):
    cells = sheet(defaults.path, "Ratings")
    fitted, unseen = tables(defaults.path, "Scale", "Grade")
    assert len(fitted) >= 7
    for table, grade, chance in (
        (fitted, "Grade", "Default probability"),
        (unseen, "Out-of-fold grade", "Out-of-fold probability"),
    ):
        grades = cells.groupby(grade)
        expected = pd.concat([grades.size(), grades.Failed.mean(), grades[chance].mean()], axis=1).loc[
            table.index
        ]
        np.testing.assert_allclose(table[["Rows", "Observed bad rate", "Default probability"]], expected)
    assert (cells.groupby("Grade").Score.min()[fitted.index] > fitted["Lowest score"])[:-1].all()
    caught = tables(defaults.path, "Agreement", "Treated as bad")[0]["Bad firms caught"]
    assert caught["G3 and worse"] == pytest.approx(
        1 - cells["Out-of-fold grade"][cells.Failed == 1].isin(["G1", "G2"]).mean()
    )


def test_ratings_get_no_default_probability(ratings):
    assert "Default probability" not in words(ratings.path, "Ratings") + words(ratings.path, "Scale")


def test_without_plus_and_minus_a_notch_is_a_letter(report_on, firms):
    report = report_on(firms.assign(Rating=firms.Rating.str.rstrip("+-")), folds=0)
    cells = sheet(report.path, "Ratings")
    assert set(cells["Notch gap"][(cells.Rating == "BB") & (cells.Grade == "BBB")]) == {1}
    assert "not tested on unseen firms" in words(report.path, "Summary")


def test_the_summary_says_when_a_challenger_wins(report_on):
    x = np.random.default_rng(0).normal(size=(300, 2))
    table = pd.DataFrame(
        {"Rating": np.where(np.sin(5 * x[:, 0]) > 0, "A", "B"), "Wavy": x[:, 0], "Idle": x[:, 1]}
    )
    text = words(report_on(table, q=-0.01).path, "Summary")
    assert "Gradient boosting beat this model" in text
    assert "Clearly better than this model on unseen firms: Gradient boosting" in text


def test_the_summary_says_when_few_bad_firms_mean_fewer_folds(report_on, firms):
    worst = firms.groupby("Firm")["Operating margin"].mean().nsmallest(6).index
    report = report_on(firms.assign(Rating=np.where(firms.Firm.isin(worst), "B", "A")))
    assert "With only 6 bad firms, validation used 3 folds instead of 5" in words(report.path, "Summary")


def test_an_interrupted_search_shows_everywhere(ratings, tmp_path):
    result = replace(ratings.fit.final.result, status="interrupted", nodes=1234)
    fit = replace(
        ratings.fit,
        final=replace(ratings.fit.final, result=result),
        settings=replace(ratings.fit.settings, method="exact"),
    )
    (tmp_path / "report.xlsx").write_bytes(build_report(fit))
    record = dict(sheet(tmp_path / "report.xlsx", "Run record", header=None).values)
    assert (record["Status"], record["Nodes"], record["Objective f"]) == (
        "interrupted",
        1234,
        pytest.approx(result.objective),
    )
    assert (
        record["SHA-256 of the file"]
        == hashlib.sha256(ratings.path.with_name("firms.csv").read_bytes()).hexdigest()
    )
    assert "Exact search. Interrupted." in record["Search"]
    assert "The search stopped early" in words(tmp_path / "report.xlsx", "Summary")
    assert (facts.facts(fit)["nodes"], facts.facts(fit)["method"]) == (1234, "exact")
    assert "1,234 nodes" in facts.digest(fit)


@pytest.mark.parametrize(
    ("effects", "text"),
    [
        ([3, 2, 1, 0, 0.5, 1], "A is best; D is worst"),
        ([1, 1 + 1e-7, 1, -4, 1, 1], "D is worst"),
        ([1, 0, 0, 1, 0, 0], "A and D are best"),
        ([1, 1, 1, 0, 0, 0], "Some levels are better than others"),
    ],
)
def test_no_level_is_singled_out_of_a_tie(effects, text):
    assert variables.extremes(tuple("ABCDEF"), np.array(effects)) == text


def test_a_bound_of_zero_is_no_bound(ratings, tmp_path):
    result = replace(ratings.fit.final.result, status="time_limit", bound=0.0)
    fit = replace(ratings.fit, final=replace(ratings.fit.final, result=result))
    (tmp_path / "report.xlsx").write_bytes(build_report(fit))
    assert "no lower bound" in facts.digest(fit)
    assert "best found by then." in words(tmp_path / "report.xlsx", "Run record")
    assert "Gap unknown" in words(tmp_path / "report.xlsx", "Run record")
    assert (facts.facts(fit)["bound"], facts.facts(fit)["gap"]) == (0, 1)


def test_validation_comes_before_the_final_fit(report_on, firms, monkeypatch):
    order, real = [], pipeline.fit_problem
    monkeypatch.setattr(pipeline, "validate", lambda *_: order.append("validate"))
    monkeypatch.setattr(pipeline, "fit_problem", lambda *given: order.append("fit") or real(*given))
    report_on(firms)
    assert order == ["validate", "fit"]


def test_a_long_table_keeps_its_reasons_and_says_where_its_contributions_are(ratings, tmp_path, monkeypatch):
    monkeypatch.setattr(rows, "MOST_CONTRIBUTIONS", 100)
    (tmp_path / "report.xlsx").write_bytes(build_report(ratings.fit))
    headings = sheet(tmp_path / "report.xlsx", "Ratings").columns
    assert "Reason 4" in headings
    assert not headings.str.startswith("From ").any()
    assert ".csv" in words(tmp_path / "report.xlsx", "Summary")


def test_users_text_stays_text(report_on, firms):
    names = ["=1+1", "006840", "NA", "https://example.org", "{=A1}", "@SUM(A1)"]
    table = firms.assign(Firm=[*names, *("=" + firms.Firm[len(names) :])])
    table = table.rename(columns={name: f"=Model!{name[-3:]}{len(name)}" for name in table.columns[3:]})
    path = report_on(table.rename(columns={"Rating": "Grade"}), id="Firm").path
    book = openpyxl.load_workbook(path)
    assert [cell.value for cell in book["Ratings"]["B"][1 : len(names) + 1]] == names
    assert book["Ratings"]["D1"].value == "Grade (given)"
    cells = [cell for each in book for row in each.iter_rows() for cell in row]
    assert all(cell.hyperlink.target is None for cell in cells if cell.hyperlink)
    assert book["Factors"]["A4"].value.startswith("=Model!")
    formulas = [cell for cell in cells if cell.data_type == "f"]
    assert all(cell.parent.title == "Calculator" and cell.value.startswith("=IF(") for cell in formulas)
    with zipfile.ZipFile(path) as parts:
        drawn = "".join(parts.read(name).decode() for name in parts.namelist() if "charts/chart" in name)
    assert "=Model!\u2060" in drawn
    assert {each.partition("!")[0] for each in re.findall("<c:f>(.*?)<", drawn)} <= {
        "'Chart data'",
        "Scale",
        "Selection",
    }
