"""Default probabilities on held-out firms: slope, best grade and Brier score, beside optbinning."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import logit
from scipy.stats import binomtest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold
from threadpoolctl import threadpool_limits

from benchmarks.common import command_line, judge, public_table
from ratingopt.arrays import Floats
from ratingopt.settings import Settings
from ratingopt.training.pipeline import fit_model
from ratingopt.training.sample import Sample

TABLES = (
    *("india_fit.xlsx", "polish_5year.csv", "card_default.xlsx"),
    *("consumer_150k.csv.zip", "distress_panel.csv", "heloc.csv"),
)
PEERS = {"scorecard, 10": Settings.max_variables, "scorecard, all": None}


def scorecards(train: Sample, test: Sample) -> dict[str, Floats]:
    """optbinning's default probabilities, from the ten variables of most information and from all."""
    from optbinning import BinningProcess

    bad = (~train.good).astype(int)
    bins = BinningProcess([f"x{index}" for index in range(len(train.specs))]).fit(train.values, bad)
    known, new = (bins.transform(rows.values, metric_missing="empirical") for rows in (train, test))
    order = np.argsort(-bins.summary()["iv"].to_numpy(float), kind="stable")
    return {
        name: LogisticRegression(max_iter=1000)
        .fit(known[:, order[:size]], bad)
        .predict_proba(new[:, order[:size]])[:, 1]
        for name, size in PEERS.items()
    }


def held_out(data: Path, name: str) -> pd.DataFrame:
    """Each row's outcome, grade and probabilities, from the one of five folds that held its firm out."""
    sample, folds = Sample.from_dataset(public_table(data, name)), []
    for rows in GroupKFold(5, shuffle=True, random_state=7).split(sample.groups, groups=sample.groups):
        train, test = map(sample.take, rows)
        model = fit_model(train, Settings(jobs=1)).model
        scores = model.scores(test.ratios)
        ours = {"grade": model.scale.indices(scores), "ratingopt": model.scale.probabilities(scores)}
        folds.append(pd.DataFrame({"bad": ~test.good, **ours, **scorecards(train, test)}))
    return pd.concat(folds)


def measure(rows: pd.DataFrame) -> dict[str, float]:
    """The figures of one table. The best grade's p-value is that of a two-sided binomial test."""
    best = rows[rows.grade == 0]
    odds = logit(rows[["ratingopt"]].to_numpy())
    return {
        "slope": LogisticRegression(C=1e9).fit(odds, rows.bad).coef_[0, 0],
        "largest grade": rows.grade.value_counts(normalize=True).max(),
        "G1 defaults": best.bad.sum(),
        "G1 expected": best.ratingopt.sum(),
        "G1 p-value": binomtest(best.bad.sum(), len(best), best.ratingopt.mean()).pvalue,
        **{tool: ((rows[tool] - rows.bad) ** 2).mean() for tool in ("ratingopt", *PEERS)},
    }


def main() -> int:
    parser = command_line(__doc__)
    parser.add_argument("--tables", nargs="+", default=TABLES)
    options = parser.parse_args()
    with threadpool_limits(1):
        figures = pd.DataFrame({name: measure(held_out(options.data, name)) for name in options.tables}).T
    means = figures.mean()
    print(pd.concat([figures, means.to_frame("mean").T]).round(5).to_string())
    print("The last three columns are Brier scores.")
    return judge(
        {
            "mean slope within 0.9 to 1.1": 0.9 <= means.slope <= 1.1,
            "no bias in the best grade, at 5% over all tables": figures["G1 p-value"].min()
            > 0.05 / len(figures),
            **{
                f"mean Brier score no worse than the {peer}": means.ratingopt <= means[peer] for peer in PEERS
            },
        }
    )


if __name__ == "__main__":
    sys.exit(main())
