"""Whether people's overrides improved on the model's grades."""

from typing import NamedTuple

import numpy as np
from scipy.special import bdtrc

from ratingopt.arrays import Indices
from ratingopt.validation.benchmarks import ScoredRows
from ratingopt.validation.metrics import Scores, auc_intervals, has_both_classes
from ratingopt.validation.traffic_lights import AMBER, Finding, Light

FEWEST_OVERRIDES = 10


class OverrideCounts(NamedTuple):
    """How many graded rows there are, and how many of them overrides moved up and down."""

    rows: int  # that have a grade
    up: int
    down: int

    @classmethod
    def of(cls, grades: Indices, final: Indices) -> "OverrideCounts":
        """Count the moves from `grades` to `final`, which are indices on one scale, best first."""
        return cls(len(grades), int((final < grades).sum()), int((final > grades).sum()))

    def __str__(self) -> str:
        rows, up, down = self
        return f"Overrides changed {up + down:,} of {rows:,} grades: {up:,} up and {down:,} down."


def check_on_ratings(counts: OverrideCounts, gaps: Indices, final_gaps: Indices, firms: Indices) -> Finding:
    """The sign test of firms that came nearer to their given ratings, against those that went further."""
    gains = np.bincount(firms, np.abs(gaps) - np.abs(final_gaps))
    nearer, further = int((gains > 0).sum()), int((gains < 0).sum())
    words = (
        f"{counts} They took {nearer:,} firms nearer to the given rating, and {further:,} further from it."
    )
    if nearer + further < FEWEST_OVERRIDES:
        return _too_few(words)
    p_value = min(1.0, float(2 * bdtrc(max(nearer, further) - 1, nearer + further, 0.5)))
    return _judged(
        words, p_value < AMBER and nearer > further, p_value < AMBER and further > nearer
    )._replace(p_value=p_value)


def check_on_defaults(counts: OverrideCounts, grades: Indices, final: Indices, rows: ScoredRows) -> Finding:
    """The AUC of the final grades against that of the model's, on the same resamples of firms."""
    if counts.up + counts.down < FEWEST_OVERRIDES or not has_both_classes(rows.good):
        return _too_few(str(counts))
    paired = Scores(rows.good, [-1.0 * grades, -1.0 * final], rows.groups, rows.weights)
    (before, after), (_, lead) = auc_intervals([paired], seed=0)
    words = f"{counts} They took the grades' AUC from {before.value:.3f} to {after.value:.3f}."
    return _judged(words, lead.low > 0, lead.high < 0)


def _too_few(words: str) -> Finding:
    return Finding("Overrides", Light.GREY, f"{words} That is too little to tell whether they help.")


def _judged(words: str, helped: bool, harmed: bool) -> Finding:
    effect = (
        "They clearly helped." if helped else "They clearly did harm." if harmed else "That is within noise."
    )
    return Finding("Overrides", Light.AMBER if harmed else Light.GREEN, f"{words} {effect}")
