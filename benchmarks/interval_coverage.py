"""How often the 95% interval of an AUC covers the true AUC, by simulation.

Scores are normal within each class, so the true AUC is known. A firm's rows share most of their score.

python -m benchmarks.interval_coverage [--tables 300]
"""

import argparse
import sys
from itertools import product

import numpy as np
from scipy.special import ndtri

from benchmarks.common import judge
from ratingopt.validation.folds import make_folds
from ratingopt.validation.metrics import Scores, auc_intervals

GOOD_FIRMS = 300
DEFAULTS = (10, 12, 30, 100)
TRUE_AUCS = (0.7, 0.85, 0.95)
# The rows of a good firm, the folds, and the spread of bad firms' scores beside that of good ones.
DESIGNS = {"one test set": (1, 1, 1.0), "five folds, panel": (4, 5, 1.0), "five folds, wide": (1, 5, 2.0)}


def simulate(defaults: int, auc: float, design: str, seed: int) -> tuple[bool, float]:
    """Whether one table's interval covers the truth, and its width."""
    (years, folds, spread), random = DESIGNS[design], np.random.default_rng(seed)
    firms = np.append(np.arange(defaults), defaults + np.repeat(np.arange(GOOD_FIRMS), years))
    good = firms >= defaults
    noise = 0.8 * random.normal(size=firms.max() + 1)[firms] + 0.6 * random.normal(size=len(firms))
    scores = np.where(good, noise + ndtri(auc) * np.hypot(1, spread), spread * noise)
    tests = [fold.test for fold in make_folds(good, firms, folds, seed)] if folds > 1 else [firms >= 0]
    (found,), _ = auc_intervals([Scores(good[rows], [scores[rows]], firms[rows]) for rows in tests], seed)
    return found.low <= auc <= found.high, found.high - found.low


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=300, help="simulated tables in each cell")
    tables, lowest = parser.parse_args().tables, 1.0
    for design, defaults, auc in product(DESIGNS, DEFAULTS, TRUE_AUCS):
        covered, width = np.mean([simulate(defaults, auc, design, seed) for seed in range(tables)], axis=0)
        print(f"{design}, {defaults} defaults, AUC {auc}: covered {covered:.1%}, mean width {width:.3f}")
        lowest = min(lowest, covered)
    return judge({f"the lowest coverage, {lowest:.1%}, is 90% or more": lowest >= 0.9})


if __name__ == "__main__":
    sys.exit(main())
