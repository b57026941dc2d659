import json
import zipfile
from dataclasses import fields, replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import psutil
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

from ratingopt.cli.main import main
from ratingopt.errors import SolverError
from ratingopt.settings import Settings
from ratingopt.sweep import outcome, running
from ratingopt.sweep.journal import Journal
from ratingopt.sweep.outcome import CellResult
from ratingopt.tables.reader import read_dataset
from ratingopt.training.sample import Sample
from ratingopt.validation.folds import make_folds
from tests.processes import TWO_VALUED, has_ended, posix_only, press_ctrl_c, save_firms, started, wait_until
from tests.report.reading import tables

LINEAR = ("--classifier", "linear", "--q", "-0.1")


@pytest.fixture
def source(tmp_path):
    return save_firms(tmp_path / "firms.csv")


@pytest.fixture
def sweep(source, capsys):
    def run(*options, first=(source,)):
        status = main(["sweep", *map(str, (*first, *TWO_VALUED, "--json", *options))])
        out, err = capsys.readouterr()
        facts = json.loads(out) if status == 0 else {}
        return SimpleNamespace(status=status, err=err, facts=facts, cells=facts.get("cells"))

    return run


@pytest.fixture
def in_this_process(monkeypatch):
    monkeypatch.setattr(
        running, "in_processes", lambda work, cells, _: ((n, work(c)) for n, c in enumerate(cells))
    )


@pytest.fixture
def unfitted(monkeypatch, in_this_process):
    """For tests of the grid alone."""
    monkeypatch.setattr(
        running, "fit_cell", lambda *_: CellResult("heuristic", 0.5, fit_seconds=1, auc_train=0.7)
    )


def column(cells, key):
    return [cell[key] for cell in cells]


def test_cells_equal_solve_and_stand_in_the_workbook(sweep, solve, source):
    fixed = ("--classifier", "ellipsoidal", "--inside", "bad")
    run = sweep(*fixed, "-S", 1, 2, "--q", -0.05, -30, "--method", "cpa", "ha", "exact")
    assert run.facts["status"] == "complete"
    assert column(run.cells[:6], "status") == ["zero_model"] * 6
    for cell in run.cells[6:]:
        options = ("-S", cell["max_variables"], "--q", cell["q"], "--method", cell["method"], "--folds", 0)
        alone = solve(source, *TWO_VALUED, *fixed, *options).facts
        keys = ("objective", "bound", "status", "nodes", "variables", "auc_train")
        assert [cell[key] for key in keys] == [alone[key] for key in keys]
    objectives = column(run.cells[9:], "objective")
    errors = [each / min(objectives) - 1 for each in objectives]
    assert column(run.cells[9:], "relative_error") == errors
    assert run.facts["best"]["auc_validation"] == max(column(run.cells[6:], "auc_validation"))

    sheets = pd.read_excel(run.facts["report"], None, engine="openpyxl")
    assert list(sheets["Cells"].f[6:]) == pytest.approx(column(run.cells[6:], "objective"))
    assert list(sheets["Table"]["CPA status"]) == ["zero model"] * 2 + ["optimal"] * 2
    assert list(sheets["Table"].filter(like="relative error").iloc[-1]) == pytest.approx(errors)
    assert "xl/charts/chart2.xml" in zipfile.ZipFile(run.facts["report"]).namelist()


@pytest.mark.parametrize(
    "typed",
    [
        "-S 2 3 4 --q -0.2 -0.01",
        "-S 2,3,4 --q -0.2,-0.01",
        "-S 2, 3, 4 --q=-0.2, -1e-2",
        "-S2 -S 3 --max-variables=4 -S 3 --q -.2 --q=-1%",
        "--q -1e-2 \u22120.2 -S 2..4",
        "--q -0,2;-0,01 -S 2-4",
        "--q -0,2,-0,01 -S [4, 3, 2]",
    ],
)
def test_lists_are_read_as_people_type_them(sweep, unfitted, source, typed):
    cells = sweep(first=("--classifier", "Linear", *typed.split(), source)).cells
    assert [(c["q"], c["max_variables"]) for c in cells] == [(q, s) for q in (-0.2, -0.01) for s in (2, 3, 4)]


@pytest.mark.parametrize(
    ("typed", "shapes"),
    [
        ("", ["linear", "good", "bad", "quadratic"]),
        ("--inside bad", ["bad"]),
        ("--classifier ellipsoidal", ["good", "bad"]),
        ("--classifier linear,ellipsoidal --inside good", ["linear", "good"]),
    ],
)
def test_what_is_not_given_takes_its_usual_values(sweep, unfitted, typed, shapes):
    cells = sweep(*typed.split()).cells
    assert list(dict.fromkeys(cell["inside"] or cell["classifier"] for cell in cells)) == shapes
    assert len(cells) == len(shapes) * 4 * 3


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("-S 5 ten", "'ten' is not a whole number"),
        ("-S 0 1", "at least 1"),
        ("-S ,", "empty"),
        ("-S 1..99999999", "over 1,000 values"),
        ("-S 1..999", "at most 5,000"),
        ("--q -0.1 0.2", "zero or negative"),
        ("--method ha best", "'best' is not one of"),
        ("--classifier linear --inside good", "applies to the ellipsoidal"),
        ("-o grid.csv", ".xlsx"),
    ],
)
def test_a_wrong_grid_is_refused_before_any_work(sweep, source, typed, message):
    run = sweep(*typed.split())
    assert run.status == 2 and message in run.err
    assert list(source.parent.iterdir()) == [source]


def test_cells_are_reused_only_for_the_same_table_and_settings(sweep, unfitted, source):
    def reused(*options):
        return column(sweep(*LINEAR, *options).cells, "reused")

    assert reused("-S", 2) == [False]
    assert reused("-S", 2, 3, "--jobs", 1, "--time-limit", 5) == [True, False]
    assert reused("-S", 2, "--exclude", "ratio 0") == [False]
    journal = source.with_name("firms-sweep.cells.jsonl")
    journal.write_bytes(journal.read_bytes()[:-20])
    assert reused("-S", 2, "--exclude", "ratio 0") == [False]
    assert reused("-S", 2, "--exclude", "ratio 0") == [True]
    save_firms(source, seed=1)
    assert reused("-S", 2) == [False]


def test_every_setting_is_in_a_cells_key(tmp_path):
    path, settings = tmp_path / "cells.jsonl", Settings(method="exact", time_limit=10)
    Journal(path, "table").add(settings, CellResult("time_limit", fit_seconds=10.1))
    journal = Journal(path, "table")
    assert journal.find(settings)
    for field in fields(Settings):
        changed = replace(settings)
        object.__setattr__(changed, field.name, 99)
        assert journal.find(changed) is None


def test_a_proof_holds_under_any_limit_that_it_fits_in(tmp_path):
    path, settings = tmp_path / "cells.jsonl", Settings(method="exact", time_limit=10)
    Journal(path, "table").add(settings, CellResult("optimal", fit_seconds=3))
    found = [Journal(path, "table").find(replace(settings, time_limit=limit)) for limit in (2, 5, 600)]
    assert [bool(each) for each in found] == [False, True, True]


@pytest.mark.parametrize("error", [SolverError("It broke."), MemoryError("It broke.")])
def test_a_failed_cell_is_shown_and_tried_again(sweep, in_this_process, monkeypatch, error):
    def fail_at_two(sample, settings, fit=outcome.fit_model):
        if settings.max_variables == 2:
            raise error
        return fit(sample, settings)

    with monkeypatch.context() as patch:
        patch.setattr(outcome, "fit_model", fail_at_two)
        run = sweep(*LINEAR, "-S", 1, 2, 3)
        assert sweep(*LINEAR, "-S", 2).status == 1
    assert [cell["status"] == "failed" for cell in run.cells] == [False, True, False]
    assert "It broke." in run.facts["warnings"][0]
    assert "It broke." in pd.read_excel(run.facts["report"], "Cells", engine="openpyxl").iloc[1, -1]
    assert column(sweep(*LINEAR, "-S", 1, 2, 3).cells, "reused") == [True, False, True]


@posix_only
@pytest.mark.parametrize("killed", [False, True])
def test_finished_cells_survive_ctrl_c_and_a_kill(sweep, in_this_process, source, killed):
    save_firms(source, 300, 14)
    grid = ("--classifier", "quadratic", "--q", -0.02, "-S", 7, "--no-polish", "--folds", 0, "--gap", 0)
    journal = source.with_name("firms-sweep.cells.jsonl")
    command = ("-m", "ratingopt", "sweep", source, *TWO_VALUED, *grid, "--method", "ha,cpa", "--json")
    with started(*command, "--jobs", 2) as process:
        wait_until(lambda: journal.exists() and journal.stat().st_size)
        workers = psutil.Process(process.pid).children()
        process.kill() if killed else press_ctrl_c(process)
        out, err = process.communicate(timeout=200)  # CPA would go on for 600 s
        wait_until(lambda: all(map(has_ended, workers)))
    assert len(workers) >= 2
    if not killed:
        facts = json.loads(out)
        assert process.returncode == 0 and facts["status"] == "interrupted"
        assert "Traceback" not in err and "leaked" not in err
        shown = pd.read_excel(facts["report"], "Cells", engine="openpyxl")
        assert list(shown.Status) == ["heuristic", "unfinished"]
    assert len(journal.read_text().split("\n")) == 2
    cells = sweep(*grid, "--method", "ha,cpa", "--time-limit", 0.01).cells
    assert [(c["reused"], c["status"]) for c in cells] == [(True, "heuristic"), (False, "time_limit")]


@pytest.mark.usefixtures("in_this_process")
def test_named_sets_stand_side_by_side_on_the_same_folds(sweep, solve, source):
    sets = ("--set", "=Pair", "Ratio 0", "ratio 3", "--set", "Lone", "ratio 1")
    run = sweep(*sets, "-S", 3, "--method", "local")
    assert column(run.cells, "set") == ["=Pair", "Lone", None]
    pair, lone, _ = run.cells
    assert (pair["variables"], lone["variables"]) == (["ratio 0", "ratio 3"], ["ratio 1"])
    options = ("--classifier", "linear", "--q", -0.05, "-S", 2, "--method", "local", "--folds", 0)
    required = ("--require", "ratio 0", "--require", "ratio 3")
    assert solve(source, *TWO_VALUED, *options, *required).facts["objective"] == pair["objective"]

    # A score of one variable ranks as that variable does, but for its clipped ends.
    sample = Sample.from_dataset(read_dataset(source, Settings(target="sound", good="1")))
    folds = make_folds(sample.good, sample.groups, 5, 0)
    raw = np.array([roc_auc_score(sample.good[each.test], sample.values[each.test, 1]) for each in folds])
    assert lone["auc_folds"] == pytest.approx(raw if raw.mean() > 0.5 else 1 - raw, abs=0.04)

    best, *others = run.facts["sets"]
    assert (best["verdict"], best["auc_validation"]) == ("best", max(column(run.cells, "auc_validation")))
    shown = tables(run.facts["report"], "Sets", "Set")[0]
    for each, name in zip(others, shown.columns[1:], strict=True):
        wanted = stats.ttest_rel(each["auc_folds"], best["auc_folds"]).confidence_interval()
        assert shown.loc[["95% from", "95% to"], name].tolist() == pytest.approx(list(wanted))
    assert "=Pair" in shown.columns
    assert column(sweep(*sets, "-S", 3, "--method", "local").cells, "reused") == [True] * 3


@pytest.mark.usefixtures("unfitted")
@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["Lean"], "needs a name and then its columns"),
        (["ratio 0", "ratio 1"], "'ratio 0' is a column"),
        (["Lean", "ratoi 1"], "The nearest is 'ratio 1'"),
        (["Lean", "ratio 1", "--set", "lean", "ratio 2"], "Two sets are named"),
        (["Lean", "ratio 1", "--exclude", "ratio 1"], "not a variable (excluded)"),
        (["Lean", "ratio 1", "ratio 2", "--one-of", "ratio 1", "ratio 2"], "allows only one"),
    ],
)
def test_a_wrong_set_is_refused_with_its_cause(sweep, options, message):
    run = sweep("--set", *options)
    assert (run.status, message in run.err) == (2, True)


def test_a_sweep_that_names_no_classifier_lets_no_effect_turn(tmp_path, capsys):
    x = np.random.default_rng(0).normal(size=(200, 3))
    table = pd.DataFrame(x[:, :2], columns=["Cash", "Profit"]).assign(
        Sound=x[:, 1] - x[:, 0] ** 2 + x[:, 2] / 4 > -1
    )
    table.to_csv(tmp_path / "firms.csv", index=False)
    words = ["sweep", str(tmp_path / "firms.csv"), "--target", "Sound", "--good", "True", "-S2", "--q=-0.05"]
    best = []
    for named in ([], ["--classifier", "quadratic"]):
        assert main([*words, *named, "--method", "local", "--jobs", "1", "--json"]) == 0
        best.append(max(cell["auc_train"] for cell in json.loads(capsys.readouterr().out)["cells"]))
    assert best[0] < 0.9 < 0.95 < best[1]
