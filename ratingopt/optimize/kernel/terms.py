"""The terms of the score as one vector, theta: n linear ones, then B's upper triangle row by row.

B is on the first k of the n columns, and k is 0 for a linear score. An off-diagonal entry is stored
times sqrt(2), so that theta's length is B's Frobenius norm. Scores and gradients go through B; the
table of all terms by all firms is never formed.
"""

import numpy as np

from ratingopt.arrays import Floats, Indices
from ratingopt.runtime.jit import compiled

ROOT2 = 2.0**0.5


@compiled
def linear_count(theta: Floats, k: int) -> int:
    return len(theta) - k * (k + 1) // 2


@compiled
def unpack(theta: Floats, k: int) -> Floats:
    """B from theta."""
    matrix = np.empty((k, k))
    term = linear_count(theta, k)
    for p in range(k):
        matrix[p, p] = theta[term]
        for q in range(p + 1, k):
            matrix[p, q] = matrix[q, p] = theta[term + q - p] / ROOT2
        term += k - p
    return matrix


@compiled
def pack(linear: Floats, matrix: Floats) -> Floats:
    """theta from the linear terms and B."""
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
def factors(n: int, k: int) -> tuple[Indices, Indices]:
    """The two columns that each term multiplies. The second is n for a linear term."""
    n_terms = n + k * (k + 1) // 2
    first, second = np.empty(n_terms, np.int64), np.empty(n_terms, np.int64)
    for p in range(n):
        first[p], second[p] = p, n
    term = n
    for p in range(k):
        for q in range(p, k):
            first[term], second[term] = p, q
            term += 1
    return first, second


@compiled
def scores_of(columns: Floats, k: int, theta: Floats) -> Floats:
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
def gradient_of(columns: Floats, k: int, slopes: Floats) -> Floats:
    """The gradient by theta of a function whose derivatives by the scores are `slopes`."""
    linear, weighted = np.empty(len(columns)), np.empty((k, len(slopes)))
    for p in range(len(columns)):
        linear[p] = dot(columns[p], slopes)
    for p in range(k):
        for i in range(len(slopes)):
            weighted[p, i] = columns[p, i] * slopes[i]
    return pack(linear, np.dot(weighted, columns[:k].T))


@compiled
def dot(left: Floats, right: Floats) -> float:
    """As fast as `np.dot` on vectors, and far quicker to compile."""
    total = 0.0
    for i in range(len(left)):
        total += left[i] * right[i]
    return total
