"""How well scores rank. A higher score should mean a good firm, and a tie counts as one half.

With weights, a pair of rows counts as the product of theirs.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit, ndtri, stdtrit

from ratingopt.arrays import Floats, Indices, Mask
from ratingopt.model.weighing import or_ones, tallied

CONFIDENCE = 0.95
UPPER_TAIL = (1 + CONFIDENCE) / 2
# Large tables have narrow intervals, which need fewer resamples.
RESAMPLES = (200, 1000)
RESAMPLED_ROWS = 20_000_000
BLOCK_CELLS = 200_000  # rows times the resamples that are worked on together
CURVE_POINTS = np.linspace(0, 1, 101)


class Measures(NamedTuple):
    """How well scores rank: the AUC, the buffered AUC, the accuracy ratio and Kolmogorov-Smirnov's gap."""

    auc: float
    bauc: float
    accuracy_ratio: float
    ks: float


class Estimate(NamedTuple):
    """A figure, with the ends of its confidence interval."""

    value: float
    low: float
    high: float


class Scores(NamedTuple):
    """The rows of one test set, as one or more models score them."""

    good: Mask
    by_model: Sequence[Floats]
    groups: Indices  # the firm of each row
    weights: Floats | None = None


def measures(good: Mask, scores: Floats, weights: Floats | None = None) -> Measures:
    """Return the Measures of `scores` against the outcomes `good`, with any `weights`."""
    auc = area_under_curve(good, scores, weights)
    goods, bads = _shares_below(good, scores, weights)
    return Measures(auc, buffered_auc(good, scores, weights), 2 * auc - 1, float(np.abs(bads - goods).max()))


def area_under_curve(good: Mask, scores: Floats, weights: Floats | None = None) -> float:
    """Return the AUC of `scores` against the outcomes `good`, with any `weights`.

    It equals scikit-learn's `roc_auc_score`, without the import and the checks that slow tuning and `score`.
    """
    goods, bads = _shares_below(good, scores, weights)
    return float(np.trapezoid(bads, goods))


def grade_auc(levels: Indices, scores: Floats, weights: Floats | None = None) -> float:
    """Of all pairs of rows with different levels, the share in which the lower level scores higher."""
    distinct, index = np.unique(scores, return_inverse=True)
    weights, worse = or_ones(weights, len(scores)), np.zeros(len(distinct))
    right = pairs = 0.0
    for level in np.unique(levels)[::-1]:
        own = np.bincount(index, weights * (levels == level))
        right += own @ (worse.cumsum() - worse / 2)
        pairs += own.sum() * worse.sum()
        worse += own
    return float(right / pairs)


def buffered_auc(good: Mask, scores: Floats, weights: Floats | None = None) -> float:
    """Return the buffered AUC of `scores` against the outcomes `good`, with any `weights`.

    1 - min over a >= 0 of the mean of max(0, 1 + a (r_bad - r_good)). It never exceeds the AUC.
    """
    weights = or_ones(weights, len(scores))
    (goods, good_shares), (bads, bad_shares) = (
        tallied(scores[side], weights[side] / weights[side].sum())
        for side in (good & (weights > 0), ~good & (weights > 0))
    )
    if goods[0] > bads[-1]:
        return 1.0
    if goods @ good_shares <= bads @ bad_shares:
        return 0.0
    centre = bads[len(bads) // 2]
    goods, bads = goods - centre, bads - centre
    shares, sums = (np.append(0.0, np.cumsum(each)) for each in (good_shares, good_shares * goods))

    def pairs_within(margin: float) -> tuple[float, float]:
        """Of the pairs with r_good - r_bad below the margin: their share, and the sum of their gaps by it."""
        counts = np.searchsorted(goods, bads + margin)
        return float(bad_shares @ shares[counts]), float(bad_shares @ (sums[counts] - shares[counts] * bads))

    # The slope in a is minus that sum, at the margin 1 / a. It changes sign once.
    low, high = 0.0, 2 * (goods[-1] - bads[0])
    for _ in range(60):
        middle = (low + high) / 2
        low, high = (low, middle) if pairs_within(middle)[1] > 1e-15 * middle else (middle, high)
    share, total = pairs_within(high)
    return max(0.0, 1 - (share - total / high))


def curves(good: Mask, scores: Floats, weights: Floats | None = None) -> tuple[Floats, Floats]:
    """ROC and CAP: the share of bad firms caught, at CURVE_POINTS of the good firms and of all firms."""
    goods, bads = _shares_below(good, scores, weights)
    share = np.average(good, weights=weights)
    everyone = share * goods + (1 - share) * bads
    return np.interp(CURVE_POINTS, goods, bads), np.interp(CURVE_POINTS, everyone, bads)


def resampled_aucs(
    good: Mask,
    scores: Sequence[Floats],
    groups: Indices,
    count: int,
    seed: int,
    weights: Floats | None = None,
) -> Floats:
    """AUCs on `count` resamples of whole firms, by model. All models see the same resamples.

    A resample that lacks a class is drawn again.
    """
    random = np.random.default_rng(seed)
    firm = np.unique(groups, return_inverse=True)[1]
    firms = int(firm.max()) + 1
    good_firm, bad_firm = firm[good], firm[~good]
    good_weights, bad_weights = (or_ones(weights, len(good))[side] for side in (good, ~good))
    rankings = []
    for each in scores:
        order = np.argsort(each[~good])
        indices = [np.searchsorted(each[~good][order], each[good], side) for side in ("left", "right")]
        rankings.append((order, *indices))
    blocks: list[Floats] = []
    while (missing := count - sum(map(len, blocks))) > 0:
        picks = random.integers(firms, size=(min(missing, 1 + BLOCK_CELLS // len(good)), firms))
        draws = np.array([np.bincount(each, minlength=firms) for each in picks], float).T.copy()
        goods, bads = draws[good_firm] * good_weights[:, None], draws[bad_firm] * bad_weights[:, None]
        pairs, passed = goods.sum(axis=0) * bads.sum(axis=0), np.zeros((len(bads) + 1, len(picks)))
        wins = []
        for order, below, up_to in rankings:
            bads[order].cumsum(axis=0, out=passed[1:])
            wins.append(np.einsum("gr,gr->r", goods, passed[below] + passed[up_to]) / 2)
        blocks.append(np.transpose(wins)[pairs > 0] / pairs[pairs > 0, None])
    return np.concatenate(blocks)


def resample_count(rows: int) -> int:
    """Return how many resamples to draw for a table of so many `rows`."""
    return int(np.clip(RESAMPLED_ROWS // rows, *RESAMPLES))


def auc_with_interval(
    good: Mask, scores: Floats, groups: Indices, seed: int, weights: Floats | None = None
) -> Estimate:
    """The AUC of one model on one test set, with the interval of `auc_intervals`."""
    return auc_intervals([Scores(good, [scores], groups, weights)], seed)[0][0]


def auc_intervals(tests: Sequence[Scores], seed: int) -> tuple[list[Estimate], list[Estimate]]:
    """Each model's mean AUC over the test sets, and its lead over the first model, with their intervals.

    Whole firms are resampled within each test set. A few bad firms often lack the rare one that scores
    well, which no resample can show, so an AUC's interval is widened to hold Newcombe's score interval too.
    """
    count = resample_count(sum(len(test.good) for test in tests))
    aucs = np.mean(
        [[area_under_curve(test.good, scores, test.weights) for scores in test.by_model] for test in tests],
        axis=0,
    )
    draws = np.mean(
        [
            resampled_aucs(test.good, test.by_model, test.groups, count, seed + index, test.weights)
            for index, test in enumerate(tests)
        ],
        axis=0,
    )
    goods, bads = np.sum(
        [[_firm_count(test, side) for side in (test.good, ~test.good)] for test in tests], axis=0
    )
    # Resamples of a few firms spread too little, as a variance does without Bessel's and Student's terms.
    freedom = max(min(goods, bads) - len(tests), 1)
    stretch = np.sqrt(1 + len(tests) / freedom) * stdtrit(freedom, UPPER_TAIL)
    own, leads = [], []
    for auc, resampled in zip(aucs.tolist(), draws.T, strict=True):
        low, high = _score_interval(auc, goods, bads)
        if 0 < auc < 1:  # in log odds, where the interval can lean away from 0 and 1
            reach = stretch * resampled.std() / (auc * (1 - auc))
            low, high = (
                min(low, float(expit(logit(auc) - reach))),
                max(high, float(expit(logit(auc) + reach))),
            )
        own.append(Estimate(auc, low, high))
        lead, reach = auc - float(aucs[0]), float(stretch * np.std(resampled - draws[:, 0]))
        leads.append(Estimate(lead, max(lead - reach, -1.0), min(lead + reach, 1.0)))
    return own, leads


def _firm_count(test: Scores, rows: Mask) -> float:
    """How many firms of equal weight those rows are worth, by Kish's formula."""
    firms = np.unique(test.groups[rows], return_inverse=True)[1]
    weights = np.bincount(firms, or_ones(test.weights, len(rows))[rows]) / np.bincount(firms)
    return float(weights.sum() ** 2 / (weights @ weights))


def _score_interval(auc: float, goods: float, bads: float) -> tuple[float, float]:
    """The true AUCs that lie within chance of the one found, each judged by its own variance.

    This is method 5 of Newcombe (2006), Statistics in Medicine 25, 559-573.
    """
    true = np.append(np.linspace(0, 1, 10_001), auc)
    shape = (1 - true) / (2 - true) + true / (1 + true)
    variance = true * (1 - true) * (1 + ((goods + bads) / 2 - 1) * shape) / (goods * bads)
    near = true[(true - auc) ** 2 <= ndtri(UPPER_TAIL) ** 2 * variance + 1e-15]
    return float(near.min()), float(near.max())


def has_both_classes(good: Mask) -> bool:
    """Return whether `good` marks some rows, but not all."""
    return bool(good.any() and not good.all())


def _shares_below(good: Mask, scores: Floats, weights: Floats | None) -> tuple[Floats, Floats]:
    """From zero, the shares of good and of bad firms at or below each distinct score."""
    distinct, index = np.unique(scores, return_inverse=True)
    weights = or_ones(weights, len(scores))
    goods, bads = (np.bincount(index + 1, weights * side, len(distinct) + 1) for side in (good, ~good))
    return goods.cumsum() / goods.sum(), bads.cumsum() / bads.sum()
