"""The terms of the score as one vector, theta: n linear ones, then B's upper triangle row by row.

B is on the first k of the n columns, and k is 0 for a linear score. An off-diagonal entry is stored
times sqrt(2), so that theta's length is B's Frobenius norm.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ratingopt.arrays import Floats, Indices
from ratingopt.optimize.kernel.vectors import dot
from ratingopt.runtime.jit import compiled

ROOT2 = 2.0**0.5


class Design(NamedTuple):
    """What the terms are made from."""

    columns: Floats  # by firms
    k: int
    factors: Indices  # for each term, the two columns that it multiplies. The second is n for a linear term
    leverage: Floats  # each firm's mean square over the columns, which shows how unusual it is


@lru_cache(maxsize=64)
def factors(n: int, k: int) -> Indices:
    """`Design.factors`, for n columns with B on the first k."""
    linear = np.column_stack([np.arange(n), np.full(n, n)])
    return np.vstack([linear, np.column_stack(np.triu_indices(k))]).astype(np.int64)


@lru_cache(maxsize=64)
def row_terms(n: int, k: int) -> Indices:
    """For each of the first k of n columns, the indices of b_p and of B's row p."""
    p, q = np.triu_indices(k)
    indices = np.empty((k, k), np.int64)
    indices[p, q] = indices[q, p] = n + np.arange(len(p))
    return np.column_stack([np.arange(k), indices])


@compiled
def unpack(theta: Floats, k: int) -> Floats:
    """B, of order k, from theta."""
    matrix = np.empty((k, k))
    term = len(theta) - k * (k + 1) // 2
    for p in range(k):
        matrix[p, p] = theta[term]
        for q in range(p + 1, k):
            matrix[p, q] = matrix[q, p] = theta[term + q - p] / ROOT2
        term += k - p
    return matrix


@compiled
def pack(linear: Floats, matrix: Floats) -> Floats:
    """theta from the `linear` terms and B, the `matrix`."""
    term, k = len(linear), len(matrix)
    theta = np.empty(term + k * (k + 1) // 2)
    for p in range(term):
        theta[p] = linear[p]
    for p in range(k):
        theta[term] = matrix[p, p]
        for q in range(p + 1, k):
            theta[term + q - p] = matrix[p, q] * ROOT2
        term += k - p
    return theta


@compiled
def scores_of(design: Design, theta: Floats) -> Floats:
    """Each firm's score. It goes through B, so the table of all terms by all firms is never formed."""
    columns, k = design.columns, design.k
    n, m = columns.shape
    scores = np.zeros(m)
    for p in range(n):
        for i in range(m):
            scores[i] += theta[p] * columns[p, i]
    if k:
        product = np.dot(unpack(theta, k), columns[:k])
        for p in range(k):
            for i in range(m):
                scores[i] += product[p, i] * columns[p, i]
    return scores


@compiled
def gradient_of(design: Design, slopes: Floats) -> Floats:
    """The gradient by theta of a function whose derivatives by the scores are `slopes`."""
    columns, k = design.columns, design.k
    linear, weighted = np.empty(len(columns)), np.empty((k, len(slopes)))
    for p in range(len(columns)):
        linear[p] = dot(columns[p], slopes)
    for p in range(k):
        for i in range(len(slopes)):
            weighted[p, i] = columns[p, i] * slopes[i]
    return pack(linear, np.dot(weighted, columns[:k].T))


@compiled
def fill_features(design: Design, rows: Indices, terms: Indices, out: Floats) -> None:
    """Fill `out` with the values of some `terms` for the firms in `rows`."""
    columns, n = design.columns, len(design.columns)
    # Unsigned, so that the inner loop need not allow for negative indices.
    left, right = np.empty(len(terms), np.uint32), np.empty(len(terms), np.uint32)
    scales = np.empty(len(terms))
    for a in range(len(terms)):
        left[a], right[a] = design.factors[terms[a], 0], design.factors[terms[a], 1]
        scales[a] = ROOT2 if left[a] < right[a] < n else 1.0
    firm = np.empty(n + 1)
    firm[n] = 1.0
    for i in range(len(out)):
        for p in range(n):
            firm[p] = columns[p, rows[i]]
        for a in range(len(terms)):
            out[i, a] = scales[a] * firm[left[a]] * firm[right[a]]
