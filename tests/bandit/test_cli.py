import subprocess
import sys
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import psutil
import pytest
from matplotlib.image import imread

from bandit.tables.source import Source
from tests.processes import posix_only, press_ctrl_c, started, wait_until

QUICK = ("--policies", "ucb,treeucb")


@pytest.fixture
def cases():
    random = np.random.default_rng(0)
    size, colour = random.random(600).round(2) * 10, random.choice(["red", "blue", "green"], 600)
    return pd.DataFrame({"size": size, "colour": colour, "kind": np.where(size > 6, "big", colour)})


@pytest.fixture
def history(cases):
    """A uniform log in which the arm that names the colour earns 0.8, and the others 0.2."""
    random = np.random.default_rng(1)
    rows = cases.sample(3000, replace=True, random_state=0).drop(columns="kind").reset_index(drop=True)
    rows["arm"] = random.choice(["red", "blue", "green"], len(rows))
    rows["reward"] = (random.random(len(rows)) < np.where(rows.arm == rows.colour, 0.8, 0.2)).astype(int)
    return rows


def refusal(outcome):
    assert outcome.status == 2 and not outcome.out and outcome.err.count("\n") == 1
    assert not list(Path().glob("*.xlsx"))
    return outcome.err


def test_the_study_prints_table_2_and_writes_the_same_figures(command):
    options = ("--rounds", 200, "--sets", 2, "--environments", 2, "-o", "out.xlsx")
    printed, facts = command("run", *options).out, command("run", *options, "--json", "--jobs", 1).facts
    found = facts["policies"]["treeucb"]
    assert "Table 2" in printed and f"{found['mean_reward']:.4f}  {found['sd']:.4f}" in printed
    assert len(facts["policies"]) == 11 and facts["ordering"]["printed"]["whole"] in (0, 1, 2)

    book = openpyxl.load_workbook("out.xlsx")
    row = next(row for row in book["Summary"].values if row[0] == "TreeUCB")
    assert row[1:4] == pytest.approx((found["mean_reward"], found["sd"], found["regret"]))
    assert list(book["Curves"].values)[-1][-6:-4] == pytest.approx((found["regret"], found["regret_margin"]))
    assert len(book["Charts"]._charts) == 4
    sets = (
        pd.read_excel("out.xlsx", "Sets", engine="openpyxl")
        .query("Policy == 'TreeUCB'")
        .groupby("Environment")["Mean reward"]
    )
    assert sets.std().mean() == pytest.approx(found["sd"])
    assert "over 2 environments" in book["Charts"]["A1"].value
    curves = list(book["Curves"].values)
    top = next(number for number, row in enumerate(curves) if "Oracle" in row)
    last = next(row for row in curves[top:] if row[0] == 200)
    assert last[curves[top].index("Oracle")] == pytest.approx(facts["oracle_reward"])
    assert imread("out.png").std() > 0.05


def test_one_round_of_one_set_has_no_interval(command):
    facts = command("run", "--rounds", 1, "--sets", 1, "--mode", "online", "--json", *QUICK).facts
    assert facts["policies"]["ucb"]["sd"] is None and facts["ordering"]["sound"]["whole"] is None


def test_regret_grows_more_slowly_with_the_right_model(command):
    options = ("--rounds", 5000, "--environments", 6, "--policies", "linucb", "treeucb", "--json")
    kinds = command("regret", *options).facts["kinds"]
    assert set(kinds) == {"tree", "linear", "rare"}
    assert kinds["tree"]["treeucb"]["growth"] < kinds["tree"]["linucb"]["growth"]
    assert kinds["linear"]["linucb"]["regret"][-1] < kinds["linear"]["treeucb"]["regret"][-1]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("run", "--rounds", 0), "whole number"),
        (("run", "--sets", 9000, "--environments", 2), "at most 10,000"),
        (("run", "--policies", "forest"), "'forest' is none of"),
        (("run", "-o", "out.csv"), ".xlsx"),
        (("run", "-o", "absent/out.xlsx"), "cannot be written"),
        (("log", "absent.csv"), "no file"),
    ],
)
def test_wrong_options_get_one_line(command, words, message):
    assert message in refusal(command(*words))


def test_help_loads_nothing_heavy():
    code = "import sys, bandit.cli.main; print({'numpy', 'numba', 'matplotlib'} & set(sys.modules))"
    done = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, cwd=Path(__file__).parents[2]
    )
    assert done.stdout.strip() == "set()"


@posix_only
@pytest.mark.parametrize(
    "options",
    [
        ("--sets", 5000, "--jobs", 2),
        ("--rounds", 200_000, "--policies", "printed-treebootstrap", "--jobs", 1),
    ],
)
def test_ctrl_c_ends_the_study_and_leaves_the_earlier_report(command, tmp_path, options):
    command("run", "--rounds", 10, "--sets", 1, "-o", "out.xlsx")  # this also compiles
    earlier = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with started("-m", "bandit", "run", *options, "-o", tmp_path / "out.xlsx") as process:
        wait_until(lambda: psutil.Process(process.pid).cpu_times().user > 2.5)
        press_ctrl_c(process)
        assert process.communicate(timeout=200) == ("", "Interrupted.\n")
    assert process.returncode == 1
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == earlier


def read(tmp_path, **columns):
    pd.DataFrame(columns | {"size": np.arange(600) % 7}).to_csv(tmp_path / "rows.csv", index=False)
    return Source.read(tmp_path / "rows.csv", ["size"])


@pytest.mark.parametrize("form", ["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y", "%Y%m%d"])
def test_dates_are_left_out_however_they_are_written(tmp_path, form):
    days = pd.date_range("2024-03-13", periods=15).repeat(40)
    assert read(tmp_path, seen=days.strftime(form)).contexts([]).left_out == ["seen"]


def test_excels_day_counts_are_dates_only_under_a_dates_heading(tmp_path):
    income = np.random.default_rng(0).integers(20_000, 70_000, 600)
    source = read(tmp_path, Date=45_300 + np.arange(600) // 40, income=income, born=1950 + income % 50)
    assert source.contexts([]).left_out == ["Date"]


@pytest.mark.parametrize(
    ("heading", "typed", "clean"),
    [
        ("colour", ["red", "Red.", "blue", "", "n/a", "NULL"], ["red", "red", "blue", "", "", ""]),
        ("store id", ["1", "1.0", "2", "2.0", "", "3"], ["1", "1", "2", "2", "", "3"]),
        ("campaign", ["2024", "autumn", "spring", "summer"], ["a", "b", "c", "d"]),
    ],
)
def test_a_label_gets_one_flag_however_it_is_typed(tmp_path, heading, typed, clean):
    found = read(tmp_path, **{heading: np.resize(typed, 600)}).contexts(["size"])
    flags = pd.get_dummies(np.resize(clean, 600)).to_numpy(float)
    assert sorted(found.values.T.tolist()) == sorted(flags.T.tolist())


def test_arms_that_are_numbers_keep_their_order_beside_a_control_group(tmp_path):
    source = read(tmp_path, arm=["10", "None", "2", "10.0"] * 150)
    arms, indices = source.arms(source.require("--arm", None))
    assert arms == ["2", "10", "None"] and indices[:4].tolist() == [1, 2, 0, 1]


def test_a_classification_table_is_learnt_however_it_is_saved(command, cases):
    def regret(table, *options, **saving):
        facts = command("table", "rows.csv", *options, "--json", *QUICK, table=table, **saving).facts
        assert facts["rounds"] == 600 and facts["arms"] == ["big", "blue", "green", "red"]
        return facts["policies"]["treeucb"]["regret"]

    clean = regret(cases, "--target", "kind")
    assert clean < 60
    assert regret(cases.assign(row=range(600)), "--target", "Kind", sep=";", decimal=",") == clean
    assert regret(cases, "--no-header", "--target", "C", sep=" ", header=False) == clean
    assert regret(cases.drop(columns="size"), "--target", "kind") > 200  # words alone


def test_blanks_in_the_context_are_information(command, cases):
    table = cases.assign(size=cases["size"].mask(cases.kind == "big"))
    facts = command("table", "rows.csv", "--target", "kind", "--json", *QUICK, table=table).facts
    assert facts["policies"]["treeucb"]["mean_reward"] > 0.9


def test_a_log_is_judged_however_it_is_typed(command, history):
    facts = command("log", "rows.csv", "--json", *QUICK, table=history).facts
    found = facts["policies"]
    assert found["ucb"]["replay"]["high"] < 0.5 < 0.7 < found["treeucb"]["snips"]["value"] < 0.85
    typed = history.assign(
        arm=history.arm.mask(history.index % 7 == 0, history.arm.str.upper() + " "),
        reward=history.reward.map({0: "No", 1: "yes"}),
        propensity=1 / 3,
        visitor=[f"v{row}" for row in history.index],
    )
    again = command("log", "rows.csv", "--json", "--jobs", 1, *QUICK, table=typed).facts
    assert (again["context"], again["left_out"]) == (["size", "colour"], ["visitor"])
    assert again["policies"]["treeucb"]["replay"] == found["treeucb"]["replay"]


def test_a_log_gets_a_verdict(command, history):
    printed = command("log", "rows.csv", *QUICK, table=history).out
    assert "Verdict: TreeUCB would earn more" in printed and "Gain over always playing one arm" in printed
    sparse = history.assign(reward=(history.index % 200 == 0).astype(int))
    assert "Verdict: too little evidence" in command("log", "rows.csv", *QUICK, table=sparse).out


def test_users_text_stays_text(command, history):
    history.rename(columns={"size": "=1+1"}).to_csv("=2+2.csv", index=False)
    assert command("log", "=2+2.csv", "-o", "out.xlsx", *QUICK).status == 0
    cell = openpyxl.load_workbook("out.xlsx")["Summary"]["A2"]
    assert cell.value.startswith("=2+2.csv") and cell.data_type == "s"


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda rows: rows.assign(reward=rows.reward.mask(rows.index == 3, 2)), "'2' in cell D5"),
        (lambda rows: rows.assign(arm=rows.arm.mask(rows.index == 3)), "cell C5"),
        (lambda rows: rows.assign(propensity=0.0), "above 0"),
        (lambda rows: rows.assign(arm=rows.colour), "depend on 'colour'"),
        (lambda rows: rows.assign(spent=rows.reward * 9.5), "'spent' gives away the reward"),
        (lambda rows: rows.assign(arm="red"), "from 2 to 200"),
        (lambda rows: rows.rename(columns={"arm": "offer"}), "--arm"),
        (lambda rows: rows.sort_values("arm"), "--shuffle"),
    ],
)
def test_a_faulty_log_is_refused(command, history, spoil, message):
    assert message in refusal(command("log", "rows.csv", *QUICK, table=spoil(history)))
