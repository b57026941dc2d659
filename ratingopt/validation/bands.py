"""How sure each variable's shape is: the spread of refits of an additive model on resampled firms.

The additive model is the score plus a smooth correction for each bin of each variable. A refit is least
squares for grades, and one Newton step of logistic regression for two classes. Both need only sums over
rows, so firms are dealt into batches, the sums are made once for each, and whole batches are resampled.
"""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import block_diag
from scipy.special import expit, ndtri

from ratingopt.arrays import Floats, Indices
from ratingopt.model.weighing import totals
from ratingopt.validation.bins import Bins
from ratingopt.validation.metrics import UPPER_TAIL

REFITS = 100
BATCHES = 100
# Each weighs as much as that many firms of unit variance.
STIFFNESS, RIDGE = 30.0, 2.0
NEWTON_STEPS = 8


def band_reaches(
    bins: Sequence[Bins], scores: Floats, levels: Indices, weights: Floats, firms: Indices, seed: int = 0
) -> list[Floats]:
    """For each variable and bin, how far a 95% band reaches to each side of its effect, in score.

    Parameters
    ----------
    bins : Of each variable.
    scores, weights : Of each fitted row.
    levels : Each row's grade or class, where lower is better.
    firms : A number for each row's firm, from 0.
    """
    count = int(firms.max()) + 1
    weights = weights * count / weights.sum()
    slope, errors, variances = _working_fit(scores, levels, weights)
    starts = np.cumsum([0, *map(len, bins)])
    columns = np.array([each.indices for each in bins]).T + starts[:-1]
    batches, size = min(BATCHES, count), int(starts[-1]) + 1  # the last term is the constant
    grams, pulls = np.empty((batches, size, size)), np.empty((batches, size))
    for batch in range(batches):
        rows = np.flatnonzero(firms % batches == batch)
        design = np.zeros((len(rows), size))
        design[np.arange(len(rows))[:, None], columns[rows]] = design[:, -1] = 1
        pulls[batch] = (weights[rows] * errors[rows]) @ design
        design *= np.sqrt(weights[rows] * variances[rows])[:, None]
        grams[batch] = design.T @ design

    bends = [np.diff(np.eye(len(each.medians), len(each)), 2, axis=0) for each in bins]
    penalty = block_diag(*(STIFFNESS * each.T @ each + RIDGE * np.eye(each.shape[1]) for each in bends), 1e-9)
    penalty *= np.average(variances, weights=weights)
    draws = np.random.default_rng(seed).multinomial(batches, np.full(batches, 1 / batches), REFITS) * 1.0
    refits = np.linalg.solve(np.tensordot(draws, grams, 1) + penalty, (draws @ pulls)[..., None])[..., 0]
    reaches = []
    for each, effects in zip(bins, np.split(refits[:, :-1], starts[1:-1], axis=1), strict=True):
        centred = effects - effects @ totals(each.indices, weights)[:, None] / count
        reaches.append(ndtri(UPPER_TAIL) * centred.std(axis=0) / slope if slope > 0 else np.zeros(len(each)))
    return reaches


def _working_fit(scores: Floats, levels: Indices, weights: Floats) -> tuple[float, Floats, Floats]:
    """The outcome on the score alone: the slope, and each row's error and variance."""
    logistic = len(np.unique(levels)) <= 2
    outcome = 1.0 * (levels == levels.min()) if logistic else -1.0 * levels
    design = np.array([np.ones(len(scores)), scores - np.average(scores, weights=weights)])
    terms, variances = np.zeros(2), np.ones(len(scores))
    for _ in range(NEWTON_STEPS if logistic else 1):
        means = expit(terms @ design) if logistic else terms @ design
        variances = means * (1 - means) + 1e-9 if logistic else variances
        curvature = (design * weights * variances) @ design.T + 1e-9 * np.eye(2)
        terms += np.linalg.solve(curvature, design @ (weights * (outcome - means)))
    return float(terms[1]), outcome - (expit(terms @ design) if logistic else terms @ design), variances
