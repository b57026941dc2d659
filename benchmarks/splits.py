"""The public tables, split for measuring accuracy. No firm or repeated row stands on both sides."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.model_selection import GroupKFold

from benchmarks.common import public_table
from ratingopt.arrays import Indices, Mask
from ratingopt.training.sample import Sample
from ratingopt.validation.folds import group_rows

PUBLISHED = "corporate, published folds"
# How many test sets, each a fifth of the firms. A large table's AUC settles on fewer.
SPLITS = {
    PUBLISHED: 5,
    "corporate_rating.csv": 15,
    "watch_flags.csv": 10,
    "russia.csv": 15,
    "india_fit.xlsx": 10,
    "polish_5year.csv": 5,
    "card_default.xlsx": 2,
    "consumer_150k.csv.zip": 1,
}


class Table(NamedTuple):
    ratios: pd.DataFrame  # the columns of numbers, which every tool is given
    good: Mask
    groups: Indices
    tests: list[Mask]
    with_text: Sample | None  # if the table has text candidates


def load(data: Path, name: str) -> Table:
    file = "corporate_rating.csv" if name == PUBLISHED else name
    dataset = public_table(data, file)
    groups = group_rows(dataset.x, dataset.firms)
    if name == PUBLISHED:
        folds = pd.read_csv(data / "corporate_rating_folds.csv")["fold"].to_numpy()
        tests = [folds == fold for fold in range(5)]
    else:
        tests = list(_tests(groups, SPLITS[name]))
    numbers = dataset.ratios.select_dtypes("number")[dataset.target.rated]
    with_text = Sample.from_dataset(dataset) if numbers.shape[1] < dataset.ratios.shape[1] else None
    return Table(numbers, dataset.good, groups, tests, with_text)


def _tests(groups: Indices, count: int) -> Iterator[Mask]:
    for index in range(count):
        splits = GroupKFold(5, shuffle=True, random_state=100 + index // 5).split(groups, groups=groups)
        yield np.isin(np.arange(len(groups)), list(splits)[index % 5][1])
