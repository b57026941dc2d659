import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from ratingopt.errors import SolverError
from ratingopt.model.classifier import Shape
from ratingopt.model.saved import load_model
from ratingopt.synthetic import synthetic_ratings
from ratingopt.training import pipeline
from tests.support import SHAPES, assert_shape_holds, explicit_objective, firms

ROOT = Path(__file__).parents[2]
QUICK = ("--classifier", "linear", "--q", "-1e-1", "--folds", 0)


def model_of(facts):
    return {key: value for key, value in facts.items() if key not in ("fit_seconds", "report")}


def test_the_sample_is_rated_with_no_options(solve, tmp_path):
    sample = ROOT / "data" / "synthetic_ratings.xlsx"
    table = pd.read_excel(sample, engine="openpyxl")
    pd.testing.assert_frame_equal(table, synthetic_ratings(), check_dtype=False)
    facts = solve(sample, "-o", tmp_path / "report.xlsx").facts
    rated = table[table.Rating != "NR"]
    good = rated.Rating.str.match("A|BBB")
    assert (facts["rows_used"], facts["good"], facts["bad"]) == (len(rated), good.sum(), (~good).sum())
    assert facts["candidates"] == ["Sector", *table.columns[4:]]
    assert facts["auc_train"] == pytest.approx(roc_auc_score(good, load_model(facts["report"]).scores(rated)))
    assert 0.8 < facts["auc_validation"] < facts["auc_train"]


@pytest.mark.parametrize("shape", SHAPES)
def test_the_reported_objective_follows_from_the_reported_coefficients(solve, shape):
    x, good = firms(0, rows=80, columns=6, kind="units")
    table = pd.DataFrame(x).add_prefix("ratio ").assign(sound=good.astype(int))
    options = ["--classifier", shape.classifier, "--inside", shape.inside or "auto", "--scaling", "none"]
    facts = solve(table, "--target", "sound", "--good", 1, "--q", -0.05, "-S", 3, *options).facts
    assert Shape.of(facts["classifier"], facts["inside"]) == shape
    recomputed = explicit_objective(table[facts["variables"]].to_numpy(), good, facts["b"], facts["B"], -0.05)
    assert facts["objective"] == pytest.approx(recomputed, abs=1e-12)
    assert facts["gap"] == pytest.approx(1 - facts["bound"] / facts["objective"])
    assert 1 - facts["objective"] <= facts["auc_train"]
    assert_shape_holds(facts["B"], shape)


def test_a_workbook_and_its_csv_give_the_same_model(solve, table, tmp_path):
    table.to_excel(tmp_path / "book.xlsx", index=False)
    assert model_of(solve(tmp_path / "book.xlsx", *QUICK).facts) == model_of(solve(table, *QUICK).facts)


def test_the_model_is_the_same_whatever_the_jobs_and_the_load(solve, table, tmp_path):
    alone = solve(table, "-S", 3, "--jobs", 1).facts
    command = [sys.executable, "-m", "ratingopt", "solve", tmp_path / "firms.csv", "-S", "3", "--json"]
    rivals = [
        subprocess.Popen(
            [*command, "--jobs", str(jobs), "-o", tmp_path / f"{jobs}.xlsx"], stdout=subprocess.PIPE, cwd=ROOT
        )
        for jobs in (2, 3, 8)
    ]
    for rival in rivals:
        assert model_of(json.loads(rival.communicate()[0])) == model_of(alone)


def test_skipping_validation_changes_no_model(solve, table):
    validated, skipped = solve(table).facts, solve(table, "--folds", 0).facts
    assert skipped["auc_validation"] is None
    assert all(skipped[key] == validated[key] for key in ("variables", "q", "b", "B", "grades", "cutoffs"))


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda table: table.assign(Rating="AA"), [], "only one class"),
        (lambda table: table.assign(Bad=0), ["--target", "Bad", "--good", 0], "only one class"),
        (lambda table: table[::40], [], "Too few rows"),
        (lambda table: table, ["-S", 0], "at least 1"),
        (lambda table: table, ["-S", "many"], "not a whole number"),
        (lambda table: table, ["--q", 0.1], "zero or negative"),
        (lambda table: table, ["--q", "nan"], "zero or negative"),
        (lambda table: table, ["--q", -5], "no model"),
        (lambda table: table, ["--q", -1e300], "no model"),
        (lambda table: table, ["--classifier", "linear", "--inside", "good"], "--inside"),
        (lambda table: table, ["--target", "Grade"], "no column"),
        (lambda table: table, ["-o", "no-such-folder/report.xlsx"], "cannot be written"),
        (lambda table: table, ["-o", "report.csv"], ".xlsx"),
        (lambda table: table, ["--model", "model.xlsx"], "JSON"),
        (lambda table: table.assign(Wild=[1e9, *np.linspace(0.5, 1, 199)]), ["--scaling", "none"], "'Wild'"),
        (lambda table: "absent.xlsx", [], "no file"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_no_file(solve, table, tmp_path, change, options, message):
    run = solve(change(table), *options)
    assert (run.status, run.out) == (2, "")
    assert message in run.err
    assert len(run.err.splitlines()) == 1
    assert {path.name for path in tmp_path.iterdir()} <= {"firms.csv"}


@pytest.mark.parametrize("classifier", ["auto", "linear", "ellipsoidal"])
def test_the_q_that_the_zero_model_message_names_works(solve, table, classifier):
    refusal = solve(table, "--q=-3", "--classifier", classifier).err
    assert solve(table, re.search(r"--q=[-\d.e]+", refusal)[0], "--classifier", classifier).facts["variables"]


@pytest.mark.parametrize(("option", "name"), [("-o", "mine.xlsx"), ("--model", "mine.json")])
def test_only_an_earlier_output_is_replaced(solve, table, tmp_path, option, name):
    path = tmp_path / name
    (table.to_excel if option == "-o" else table.to_json)(path)
    before = path.read_bytes()
    assert "may hold your work" in solve(table, *QUICK, option, path).err
    assert path.read_bytes() == before
    path.unlink()
    assert [solve(table, *QUICK, option, path).status for _ in range(2)] == [0, 0]


def test_one_firm_gives_the_simplest_model_and_says_that_it_is_untested(solve, table):
    facts = solve(table.assign(Firm="One firm"), "--id", "Firm").facts
    assert (facts["classifier"], facts["auc_validation"]) == ("linear", None)
    assert "a class has only one firm" in " ".join(facts["warnings"])


def test_constant_duplicate_and_separating_columns_fit(solve, table):
    apart = table.Rating.str.match("A|BBB") * 2 + np.linspace(0, 1, len(table))
    facts = solve(table.assign(Constant=1, Apart=apart, Twin=apart), "--pairs", "cutoff").facts
    assert facts["auc_train"] == 1
    assert facts["auc_validation"] > 0.98  # scaling by rank closes the gap between the classes


def test_a_direction_that_leaves_no_model_is_named(solve, table):
    run = solve(table, *QUICK, "-S1", "--require", "Debt to assets", "--increasing", "Debt to assets")
    assert run.status == 2 and "direction" in run.err


def test_the_smallest_table_fits(solve):
    table = pd.DataFrame({"Rating": ["B"] * 2 + ["A"] * 8, "Cover": np.linspace(0.5, 9, 10)})
    assert solve(table).facts["auc_train"] == 1


def test_the_input_is_never_an_output(solve, table, tmp_path):
    source = tmp_path / "book.xlsx"
    table.to_excel(source, index=False)
    before = source.read_bytes()
    assert [solve(source, option, source).status for option in ("-o", "--model")] == [2, 2]
    assert source.read_bytes() == before


@pytest.mark.parametrize(
    ("owner", "name", "error"),
    [
        (pipeline, "fit_problem", SolverError("CLARABEL failed.")),
        (pipeline, "fit_problem", KeyboardInterrupt()),
        (os, "fsync", OSError(28, "No space left on device")),
    ],
)
def test_a_failure_leaves_the_earlier_report_alone(solve, table, tmp_path, monkeypatch, owner, name, error):
    def fail(*_):
        raise error

    (tmp_path / "firms-report.xlsx").write_text("earlier")
    monkeypatch.setattr(owner, name, fail)
    run = solve(table, *QUICK)
    assert (run.status, run.out, len(run.err.splitlines())) == (1, "", 1)
    assert (tmp_path / "firms-report.xlsx").read_text() == "earlier"
    assert len(list(tmp_path.iterdir())) == 2


def test_a_report_locked_by_excel_does_not_cost_the_fit(solve, table, tmp_path, monkeypatch):
    real = Path.replace

    def replace(source, target):
        if target.name == "firms-report.xlsx":
            raise PermissionError
        return real(source, target)

    monkeypatch.setattr(Path, "replace", replace)
    kept = re.search(r"firms-report-\w+\.xlsx", solve(table, *QUICK).err)[0]
    assert load_model(tmp_path / kept).variables


def test_a_read_only_report_is_found_before_the_fit(solve, table, tmp_path, monkeypatch):
    (tmp_path / "firms-report.xlsx").write_text("signed off")
    monkeypatch.setattr(os, "access", lambda *_: False)  # permissions do not bind an administrator
    run = solve(table, *QUICK)
    assert (run.status, "read-only" in run.err) == (2, True)


def test_progress_shows_on_a_terminal_only(solve, table, monkeypatch):
    assert "Step 1" not in solve(table, *QUICK, "-S", 2).err
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert re.search("Step 1.*Step 2.*Step 3", solve(table, *QUICK, "-S", 2).err)


def test_help_loads_no_heavy_library():
    code = "import sys, ratingopt.cli.main; print({'numpy', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).strip() == "set()"
