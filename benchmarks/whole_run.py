"""Times as users meet them: the estimator beside optbinning's scorecard, and `solve` beside a release."""

import os
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from benchmarks.commands import HERE
from benchmarks.common import OPTIONS, command_line, judge, public_table
from ratingopt import BAUCClassifier
from ratingopt.arrays import Mask

FITTED = [name for name in OPTIONS if name not in ("india_new.xlsx", "paper_size.csv")]
SOLVED = ("corporate_rating.csv", "polish_5year.csv", "consumer_150k.csv.zip")
FIXED = {"classifier": "linear", "q": -0.05}
# Each estimator's parameters, and how many times optbinning's speed it should reach.
ESTIMATORS = {
    "local, tuned": ({"method": "local"}, 2),
    "local, fixed": ({"method": "local", **FIXED}, 4),
    "ha, fixed": (FIXED, 2),
}


def seconds(work: Callable[[], object], repeats: int) -> float:
    """The least of several runs, since other work on the machine only ever adds time."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times)


def scorecard(x: pd.DataFrame, good: Mask) -> None:
    from optbinning import BinningProcess, Scorecard

    bins = BinningProcess(list(x), selection_criteria={"iv": {"strategy": "highest", "top": 10}})
    Scorecard(bins, LogisticRegression(max_iter=1000)).fit(x, good.astype(int))


def beside_optbinning(data: Path, tables: list[str]) -> dict[str, bool]:
    targets = {}
    for name in tables:
        dataset = public_table(data, name)
        x, good = dataset.ratios.select_dtypes("number")[dataset.target.rated], dataset.good
        with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
            theirs = seconds(partial(scorecard, x, good), 2)
            print(f"{name:<24} optbinning {theirs:5.2f} s", end="")
            for label, (parameters, wanted) in ESTIMATORS.items():
                estimator = BAUCClassifier(good=True, **parameters)
                ours = seconds(partial(estimator.fit, x, good, groups=dataset.groups), 2)
                print(f"; {label} {ours:5.2f} s ({theirs / ours:4.1f} times)", end="", flush=True)
                targets[f"{name}, {label}: {wanted} times optbinning's speed"] = theirs >= wanted * ours
        print()
    return targets


def solve(root: Path, table: Path, report: Path, **environment: str) -> None:
    options = [f"--{key}={value}" for key, value in OPTIONS.get(table.name, {}).items()]
    line = [sys.executable, "-m", "ratingopt", "solve", table.resolve(), "-o", report, *options]
    environment = os.environ | {"PYTHONPATH": str(root), **environment}
    subprocess.run(line, check=True, capture_output=True, cwd=root, env=environment)


def beside_release(data: Path, released: Path) -> dict[str, bool]:
    with tempfile.TemporaryDirectory() as scratch:
        report, compiling, times = Path(scratch) / "report.xlsx", [], {name: [] for name in SOLVED}
        for number, root in enumerate((HERE, released)):
            run = partial(solve, root, report=report, NUMBA_CACHE_DIR=f"{scratch}/{number}")
            first, second = (seconds(partial(run, HERE / "data/synthetic_ratings.xlsx"), 1) for _ in range(2))
            compiling.append(first - second)
            for name in SOLVED:
                times[name].append(seconds(partial(run, data / name), 2))
    targets = {}
    for name, (ours, theirs) in (times | {"compiling": compiling}).items():
        print(f"{name:<24} {ours:5.1f} s, against {theirs:5.1f} s: {ours / theirs:.2f}", flush=True)
        most = 0.5 if name == "compiling" else 0.6
        targets[f"{name}: at most {most} of the release's time"] = ours <= most * theirs
    return targets


def main() -> int:
    parser = command_line(__doc__)
    parser.add_argument("released", type=Path, nargs="?", help="a checkout of the release to compare with")
    parser.add_argument("--tables", nargs="*", default=FITTED, help="those to fit beside optbinning")
    options = parser.parse_args()
    targets = beside_optbinning(options.data, options.tables)
    return judge(targets | (beside_release(options.data, options.released) if options.released else {}))


if __name__ == "__main__":
    sys.exit(main())
