"""The default model on held-out firms: notch error, AUC and steadiness, beside peers and a release."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components
from sklearn.ensemble import ExtraTreesRegressor, HistGradientBoostingRegressor
from sklearn.isotonic import IsotonicRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold
from threadpoolctl import threadpool_limits

from benchmarks.commands import Commands
from benchmarks.common import command_line, judge, public_table
from benchmarks.peers import binned_subset, classifiers
from ratingopt.arrays import Floats, Mask
from ratingopt.training.sample import Sample

RATINGS = ("corporate_rating.csv", "sovereign_sp.csv", "fitch_items.csv", "watch_flags.csv")
DEFAULTS = (
    *("polish_5year.csv", "india_fit.xlsx", "russia.csv", "distress_panel.csv"),
    *("heloc.csv", "card_default.xlsx", "consumer_150k.csv.zip"),
)
LONG = 20_000  # rows, from which one fold is enough
SHAKEN_FOLDS = 2


class Case:
    """A table's rated rows and its candidates, as both releases are given them."""

    def __init__(self, data: Path, name: str, folder: Path) -> None:
        sample = Sample.from_dataset(public_table(data, name))
        self.ratios, self.groups, self._folder = sample.ratios, sample.groups, folder
        if name == "watch_flags.csv":  # a row's assets are its successor's previous ones
            now, before = (self.ratios[f"Total Assets_{when}"].to_numpy() for when in ("curr", "prev"))
            self.groups = connected_components((now[:, None] == before) | (now[:, None] == now))[1]
        self.levels, schema = sample.levels, sample.schema
        if name == "corporate_rating.csv":  # it has no + or -, so a notch is a whole letter
            self.levels = np.unique(sample.levels, return_inverse=True)[1]
        outcomes = np.array(schema.grades)[sample.levels] if schema.is_ratings else 1 - sample.good
        self._table = self.ratios.assign(Firm=[f"Firm {each}" for each in self.groups], Outcome=outcomes)
        self._table.drop(columns="Outcome").to_csv(folder / "all.csv", index=False)
        self._options = ["--id", "Firm", "--target", "Outcome", "--folds", 0, "--jobs", 1]
        self._own_scale = (
            ["--grades", ",".join(schema.grades)] * schema.grades[0].isdigit() * schema.is_ratings
        )
        self._options += self._own_scale if schema.is_ratings else ["--good", 0]
        self._middle = schema.grades[len(schema.grades) // 2 - 1]

    def rated(self, run: Commands, train: Mask, released: bool, seed: int = 0) -> pd.DataFrame:
        """Every row's score and grade, from a default fit on the `train` rows."""
        source, model, scores = (self._folder / name for name in ("train.csv", "model.json", "scores.csv"))
        self._table[train].to_csv(source, index=False)
        cutoff = ["--cutoff", self._middle] * (released and bool(self._own_scale))  # it cannot do without
        run("solve", source, "--model", model, "--seed", seed, *self._options, *cutoff)
        run("score", model, self._folder / "all.csv", "-o", scores, "--id", "Firm")
        return pd.read_csv(scores, usecols=["score", "Grade"], dtype={"Grade": str}).fillna({"Grade": ""})

    def notch_error(self, scores: Floats, train: Mask) -> float:
        """After an isotonic map from the score to the grade, learnt on the training rows."""
        grades = IsotonicRegression(increasing="auto", out_of_bounds="clip").fit(
            scores[train], self.levels[train]
        )
        return float(np.abs(grades.predict(scores[~train]) - self.levels[~train]).mean())

    def black_boxes(self, train: Mask) -> dict[str, Floats]:
        x, levels = pd.get_dummies(self.ratios).to_numpy(float), self.levels[train]
        trees = {
            "extra trees": ExtraTreesRegressor(150, min_samples_leaf=3, random_state=0),
            "boosting": HistGradientBoostingRegressor(max_iter=200, max_leaf_nodes=8, learning_rate=0.05),
        }
        with threadpool_limits(1):
            return {name: model.fit(x[train], levels).predict(x) for name, model in trees.items()}

    def judged(self, scores: Floats, train: Mask, is_ratings: bool) -> dict[str, float]:
        if is_ratings:
            return {"notch error": self.notch_error(scores, train)}
        return {"AUC": roc_auc_score(self.levels[~train] == 0, scores[~train])}

    def peers(self, train: Mask, is_ratings: bool) -> dict[str, Floats]:
        x, levels = pd.get_dummies(self.ratios).to_numpy(float), self.levels[train]
        with threadpool_limits(1):
            if not is_ratings:
                return classifiers(x[train], levels == 0, x)
            return self.black_boxes(train) | {"optbinning + abess": binned_subset(x[train], levels, x)}


def measure(case: Case, tools: dict[str, Commands], is_ratings: bool) -> pd.DataFrame:
    rows, count = [], len(case.levels)
    splits = list(GroupKFold(5, shuffle=True, random_state=7).split(case.groups, groups=case.groups))
    for fold, (kept, _) in enumerate(splits[: 1 if count > LONG else None]):
        train, firms = np.isin(np.arange(count), kept), np.unique(case.groups[kept])
        dropped = np.random.default_rng(fold).choice(firms, round(0.02 * len(firms)), replace=False)
        for tool, run in tools.items():
            rated = case.rated(run, train, tool == "released")
            row = {"tool": tool, **case.judged(rated.score.to_numpy(), train, is_ratings)}
            shakes = {"seed": (train, fold + 1), "2% dropped": (train & ~np.isin(case.groups, dropped), 0)}
            for shake, (rest, seed) in shakes.items() if fold < SHAKEN_FOLDS and count <= LONG else ():
                again = case.rated(run, rest, tool == "released", seed)
                row[shake] = (again.Grade != rated.Grade)[~train].mean()
            rows.append(row)
        for peer, scores in case.peers(train, is_ratings).items():
            rows.append({"tool": peer, **case.judged(scores, train, is_ratings)})
    return pd.DataFrame(rows).groupby("tool", sort=False).mean()


def main() -> int:
    parser = command_line(__doc__)
    parser.add_argument("released", type=Path, help="a checkout of the release to compare with")
    parser.add_argument("--tables", nargs="+", default=[*RATINGS, *DEFAULTS])
    options = parser.parse_args()
    tools, found = {"ratingopt": Commands(), "released": Commands(options.released)}, {}
    for name in options.tables:
        with tempfile.TemporaryDirectory() as folder:
            found[name] = measure(Case(options.data, name, Path(folder)), tools, name not in DEFAULTS)
        print(f"\n{name}\n{found[name].round(4).to_string()}", flush=True)
    figures = pd.concat(found).reindex(columns=["notch error", "AUC", "seed", "2% dropped"])
    errors, means = figures["notch error"].dropna().unstack(), figures.groupby("tool").mean()
    print(f"\nMeans over the tables\n{means.drop(columns='notch error').dropna(how='all').round(4)}")
    ours, theirs = means.loc["ratingopt"], means.loc["released"]
    targets = {
        "AUC at most 0.005 below the release's": ours.AUC >= theirs.AUC - 0.005,
        **{
            f"half as many grades change: {each}": ours[each] <= theirs[each] / 2
            for each in figures.columns[2:]
        },
    }
    if len(errors):
        ratio = np.exp(np.log(errors.ratingopt / errors[["extra trees", "boosting"]].min(axis=1)).mean())
        targets[f"notch error at most 1.04 of the better black box's: {ratio:.3f}"] = ratio <= 1.04
        targets["notch error under the small peer's"] = (
            errors.ratingopt < errors["optbinning + abess"]
        ).all()
    return judge(targets)


if __name__ == "__main__":
    sys.exit(main())
