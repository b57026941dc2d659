"""What makes the report a model document: factors, shapes, segments, the verdict and the printed pages."""

import re
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import openpyxl
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from ratingopt.report.fit import findings, variables
from ratingopt.report.fit.boundaries import boundary
from ratingopt.report.fit.facts import facts
from ratingopt.report.fit.shapes import shapes
from ratingopt.report.fit.verdict import verdict
from ratingopt.report.wording import short_figure
from ratingopt.validation import challengers
from ratingopt.validation.metrics import Estimate
from tests.report.reading import sheet, tables, words


@pytest.fixture(scope="module")
def agencies(report_on):
    """A default model. Fitch rates two notches lower than the others, and negative gearing is the worst."""
    random = np.random.default_rng(0)
    margin, gearing, idle, noise = random.normal(size=(4, 400))
    agency = random.choice(["Fitch", "Moody's", "S&P", "DBRS", "JCR", "R&I"], 400)
    broken = random.random(400) < 0.1
    notches = 3.5 - margin + 0.8 * np.where(broken, 3, gearing) + 0.4 * noise + 2 * (agency == "Fitch")
    grades = np.array(["A", "A-", "BBB+", "BBB", "BBB-", "BB+", "BB", "BB-", "B+"])
    table = pd.DataFrame(
        {
            "Ticker": [f"T{row}" for row in range(400)],
            "Name": [f"=Company {row}" for row in range(400)],
            "Agency": agency,
            "Rating": grades[notches.round().astype(int).clip(0, 8)],
            "Margin": np.where(np.arange(400) < 20, np.nan, margin),
            "Near margin": margin + 0.5 * random.normal(size=400),
            "Gearing": np.exp(gearing) * np.where(broken, -1, 1),
            "Score": idle,
            "Desk": random.choice(["North", "South"], 400),
            "Old": idle.round(1),
        }
    )
    options = {"classifier": "auto", "q": None, "max_variables": 2, "method": "local"}
    return report_on(table, id="Ticker", exclude=("Old",), **options)


def test_factor_figures_are_those_of_the_raw_columns(agencies):
    table, good = agencies.table, agencies.fit.sample.good
    found = {each["name"]: each for each in facts(agencies.fit)["factors"]}
    assert list(found) == ["Margin", "Near margin", "Gearing", "Score", "Desk"]
    shown = tables(agencies.path, "Factors", "Variable")[0]
    for name in ("Margin", "Gearing", "Score"):
        known = table[name].notna()
        auc = roc_auc_score(good[known], table[name][known])
        assert (found[name]["auc"], shown.AUC[name]) == pytest.approx((auc, auc))
    assert (found["Margin"]["blank_share"], shown.Filled["Margin"], found["Desk"]["auc"]) == (
        0.05,
        0.95,
        None,
    )

    bins = sheet(agencies.path, "Bins")
    assert bins.groupby("Variable")["Information value"].sum().to_dict() == pytest.approx(shown.IV.to_dict())
    for row in bins[(bins.Variable == "Gearing") & bins.From.notna()].itertuples():
        inside = table.Gearing.between(row.From * (1 - 1e-12), row.To * (1 + 1e-12))
        assert (row.Rows, row.Bad) == (inside.sum(), (inside & ~good).sum())


def test_each_candidate_says_why_it_is_in_or_out(agencies):
    why = tables(agencies.path, "Factors", "Variable")[0]["In or out, and why"]
    assert why["Gearing"].startswith("In: ")
    assert (why["Near margin"], why["Desk"]) == ("Out: repeats Margin", "Out: weak alone")
    nearest = tables(agencies.path, "Factors", "Chosen variable")[0]["Nearest substitute outside the model"]
    assert nearest.filter(like="Margin").tolist() == ["Near margin"]


def test_a_strict_agency_is_a_warning(agencies):
    rows, shown = sheet(agencies.path, "Ratings"), tables(agencies.path, "Segments", "Agency")[0]
    assert shown.Bias.to_dict() == pytest.approx(
        rows.groupby("Agency")["Out-of-fold notch gap"].mean().to_dict()
    )
    assert re.search(r"biased by Agency: Fitch \(1\.\d notches too kind\)", words(agencies.path, "Summary"))
    assert "biased by Desk" not in words(agencies.path, "Summary")


def test_segments_of_a_default_table_set_rates_against_probabilities(defaults):
    rows, shown = sheet(defaults.path, "Ratings"), tables(defaults.path, "Segments", "Year")[0]
    wanted = rows.groupby("Year")[["Failed", "Out-of-fold probability"]].mean()
    np.testing.assert_allclose(shown[["Default rate", "Default probability"]], wanted)


def test_the_list_of_firms_has_labels_and_inputs(agencies):
    rows = sheet(agencies.path, "Ratings")
    assert rows.columns[:5].tolist() == ["Input row", "Ticker", "Rating", "Name", "Agency"]
    for name in ("Name", "Agency", "Old", *agencies.model.variables):
        pd.testing.assert_series_equal(rows[name], agencies.table[name])


def test_words_never_contradict_a_chart(agencies, ratings, defaults):
    checked = 0
    for fit in (agencies.fit, ratings.fit, defaults.fit):
        for shape in shapes(fit):
            said, count = variables.effect(fit, shape.factor.name), len(shape.factor.bins.medians)
            if sign := said.startswith("Higher is better") - said.startswith("Lower is better"):
                checked += 1
                assert (sign * np.diff(shape.effects[:count])).min() >= -1e-12
            assert (shape.reaches > 0).all()
    assert checked >= 5
    (gearing,) = (each for each in shapes(agencies.fit) if each.factor.name == "Gearing")
    assert gearing.labels[gearing.effects.argmin()] == "negative"


@pytest.mark.parametrize(
    "matrix",
    [[[-1, 0.3], [0.3, -0.5]], [[1, 0], [0, -1]], [[0, 0.5], [0.5, 0]], [[0.4, 0], [0, 0]], [[0, 0], [0, 0]]],
)
def test_a_boundary_is_where_the_score_meets_its_cut_off(ratings, matrix):
    B = np.full((4, 4), 0.05)
    B[np.ix_([3, 1], [3, 1])] = matrix
    score = replace(ratings.model.score, b=np.array([0.2, -0.7, 0.1, 0.5]), B=B)

    def scores(points):
        x = score.typical.repeat(len(points), axis=0)
        x[:, [3, 1]] = points
        return x @ score.b + np.einsum("ip,pq,iq->i", x, B, x)

    line = boundary(score, [3, 1], -0.5, np.array([[-2.0, 2], [-2, 2]]))
    line = line[np.isfinite(line).all(axis=1)]
    np.testing.assert_allclose(scores(line), -0.5, atol=1e-6)
    grid = np.random.default_rng(0).uniform(-2, 2, (20_000, 2))
    near = grid[np.abs(scores(grid) + 0.5) < 0.01]
    assert np.linalg.norm(near[:, None] - line, axis=2).min(axis=1).max() < 0.3  # no stretch is missing


def test_the_summary_speaks_of_credit_and_not_of_optimisation(agencies, ratings):
    for report in (agencies, ratings):
        assert not re.search(r"\bq\b|\bHA\b|bAUC|bad rate", words(report.path, "Summary"))
    assert not agencies.model.shape.curved
    assert "linear score" not in words(agencies.path, "Summary")
    assert findings.LINEAR == challengers.LINEAR
    assert "A linear score" in [
        each.name for each in findings.rivals(ratings.fit, ratings.fit.validation.folds)
    ]


@pytest.mark.parametrize(
    ("auc", "headline"),
    [
        (Estimate(0.55, 0.52, 0.58), "Not fit for use"),
        (Estimate(0.7, 0.45, 0.9), "Not shown to be fit for use"),
        (Estimate(0.999, 0.99, 1), "Not shown to be fit for use"),
        (Estimate(0.65, 0.6, 0.7), "Fit for use, with reservations"),
        (Estimate(0.85, 0.8, 0.9), "Fit for use"),
    ],
)
def test_the_verdict_follows_the_tests(agencies, auc, headline, monkeypatch):
    assert verdict(agencies.fit).headline == "Fit for use, with reservations"  # for the agency's bias
    monkeypatch.setattr(findings, "warnings", lambda _: [])
    validation = agencies.fit.validation
    tested = replace(agencies.fit, validation=validation._replace(folds=replace(validation.folds, auc=auc)))
    assert verdict(tested).headline == headline
    assert verdict(replace(tested, validation=None)).headline == "Not shown to be fit for use"


def test_groups_of_rows_are_not_called_firms(agencies):
    sample = agencies.fit.sample
    joined = replace(agencies.fit, sample=replace(sample, groups=sample.groups % 20))
    assert "There are only 20 groups of related rows with a bad firm" in " ".join(findings.warnings(joined))


def test_figures_on_an_axis_are_short():
    figures = [-0.0, 0.012345, 999.7, 12_345, -2.5e6, 7e9, 3e15]
    assert list(map(short_figure, figures)) == ["0", "0.0123", "1k", "12.3k", "-2.5m", "7bn", "3e+15"]


@pytest.mark.skipif(not (shutil.which("soffice") and shutil.which("pdftotext")), reason="needs LibreOffice")
def test_the_contents_give_the_pages_that_libreoffice_prints(ratings, tmp_path):
    profile = f"-env:UserInstallation={tmp_path.as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "pdf", "--outdir", tmp_path, ratings.path]
    subprocess.run(command, check=True, capture_output=True, timeout=300)
    text = subprocess.check_output(["pdftotext", "-layout", tmp_path / "report.pdf", "-"], text=True)
    firsts = [page.split("\n")[0].strip() for page in text.split("\f")[:-1]]
    listed = tables(ratings.path, "Contents", "Sheet")[0].Page
    printed = {name: page for name, page in listed.items() if isinstance(page, int)}
    assert [firsts[page - 1] for page in printed.values()] == ["Rating report", *list(printed)[1:]]
    assert len(firsts) <= 17
    assert ratings.table.Firm[50] not in text
    links = [
        cell.hyperlink.location
        for row in openpyxl.load_workbook(ratings.path)["Summary"]
        for cell in row
        if cell.hyperlink
    ]
    assert [each.split("!")[0].strip("'") for each in links] == listed.index[1:].tolist()
