"""How well scores rank. A higher score should mean a good firm, and a tie counts as one half.

With weights, a pair of rows counts as the product of theirs.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ratingopt.arrays import Flags, Floats, Indices
from ratingopt.model.weighing import or_ones, tallied

CONFIDENCE = 0.95
# Large tables have narrow intervals, which need fewer resamples.
RESAMPLES = (200, 1000)
RESAMPLED_ROWS = 20_000_000
BLOCK_CELLS = 200_000  # rows times the resamples that are worked on together
CURVE_POINTS = np.linspace(0, 1, 101)


class Measures(NamedTuple):
    auc: float
    bauc: float
    accuracy_ratio: float
    ks: float


class Estimate(NamedTuple):
    value: float
    low: float
    high: float

    @classmethod
    def of(cls, value: float, resampled: Floats) -> "Estimate":
        low, high = np.quantile(resampled, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
        return cls(float(value), float(low), float(high))


def measures(good: Flags, scores: Floats, weights: Floats | None = None) -> Measures:
    auc = area_under_curve(good, scores, weights)
    goods, bads = _shares_below(good, scores, weights)
    return Measures(auc, buffered_auc(good, scores, weights), 2 * auc - 1, float(np.abs(bads - goods).max()))


def area_under_curve(good: Flags, scores: Floats, weights: Floats | None = None) -> float:
    goods, bads = _shares_below(good, scores, weights)
    return float(np.trapezoid(bads, goods))


def grade_auc(levels: Indices, scores: Floats, weights: Floats | None = None) -> float:
    """Of all pairs of rows with different levels, the share in which the lower level scores higher."""
    distinct, place = np.unique(scores, return_inverse=True)
    weights, worse = or_ones(weights, len(scores)), np.zeros(len(distinct))
    right = pairs = 0.0
    for level in np.unique(levels)[::-1]:
        own = np.bincount(place, weights * (levels == level))
        right += own @ (worse.cumsum() - worse / 2)
        pairs += own.sum() * worse.sum()
        worse += own
    return float(right / pairs)


def buffered_auc(good: Flags, scores: Floats, weights: Floats | None = None) -> float:
    """1 - min over a >= 0 of the mean of max(0, 1 + a (r_bad - r_good)). It never exceeds the AUC."""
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


def curves(good: Flags, scores: Floats, weights: Floats | None = None) -> tuple[Floats, Floats]:
    """ROC and CAP: the share of bad firms caught, at CURVE_POINTS of the good firms and of all firms."""
    goods, bads = _shares_below(good, scores, weights)
    share = np.average(good, weights=weights)
    everyone = share * goods + (1 - share) * bads
    return np.interp(CURVE_POINTS, goods, bads), np.interp(CURVE_POINTS, everyone, bads)


def resampled_aucs(
    good: Flags,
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
        places = [np.searchsorted(each[~good][order], each[good], side) for side in ("left", "right")]
        rankings.append((order, *places))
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
    return int(np.clip(RESAMPLED_ROWS // rows, *RESAMPLES))


def auc_with_interval(
    good: Flags, scores: Floats, groups: Indices, seed: int, weights: Floats | None = None
) -> Estimate:
    resampled = resampled_aucs(good, [scores], groups, resample_count(len(good)), seed, weights)
    return Estimate.of(area_under_curve(good, scores, weights), resampled)


def has_both_classes(good: Flags) -> bool:
    return bool(good.any() and not good.all())


def _shares_below(good: Flags, scores: Floats, weights: Floats | None) -> tuple[Floats, Floats]:
    """From zero, the shares of good and of bad firms at or below each distinct score."""
    distinct, place = np.unique(scores, return_inverse=True)
    weights = or_ones(weights, len(scores))
    goods, bads = (np.bincount(place + 1, weights * side, len(distinct) + 1) for side in (good, ~good))
    return goods.cumsum() / goods.sum(), bads.cumsum() / bads.sum()
