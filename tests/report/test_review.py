import json
from dataclasses import replace

import numpy as np
import openpyxl
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from ratingopt.cli.main import main
from ratingopt.dataset.ratings import GRADES
from ratingopt.model.overrides import NO_CAP, Ladder
from ratingopt.model.saved import to_json
from ratingopt.synthetic import synthetic_ratings
from tests.report.reading import sheet, tables, words


@pytest.fixture
def score(tmp_path, capsys):
    """Gives the JSON, or the error."""

    def run(model, new, *options):
        new.to_csv(tmp_path / "new.csv", index=False)
        status = main(["score", str(model), str(tmp_path / "new.csv"), "--json", *options])
        out, err = capsys.readouterr()
        return err if status else json.loads(out)

    return run


@pytest.fixture(scope="module")
def new():
    return synthetic_ratings(firms=300, years=2, seed=9).query("Rating != 'NR'").reset_index(drop=True)


def year(model, table, factor=1.0, shuffled=False):
    """Outcomes drawn from the model's own probabilities."""
    random, probabilities = np.random.default_rng(0), np.nan_to_num(model.probabilities(table))
    probabilities = random.permutation(probabilities) if shuffled else probabilities
    return table.drop(columns="Rating").assign(
        Failed=1 * (random.random(len(table)) < factor * probabilities)
    )


@pytest.mark.parametrize(
    ("rows", "change", "verdict"),
    [
        (600, {}, "keep"),
        (600, {"factor": 2}, "recalibrate"),
        (600, {"shuffled": True}, "refit"),
        (12, {}, "too little evidence"),
    ],
)
def test_the_verdict_follows_the_year(score, defaults, new, rows, change, verdict):
    table = year(defaults.model, new, **change)[:rows]
    facts = score(defaults.path, table)
    assert facts["verdict"] == verdict
    assert openpyxl.load_workbook(facts["scores"]).sheetnames[:2] == ["Review", "Scores"]
    page, failed = (
        words(facts["scores"], "Review"),
        [each["words"] for each in facts["tests"] if each["light"] == "red"],
    )
    assert verdict.capitalize() in page and bool(failed) == (verdict in ("recalibrate", "refit"))
    assert all(each in page and each in facts["warnings"] for each in failed)
    total, graded = (
        tables(facts["scores"], "Review", "Grade")[0].loc["All"],
        sheet(facts["scores"], "Scores").dropna(subset="Grade"),
    )
    assert total.Bad == facts["defaults"] == graded.Failed.sum()
    assert facts["defaults_expected"] == pytest.approx(graded["Default probability"].sum())


def test_fitted_rows_change_no_figure_of_the_review(score, defaults, new):
    table = year(defaults.model, new).assign(Firm=lambda each: each.Firm + " new")
    alone, mixed = (score(defaults.path, each) for each in (table, pd.concat([defaults.table[:200], table])))
    assert (alone["rows_seen_in_fit"], mixed["rows_seen_in_fit"], mixed["rows"]) == (0, 200, len(table) + 200)
    assert (alone["tests"], alone["psi"]) == (mixed["tests"], mixed["psi"])
    assert mixed["auc"] == pytest.approx(roc_auc_score(table.Failed == 0, defaults.model.scores(table)))
    assert mixed["auc_initial"] == defaults.fit.validation.folds.auc.value
    only = score(defaults.path, defaults.table)
    assert (only["auc"], only["verdict"], only["rows_reviewed"]) == (None, "too little evidence", 0)


def test_a_model_that_remembers_no_rows_says_so(score, defaults, tmp_path):
    (tmp_path / "old.json").write_text(to_json(replace(defaults.model, baseline=None)))
    facts = score(tmp_path / "old.json", defaults.table)
    assert facts["rows_seen_in_fit"] is None and "cannot know" in " ".join(facts["warnings"])


def test_ratings_that_have_all_fallen_call_for_recalibration(score, ratings, new):
    assert score(ratings.path, new)["verdict"] == "keep"
    fallen = new.assign(Rating=[GRADES[min(GRADES.index(each) + 2, 20)] for each in new.Rating])
    facts = score(ratings.path, fallen, "--segment", "Sector")
    gap = sheet(facts["scores"], "Scores")["Notch gap"]
    assert facts["verdict"] == "recalibrate"
    assert f"{gap.mean():.2f} notches kinder" in facts["warnings"][0]
    expected = gap.groupby(new.Sector).mean().to_dict()
    assert {each["label"]: each["bias"] for each in facts["segments"]["Sector"]} == pytest.approx(expected)
    assert tables(facts["scores"], "Segments", "Sector")[0].Bias.to_dict() == pytest.approx(expected)


def test_a_benchmark_may_run_either_way_or_be_ratings(score, defaults, new):
    table = year(defaults.model, new)
    levels = new.Rating.map(GRADES.index).mask(new.index % 3 == 0)
    columns = {
        "Up": -levels,
        "Down": levels,
        "Agency": new.Rating[levels.notna()],
        "Own": levels.dropna().map("R{:.0f}".format),
    }
    facts = score(defaults.path, table.assign(**columns), *(f"--benchmark={name}" for name in columns))
    known = table[levels.notna()]
    auc, own = (
        roc_auc_score(known.Failed == 0, each) for each in (-levels.dropna(), defaults.model.scores(known))
    )
    assert [(each["auc"], each["lead"], each["rows"]) for each in facts["benchmarks"]] == [
        pytest.approx((auc, auc - own, len(known)))
    ] * 4
    assert "'fair' in cell" in score(defaults.path, table.assign(Old="fair"), "--benchmark", "Old")


def test_in_a_fit_a_benchmark_is_compared_on_the_folds_and_is_no_variable(solve, table):
    table = table.query("Rating != 'NR'")
    levels = table.Rating.map(GRADES.index)
    table = table.assign(
        Old=levels + np.random.default_rng(0).normal(0, 0.5, len(table)), Agency=table.Rating
    )
    facts = solve(
        table,
        "--classifier",
        "linear",
        "--q",
        -0.1,
        "--method",
        "local",
        "--benchmark",
        "Old",
        "--benchmark",
        "Agency",
    ).facts
    old, agency = facts["benchmarks"]
    assert not {"Old", "Agency"} & set(facts["candidates"])
    assert (agency["auc"], old["higher_is_better"]) == (pytest.approx(1), False)
    assert old["lead"] == pytest.approx(old["auc"] - facts["auc_validation"])
    assert "Agency has AUC 1.000" in words(facts["report"], "Summary")
    assert (
        "cannot be both" in solve(table.drop(columns="Agency"), "--benchmark", "Old", "--require", "Old").err
    )


def test_notches_come_first_and_then_the_cap_and_neither_gives_d(score, ratings, new):
    firm = new.iloc[[np.argsort(ratings.model.scores(new))[len(new) // 2]] * 8]
    own = GRADES.index(ratings.model.grades(firm)[0])
    cases = [("", "", own), ("+2", "NR", own - 2), ("-1", "AAA", own + 1), ("-25", "", 20), ("25", "", 0)]
    cases += [("25", "Aa3", 3), ("1", "CCC / Negative", 17), ("0", "SD", 20)]
    notches, caps, expected = zip(*cases, strict=True)
    facts = score(ratings.path, firm.assign(N=notches, C=caps), "--notches", "N", "--cap", "C")
    rows = sheet(facts["scores"], "Scores")
    assert rows["Final grade"].tolist() == [GRADES[each] for each in expected]
    assert (set(rows.Grade), facts["overrides"]) == ({GRADES[own]}, {"rows": 8, "up": 3, "down": 4})


@pytest.mark.parametrize(
    ("option", "cell"), [("--notches", "0.5"), ("--notches", "2 down"), ("--notches", "up"), ("--cap", "G44")]
)
def test_an_override_that_cannot_be_read_stops_the_run(score, defaults, new, option, cell):
    assert f"'{cell}' in cell" in score(defaults.path, new[:3].assign(Extra=["", cell, ""]), option, "Extra")


def test_a_notch_is_a_letter_where_the_model_knows_only_letters(ratings):
    ladder = Ladder.of(replace(ratings.model, scale=replace(ratings.model.scale, letters_only=True)))
    caps = np.array([NO_CAP, NO_CAP, GRADES.index("BBB-")])
    final = ladder.final(np.full(3, GRADES.index("BBB")), np.array([1, -1, 0]), caps)
    assert [ladder.names[each] for each in final] == ["A", "BB", "BBB-"]


def test_the_review_finds_that_overrides_helped(score, defaults, new):
    table = year(defaults.model, new)
    facts = score(defaults.path, table.assign(Notches=-2 * table.Failed), "--notches", "Notches")
    assert "clearly helped" in next(each["words"] for each in facts["tests"] if each["test"] == "Overrides")


@pytest.mark.parametrize("derived", [False, True])
def test_the_what_if_sheet_gives_its_grades_when_its_rows_are_scored(
    score, ratings, report_on, firms, new, derived
):
    report, fixed = ratings, ratings.model.variables[0]
    if derived:
        options = {
            "derive": ("Burden=[Debt to assets]/[Current ratio]",),
            "require": ("Burden",),
            "history": 2,
        }
        report, fixed = report_on(firms, classifier="linear", folds=0, **options), "Burden"
        # A row is known by its own figures, though the table lacks its firm's earlier ones.
        latest = firms.query("Year == Year.max() and Rating != 'NR'")
        assert score(report.path, latest)["rows_seen_in_fit"] == len(latest)
    advice = sheet(score(report.path, new[:150], "--fixed", fixed)["scores"], "What-if")
    table = pd.DataFrame(report.model.score.values(new[:150]), columns=report.model.variables)
    for turn in range(1, 1 + sum(name.startswith("Needed") for name in advice)):
        for row, name in advice[f"Input {turn}"].dropna().items():
            assert name != fixed
            table.loc[row, name] = advice[f"Needed {turn}"][row]
    moved = advice["Grade after"].dropna()
    assert len(moved) > 100
    assert (
        sheet(score(report.path, table.assign(Row=range(150)))["scores"], "Scores")
        .Grade[moved.index]
        .tolist()
        == moved.tolist()
    )
