"""Results by segment: how well the score ranks within each, and whether its grades are biased there."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from ratingopt.arrays import Floats, Indices, Mask
from ratingopt.dataset.groups import FEWEST_FIRMS
from ratingopt.model.weighing import or_ones
from ratingopt.validation.metrics import CONFIDENCE, Estimate, area_under_curve

BLANK, OTHERS = "(blank)", "(all others)"
MOST_SEGMENTS = 30  # of one column; the smallest are pooled
FEWEST_OF_A_CLASS = 5  # rows, for an AUC
# A smaller bias is no warning, however sure it is: in notches, and as a share of the default probability.
LEAST_NOTCHES, LEAST_SHARE = 0.5, 0.2
NOTCHES_TO_A_LETTER = 3


class Outcomes(NamedTuple):
    """What a model said of some rows, and what was so. Ratings have `gaps`, and defaults `probabilities`."""

    good: Mask
    scores: Floats  # on one scale for all rows
    firms: Indices  # a number for each row's firm, from 0
    weights: Floats | None = None
    gaps: Indices | None = None  # in notches, positive where the model's grade is the better
    probabilities: Floats | None = None  # of default
    letters_only: bool = False  # the gaps are in whole letters


class Segment(NamedTuple):
    """The results of one segment. Counts are of rows and firms, and the rest go by weight."""

    label: str
    rows: int
    firms: int
    bad: int
    auc: float  # NaN with too few rows of a class
    observed: float  # the share of bad rows
    expected: float  # the mean default probability; NaN for ratings
    within_one: float  # the share of grades within one notch of the given rating; NaN for defaults
    # Positive where the model is too kind: the mean notch gap, or the default rate less the probability.
    bias: Estimate
    clear: bool  # the bias is large enough to matter, beyond chance, and not just that of the whole table


def by_segment(labels: pd.Categorical, outcomes: Outcomes) -> list[Segment]:
    """The results of each segment that has rows, in the order of the labels.

    Parameters
    ----------
    labels : The segment of each row of `outcomes`. Blanks make a segment of their own.
    outcomes : The rows to judge.
    """
    names, indices = _pooled(labels)
    good, weights = outcomes.good, or_ones(outcomes.weights, len(outcomes.good))
    blank = np.full(len(good), np.nan)
    chances = blank if outcomes.probabilities is None else outcomes.probabilities
    if outcomes.gaps is None:
        errors, variances, near = ~good - chances, chances * (1 - chances), blank
        own_errors = ~good - chances * (weights @ ~good) / (weights @ chances)
    else:
        errors, variances, near = 1.0 * outcomes.gaps, np.zeros(len(good)), 1.0 * (np.abs(outcomes.gaps) <= 1)
        own_errors = errors - np.average(errors, weights=weights)

    least_gap = LEAST_NOTCHES / (NOTCHES_TO_A_LETTER if outcomes.letters_only else 1)
    segments = []
    for index, name in enumerate(names):
        rows = np.flatnonzero(indices == index)
        shares, firms = weights[rows] / weights[rows].sum(), pd.factorize(outcomes.firms[rows])[0]
        count, bad, expected = int(firms.max()) + 1, int((~good[rows]).sum()), float(shares @ chances[rows])
        bias, own_bias = float(shares @ errors[rows]), float(shares @ own_errors[rows])
        by_firm = np.bincount(firms, shares * (errors[rows] - bias))
        # A segment with no default has errors that hardly vary, so the model's own variance is the least.
        variance = max(by_firm @ by_firm * count / max(1, count - 1), shares**2 @ variances[rows])
        # Among many segments one would often stray by chance, so a warning needs the wider reach.
        tails = (1 - CONFIDENCE) / 2 / np.array([1, len(names)])
        reach, wide = np.sqrt(variance) * stdtrit(count - 1, 1 - tails) if count > 1 else (np.nan, np.nan)
        least = LEAST_SHARE * expected if outcomes.gaps is None else least_gap
        ranked = min(bad, len(rows) - bad) >= FEWEST_OF_A_CLASS
        segments.append(
            Segment(
                label=name,
                rows=len(rows),
                firms=count,
                bad=bad,
                auc=area_under_curve(good[rows], outcomes.scores[rows], shares) if ranked else np.nan,
                observed=float(shares @ ~good[rows]),
                expected=expected,
                within_one=float(shares @ near[rows]),
                bias=Estimate(bias, float(bias - reach), float(bias + reach)),
                clear=bool(
                    count >= FEWEST_FIRMS and min(abs(bias), np.sign(bias) * own_bias) > max(least, wide)
                ),
            )
        )
    return segments


def clearly_biased(segments: Sequence[Segment]) -> list[Segment]:
    """Return the `segments` that have a clear bias, the largest first."""
    return sorted((each for each in segments if each.clear), key=lambda each: -abs(each.bias.value))


def _pooled(labels: pd.Categorical) -> tuple[list[str], Indices]:
    """The names of the segments that have rows, and each row's index among them."""
    names = [*map(str, labels.categories), OTHERS, BLANK]
    indices = labels.codes.astype(np.int64) % len(names)  # a blank's code is -1
    sizes = np.bincount(indices, minlength=len(names))[:-2]
    if np.count_nonzero(sizes) > MOST_SEGMENTS:
        indices[np.isin(indices, np.argsort(-sizes, kind="stable")[MOST_SEGMENTS - 1 :])] = len(sizes)
    used, indices = np.unique(indices, return_inverse=True)
    return [names[index] for index in used], indices
