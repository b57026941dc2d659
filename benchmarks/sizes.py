"""Whole default runs through the command line, and single fits on large simulated tables."""

import json
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

import numpy as np

from benchmarks.common import TABLES, command_line, timed_fit
from ratingopt.model.classifier import Shape
from ratingopt.optimize import kernel

SIMULATED = [
    (6_778, 6, Shape.LINEAR, 10),
    (20_000, 40, Shape.GOOD_INSIDE, 10),
    (200_000, 40, Shape.GOOD_INSIDE, 10),
    (5_000, 300, Shape.GOOD_INSIDE, 10),
    (3_000, 64, Shape.GOOD_INSIDE, 30),
]


def whole_run(table: Path, options: dict[str, str], scratch: Path) -> None:
    words = [f"--{name}={value}" for name, value in options.items()]
    command = [
        sys.executable,
        "-m",
        "ratingopt",
        "solve",
        table,
        "--json",
        "-o",
        scratch / "out.xlsx",
        *words,
    ]
    started = time.perf_counter()
    found = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    print(
        f"{table.name}: {found['rows_used']:,} x {len(found['candidates'])}, "
        f"{time.perf_counter() - started:.1f} s, of which HA {found['fit_seconds']:.1f} s; "
        f"{found['classifier']}, {found['inside']}, q = {found['q']}, "
        f"validation AUC {found['auc_validation']:.3f}",
        flush=True,
    )


def simulated_fit(rows: int, columns: int, shape: Shape, size: int) -> None:
    random = np.random.default_rng(rows + columns)
    x = random.normal(size=(rows, columns)) + random.normal(size=(rows, 5)) @ random.normal(
        0, 0.4, (5, columns)
    )
    x /= x.std(axis=0)
    telling = x[:, :15]
    quality = telling @ random.normal(0, 0.5, telling.shape[1]) - 0.3 * (x[:, :4] ** 2).sum(axis=1)
    quality += random.normal(0, 1.5, rows)
    _, seconds = timed_fit(x, quality > np.quantile(quality, 0.4), shape, -0.05, size)
    print(f"{rows:,} x {columns}, {shape}, S = {size}: {seconds:.2f} s", flush=True)


def main() -> None:
    data = command_line(__doc__).parse_args().data
    kernel.warm_up()
    with tempfile.TemporaryDirectory() as folder, zipfile.ZipFile(data / "consumer_150k.csv.zip") as archive:
        scratch = Path(folder)
        whole_run(Path("data/synthetic_ratings.xlsx"), {}, scratch)
        for name, options in TABLES.items():
            whole_run(data / name, options, scratch)
        consumer = Path(archive.extract(archive.namelist()[0], scratch))
        whole_run(consumer, {"target": "SeriousDlqin2yrs", "good": "0"}, scratch)
    for case in SIMULATED:
        simulated_fit(*case)


if __name__ == "__main__":
    main()
