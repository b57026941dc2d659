"""The hinge loss over all (good, bad) pairs, from sorted scores, without building a pair.

    u_ij = margin - (r_i - r_j)          good i, bad j
    loss = mean of max(0, u_ij)

Smoothing over a width h replaces the hinge's step by the pair weight w = clip(u / h + 1/2, 0, 1).
Good firms come first in every array of scores.
"""

from typing import NamedTuple

import numpy as np

from ratingopt.arrays import Floats, Indices
from ratingopt.jit import compiled


class Ranking(NamedTuple):
    """Each class in order of score. The margin is taken off the good firms' scores."""

    good_rows: Indices
    good: Floats
    bad_rows: Indices
    bad: Floats
    margin: float


class PairLoss(NamedTuple):
    value: float  # the smoothed loss
    tangent: float  # mean of w * u: never above the true loss, and equal to it at width 0
    mean_weight: float  # mean of w
    slopes: Floats  # the derivative of `value` by each firm's score


@compiled
def rank(scores: Floats, n_good: int, margin: float) -> Ranking:
    good_rows, good = _sorted(scores, 0, n_good, margin)
    bad_rows, bad = _sorted(scores, n_good, len(scores), 0.0)
    return Ranking(good_rows, good, bad_rows, bad, margin)


@compiled
def _sorted(scores: Floats, start: int, stop: int, less: float) -> tuple[Indices, Floats]:
    rows = np.argsort(scores[start:stop])
    values = np.empty(len(rows))
    for i in range(len(rows)):
        rows[i] += start
        values[i] = scores[rows[i]] - less
    return rows, values


@compiled
def pair_loss(ranking: Ranking, width: float) -> PairLoss:
    good, bad = ranking.good, ranking.bad
    per_pair = 1.0 / (len(good) * len(bad))
    slopes = np.empty(len(good) + len(bad))
    total = tangent = 0.0

    # A bad firm's pairs weigh 1 with the good firms below it; a good firm's, with the bad above.
    below, spread = _count_below(bad, good, width, False)
    for j in range(len(bad)):
        slopes[ranking.bad_rows[j]] = below[j] * per_pair
        total += below[j]
        tangent += below[j] * bad[j]
    below, _ = _count_below(good, bad, width, True)
    for i in range(len(good)):
        above = len(bad) - below[i]
        slopes[ranking.good_rows[i]] = -above * per_pair
        tangent -= above * good[i]
    value = tangent + 0.5 * width * spread
    return PairLoss(value * per_pair, tangent * per_pair, total * per_pair, slopes)


@compiled
def _count_below(at: Floats, others: Floats, width: float, ties: bool) -> tuple[Floats, float]:
    """For each of `at`, the smoothed count of `others` below it; and the sum of all w (1 - w).

    The window's sums are kept as distances from its moving centre, so that neither huge scores
    nor a narrow width cost precision.
    """
    counts = np.empty(len(at))
    low = high = 0
    centre = first = second = spread = 0.0
    half = 0.5 * width
    inverse = 1.0 / width if width > 0 else 0.0
    for i in range(len(at)):
        while low < len(others) and (at[i] - others[low] > half or (ties and at[i] - others[low] == half)):
            if low < high:
                distance = centre - others[low]
                first -= distance
                second -= distance * distance
            low += 1
        if low >= high:
            high = low
            first = second = 0.0
        else:
            shift = at[i] - centre
            second += shift * (2 * first + (high - low) * shift)
            first += (high - low) * shift
        centre = at[i]
        while high < len(others) and others[high] - centre < half:
            distance = centre - others[high]
            first += distance
            second += distance * distance
            high += 1
        counts[i] = low + 0.5 * (high - low) + first * inverse
        spread += 0.25 * (high - low) - second * inverse * inverse
    return counts, spread


class Sample(NamedTuple):
    """Some of one class of a Ranking, and the share of the class that each firm stands for."""

    scores: Floats
    shares: Floats


@compiled
def pair_pulls(
    good: Sample, bad: Sample, features: Floats, width: float, reach: float, pulls: Floats
) -> None:
    """The smoothed loss's Hessian by the scores, times `features`, whose rows follow the samples.

    The curvature is the average over `reach`, the distance that scores may move. But pairs that
    crowd at the hinge, as they do in short or discrete tables, keep the full curvature of `width`.
    """
    split = len(good.scores)
    pulls.fill(0.0)
    reach = max(reach, width)
    crowding = 1 - _density(good, bad, reach) / (_density(good, bad, width) + 1e-300)
    for span, weight in ((reach, 1.0), (width, crowding)):
        if weight > 0.25:
            _pull(good, features[:split], bad, features[split:], span, weight, pulls[:split])
            _pull(bad, features[split:], good, features[:split], span, weight, pulls[split:])


@compiled
def _density(good: Sample, bad: Sample, width: float) -> float:
    """The share of pairs inside the width, over the width."""
    low = high = 0
    mass = total = 0.0
    for i, score in enumerate(good.scores):
        while high < len(bad.scores) and bad.scores[high] - score < 0.5 * width:
            mass += bad.shares[high]
            high += 1
        while low < high and score - bad.scores[low] >= 0.5 * width:
            mass -= bad.shares[low]
            low += 1
        if low < high:
            total += good.shares[i] * mass
    return total / width


@compiled
def _pull(
    firms: Sample, own: Floats, others: Sample, theirs: Floats, width: float, weight: float, out: Floats
) -> None:
    """Add, for each firm, its features less its partner's, over the partners inside the width."""
    window = np.zeros(own.shape[1])
    low = high = 0
    mass = 0.0
    for i, score in enumerate(firms.scores):
        while low < len(theirs) and score - others.scores[low] >= 0.5 * width:
            if low < high:
                share = others.shares[low]
                mass -= share
                for a in range(len(window)):
                    window[a] -= share * theirs[low, a]
            low += 1
        if low >= high:
            high, mass = low, 0.0
            window.fill(0.0)
        while high < len(theirs) and others.scores[high] - score < 0.5 * width:
            share = others.shares[high]
            mass += share
            for a in range(len(window)):
                window[a] += share * theirs[high, a]
            high += 1
        scale = weight * firms.shares[i] / width
        for a in range(len(window)):
            out[i, a] += scale * (mass * own[i, a] - window[a])


@compiled
def hinge_loss(scores: Floats, n_good: int, margin: float) -> float:
    """The true, unsmoothed loss."""
    return abs(pair_loss(rank(scores, n_good, margin), 0.0).value)  # rounding can pass zero
