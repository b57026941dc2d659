"""Rival models from scikit-learn. Each may use every candidate variable."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import ThreadpoolController

from ratingopt.arrays import Floats, Mask
from ratingopt.model.weighing import quantiles, tallied

LOGISTIC = "Logistic regression"
LINEAR = "Linear bAUC"
BOOSTING = "Gradient boosting"
BINS = 63

# Made after scikit-learn has loaded its OpenMP library, which it could not limit otherwise.
_POOLS = ThreadpoolController()


def logistic_scores(x: Floats, good: Mask, new: Floats, weights: Floats) -> Floats:
    """Fit logistic regression to the scaled `x`, `good` and `weights`, and return its scores of `new`.

    It has scikit-learn's default ridge penalty.
    """
    model = make_pipeline(StandardScaler(), LogisticRegression(max_iter=500))
    return np.asarray(model.fit(x, good, logisticregression__sample_weight=weights).decision_function(new))


def boosting_scores(x: Floats, good: Mask, new: Floats, seed: int, weights: Floats) -> Floats:
    """Fit gradient boosting to `x`, `good` and `weights` from `seed`, and return its scores of `new`.

    It takes raw values, blanks included.
    """
    known = np.flatnonzero(~np.isnan(x).all(axis=0))
    if not len(known):
        return np.zeros(len(new))
    binned = np.column_stack([_binned(x[:, index], new[:, index], weights) for index in known])
    model = HistGradientBoostingClassifier(
        max_iter=50,
        learning_rate=0.15,
        max_leaf_nodes=8,
        max_bins=BINS,
        min_samples_leaf=int(np.clip(len(x) // 20, 1, 20)),
        early_stopping=False,
        random_state=seed,
    )
    # Folds already fill the cores. OpenMP's limit holds for one thread only, so each sets its own.
    with _POOLS.limit(limits=1, user_api="openmp"):
        model.fit(binned[: len(x)], good, weights if np.ptp(weights) else None)
        return np.asarray(model.decision_function(binned[len(x) :]))


def _binned(column: Floats, new: Floats, weights: Floats) -> Floats:
    """Return `column` followed by `new`, both binned by the column's quantiles.

    With weights, scikit-learn would spend most of a fit on its own binning.
    """
    filled, both = ~np.isnan(column), np.append(column, new)
    values, masses = tallied(column[filled], weights[filled])
    if len(values) <= BINS:
        return both
    edges = quantiles(values, masses, np.arange(1, BINS) / BINS)
    return np.where(np.isnan(both), np.nan, np.searchsorted(edges, both))


@contextmanager
def quietly() -> Iterator[None]:
    """Inside `with`, scikit-learn's warnings about convergence are hidden.

    A challenger that stops short is still scored as it stands, and the user can do nothing about it.
    """
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        yield
