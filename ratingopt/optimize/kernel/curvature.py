"""The smoothed pair loss's Hessian by some of the terms. On a long table, a sample stands in for all."""

import numpy as np

from ratingopt.arrays import Floats, Indices
from ratingopt.optimize.kernel.terms import ROOT2, factors
from ratingopt.optimize.pairs import Ranking, share_near_hinge
from ratingopt.runtime.jit import compiled

# With more terms, and no firm's mean square above this, single precision halves the cost.
FEW_TERMS = 80
TAME_LEVERAGE = 30.0


@compiled
def hessian_of(
    columns: Floats, k: int, ranking: Ranking, terms: Indices, width: float, reach: float, sample: int
) -> Floats:
    """The curvature is the average over `reach`, the distance that scores may move. But pairs that
    crowd at the hinge, as they do in short or discrete tables, keep the full curvature of `width`.
    """
    leverage, wildest = np.zeros(ranking.firms), 0.0
    for p in range(len(columns)):
        for i in range(ranking.firms):
            leverage[i] += columns[p, i] ** 2 / len(columns)
    for value in leverage:
        wildest = max(wildest, value)
    ranking = _thinned(ranking, leverage, sample * (60 + len(terms)))

    # One block, because the allocator hands two of this size back to the system after each call.
    block = np.zeros((2, ranking.edges[-1], len(terms)))
    features, pulls = block[0], block[1]
    _fill_features(columns, k, ranking.rows, terms, features)
    reach = max(reach, width)
    crowding = (
        1 - share_near_hinge(ranking, reach) / (share_near_hinge(ranking, width) + 1e-300) * width / reach
    )
    for span, weight in ((reach, 1.0), (width, crowding)):
        if weight > 0.25:
            for side in range(len(ranking.edges) - 1):
                _pull(ranking, side, features, span, weight, pulls)
    if len(terms) > FEW_TERMS and wildest < TAME_LEVERAGE:
        return _symmetric(np.dot(_single(features).T, _single(pulls)), 1e-5)
    return _symmetric(np.dot(features.T, pulls), 1e-11)


@compiled
def _thinned(ranking: Ranking, leverage: Floats, most: int) -> Ranking:
    """Firms spread evenly over each side. Unusual ones shape the Hessian, so they all stay."""
    edges, rows, scores, shares, firms = ranking
    size = len(rows)
    kept = Ranking(
        np.zeros(len(edges), np.int64), np.empty(size, np.int64), np.empty(size), np.empty(size), firms
    )
    count = 0
    for side in range(len(edges) - 1):
        match = side - side % 2
        quota = most * (edges[match + 2] - edges[match]) / np.sqrt(firms * edges[-1])
        due, total = 0.5, 0.0
        for place in range(edges[side], edges[side + 1]):
            total += shares[place]
        for place in range(edges[side], edges[side + 1]):
            chance = min(1.0, quota * shares[place] / total * max(1.0, leverage[rows[place]] ** 2))
            due += chance
            if due >= 1:
                due -= 1
                kept.rows[count], kept.scores[count] = rows[place], scores[place]
                kept.shares[count] = shares[place] / chance
                count += 1
        kept.edges[side + 1] = count
    return kept


@compiled
def _fill_features(columns: Floats, k: int, rows: Indices, terms: Indices, features: Floats) -> None:
    """Some terms' values for some firms."""
    n = len(columns)
    first, second = factors(n, k)
    # Unsigned, so that the inner loop need not allow for negative indices.
    left, right = np.empty(len(terms), np.uint32), np.empty(len(terms), np.uint32)
    scale = np.empty(len(terms))
    for a in range(len(terms)):
        left[a], right[a] = first[terms[a]], second[terms[a]]
        scale[a] = ROOT2 if left[a] < right[a] < n else 1.0
    firm = np.empty(n + 1)
    firm[n] = 1.0
    for i in range(len(features)):
        for p in range(n):
            firm[p] = columns[p, rows[i]]
        for a in range(len(terms)):
            features[i, a] = scale[a] * firm[left[a]] * firm[right[a]]


@compiled
def _pull(ranking: Ranking, side: int, features: Floats, width: float, weight: float, out: Floats) -> None:
    """Add, for each firm of a side, its features less its partner's, over the partners inside the width."""
    edges, _, scores, shares, _ = ranking
    window = np.zeros(features.shape[1])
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
            window.fill(0.0)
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
    """With the diagonal raised by more than rounding takes from an eigenvalue."""
    matrix = np.empty(product.shape)
    for a in range(len(matrix)):
        matrix[a, a] = (1 + rounding) * product[a, a]
        for c in range(a):
            matrix[a, c] = matrix[c, a] = 0.5 * (product[a, c] + product[c, a])
    return matrix
