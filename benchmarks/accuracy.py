"""Test AUC of the defaults beside other tools, on the same splits of the public tables."""

import hashlib
import json
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

from benchmarks.common import command_line, judge
from benchmarks.peers import PEERS, SIZES, Scores
from benchmarks.splits import PUBLISHED, SPLITS, Table, load
from ratingopt.arrays import Mask
from ratingopt.settings import Settings
from ratingopt.training.pipeline import fit_model
from ratingopt.training.sample import Sample

TARGETS = {"ratingopt, 5": 0.810, "ratingopt, 10": 0.820, "ratingopt, all": 0.832}
POLISH = 0.89  # with 10 variables
# EBM takes minutes a fit on wide or long tables, and so does a quadratic in all of their columns.
EBM_SPLITS = {PUBLISHED: 5, "corporate_rating.csv": 5, "russia.csv": 5, "consumer_150k.csv.zip": 0}
WIDEST_UNCAPPED = 30


def ours(table: Table, test: Mask) -> Scores:
    return _scores("ratingopt", Sample.of(table.ratios, table.good, list(map(str, table.groups))), test)


def with_text(table: Table, test: Mask) -> Scores:
    return _scores("ratingopt with text", table.with_text, test) if table.with_text else {}


def _scores(tool: str, sample: Sample, test: Mask) -> Scores:
    width = sample.ratios.shape[1]
    sizes = {str(size): size for size in SIZES} | ({"all": width} if width <= WIDEST_UNCAPPED else {})
    models = {
        size: fit_model(sample.take(~test), Settings(max_variables=size)).model
        for size in {min(size, width) for size in sizes.values()}
    }
    return {
        f"{tool}, {name}": models[min(size, width)].scores(sample.ratios[test])
        for name, size in sizes.items()
    }


def theirs(peer: str) -> Callable[[Table, Mask], Scores]:
    def run(table: Table, test: Mask) -> Scores:
        x = table.ratios.to_numpy()
        with threadpool_limits(1):
            return PEERS[peer](x[~test], table.good[~test], x[test])

    return run


TOOLS = {"ratingopt": ours, "text": with_text} | {peer: theirs(peer) for peer in PEERS}


def results(name: str, table: Table, tools: list[str], cache: Path) -> Iterator[tuple[str, int, float]]:
    for tool in tools:
        for split, test in enumerate(table.tests[: EBM_SPLITS.get(name, 1) if tool == "ebm" else None]):
            key = hashlib.sha256(test.tobytes() + table.good.tobytes()).hexdigest()[:16]
            kept = cache / f"{tool}-{key}.json"
            if not kept.exists():
                scores = TOOLS[tool](table, test)
                kept.write_text(
                    json.dumps({model: roc_auc_score(table.good[test], scores[model]) for model in scores})
                )
            yield from ((model, split, auc) for model, auc in json.loads(kept.read_text()).items())


def main() -> int:
    parser = command_line(__doc__)
    parser.add_argument("--tools", nargs="+", choices=TOOLS, default=list(TOOLS))
    parser.add_argument("--tables", nargs="+", choices=SPLITS, default=list(SPLITS))
    parser.add_argument(
        "--cache", type=Path, help="a folder of AUCs by tool and split; delete a tool's files to rerun it"
    )
    options = parser.parse_args()
    targets: dict[str, bool] = {}
    with tempfile.TemporaryDirectory() as scratch:
        cache = options.cache or Path(scratch)
        cache.mkdir(exist_ok=True)
        for name in options.tables:
            rows = results(name, load(options.data, name), options.tools, cache)
            aucs = pd.DataFrame(rows, columns=["model", "split", "auc"]).pivot_table(
                "auc", "split", "model", sort=False
            )
            lines = {"splits": aucs.count(), "AUC": aucs.mean()}
            if "ratingopt" in options.tools:
                leads = aucs.sub(aucs["ratingopt, 10"], axis=0)
                lines |= {"lead over ratingopt, 10": leads.mean(), "its SD": leads.std()}
                if name == PUBLISHED:
                    targets |= {
                        f"{model}: at least {least:.3f}": np.mean(aucs[model]) >= least
                        for model, least in TARGETS.items()
                    }
                if name == "polish_5year.csv":
                    targets[f"{name}: at least {POLISH:.2f}"] = aucs["ratingopt, 10"].mean() >= POLISH
            print(f"\n{name}\n{pd.DataFrame(lines).round(4).to_string()}", flush=True)
    return judge(targets)


if __name__ == "__main__":
    sys.exit(main())
