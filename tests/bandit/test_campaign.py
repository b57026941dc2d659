import json
import os
import signal
import subprocess
import sys
from dataclasses import astuple
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from bandit import Campaign, InputError, TreeUCB, backtest
from tests.processes import ROOT, posix_only

ARMS = ["mail", "call"]


def customers(seed, rows=1500):
    random = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "customer": [f"c{number}" for number in range(rows)],
            "region": random.choice(["North", "South", None], rows),
            "age": np.where(random.random(rows) < 0.1, np.nan, random.integers(20, 70, rows)),
        }
    )


def best_arm(table):
    return np.where((table["region"] == "North") | table["age"].isna(), "call", "mail")


def rewarded(table, seed=0):
    chances = np.where(table["arm"] == best_arm(table), 0.5, 0.1)
    return table.assign(reward=(np.random.default_rng([seed, 1]).random(len(table)) < chances).astype(int))


@pytest.fixture
def week(command):
    """Assigns a week's customers from a file, and writes their rewards beside their arms."""

    def run(number, *options):
        path = f"week{number}.csv"
        done = command("assign", "state.json", "rows.csv", "-o", path, *options, table=customers(number))
        assert done.status == 0, done.err
        table = rewarded(pd.read_csv(path), number)
        table.to_csv(path, index=False)
        return table

    return run


def test_a_campaign_from_files_learns_text_and_blanks_and_can_be_judged(command, week):
    first = week(1, "--arms", *ARMS)
    assert list(first) == ["customer", "region", "age", "arm", "propensity", "assignment", "reward"]
    assert set(first["propensity"]) == {0.5}
    for number in (1, 2, 3):
        assert command("learn", "state.json", f"week{number}.csv", "--json").facts["new"] == 1500
        last = week(number + 1)
    assert np.mean(last["arm"] == best_arm(last)) > 0.9 and last["propensity"].min() >= 0.05
    assert (1 / last["propensity"]).groupby(last["arm"]).sum().tolist() == pytest.approx([1500] * 2, rel=0.25)

    options = ("--policies", "treemix", "--json")
    files = command("log", "week1.csv", "week2.csv", "week3.csv", "week2.csv", *options).facts
    assert files["rows"] == 4500 and files["context"] == ["region", "age"]
    assert files["policies"] == command("log", "state.json", *options).facts["policies"]
    found = files["policies"]["treemix"]
    assert found["snips"]["low"] < 0.5 < found["snips"]["high"] and found["gain_over_arms"]["mail"]["low"] > 0


def test_python_and_the_commands_give_the_same_campaign(command, week):
    campaign = Campaign(ARMS)
    for number in (1, 2):
        mine, theirs = rewarded(campaign.assign(customers(number)), number), week(number, "--arms", *ARMS)
        pd.testing.assert_frame_equal(mine.iloc[:, 3:], theirs.iloc[:, 3:])
        campaign.learn(mine[mine.columns[::-1]])
        command("learn", "state.json", f"week{number}.csv")
    assert backtest(TreeUCB(ARMS), campaign.log()).snips.value == pytest.approx(0.5, abs=0.06)


@pytest.mark.parametrize("dropped", [[], ["assignment"], ["assignment", "age"]])
def test_no_row_is_counted_twice(dropped):
    campaign, weeks = Campaign(ARMS, "ucb", floor=0.5), []
    for number in (1, 2):  # the same customers in both weeks
        table = campaign.assign(customers(0).drop(columns=dropped[1:]))
        rewards = np.random.default_rng(number).integers(2, size=1500)
        weeks.append(table.assign(reward=rewards).drop(columns=dropped[:1]))
    early = weeks[0].assign(reward=weeks[0]["reward"].mask(weeks[0].index % 3 == 0))
    assert astuple(campaign.learn(early)) == (1000, 0, 0, 500)
    assert astuple(campaign.learn(weeks[0])) == (500, 1000, 0, 0)
    assert campaign.learn(weeks[0].sort_values("arm")).new == 0
    assert campaign.learn(weeks[1]).new == 1500
    campaign = Campaign.from_json(campaign.to_json())
    assert campaign.learn(pd.concat(weeks)).new == campaign.learn(weeks[1][200:900]).new == 0
    assert campaign.learn(weeks[1].drop(columns="assignment", errors="ignore")).new == 0
    assert campaign.rows == 3000


def test_a_late_reward_replaces_the_earlier_one():
    campaign = Campaign(ARMS)
    table = rewarded(campaign.assign(customers(1)))
    campaign.learn(table.assign(reward=0))
    assert campaign.learn(table).corrected == table["reward"].sum() == campaign.log().rewards.sum()


def test_arms_are_added_and_retired(command, week):
    week(1, "--arms", *ARMS)
    command("learn", "state.json", "week1.csv")
    second = week(2, "--arms", "Mail", "call", "text")
    assert second["arm"].value_counts()["text"] == pytest.approx(500, abs=60)
    assert set(week(3, "--arms", "call", "text")["arm"]) == set(week(4)["arm"]) == {"call", "text"}
    assert command("learn", "state.json", "week2.csv", "--json").facts["new"] == 1500
    facts = command("log", *(f"week{n}.csv" for n in (1, 2, 3, 4)), "--policies", "ucb", "--json").facts
    assert facts["not_on_offer"] == pytest.approx({"mail": 3000, "text": 1500}, abs=30)


def test_old_rows_are_forgotten_but_still_not_counted_twice():
    campaign = Campaign(ARMS, keep=1500)
    old = rewarded(campaign.assign(customers(1)))
    new = rewarded(campaign.assign(customers(2)))
    campaign.learn(old)
    campaign.learn(new.assign(reward=1 - new["reward"]))
    campaign = Campaign.from_json(campaign.to_json())
    assert campaign.learn(old).repeated == campaign.rows == 1500
    table = campaign.assign(customers(3))
    assert np.mean(table["arm"] == best_arm(table)) < 0.15


@pytest.mark.parametrize("output", ["out.csv", "out.xlsx"])
def test_text_stays_text_and_comes_back(command, output):
    table = pd.DataFrame(
        {"=note": ["=1+1", "-a"] * 20, "zip": ["00501", "02134"] * 20, "use": np.arange(40) / 8}
    )
    words = ("assign", "state.json", "rows.csv", "-o", output, "--arms", "=A1", "10%")
    assert command(*words, table=table, sep=";", decimal=",").status == 0
    if output == "out.csv":
        back = pd.read_csv(output, dtype=str)
        assert back.iloc[1, :3].tolist() == ["'-a", "02134", "0.125"] and set(back["arm"]) == {"'=A1", "10%"}
    else:
        assert {cell.data_type for cell in openpyxl.load_workbook(output).active["A"]} == {"s"}
        back = pd.read_excel(output, dtype=str, engine="openpyxl")
    back = back.assign(reward=[0, 1] * 20, arm=back["arm"].replace("10%", "0.1"))
    assert command("learn", "state.json", "rows.csv", "--json", table=back).facts["new"] == 40


def test_an_earlier_output_is_never_lost(week):
    week(1, "--arms", *ARMS)
    filled = Path("week1.csv").read_bytes()
    week(1)
    assert Path("week1-earlier-1.csv").read_bytes() == filled


@pytest.mark.parametrize(
    ("verb", "spoil", "message"),
    [
        ("learn", lambda rows: rows.assign(arm="fax"), "no arm 'fax'"),
        ("learn", lambda rows: rows.assign(reward=2), "0 or 1"),
        ("learn", lambda rows: rows.assign(reward=rows["reward"].replace(0, np.nan)), "write 0"),
        ("learn", lambda rows: rows.assign(arm=rows["arm"][::-1].to_numpy()), "two different arms"),
        ("learn", lambda rows: rows.drop(columns="age"), "no column 'age'"),
        ("assign", lambda rows: rows, "already has a column 'arm'"),
        ("assign", lambda rows: rows[["region", "age"]].assign(age="old"), "had numbers"),
    ],
)
def test_a_faulty_table_is_refused_and_changes_nothing(command, week, verb, spoil, message):
    table = week(1, "--arms", *ARMS)
    command("learn", "state.json", "week1.csv")
    before = Path("state.json").read_bytes()
    done = command(verb, "state.json", "rows.csv", table=spoil(table))
    assert done.status == 2 and message in done.err and Path("state.json").read_bytes() == before


def test_a_missing_damaged_or_newer_state_is_refused(command):
    assert "give --arms" in command("assign", "state.json", "rows.csv", table=customers(1)).err
    text = Campaign(ARMS).to_json()
    with pytest.raises(InputError, match="damaged"):
        Campaign.from_json(text[:-5])
    with pytest.raises(InputError, match="Upgrade"):
        Campaign.from_json(json.dumps(json.loads(text) | {"version": 2}))


def test_a_state_of_format_1_still_opens():
    """In its 60 rows, a call won in the North or with no age, and a mail won elsewhere."""
    campaign = Campaign.load(Path(__file__).with_name("campaign_v1.json"))
    table = campaign.assign(customers(9, 400))
    assert campaign.rows == 60 and np.mean(table["arm"] == best_arm(table)) > 0.85


@posix_only
def test_a_kill_while_the_state_is_written_loses_nothing(command, week):
    week(1, "--arms", *ARMS)
    before = Path("state.json").read_bytes()
    code = (
        "import os; from bandit.cli.main import main; os.fsync = lambda _: os.kill(os.getpid(), 9); "
        "main(['learn', 'state.json', 'week1.csv'])"
    )
    done = subprocess.run([sys.executable, "-c", code], env=os.environ | {"PYTHONPATH": str(ROOT)})
    assert done.returncode == -signal.SIGKILL and Path("state.json").read_bytes() == before
    assert command("learn", "state.json", "week1.csv", "--json").facts["new"] == 1500
