"""Time the tree policies beside scikit-learn, as the rounds grow, and from the command line."""

import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np

import bandit
from bandit.catalogue import CLASSES, label
from bandit.environments import Environment
from bandit.study import Plan, compare, made_up
from benchmarks.bandit_peers import Refitting, drive
from benchmarks.common import judge

SEED = 2  # not the one that the settings were tuned on
ARMS = range(3)


def seconds(kind, rounds: int, environments: int, continuous: bool = False) -> dict[str, float]:
    """The mean for one set: through choose and update, and for our own policies through play."""
    times = {"choose and update": [], "play": []}
    for number in range(environments):
        world = Environment.generate("tree", SEED, number)
        rows = world.draw(rounds, np.random.default_rng(number), continuous=continuous)
        times["choose and update"].append(drive(kind(ARMS, number), rows)[1])
        if hasattr(kind, "play"):
            times["play"].append(timing(partial(kind(ARMS, number).play, rows.contexts, rows.outcomes)))
    return {way: np.mean(each) for way, each in times.items() if each}


def timing(work) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def command_seconds(*words: object) -> float:
    run = partial(subprocess.run, [sys.executable, "-m", "bandit", *words], check=True, capture_output=True)
    return np.median([timing(run) for _ in range(3)])


def main() -> int:
    names = ("treeucb", "printed-treeucb", "treebootstrap", "printed-treebootstrap")
    kinds = {name: getattr(bandit, CLASSES[name]) for name in names}
    for kind in kinds.values():
        seconds(kind, 300, 1)  # compiles

    targets, plain = {}, seconds(Refitting, 1000, 3)["choose and update"]
    print(f"T = 1,000. scikit-learn, refitting every arm: {plain:.2f} s")
    for name, kind in kinds.items():
        plan = Plan([name], 1000, 1, SEED, jobs=1)
        by_calls = seconds(kind, 1000, 10)["choose and update"]
        in_study = compare(plan, made_up(plan, "tree", 10)).seconds.mean()
        print(
            f"  {label(name)}: choose and update {by_calls:.4f} s ({plain / by_calls:.0f} times), "
            f"study runner {in_study:.4f} s ({plain / in_study:.0f} times)"
        )
        if name.endswith("treeucb"):
            targets[f"{name}: 50 times by choose and update"] = plain / by_calls >= 50
            targets[f"{name}: 100 times in the study runner"] = plain / in_study >= 100

    print("T = 10,000 and 100,000")
    for name in ("treeucb", "treebootstrap"):
        for contexts in ("discrete", "continuous"):
            short, long = (seconds(kinds[name], T, 3, contexts == "continuous") for T in (10_000, 100_000))
            for way in short:
                ratio = long[way] / short[way]
                print(
                    f"  {label(name)}, {contexts}, {way}: {short[way]:.3f}, {long[way]:.3f} s ({ratio:.1f})"
                )
                targets[f"{name}, {contexts}, {way}: at most 15 times"] = ratio <= 15

    with tempfile.TemporaryDirectory() as folder:
        study, helping = command_seconds("run", "-o", Path(folder, "study.xlsx")), command_seconds("--help")
    print(f"The default study: {study:.2f} s. --help: {helping:.2f} s")
    return judge(targets | {"the default study in 5 s": study < 5, "--help in 0.3 s": helping < 0.3})


if __name__ == "__main__":
    sys.exit(main())
