import numpy as np
import openpyxl
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from ratingopt.cli.main import main
from ratingopt.synthetic import synthetic_ratings
from tests.report.reading import sheet, tables, words


@pytest.fixture
def score(tmp_path):
    def run(report, new, suffix=".xlsx"):
        new.to_csv(tmp_path / "new.csv", index=False)
        output = tmp_path / f"out{suffix}"
        assert main(["score", str(report.path), str(tmp_path / "new.csv"), "-o", str(output)]) == 0
        return output

    return run


@pytest.fixture
def new():
    return synthetic_ratings(firms=150, years=3, seed=9)


@pytest.mark.parametrize("suffix", [".xlsx", ".csv"])
def test_the_fitted_table_gets_the_reports_own_rows(score, ratings, defaults, suffix):
    for report in (ratings, defaults):
        output = score(report, report.table, suffix)
        scored = pd.read_csv(output) if suffix == ".csv" else sheet(output, "Scores")
        expected = sheet(report.path, "Ratings").rename(columns={"Score": "score"})
        assert scored["Final grade"].equals(scored.Grade)
        assert (scored.pop("In the fit") == "Yes").sum() == len(report.fit.sample.good)
        scored = scored.drop(
            columns=["Final grade", "To upgrade", "To downgrade", "What would move the grade"]
        )
        assert {"Grade", "Reason 1", "Base score"} <= set(scored.columns)
        pd.testing.assert_frame_equal(scored, expected[scored.columns], check_dtype=False)


def test_drift_is_zero_on_the_fitted_rows_and_names_what_moved(score, defaults, capsys):
    assert (tables(score(defaults, defaults.table), "Drift", "Of")[0].PSI == 0).all()
    moved, *others = defaults.model.variables
    shifted = defaults.table.assign(**{moved: defaults.table[moved] * 4})
    drift = tables(score(defaults, shifted), "Drift", "Of")[0]
    assert drift.Verdict[[moved, *others]].tolist() == ["Far shifted", *["Stable"] * len(others)]
    assert drift.PSI["The score"] > 0.05
    assert f"Shifted variables: {moved}" in capsys.readouterr().out


def test_one_firm_with_only_the_variables_is_scored_and_raises_no_alarm(score, ratings, new):
    output = score(ratings, new[list(ratings.model.variables)][:1])
    assert openpyxl.load_workbook(output).sheetnames == ["Scores", "What-if", "Drift", "Data checks"]
    assert set(tables(output, "Drift", "Of")[0].Verdict) == {"Too few rows to tell"}


def test_long_names_and_numbers_are_shown_whole(ratings, tmp_path):
    new = synthetic_ratings(firms=300, years=2, seed=9)
    names = [*range(7707083893000, 7707083893599), "THE LAST FIRM HAS THE LONGEST NAME"]
    new.assign(Firm=names).to_excel(tmp_path / "new.xlsx", index=False)
    assert main(["score", str(ratings.path), str(tmp_path / "new.xlsx")]) == 0
    cells = openpyxl.load_workbook(tmp_path / "new-scores.xlsx")["Scores"]
    assert [cell.value for cell in cells["B"][1:]] == names
    assert cells["B2"].number_format == "0"
    assert cells.column_dimensions["B"].width > len(names[-1])


def test_outcomes_bring_validation_figures(score, ratings, new):
    output = score(ratings, new)
    rated = sheet(output, "Scores").query("Rating != 'NR'")
    figures = tables(output, "Validation", "Tested on")[0].iloc[0]
    assert (
        figures["95% from"]
        < figures.AUC
        == pytest.approx(roc_auc_score(rated.Rating.str.match("A|BBB"), rated.score))
    )
    assert tables(output, "Agreement", "Grades of")[0].Exact.iloc[0] == pytest.approx(
        (rated.Rating == rated.Grade).mean()
    )


def test_more_defaults_than_expected_fail_the_jeffreys_test(score, defaults, new):
    output = score(defaults, new.assign(Failed=1))
    assert "takes both good and bad firms" in words(output, "Validation")
    assert tables(output, "Validation", "Grade")[0]["Jeffreys p-value"]["G1"] < 1e-6


def test_firms_that_repeat_over_dates_bring_a_migration_matrix(score, defaults, new):
    output = score(defaults, new.sample(frac=1, random_state=0))
    rows = sheet(output, "Scores").sort_values("Year").dropna(subset="Grade")
    expected = pd.crosstab(rows.groupby("Firm").Grade.shift(), rows.Grade)
    shares, counts = tables(output, "Migration", "From (down), to (across)")
    np.testing.assert_array_equal(counts.loc[expected.index, expected.columns].fillna(0), expected)
    np.testing.assert_allclose(shares.drop(columns="Rows").sum(axis=1), 1)
