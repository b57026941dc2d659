"""Time `assign` and `learn` on 100,000 customers a week, check the propensities, and kill `learn`."""

import json
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from bandit import Campaign
from benchmarks.common import judge

ROWS, WEEKS, KILLS = 100_000, 3, 8
ARMS = ("mail", "call", "none")
COMMAND = (sys.executable, "-m", "bandit")


def customers(random: np.random.Generator, rows: int) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "customer": [f"c{number}" for number in random.permutation(rows)],
            "age": random.integers(18, 80, rows),
            "income": np.where(random.random(rows) < 0.1, np.nan, random.lognormal(10, 0.5, rows).round(2)),
            "use": random.random(rows).round(3),
            "region": random.choice(["North", "South", "East", "West", ""], rows),
            "plan": random.choice(["basic", "plus", "premium"], rows),
        }
    )


def add_rewards(path: Path, random: np.random.Generator) -> pd.DataFrame:
    table = pd.read_csv(path, keep_default_na=False)
    means = np.select(
        [table["arm"] == "mail", table["arm"] == "call"],
        [0.05 + 0.1 * table["use"], 0.06 + 0.08 * (table["age"] > 55)],
        0.07,
    )
    table.assign(reward=(random.random(len(table)) < means).astype(int)).to_csv(path, index=False)
    return table


def timed(*words: object) -> tuple[float, float, dict]:
    """The wall and CPU seconds of a command, and what it printed."""
    started, before = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    done = subprocess.run([*COMMAND, *map(str, words), "--json"], check=True, capture_output=True)
    used = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    return time.perf_counter() - started, used, json.loads(done.stdout)


def largest_surprise(table: pd.DataFrame) -> float:
    """In standard errors: how far an arm's 1 / propensity adds up to other than the rows, in any region."""
    scores = []
    for arm in ARMS:
        terms = ((table["arm"] == arm) / table["propensity"] - 1).groupby(table["region"])
        scores += list(terms.mean() / terms.sem())
    return float(np.abs(scores).max())


def survives_kills(state: Path, log: Path, seconds: float, random: np.random.Generator) -> bool:
    """After each kill the state must open, and a second `learn` must end as an undisturbed one does."""
    before = state.read_bytes()
    timed("learn", state, log)
    after, sound = state.read_bytes(), True
    for _ in range(KILLS):
        state.write_bytes(before)
        with subprocess.Popen([*COMMAND, "learn", state, log], stdout=subprocess.DEVNULL) as process:
            time.sleep(seconds * random.uniform(0.6, 1.05))
            process.kill()
        sound &= state.read_bytes() in (before, after)
        timed("learn", state, log)
        sound &= state.read_bytes() == after
    return sound


def main() -> int:
    random, targets, warm = np.random.default_rng(3), {}, Campaign(ARMS)
    for _ in range(2):  # compiles
        warm.learn(warm.assign(customers(random, 300)).assign(reward=np.arange(300) % 2))
    with tempfile.TemporaryDirectory() as folder:
        state, table = Path(folder, "state.json"), Path(folder, "customers.csv")
        for week in range(1, WEEKS + 1):
            customers(random, ROWS).to_csv(table, index=False)
            log = Path(folder, f"week{week}.csv")
            wall, cpu, facts = timed("assign", state, table, "-o", log, "--arms", *ARMS)
            surprise = largest_surprise(add_rewards(log, random))
            if week == 1:
                shutil.copy(state, first := Path(folder, "first.json"))
            learning = timed("learn", state, log)
            print(
                f"With {facts['learnt_rows']:,} rows learnt: assign {wall:.1f} s ({cpu:.1f} s of CPU), learn "
                f"{learning[0]:.1f} s ({learning[1]:.1f})."
                f" Propensities are within {surprise:.1f} standard errors.",
                flush=True,
            )
            if week == 1:
                kept = survives_kills(first, log, learning[0], random)
                targets[f"{KILLS} kills during learn lose nothing"] = kept
            targets[f"week {week}: assign in 5 s"] = wall <= 5
            targets[f"week {week}: propensities match the frequencies"] = surprise < 4
    return judge(targets)


if __name__ == "__main__":
    sys.exit(main())
