"""The smoothed pair loss's Hessian by some of the terms. On a long table, a sample stands in for all."""

import numpy as np

from ratingopt.arrays import Floats, Indices
from ratingopt.optimize.kernel.terms import Design, fill_features
from ratingopt.optimize.pairs import Ranking, share_near_hinge
from ratingopt.runtime.jit import compiled

BASE_TERMS = 60  # the sample is drawn as if there were this many terms more
LEAST_CROWDING = 0.25  # below this, the curvature of the narrow width does not repay a pass
# With more terms, and no firm's mean square above this, single precision halves the cost.
FEW_TERMS = 80
TAME_LEVERAGE = 30.0
# The diagonal is raised by more than rounding takes from an eigenvalue.
SINGLE_ROUNDING, DOUBLE_ROUNDING = 1e-5, 1e-11


@compiled
def hessian_of(
    design: Design, ranking: Ranking, terms: Indices, width: float, reach: float, sample: int
) -> Floats:
    """The Hessian of the loss by the `terms` of the `design`.

    Parameters
    ----------
    ranking : Of the scores at which it is taken.
    width, reach : The curvature is the average over `reach`, the distance that scores may move. But
        pairs that crowd at the hinge, as in short or discrete tables, keep the curvature of `width`.
    sample : About how many firms of each class are drawn for each term.
    """
    ranking = _thinned(ranking, design.leverage, sample * (BASE_TERMS + len(terms)))
    # One block, because the allocator hands two of this size back to the system after each call.
    block = np.zeros((2, ranking.edges[-1], len(terms)))
    features, pulls = block[0], block[1]
    fill_features(design, ranking.rows, terms, features)
    reach = max(reach, width)
    _pull(ranking, features, reach, 1.0, pulls)
    if reach > width:
        density = share_near_hinge(ranking, width) / width
        crowding = 1 - share_near_hinge(ranking, reach) / reach / (density + 1e-300)
        if crowding > LEAST_CROWDING:
            _pull(ranking, features, width, crowding, pulls)
    wildest = 0.0
    for value in design.leverage:
        wildest = max(wildest, value)
    if len(terms) > FEW_TERMS and wildest < TAME_LEVERAGE:
        return _symmetric(np.dot(_single(features).T, _single(pulls)), SINGLE_ROUNDING)
    return _symmetric(np.dot(features.T, pulls), DOUBLE_ROUNDING)


@compiled
def _thinned(ranking: Ranking, leverage: Floats, most: int) -> Ranking:
    """Firms spread evenly over each side. Unusual ones shape the Hessian, so they all stay."""
    edges, rows, scores, shares, firms = ranking
    kept_edges, kept_rows = np.zeros(len(edges), np.int64), np.empty(len(rows), np.int64)
    kept_scores, kept_shares = np.empty(len(rows)), np.empty(len(rows))
    count = 0
    for side in range(len(edges) - 1):
        match = side - side % 2
        quota = most * (edges[match + 2] - edges[match]) / (firms * edges[-1]) ** 0.5
        due, total = 0.5, 0.0
        for i in range(edges[side], edges[side + 1]):
            total += shares[i]
        quota /= total
        for i in range(edges[side], edges[side + 1]):
            weight = leverage[rows[i]]
            chance = min(1.0, quota * shares[i] * max(1.0, weight * weight))
            due += chance
            if due >= 1:
                due -= 1
                kept_rows[count], kept_scores[count] = rows[i], scores[i]
                kept_shares[count] = shares[i] / chance
                count += 1
        kept_edges[side + 1] = count
    return Ranking(kept_edges, kept_rows, kept_scores, kept_shares, firms)


@compiled
def _pull(ranking: Ranking, features: Floats, width: float, weight: float, out: Floats) -> None:
    """Add, for each firm, its features less its partner's, over the partners inside the width."""
    edges, _, scores, shares, _ = ranking
    window = np.empty(features.shape[1])
    for side in range(len(edges) - 1):
        low = high = edges[side ^ 1]
        end = edges[(side ^ 1) + 1]
        mass = 0.0
        for i in range(edges[side], edges[side + 1]):
            while low < end and scores[i] - scores[low] >= 0.5 * width:
                if low < high:
                    share = shares[low]
                    mass -= share
                    for a in range(len(window)):
                        window[a] -= share * features[low, a]
                low += 1
            if low >= high:
                high, mass = low, 0.0
                for a in range(len(window)):
                    window[a] = 0.0
            while high < end and scores[high] - scores[i] < 0.5 * width:
                share = shares[high]
                mass += share
                for a in range(len(window)):
                    window[a] += share * features[high, a]
                high += 1
            scale = weight * shares[i] / width
            for a in range(len(window)):
                out[i, a] += scale * (mass * features[i, a] - window[a])


@compiled
def _single(matrix: Floats) -> Floats:
    copy = np.empty(matrix.shape, np.float32)
    for i in range(len(matrix)):
        for a in range(matrix.shape[1]):
            copy[i, a] = matrix[i, a]
    return copy


@compiled
def _symmetric(product: Floats, rounding: float) -> Floats:
    matrix = np.empty(product.shape)
    for a in range(len(matrix)):
        matrix[a, a] = (1 + rounding) * product[a, a]
        for c in range(a):
            matrix[a, c] = matrix[c, a] = 0.5 * (product[a, c] + product[c, a])
    return matrix
