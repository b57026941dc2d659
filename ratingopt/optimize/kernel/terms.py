"""The terms of the score as one vector, theta: b, then B's upper triangle row by row.

An off-diagonal entry is stored times sqrt(2), so that theta's length is B's Frobenius norm.
Scores and gradients go through B; the table of all terms by all firms is never formed.
"""

import numpy as np

from ratingopt.arrays import Floats, Indices
from ratingopt.jit import compiled
from ratingopt.optimize.pairs import Ranking, Sample, pair_pulls

ROOT2 = 2.0**0.5
# With more terms, and no firm's mean square above this, single precision halves the Hessian's cost.
FEW_TERMS = 80
TAME_LEVERAGE = 30.0


@compiled
def unpack(theta: Floats, k: int) -> Floats:
    """B from theta, on k variables."""
    matrix = np.zeros((k, k))
    if len(theta) > k:
        term = k
        for p in range(k):
            matrix[p, p] = theta[term]
            for q in range(p + 1, k):
                matrix[p, q] = matrix[q, p] = theta[term + q - p] / ROOT2
            term += k - p
    return matrix


@compiled
def pack(b: Floats, matrix: Floats, curved: bool) -> Floats:
    """theta from b and B."""
    k = len(b)
    theta = np.empty(k + k * (k + 1) // 2 if curved else k)
    term = k
    for p in range(k):
        theta[p] = b[p]
        if curved:
            theta[term] = matrix[p, p]
            for q in range(p + 1, k):
                theta[term + q - p] = matrix[p, q] * ROOT2
            term += k - p
    return theta


@compiled
def factors(k: int) -> tuple[Indices, Indices]:
    """The two variables that each term multiplies. The second is k for a linear term."""
    n_terms = k + k * (k + 1) // 2
    first, second = np.empty(n_terms, np.int64), np.empty(n_terms, np.int64)
    term = k
    for p in range(k):
        first[p], second[p] = p, k
        for q in range(p, k):
            first[term], second[term] = p, q
            term += 1
    return first, second


@compiled
def scores_of(columns: Floats, theta: Floats) -> Floats:
    k, m = columns.shape
    scores = np.zeros(m)
    for p in range(k):
        for i in range(m):
            scores[i] += theta[p] * columns[p, i]
    if len(theta) > k:
        product = np.dot(unpack(theta, k), columns)
        for p in range(k):
            for i in range(m):
                scores[i] += product[p, i] * columns[p, i]
    return scores


@compiled
def gradient_of(columns: Floats, slopes: Floats, curved: bool) -> Floats:
    """The gradient by theta of a function whose derivatives by the scores are `slopes`."""
    k, m = columns.shape
    linear = np.zeros(k)
    weighted = np.empty((k, m))
    for p in range(k):
        total = 0.0
        for i in range(m):
            weighted[p, i] = columns[p, i] * slopes[i]
            total += weighted[p, i]
        linear[p] = total
    return pack(linear, np.dot(weighted, columns.T) if curved else weighted, curved)


@compiled
def hessian_of(
    columns: Floats, ranking: Ranking, terms: Indices, width: float, reach: float, sample: int
) -> Floats:
    """The smoothed loss's Hessian on some terms. On a long table, a sample stands in for all."""
    k, m = columns.shape
    leverage = np.zeros(m)
    for p in range(k):
        for i in range(m):
            leverage[i] += columns[p, i] ** 2 / k
    wildest = 0.0
    for value in leverage:
        wildest = max(wildest, value)
    most = sample * (60 + len(terms))
    good_rows, good = _thinned(ranking.good_rows, ranking.good, leverage, most)
    bad_rows, bad = _thinned(ranking.bad_rows, ranking.bad, leverage, most)
    # One block, because the allocator hands two of this size back to the system after each call.
    block = np.empty((2, len(good_rows) + len(bad_rows), len(terms)))
    features, pulls = block[0], block[1]
    _fill_features(columns, good_rows, terms, features[: len(good_rows)])
    _fill_features(columns, bad_rows, terms, features[len(good_rows) :])
    pair_pulls(good, bad, features, width, reach, pulls)
    if len(terms) > FEW_TERMS and wildest < TAME_LEVERAGE:
        return _symmetric(np.dot(_single(features).T, _single(pulls)), 1e-5)
    return _symmetric(np.dot(features.T, pulls), 1e-11)


@compiled
def _single(matrix: Floats) -> Floats:
    copy = np.empty(matrix.shape, np.float32)
    for i in range(len(matrix)):
        for a in range(matrix.shape[1]):
            copy[i, a] = matrix[i, a]
    return copy


@compiled
def _symmetric(product: Floats, rounding: float) -> Floats:
    """With the diagonal raised by more than rounding can have taken from an eigenvalue."""
    matrix = np.empty(product.shape)
    for a in range(len(matrix)):
        matrix[a, a] = (1 + rounding) * product[a, a]
        for c in range(a):
            matrix[a, c] = matrix[c, a] = 0.5 * (product[a, c] + product[c, a])
    return matrix


@compiled
def _fill_features(columns: Floats, rows: Indices, terms: Indices, features: Floats) -> None:
    """Some terms' values for some firms."""
    k = len(columns)
    first, second = factors(k)
    # Unsigned, so that the inner loop need not allow for negative indices.
    left, right = np.empty(len(terms), np.uint32), np.empty(len(terms), np.uint32)
    scale = np.empty(len(terms))
    for a in range(len(terms)):
        left[a], right[a] = first[terms[a]], second[terms[a]]
        scale[a] = ROOT2 if left[a] < right[a] < k else 1.0
    firm = np.ones(k + 1)
    for i in range(len(features)):
        for p in range(k):
            firm[p] = columns[p, rows[i]]
        for a in range(len(terms)):
            features[i, a] = scale[a] * firm[left[a]] * firm[right[a]]


@compiled
def _thinned(rows: Indices, scores: Floats, leverage: Floats, most: int) -> tuple[Indices, Sample]:
    """Firms spread evenly over the ranking. Unusual ones shape the Hessian, so they all stay."""
    kept_rows, kept_scores, shares = np.empty_like(rows), np.empty_like(scores), np.empty_like(scores)
    count, due = 0, 0.5
    for i in range(len(rows)):
        chance = min(1.0, most / len(rows) * max(1.0, leverage[rows[i]] ** 2))
        due += chance
        if due >= 1:
            due -= 1
            kept_rows[count], kept_scores[count] = rows[i], scores[i]
            shares[count] = 1 / (chance * len(rows))
            count += 1
    return kept_rows[:count], Sample(kept_scores[:count], shares[:count])
