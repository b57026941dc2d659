import json
import os

import openpyxl
import pandas as pd
import pytest

from ratingopt.model.saved import load_model
from tests.processes import TWO_VALUED, posix_only, press_ctrl_c, save_firms, started
from tests.support import explicit_objective

FIXED = (*TWO_VALUED, "--q", -0.02, "--folds", 0)
# Neither method can close a gap of zero here within a test's time.
HARD = {
    "exact": (24, ("--classifier", "quadratic", "-S", 8, "--no-polish")),
    "cpa": (12, ("--classifier", "ellipsoidal", "--inside", "good", "-S", 4)),
}


def hard_case(folder, method):
    columns, options = HARD[method]
    source = save_firms(folder / "firms.csv", 200, columns)
    return source, *FIXED, *options, "--method", method, "--gap", 0


def assert_true_to_its_model(facts, source):
    table = pd.read_csv(source)
    x, good = table[facts["variables"]].to_numpy(), table.sound.to_numpy() == 1
    assert facts["objective"] == pytest.approx(
        explicit_objective(x, good, facts["b"], facts["B"], facts["q"])
    )
    assert facts["gap"] == pytest.approx(1 - facts["bound"] / facts["objective"], abs=1e-12)
    assert list(load_model(facts["report"]).variables) == facts["variables"]
    record = dict(openpyxl.load_workbook(facts["report"])["Run record"].iter_rows(values_only=True))
    assert (record["Status"], record["Nodes"]) == (facts["status"], facts["nodes"])


def test_both_methods_prove_the_same_optimum(solve, tmp_path):
    source, objectives = save_firms(tmp_path / "firms.csv", 60, 4), []
    for method in ("exact", "cpa"):
        options = ("--classifier", "ellipsoidal", "--inside", "bad", "-S", 2, "--method", method)
        facts = solve(source, *FIXED, *options).facts
        assert (facts["method"], facts["status"]) == (method, "optimal")
        assert facts["gap"] <= 0.001 and facts["fit_seconds"] > 0 and "SCIP" in facts["solvers"]
        assert_true_to_its_model(facts, source)
        objectives.append(facts["objective"])
    assert objectives[0] == pytest.approx(objectives[1], rel=0.001)


@pytest.mark.parametrize("method", HARD)
def test_the_time_limit_keeps_the_best_model(solve, tmp_path, method):
    source, *options = hard_case(tmp_path, method)
    run = solve(source, *options, "--time-limit", 0.01 if method == "exact" else 2)
    if method == "cpa" and run.status == 1:  # on a busy machine
        assert "stopped before it had found a model" in run.err
        pytest.skip("CPA found no model in two seconds")
    assert run.facts["status"] == "time_limit" and run.facts["gap"] > 0
    assert_true_to_its_model(run.facts, source)


@posix_only
@pytest.mark.parametrize("method", HARD)
def test_ctrl_c_keeps_the_best_model_and_writes_the_report(tmp_path, method):
    source, *options = hard_case(tmp_path, method)
    screen, terminal = os.openpty()
    with started("-m", "ratingopt", "solve", source, *options, "--json", stderr=terminal) as process:
        os.close(terminal)
        shown = b""
        while b"f 0." not in shown:  # the live line, once there is a model
            shown += os.read(screen, 1000)
        press_ctrl_c(process)
        facts = json.loads(process.communicate(timeout=200)[0])
    os.close(screen)
    assert process.returncode == 0
    assert facts["status"] == "interrupted" and facts["gap"] > 0
    assert_true_to_its_model(facts, source)
