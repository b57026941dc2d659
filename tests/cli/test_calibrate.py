import hashlib
import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy.special import expit

from ratingopt import BAUCClassifier
from ratingopt.cli.main import main
from ratingopt.model.saved import load_model
from tests.report.reading import sheet, tables, words

VERSION_1 = Path(__file__).parents[1] / "fixtures" / "model_v1.json"
MASTER = "Grade,PD\nTop,0.04%\nGood,0.3%\nFair,2%\nWeak,8%\nPoor,30%\n"
QUICK = ("--q=-0.05", "--classifier", "linear", "--shapes", "monotone", "--method", "local", "--jobs", "1")
DEFAULTS = ("--target", "Failed", "--good", "0", *QUICK)


def book(rows, seed, level=-3.5, strength=1.0):
    random = np.random.default_rng(seed)
    margin, debt = random.normal(size=(2, rows))
    failed = random.random(rows) < expit(level + strength * (1.2 * debt - 1.6 * margin))
    return pd.DataFrame({"Margin": margin.round(5), "Debt": debt.round(5), "Failed": failed.astype(int)})


def run(*words):
    return main(list(map(str, words)))


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    """A report with our own grades, and one with a master scale and a central tendency."""
    folder, firms = tmp_path_factory.mktemp("fitted"), book(1500, 0)
    paths = [folder / name for name in ("firms.csv", "scale.csv", "own.xlsx", "mastered.xlsx")]
    table, master, own, mastered = paths
    firms.to_csv(table, index=False)
    master.write_text(MASTER)
    assert run("solve", table, *DEFAULTS, "--folds", 0, "-o", own) == 0
    options = ("--master-scale", master, "--central-tendency", "2%", "--folds", 3)
    assert run("solve", table, *DEFAULTS, *options, "-o", mastered) == 0
    return SimpleNamespace(firms=firms, table=table, master=master, own=own, mastered=mastered)


@pytest.fixture
def calibrate(tmp_path, capsys):
    def once(model, firms, *options, name="new.json"):
        firms.to_csv(tmp_path / "new.csv", index=False)
        capsys.readouterr()
        status = run("calibrate", model, tmp_path / "new.csv", "-o", tmp_path / name, *options)
        out, err = capsys.readouterr()
        new = load_model(tmp_path / name) if status == 0 else None
        return SimpleNamespace(status=status, out=out, err=err, model=new, path=tmp_path / name)

    return once


def test_the_report_score_python_and_the_estimator_agree(fitted, tmp_path):
    model, firms = load_model(fitted.mastered), fitted.firms
    assert run("score", fitted.mastered, fitted.table, "-o", tmp_path / "scores.csv") == 0
    for cells in (pd.read_csv(tmp_path / "scores.csv"), sheet(fitted.mastered, "Ratings")):
        assert cells.Grade.tolist() == model.grades(firms)
        np.testing.assert_allclose(cells["Default probability"], model.probabilities(firms), rtol=1e-9)
    assert model.scale.names == ("Top", "Good", "Fair", "Weak", "Poor")
    assert model.probabilities(firms).mean() == pytest.approx(0.02)
    assert model.probabilities(firms).min() == 0.0003
    options = {"q": -0.05, "classifier": "linear", "shapes": "monotone", "method": "local", "good": 0}
    estimator = BAUCClassifier(**options, central_tendency=0.02, master_scale=pd.read_csv(fitted.master))
    x = firms.drop(columns="Failed")
    np.testing.assert_allclose(estimator.fit(x, firms.Failed).predict_proba(x)[:, 1], model.probabilities(x))
    assert estimator.model_.grades(x) == model.grades(x)
    with pytest.raises(ValueError, match="Give `good`"):
        estimator.set_params(good=None).fit(x, firms.Failed)


def test_a_central_tendency_below_the_tables_rate_raises_no_alarm(fitted):
    unseen = tables(fitted.mastered, "Scale", "Grade")[1]
    tested = np.average(unseen["Default probability"], weights=unseen.Rows)
    stated = sheet(fitted.mastered, "Ratings")["Out-of-fold probability"].mean()
    assert (tested, stated) == pytest.approx((fitted.firms.Failed.mean(), 0.02), rel=0.1)
    assert "On unseen firms: " not in words(fitted.mastered, "Summary")


def test_new_outcomes_give_new_probabilities_to_the_same_score(fitted, calibrate):
    before, old = fitted.own.read_bytes(), load_model(fitted.own)
    year, later = (book(rows, seed, level=-2, strength=0.6) for rows, seed in ((4000, 1), (20_000, 2)))
    done = calibrate(fitted.own, year)
    assert fitted.own.read_bytes() == before
    assert done.model.parent[:3] == ("own.xlsx", hashlib.sha256(before).hexdigest(), "new.csv")
    np.testing.assert_array_equal(done.model.scores(later), old.scores(later))
    assert done.model.probabilities(year).mean() == pytest.approx(year.Failed.mean())
    by_grade = later.assign(Stated=done.model.probabilities(later)).groupby(done.model.grades(later)).mean()
    np.testing.assert_allclose(by_grade.Stated, by_grade.Failed, rtol=0.3)


def test_fitted_rows_do_not_make_the_probabilities_bolder(fitted, calibrate):
    old, year = load_model(fitted.own), book(600, 3)
    again = calibrate(fitted.own, fitted.firms, "--central-tendency", 0.01)
    assert again.model.scale.cutoffs == old.scale.cutoffs
    np.testing.assert_allclose(again.model.scale.log_odds.slopes, old.scale.log_odds.slopes)
    assert "fitted on 1,500 of the rows" in again.out
    alone = calibrate(fitted.own, year).model
    assert calibrate(fitted.own, pd.concat([fitted.firms, year])).model.scale == alone.scale


def test_a_central_tendency_needs_no_outcomes_and_the_master_scale_and_floor_are_kept(fitted, calibrate):
    firms = book(500, 4).drop(columns="Failed")
    first = calibrate(fitted.mastered, firms, "--pd-floor", "0.01%", name="first.json")
    assert first.model.scale.central_tendency == 0.02
    percent, plain = (calibrate(first.path, firms, "--central-tendency", each) for each in ("7%", "0.07"))
    assert percent.model.scale == plain.model.scale
    assert (plain.model.scale.floor, plain.model.scale.master) == (0.0001, first.model.scale.master)
    assert plain.model.probabilities(firms).mean() == pytest.approx(0.07)
    assert plain.model.grades(firms).count("Top") < first.model.grades(firms).count("Top")
    assert "replaces the central tendency of 2%" in calibrate(first.path, book(500, 4)).err


def test_a_model_of_format_1_is_calibrated(fitted, calibrate):
    random = np.random.default_rng(5)
    firms = pd.DataFrame({"Debt": random.uniform(0, 7, 300), "Margin": random.normal(size=300)})
    firms = firms.assign(Sector="Energy", Failed=(random.random(300) < 0.2).astype(int))
    done = calibrate(VERSION_1, firms, "--master-scale", fitted.master)
    np.testing.assert_array_equal(done.model.scores(firms), load_model(VERSION_1).scores(firms))
    assert done.model.probabilities(firms).mean() == pytest.approx(firms.Failed.mean())
    assert (done.model.scale.floor, json.loads(done.path.read_text())["version"]) == (0.0003, 2)
    assert "does not remember its fitted rows" in done.err


def test_a_master_scale_gives_ratings_their_probabilities(table, solve, calibrate, tmp_path):
    table = table.assign(Rating=table.Rating.str.rstrip("+-"))
    listed = dict(
        zip(["AAA", "AA", "A", "BBB", "BB", "B", "CCC", "CC", "C"], 2.0 ** np.arange(9) / 1e3, strict=True)
    )
    pd.DataFrame(listed.items(), columns=["Grade", "PD"]).to_csv(tmp_path / "scale.csv", index=False)
    report = solve(table, *QUICK, "--folds", 0).facts["report"]
    assert "bad rate" not in words(report, "Scale").lower()
    done = calibrate(report, table, "--master-scale", tmp_path / "scale.csv")
    assert done.model.grades(table) == load_model(report).grades(table)
    report = solve(table, *QUICK, "--folds", 2, "--master-scale", tmp_path / "scale.csv").facts["report"]
    assert run("score", done.path, tmp_path / "new.csv", "-o", tmp_path / "scores.csv") == 0
    for cells in (pd.read_csv(tmp_path / "scores.csv"), sheet(report, "Ratings")):
        assert cells["Default probability"].tolist() == cells.Grade.map(listed).tolist()


def test_the_templates_sheet_is_the_master_scale(fitted, solve, tmp_path):
    path, options = tmp_path / "run.xlsx", ("--master-scale", fitted.master, "--central-tendency", "2%")
    assert run("template", path, "--from", fitted.table, *DEFAULTS, *options) == 0
    assert run("solve", path, "--folds", 0, "--model", tmp_path / "model.json") == 0
    assert load_model(tmp_path / "model.json").scale == load_model(fitted.mastered).scale
    filled = openpyxl.load_workbook(path)
    filled["Master scale"]["B3"] = "50%"
    filled.save(path)
    assert "cell B4" in solve(path).err


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--central-tendency", "0.01%"], "not above the floor of 0.03%"),
        (["--central-tendency", "2"], "between 0 and 1"),
        (["--pd-floor", "3"], "below 0.5"),
        (["--master-scale", "missing.csv"], "no file"),
        ([], "nothing to calibrate to"),
    ],
)
def test_a_mistake_gets_one_line_and_no_model(fitted, calibrate, options, cause):
    done = calibrate(fitted.own, fitted.firms.drop(columns="Failed"), *options)
    assert (done.status, done.path.exists(), len(done.err.splitlines())) == (2, False, 1)
    assert cause in done.err


def test_no_other_model_is_replaced(fitted, calibrate):
    first = calibrate(fitted.own, book(500, 6))
    saved = first.path.read_bytes()
    assert "never changed" in calibrate(first.path, book(500, 7)).err
    assert "may hold your work" in calibrate(fitted.mastered, book(500, 7)).err
    assert first.path.read_bytes() == saved
