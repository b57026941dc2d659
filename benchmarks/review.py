"""The yearly review's verdict on simulated years, and the speed of what-if.

Each model is fitted on a simulated table of its own, so its sound years carry its own errors of estimation.
"""

import argparse
import time
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks.common import judge
from ratingopt.dataset.column import column_of
from ratingopt.dataset.dataset import Dataset
from ratingopt.dataset.firms import Firms
from ratingopt.dataset.target import Target
from ratingopt.model.rating_model import RatingModel
from ratingopt.model.what_if import what_if
from ratingopt.report.review.monitoring import Scored
from ratingopt.report.review.review import Review
from ratingopt.settings import Settings
from ratingopt.tables.frames import dataset_from_frame
from ratingopt.tables.review_columns import ReviewColumns
from ratingopt.training.pipeline import fit
from ratingopt.validation.traffic_lights import Verdict

EFFECTS = np.array([0.9, 0.7, 0.6, 0.5, 0.4, 0.3, 0.3, 0.2, 0.2, 0.2])
INTERCEPT = -4.0  # about 4.5% default, with a true AUC near 0.85
SIZES = ((1500, 1500), (4000, 700), (4000, 4000))  # rows of the fit, and of a year
# What happens in a year: the factor on each firm's default probability, and the share of the signal kept.
YEARS = {"sound": (1, 1), "defaults double": (2, 1), "ranking decays": (1, 0.6)}
SETTINGS = Settings(classifier="linear", q=-0.05, method="local", jobs=1)


def simulate(
    random: np.random.Generator, rows: int, factor: float = 1, kept: float = 1
) -> tuple[pd.DataFrame, Target]:
    x = random.normal(size=(rows, len(EFFECTS)))
    drivers = kept * x + np.sqrt(1 - kept**2) * random.normal(size=x.shape)
    bad = (random.random(rows) < factor * expit(INTERCEPT - drivers @ EFFECTS)).astype(np.int64)
    ratios = pd.DataFrame(x, columns=[f"ratio {letter}" for letter in "abcdefghij"])
    return ratios, Target(column_of(bad, "Default"), bad, ("0", "1"), 0, is_ratings=False)


def table(random: np.random.Generator, rows: int) -> Dataset:
    return dataset_from_frame(*simulate(random, rows), None, SETTINGS)


def verdict(model: RatingModel, ratios: pd.DataFrame, outcomes: Target) -> Verdict:
    firms = Firms("A simulated year", "", range(len(ratios)), ratios, None, None, None, [], [])
    scored = Scored(model, firms, outcomes, ReviewColumns(), what_if(model, ratios, search=False))
    return Review(scored, outcomes).verdict


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", type=int, default=20, help="for each size")
    parser.add_argument("--years", type=int, default=10, help="of each kind, for each model")
    options, random, targets = parser.parse_args(), np.random.default_rng(1), {}
    for fitted_rows, rows in SIZES:
        models = [fit(table(random, fitted_rows), SETTINGS).model for _ in range(options.models)]
        shares = {}
        for year, change in YEARS.items():
            counts = Counter(
                verdict(model, *simulate(random, rows, *change)) for model in models * options.years
            )
            shares[year] = {each.value: counts[each] / counts.total() for each in Verdict}
        size = f"fitted on {fitted_rows:,} rows, reviewed on {rows:,}"
        print(size, pd.DataFrame(shares).T.round(3), sep="\n")
        targets |= {
            f"false alarms in at most 10% of sound years, {size}": shares["sound"]["recalibrate"]
            + shares["sound"]["refit"]
            <= 0.1,
            f"mostly recalibrate when defaults double, {size}": shares["defaults double"]["recalibrate"]
            > 0.5,
            f"mostly refit when the ranking decays, {size}": shares["ranking decays"]["refit"] > 0.5,
        }
    for classifier in ("linear", "quadratic"):
        model = fit(table(random, 4000), replace(SETTINGS, classifier=classifier, folds=0)).model
        ratios, started = simulate(random, 2000)[0], time.process_time()
        advice, seconds = what_if(model, ratios), time.process_time() - started
        found, wanted = sum(map(bool, advice.moves)), (advice.to_upgrade > 0).sum()
        print(f"what-if, {classifier}, S = {len(model.b)}: {seconds:.2f} s, {found} of {wanted} upgrades")
        targets[f"what-if for 2,000 firms in 2 s, {classifier}"] = seconds <= 2
    return judge(targets)


if __name__ == "__main__":
    raise SystemExit(main())
