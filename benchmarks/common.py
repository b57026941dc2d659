"""What the benchmarks share: timing one fit, and judging figures against targets."""

import argparse
import time
from pathlib import Path

import pandas as pd

from ratingopt.arrays import Floats, Mask
from ratingopt.dataset.dataset import Dataset
from ratingopt.model.classifier import Shape
from ratingopt.optimize.methods import fit_problem, solvers_ready
from ratingopt.optimize.problem import NO_RULES, Problem
from ratingopt.optimize.result import Result
from ratingopt.optimize.rules import Rules
from ratingopt.settings import Settings
from ratingopt.tables.reader import read_dataset

# The public tables, and the options that each needs.
OPTIONS = {
    "corporate_rating.csv": {},
    "watch_flags.csv": {},
    "polish_5year.csv": {"target": "bankrupt", "good": "0"},
    "india_fit.xlsx": {"target": "Default", "good": "0"},
    "card_default.xlsx": {"target": "default payment next month", "good": "0"},
    "consumer_150k.csv.zip": {"target": "SeriousDlqin2yrs", "good": "0"},
    "india_new.xlsx": {"target": "Default - 1", "good": "0"},
    "russia.csv": {"target": "Банкрот", "good": "0"},
    "sovereign_sp.csv": {
        "target": "scale20",
        "grades": tuple(map(str, range(20, 0, -1))),
        "id": "CountryName",
    },
    "fitch_items.csv": {"target": "Fitch Long Term Issuer Default Rating", "id": "Ticker"},
    "health_items.csv": {"id": "Global Company Key"},
    "distress_panel.csv": {"target": "Financial Distress", "good": "0", "exclude": ("x81",)},
    "heloc.csv": {"target": "RiskPerformance", "good": "Good", "blank": ("-7; -8; -9",)},
    "paper_size.csv": {"target": "good", "good": "1"},
}
WIDE_TABLES = tuple(OPTIONS)[:5]  # with more than 20 candidates, so that there is a choice to make


def public_table(data: Path, name: str) -> Dataset:
    return read_dataset(data / name, Settings(**OPTIONS[name]))


def command_line(about: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=about)
    parser.add_argument("data", type=Path, help="the folder of public tables; see docs/benchmarks.md")
    return parser


def timed_fit(
    x: Floats, good: Mask, shape: Shape, q: float, size: int, rules: Rules = NO_RULES, **choices: object
) -> tuple[Result, float]:
    settings = Settings(max_variables=size, **choices)
    with solvers_ready(settings):
        started = time.perf_counter()
        result = fit_problem(Problem.build(x, good, shape, q, rules=rules), settings)
        return result, time.perf_counter() - started


def paper_size(data: Path) -> tuple[Floats, Mask]:
    table = pd.read_csv(data / "paper_size.csv")
    return table.drop(columns="good").to_numpy(), table["good"].to_numpy() == 1


def reference_cells(data: Path) -> pd.DataFrame:
    """The paper's grid in both orientations, with the best known f."""
    return pd.read_csv(data / "paper_size_reference.csv")[["inside", "q", "S", "objective"]]


def summarise(name: str, errors: "pd.Series[float]", seconds: "pd.Series[float]") -> None:
    print(
        f"{name}: {(errors <= 0.001).sum()} of {len(errors)} within 0.1%, "
        f"{(errors <= 0.005).sum()} within 0.5%, worst {errors.max():+.3%}, best {errors.min():+.3%}; "
        f"median {seconds.median():.2f} s, worst {seconds.max():.2f} s"
    )


def judge(targets: dict[str, bool]) -> int:
    """The exit status: 1 if a target was missed."""
    for target, met in targets.items():
        print("met:   " if met else "MISSED:", target)
    return int(not all(targets.values()))
