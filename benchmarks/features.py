"""Every feature's time and peak memory, through the command line and through Python, small and large."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from benchmarks.common import judge
from ratingopt.synthetic import synthetic_ratings

ROWS = {"small": 2_000, "large": 20_000}  # of synthetic firms, with a seed that nothing else uses
FIXED = ("--inside", "good", "--q=-0.1", "--folds=0")
VARIANTS = {
    "linear": ("--classifier", "linear", *FIXED[2:]),
    "ellipsoidal": FIXED,
    "exact, S = 5": (*FIXED, "-S5", "--method", "exact"),
    "formula and history": ("--derive", "Cover=[Operating margin]/[Debt to assets]", "--history", "3"),
    "all defaults": (),
}
MOST_SECONDS = {
    "--help": 0.3,
    "score to .xlsx, small": 1.5,
    "Python: one_fit 6778 6 LINEAR": 0.06,
    "Python: one_fit 200000 40 GOOD_INSIDE": 30,
    "Python: one_fit 5000 300 GOOD_INSIDE": 30,
}


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # of the largest single process


class Bench:
    def __init__(self, scratch: Path) -> None:
        self.scratch, self.costs = scratch, {}

    def run(self, name: str, module: str, *words: object, **environment: str) -> None:
        started = time.perf_counter()
        with subprocess.Popen(
            [sys.executable, "-m", module, *map(str, words)],
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | environment,
        ) as process:
            output = process.stdout.read()
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"{name} failed: {process.args}")
        seconds = float(output) if module == "benchmarks.in_process" else time.perf_counter() - started
        self.costs[name] = Cost(seconds, usage.ru_maxrss / 1024)
        print(f"{name:<44} {seconds:7.2f} s {self.costs[name].megabytes:6.0f} MB", flush=True)

    def solve(self, name: str, table: Path, *words: object, **environment: str) -> None:
        self.run(name, "ratingopt", "solve", table, "-o", self.scratch / "report.xlsx", *words, **environment)

    def python(self, *words: object, name: str = "") -> None:
        self.run(f"Python: {name or ' '.join(map(str, words))}", "benchmarks.in_process", *words)


def on_defaults(bench: Bench, size: str) -> None:
    fitted, later, model = (bench.scratch / name for name in ("fitted.csv", "later.csv", "model.json"))
    for seed, path in enumerate((fitted, later), start=79):
        firms = synthetic_ratings(ROWS[size] // 5, 5, seed=seed).query("Rating != 'NR'")
        firms.drop(columns="Rating").assign(Failed=1 - firms.Rating.str.match("A|BB")).to_csv(
            path, index=False
        )
    bench.solve(f"defaults, {size}", fitted, "--target", "Failed", "--good", 0, "--model", model)
    bench.run(f"yearly review, {size}", "ratingopt", "score", model, later)
    bench.run(
        f"calibrate, {size}", "ratingopt", "calibrate", model, later, "-o", bench.scratch / f"{size}.json"
    )


def on_synthetic(bench: Bench, size: str) -> None:
    table, scratch = bench.scratch / f"{size}.xlsx", bench.scratch
    synthetic_ratings(ROWS[size] // 5, 5, seed=77).to_excel(table, index=False)
    new = scratch / "new.csv"
    synthetic_ratings(ROWS[size] // 5, 5, seed=78).drop(columns="Rating").to_csv(new, index=False)
    if size == "small":
        bench.solve("cpa, linear, S = 5", table, *VARIANTS["linear"], "-S5", "--method", "cpa")
    for name, words in VARIANTS.items():
        bench.solve(f"{name}, {size}", table, *words)
    for suffix in (".csv", ".xlsx"):
        words = (scratch / "report.xlsx", new, "-o", scratch / f"scores{suffix}")
        bench.run(f"score to {suffix}, {size}", "ratingopt", "score", *words)
    bench.run(
        f"export, {size}", "ratingopt", "export", scratch / "report.xlsx", "-o", scratch / f"{size}.sql"
    )
    on_defaults(bench, size)
    words = ("-S", "3,5", "--q=-0.2,-0.1", "--inside", "good", "-o", scratch / f"{size}-sweep.xlsx")
    bench.run(f"sweep of 4 cells, {size}", "ratingopt", "sweep", table, *words)
    bench.run(f"template, {size}", "ratingopt", "template", scratch / f"{size}-run.xlsx", "--from", table)
    for feature in ("read", "validated_fit", "report"):
        bench.python(feature, table, name=f"{feature}, {size}")
    bench.python("estimator", ROWS[size], 20)
    bench.python("bandit", ROWS[size])


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder))
        bench.python("one_fit", 6778, 6, "LINEAR")  # first, because it fills the compile cache
        bench.python("bandit", 10)
        bench.run("--help", "ratingopt", "--help")
        for size in ROWS:
            on_synthetic(bench, size)
        for rows, columns in ((20_000, 40), (200_000, 40), (5_000, 300)):
            bench.python("one_fit", rows, columns, "GOOD_INSIDE")
        bench.run("bandit run", "bandit", "run", "-o", bench.scratch / "bandit.xlsx")

    costs = bench.costs
    tenfold = [(name, name.replace("small", "large")) for name in costs if "small" in name]
    tenfold.append(("Python: one_fit 20000 40 GOOD_INSIDE", "Python: one_fit 200000 40 GOOD_INSIDE"))
    growth = max(more / less for a, b in tenfold for less, more in zip(costs[a], costs[b], strict=True))
    return judge(
        {f"{name}: at most {most} s": costs[name].seconds <= most for name, most in MOST_SECONDS.items()}
        | {
            "200,000 x 40 takes under 2 GB": costs[tenfold[-1][1]].megabytes < 2000,
            f"ten times the rows costs at most 12 times as much ({growth:.1f})": growth <= 12,
        }
    )


if __name__ == "__main__":
    sys.exit(main())
