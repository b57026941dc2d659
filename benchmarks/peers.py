"""Other tools. Each takes training rows and returns scores for new rows.

They need `pip install ".[benchmarks]"`, and are imported only when they run.
"""

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

from ratingopt.arrays import Floats, Mask

SIZE = 10


def _binned(x: Floats, outcome: Floats, new: Floats) -> tuple[Floats, Floats, Floats]:
    """Both tables in optbinning's bins, and each column's information value."""
    from optbinning import BinningProcess

    bins = BinningProcess([f"x{index}" for index in range(x.shape[1])]).fit(x, outcome)
    known, new = (bins.transform(rows, metric_missing="empirical") for rows in (x, new))
    varies, summary = np.ptp(known, axis=0) > 0, bins.summary()
    return known[:, varies], new[:, varies], summary.get("iv", summary["n_bins"]).to_numpy(float)[varies]


def binned_subset(x: Floats, levels: Floats, new: Floats) -> Floats:
    """For ratings: optbinning's bins of the mean grade, then abess's best ten of them."""
    from abess import LinearRegression

    # With whole numbers alone, optbinning would take the grades for unordered classes.
    known, new, _ = _binned(x, levels + 0.5, new)
    return new @ LinearRegression(support_size=[min(SIZE, known.shape[1])]).fit(known, levels * 1.0).coef_


def classifiers(x: Floats, good: Mask, new: Floats) -> dict[str, Floats]:
    """For defaults: optbinning's ten best by information value or by abess, and boosting on all columns."""
    from abess import LogisticRegression as BestSubset

    known, binned, values = _binned(x, good.astype(int), new)
    best = np.argsort(-values, kind="stable")[:SIZE]
    scorecard = LogisticRegression(max_iter=1000).fit(known[:, best], good)
    return {
        "optbinning scorecard": scorecard.decision_function(binned[:, best]),
        "optbinning + abess": binned
        @ BestSubset(support_size=[len(best)]).fit(known, good.astype(int)).coef_,
        "boosting": HistGradientBoostingClassifier(random_state=0).fit(x, good).decision_function(new),
    }
