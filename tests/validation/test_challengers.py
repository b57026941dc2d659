import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier

from ratingopt.validation.challengers import boosting_scores
from tests.support import firms


def test_boosting_on_our_bins_matches_scikit_learn_on_the_raw_values():
    x, good = firms(0, rows=3000, columns=4)
    random = np.random.default_rng(0)
    x[:, 1] = np.round(x[:, 1])
    x[good & (random.random(3000) < 0.3), 2] = np.nan
    weights = random.integers(1, 4, 2000) * 1.0
    ours = boosting_scores(x[:2000], good[:2000], x[2000:], 0, weights)
    plain = HistGradientBoostingClassifier(max_leaf_nodes=8, max_bins=63, early_stopping=False)
    theirs = plain.fit(x[:2000], good[:2000], weights).decision_function(x[2000:])
    assert np.corrcoef(ours, theirs)[0, 1] > 0.99  # older releases bin without the weights
