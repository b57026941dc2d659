"""One feature through Python, in a process of its own so that its memory can be measured.

python -m benchmarks.in_process FEATURE ARGUMENTS prints its seconds, without imports and setting up.
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from ratingopt import BAUCClassifier
from ratingopt.arrays import Floats, Mask
from ratingopt.model.classifier import Shape
from ratingopt.optimize.methods import fit_problem, solvers_ready
from ratingopt.optimize.problem import Problem
from ratingopt.report.fit.document import build_report
from ratingopt.settings import Settings
from ratingopt.tables.reader import read_dataset
from ratingopt.training.pipeline import fit

FIXED = {"classifier": "ellipsoidal", "inside": "good", "q": -0.05}
Work = Callable[[], object]


def simulated(rows: int, columns: int) -> tuple[Floats, Mask]:
    """Correlated ratios, of which 15 tell, and four of those through a cap. 3,990 in 6,778 are good."""
    random = np.random.default_rng(columns)
    loadings, slopes = random.normal(0, 0.4, (5, columns)), random.normal(0, 0.5, min(columns, 15))
    x = random.normal(size=(rows, columns)) + random.normal(size=(rows, 5)) @ loadings
    x /= x.std(axis=0)
    quality = x[:, :15] @ slopes - 0.3 * (x[:, :4] ** 2).sum(axis=1) + random.normal(0, 1.5, rows)
    return x, quality > np.quantile(quality, 2788 / 6778)


def one_fit(rows: str, columns: str, shape: str) -> Work:
    x, good = simulated(int(rows), int(columns))
    fit_problem(Problem.build(x[:200, :2], good[:200], Shape[shape], -0.05), Settings())  # cvxpy's first call
    return lambda: fit_problem(Problem.build(x, good, Shape[shape], -0.05), Settings())


def estimator(rows: str, columns: str) -> Work:
    x, good = simulated(int(rows), int(columns))
    return lambda: BAUCClassifier(**FIXED).fit(x, good).decision_function(x)


def read(table: str) -> Work:
    return partial(read_dataset, Path(table), Settings())


def validated_fit(table: str) -> Work:
    return partial(fit, read_dataset(Path(table), Settings()), Settings())


def report(table: str) -> Work:
    return partial(build_report, fit(read_dataset(Path(table), Settings()), Settings(**FIXED, folds=2)))


def bandit(rounds: str) -> Work:
    from bandit import TreeUCB

    def play(count: int) -> None:
        policy, random = TreeUCB(arms=[0, 1, 2], seed=0), np.random.default_rng(0)
        for context, luck in zip(random.random((count, 3)), random.random(count), strict=True):
            arm = policy.choose(context)
            policy.update(context, arm, int(luck < 0.8 * context[arm]))

    play(10)
    return partial(play, int(rounds))


if __name__ == "__main__":
    with solvers_ready(Settings()):
        work = globals()[sys.argv[1]](*sys.argv[2:])
        started = time.perf_counter()
        work()
        print(time.perf_counter() - started)
