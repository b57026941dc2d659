"""Derived variables on held-out firms: history beside black boxes, and standard ratios beside amounts."""

import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold

from benchmarks.common import OPTIONS, command_line, judge
from benchmarks.default_model import Case
from ratingopt.arrays import Floats, Mask
from ratingopt.dataset.standard_ratios import RATIOS, SIZES
from ratingopt.model.rating_model import RatingModel
from ratingopt.settings import Settings
from ratingopt.tables.derived.computing import with_derived_rows
from ratingopt.tables.derived.guessing import guess_items
from ratingopt.tables.reader import dataset_from, find_table
from ratingopt.training.pipeline import fit_model
from ratingopt.training.sample import Sample

PANELS = ("corporate_rating.csv", "sovereign_sp.csv")
STATEMENTS = ("fitch_items.csv", "health_items.csv", "india_fit.xlsx")


class Trial:
    """A public table in five folds of firms. Each fit reads its own rows, so no limit comes from others."""

    def __init__(self, data: Path, name: str, method: str, seed: int) -> None:
        self._path, self._settings = data / name, Settings(**OPTIONS[name], method=method, jobs=1)
        self._table = find_table(self._path, self._settings)
        self.dataset = dataset_from(self._path, self._table, self._settings)
        self._seed = seed
        with tempfile.TemporaryDirectory() as folder:
            self.case = Case(data, name, Path(folder))

    def folds(self) -> Iterator[Mask]:
        """The rated rows that each fold is fitted on."""
        groups = self.case.groups
        for kept, _ in GroupKFold(5, shuffle=True, random_state=self._seed).split(groups, groups=groups):
            yield np.isin(np.arange(len(groups)), kept)

    def fitted(self, train: Mask, **choices: object) -> RatingModel:
        """On every row but the held-out rated ones."""
        rows = np.ones(len(self.dataset.ratios), bool)
        rows[self.dataset.target.rated] = train
        lines = np.array(self.dataset.rows.lines)[rows].tolist()
        columns = [replace(each, array=each.array[rows], lines=lines) for each in self._table.columns]
        settings = replace(self._settings, **choices)
        dataset = dataset_from(self._path, replace(self._table, columns=columns), settings)
        return fit_model(Sample.from_dataset(dataset), settings).model.for_table(dataset)

    def scores(self, model: RatingModel, past: bool = True) -> Floats:
        """Of the rated rows, from the raw columns. Without `past`, each row is its firm's only one."""
        rows = self.dataset.rows if past else replace(self.dataset.rows, dates=None)
        return model.scores(with_derived_rows(rows, model.score.derivation).ratios)[self.dataset.target.rated]


def history(trial: Trial) -> dict[str, bool]:
    errors = []
    for train in trial.folds():
        model = trial.fitted(train, history=3)
        scores = {
            "without": trial.scores(trial.fitted(train)),
            "history 3": trial.scores(model),
            "history 3, one row": trial.scores(model, past=False),
            **trial.case.black_boxes(train),
        }
        errors.append({name: trial.case.notch_error(each, train) for name, each in scores.items()})
    mean = pd.DataFrame(errors).mean()
    print(f"Notch error\n{mean.round(4).to_string()}", flush=True)
    ours, box = mean["history 3"], mean[["extra trees", "boosting"]].min()
    return {
        f"history lowers the notch error by 2%: {1 - ours / mean.without:.1%}": ours <= 0.98 * mean.without,
        f"history is no worse than the better black box: {ours / box:.3f}": ours <= box,
    }


def standard_ratios(trial: Trial) -> dict[str, bool]:
    """With the items that `template --from` guesses."""
    items, columns, good = guess_items(trial.dataset.ratios), trial.dataset.ratios, trial.dataset.good
    item = tuple(f"{name}={column}" for name, column in items.items())
    others = tuple(name for name in columns if name not in items.values())
    runs: dict[str, dict[str, object]] = {
        "the items as amounts": {"exclude": others},
        "their standard ratios": {"exclude": others, "item": item},
        "all columns as given": {},
        "all columns, with items": {"item": item},
    }
    known = {each.name: each.direction for each in RATIOS} | {
        items[each]: 1 for each in SIZES if each in items
    }
    aucs, economic = [], True
    for train in trial.folds():
        models = {name: trial.fitted(train, **choices) for name, choices in runs.items()}
        aucs.append(
            {name: roc_auc_score(good[~train], trial.scores(each)[~train]) for name, each in models.items()}
        )
        for model in (each for name, each in models.items() if "item" in runs[name]):
            directions = np.array([known.get(name, 0) for name in model.variables])
            economic &= bool((model.score.signs(columns) * directions >= 0).all())
    mean = pd.DataFrame(aucs).mean()
    print(f"{', '.join(item)}\nAUC\n{mean.round(4).to_string()}", flush=True)
    leads = {"the items alone": mean.iloc[1] - mean.iloc[0], "all columns": mean.iloc[3] - mean.iloc[2]}
    return {
        **{
            f"ratios within 0.01 of amounts, on {name}: {lead:+.3f}": lead >= -0.01
            for name, lead in leads.items()
        },
        "no firm's score moves against a known direction": economic,
    }


def main() -> int:
    parser = command_line(__doc__)
    parser.add_argument("--tables", nargs="+", default=[*PANELS, *STATEMENTS])
    parser.add_argument("--method", default="ha")
    parser.add_argument("--seed", type=int, default=7, help="of the folds")
    options = parser.parse_args()
    targets = {}
    for name in options.tables:
        print(f"\n{name}")
        measure = history if name in PANELS else standard_ratios
        found = measure(Trial(options.data, name, options.method, options.seed))
        targets |= {f"{name}: {target}": met for target, met in found.items()}
    return judge(targets)


if __name__ == "__main__":
    sys.exit(main())
