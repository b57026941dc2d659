"""Buffered AUC, called as scikit-learn's `roc_auc_score` is."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.metrics import make_scorer
from sklearn.utils.validation import check_array, check_consistent_length, column_or_1d

from ratingopt.arrays import Floats
from ratingopt.validation.metrics import buffered_auc


def bauc_score(y_true: ArrayLike, y_score: ArrayLike, *, sample_weight: ArrayLike | None = None) -> float:
    """Return the buffered AUC of some scores, which lies between 0 and their AUC.

    It is 1 - min over a >= 0 of the mean of max(0, 1 - a (s_i - s_j)), where row i has the greater label and
    row j the lesser.

    Parameters
    ----------
    y_true : Each row's label, of two classes.
    y_score : Each row's score. A higher one should mean the greater label.
    sample_weight : Each row's weight. A pair counts as the product of its two weights.
    """
    labels, scores = column_or_1d(y_true), column_or_1d(check_array(y_score, ensure_2d=False, dtype=float))
    check_consistent_length(labels, scores)
    weights = checked_weights(sample_weight, len(scores))
    classes = np.unique(labels if weights is None else labels[weights > 0])
    if len(classes) != 2:
        raise ValueError(f"bAUC needs two classes, but y_true has {len(classes)}.")
    return buffered_auc(labels == classes[1], scores, weights)


def checked_weights(sample_weight: ArrayLike | None, rows: int) -> Floats | None:
    """Return `sample_weight` as an array, or None. Raise ValueError unless it suits so many `rows`."""
    if sample_weight is None:
        return None
    weights: Floats = check_array(sample_weight, ensure_2d=False, dtype=float, input_name="sample_weight")
    if weights.shape != (rows,) or weights.min() < 0:
        raise ValueError(f"sample_weight needs one weight, zero or more, for each of the {rows} rows.")
    if not weights.any():
        raise ValueError("sample_weight is zero for every row.")
    return weights


bauc_scorer = make_scorer(bauc_score, response_method=("decision_function", "predict_proba"))
