"""What a table of new firms says about a model: drift, accuracy if outcomes are known, and migration."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from ratingopt.arrays import Floats, Indices
from ratingopt.dataset.firms import Firms
from ratingopt.dataset.target import Target
from ratingopt.model.drift import Drift
from ratingopt.model.rating_model import RatingModel
from ratingopt.report.wording import with_interval
from ratingopt.validation.backtests import migrations
from ratingopt.validation.metrics import Estimate, Measures, auc_with_interval, has_both_classes, measures

# The customary thresholds of PSI.
SHIFTED, FAR_SHIFTED = 0.1, 0.25


class Accuracy(NamedTuple):
    rows: int
    auc: Estimate
    measures: Measures


@dataclass(frozen=True, eq=False)
class Scored:
    model: RatingModel
    firms: Firms
    outcomes: Target | None
    scores: Floats
    drift: list[Drift]  # of the score, then of each variable
    accuracy: Accuracy | None  # if both classes occur
    moves: Indices | None  # between grades, if a firm has several dates


def score_firms(model: RatingModel, firms: Firms, outcomes: Target | None, seed: int = 0) -> Scored:
    scores = model.scores(firms.ratios)
    names = firms.firm.keys if firms.firm else [""] * len(scores)
    accuracy = moves = None
    if outcomes and has_both_classes(outcomes.good[outcomes.rated]):
        rated = outcomes.rated
        # Rows that agree on the model's few variables may still be different firms.
        groups = pd.factorize(np.array([name or row for row, name in enumerate(names)], object))[0][rated]
        good, known = outcomes.good[rated], scores[rated]
        auc = auc_with_interval(good, known, groups, seed, outcomes.rated_weights)
        accuracy = Accuracy(len(good), auc, measures(good, known, outcomes.rated_weights))
    if firms.dates is not None:
        graded = np.where(model.withheld(firms.ratios), np.datetime64("NaT", "D"), firms.dates)
        counts = migrations(names, graded, model.scale.indices(scores), len(model.scale.names))
        moves = counts if counts.any() else None
    return Scored(model, firms, outcomes, scores, model.drift(firms.ratios), accuracy, moves)


def verdict(drift: Drift) -> str:
    if drift.psi < SHIFTED:
        return "stable"
    if drift.psi < drift.chance:
        return "too few rows to tell"
    return "shifted" if drift.psi < FAR_SHIFTED else "far shifted"


def digest(scored: Scored) -> str:
    of_score, *of_variables = scored.drift
    lines = [
        f"Rows scored: {len(scored.scores):,}",
        f"Drift of the score: PSI {of_score.psi:.3f}, {verdict(of_score)}",
    ]
    named = zip(scored.model.variables, of_variables, strict=True)
    if shifted := [f"{name} ({each.psi:.2f})" for name, each in named if verdict(each).endswith("shifted")]:
        lines.append(f"Shifted variables: {', '.join(shifted)}")
    if scored.accuracy:
        lines.append(
            f"AUC: {with_interval(scored.accuracy.auc)} on {scored.accuracy.rows:,} rows with outcomes"
        )
    if scored.moves is not None:
        kept, moves = np.trace(scored.moves), scored.moves.sum()
        lines.append(f"Migration: {kept / moves:.0%} of {moves:,} steps between dates keep their grade")
    return "\n".join(lines)
