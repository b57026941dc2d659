"""Wall times on the corporate table: `solve`, `score`, and one fit beside optbinning's scorecard."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

from optbinning import BinningProcess, Scorecard
from sklearn.linear_model import LogisticRegression

from benchmarks.common import command_line, judge
from ratingopt.settings import Settings
from ratingopt.tables.reader import read_dataset
from ratingopt.training.pipeline import fit_model
from ratingopt.training.sample import Sample

SIZES = (5, 10, 25)
FIXED = {"classifier": "ellipsoidal", "inside": "good", "q": -0.05}


def seconds(work: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return median(times)


def command(*words: object) -> Callable[[], object]:
    line = [sys.executable, "-m", "ratingopt", *map(str, words)]
    return lambda: subprocess.run(line, check=True, capture_output=True)


def scorecard(sample: Sample, size: int) -> None:
    bins = BinningProcess(
        list(sample.ratios), selection_criteria={"iv": {"strategy": "highest", "top": size}}
    )
    Scorecard(bins, LogisticRegression(max_iter=1000)).fit(sample.ratios, sample.good.astype(int))


def main() -> int:
    source = command_line(__doc__).parse_args().data / "corporate_rating.csv"
    dataset = read_dataset(source, Settings())
    sample = Sample.of(dataset.ratios.select_dtypes("number"), dataset.good)  # the same 25 ratios for both
    fit_model(sample, Settings(max_variables=2, **FIXED))  # fills the kernel's cache
    targets = {}
    with tempfile.TemporaryDirectory() as name:
        report = Path(name) / "report.xlsx"
        whole = seconds(command("solve", source, "-o", report), 1)
        print(f"solve, all defaults: {whole:.1f} s")
        targets["the whole default run takes at most 20 s"] = whole <= 20
        for suffix in ("csv", "xlsx"):
            taken = seconds(command("score", report, source, "-o", Path(name) / f"scores.{suffix}"), 3)
            print(f"score, {len(sample.good):,} rows to .{suffix}: {taken:.2f} s")
            targets[f"score to .{suffix} takes under 1.5 s"] = taken < 1.5
    for size in SIZES:
        theirs = seconds(partial(scorecard, sample, size), 3)
        ours, bare = (
            seconds(partial(fit_model, sample, Settings(max_variables=size, polish=polish, **FIXED)), 3)
            for polish in (True, False)
        )
        print(f"S = {size}: optbinning {theirs:.2f} s, ratingopt {ours:.2f} s, or {bare:.2f} s with no swaps")
        targets[f"a fit at S = {size} is 4 times faster than optbinning"] = 4 * ours <= theirs
    return judge(targets)


if __name__ == "__main__":
    sys.exit(main())
