"""Reading tables with all their checks, beside pandas; and, given the public tables, their counts.

python -m benchmarks.reading [DATA]
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import OPTIONS, judge
from ratingopt.dataset.dataset import Dataset
from ratingopt.synthetic import synthetic_ratings
from ratingopt.tables.reader import read_dataset
from ratingopt.tables.template.reading import settings_for

ROWS, COLUMNS = 20_000, 60
# Rows, bad rows and candidate columns of numbers.
COUNTS = {
    "corporate_rating.csv": (2029, 864, 25),
    "watch_flags.csv": (1430, 524, 98),
    "paper_size.csv": (393, 124, 30),
    "polish_5year.csv": (5910, 410, 64),
    "card_default.xlsx": (30_000, 6636, 21),
    "consumer_150k.csv.zip": (150_000, 10_026, 10),
    "india_fit.xlsx": (3541, 234, 49),
    "india_new.xlsx": (715, 54, 49),
    "russia.csv": (248, 62, 5),
}


def read(path: Path) -> Dataset:
    return read_dataset(path, settings_for(path, OPTIONS.get(path.name, {})))


def seconds(label: str, work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    taken = time.perf_counter() - started
    print(f"{ROWS:,} x {COLUMNS}, {label}: {taken:.2f} s")
    return taken


def wide_table() -> pd.DataFrame:
    """Synthetic firms with more ratios, some of whose cells say n.a."""
    table, random = synthetic_ratings(ROWS // 5, 5), np.random.default_rng(0)
    more = pd.DataFrame(random.lognormal(size=(ROWS, COLUMNS - table.shape[1]))).add_prefix("Ratio ")
    return pd.concat([table, more.astype(object).mask(random.random(more.shape) < 0.02, "n.a.")], axis=1)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", help="the folder of public tables")
    data = parser.parse_args().data
    with tempfile.TemporaryDirectory() as folder:
        book, text, table = Path(folder, "wide.xlsx"), Path(folder, "wide.csv"), wide_table()
        table.to_excel(book, index=False, engine="xlsxwriter")
        table.to_csv(text, index=False)
        ours = seconds("ratingopt, .xlsx", lambda: read(book))
        theirs = seconds("pandas with openpyxl", lambda: pd.read_excel(book, engine="openpyxl"))
        seconds("pandas with calamine", lambda: pd.read_excel(book, engine="calamine"))
        seconds("ratingopt, .csv", lambda: read(text))
        seconds("pandas, .csv", lambda: pd.read_csv(text))
    targets = {"a workbook is read in at most half the time of pandas with openpyxl": ours <= theirs / 2}
    for name, expected in COUNTS.items() if data else ():
        started, dataset = time.perf_counter(), read(data / name)
        found = (len(dataset.rows.lines), int((~dataset.good).sum()), dataset.x.shape[1])
        print(f"{name}: rows, bad rows and candidates {found} in {time.perf_counter() - started:.2f} s")
        targets[f"{name} has its counts"] = found == expected
    return judge(targets)


if __name__ == "__main__":
    sys.exit(main())
