"""How a model with history ranks unseen firms of which it is given one row only."""

import numpy as np

from ratingopt.training.pipeline import ValidatedFit
from ratingopt.validation.metrics import Estimate, Scores, auc_intervals


def one_row_auc(fit: ValidatedFit) -> Estimate | None:
    """Return the AUC of `fit` when each held-out row is scored as if its firm had no other.

    Returns None if the fit has no histories or no validation.
    """
    dataset, derivation = fit.dataset, fit.dataset.derivation
    if not (derivation.histories and fit.validation):
        return None
    inputs = dataset.rows.inputs[dataset.target.rated]
    columns = {name: np.asarray(inputs[name]) for name in derivation.specs}
    alone = fit.sample.ratios.assign(
        **{name: derivation.values(name, columns) for name in derivation.histories}
    )
    tests = [
        Scores(each.good, [each.model.scores(alone.iloc[each.rows])], each.groups, each.weights)
        for each in fit.validation.folds.holdouts
    ]
    return auc_intervals(tests, fit.settings.seed)[0][0]
