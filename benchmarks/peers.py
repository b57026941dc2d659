"""Other tools, at their own defaults. Each takes training rows and returns scores for test rows.

They need `pip install ".[benchmarks]"`, and are imported only when they run.
"""

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import QuantileTransformer

from ratingopt.arrays import Floats, Mask

SIZES = (5, 10)
# Its default of 14 takes minutes on these tables.
EBM_BAGS = 4

Scores = dict[str, Floats]


def scorecards(x: Floats, good: Mask, new: Floats) -> Scores:
    """optbinning's bins, then its scorecard's choice by information value, or abess's best subset."""
    from optbinning import BinningProcess

    bins = BinningProcess([f"x{index}" for index in range(x.shape[1])]).fit(x, good.astype(int))
    woe, new_woe = (bins.transform(rows, metric_missing="empirical") for rows in (x, new))
    order = np.argsort(-bins.summary()["iv"].to_numpy(float), kind="stable")
    scores = _best_subsets("optbinning + abess", woe, good, new_woe)
    for size in (*SIZES, None):
        regression = LogisticRegression(max_iter=1000).fit(woe[:, order[:size]], good)
        scores[f"optbinning scorecard, {size or 'all'}"] = regression.decision_function(
            new_woe[:, order[:size]]
        )
    return scores


def binned_subset(x: Floats, levels: Floats, new: Floats) -> Floats:
    """For ratings: optbinning's bins of the mean grade, then abess's best ten of them."""
    from abess import LinearRegression
    from optbinning import BinningProcess

    # With whole numbers alone, optbinning would take the grades for unordered classes.
    bins = BinningProcess([f"x{index}" for index in range(x.shape[1])]).fit(x, levels + 0.5)
    known, new = (bins.transform(rows, metric_missing="empirical") for rows in (x, new))
    varies = np.ptp(known, axis=0) > 0
    fitted = LinearRegression(support_size=[min(10, varies.sum())]).fit(known[:, varies], levels * 1.0)
    return new[:, varies] @ fitted.coef_


def best_subset(x: Floats, good: Mask, new: Floats) -> Scores:
    """On normal scores of ranks: on raw ratios it would be no contest."""
    ranks = QuantileTransformer(n_quantiles=min(len(x), 1000), output_distribution="normal", random_state=0)
    scaler = make_pipeline(SimpleImputer(strategy="median"), ranks).fit(x)
    return _best_subsets("abess", scaler.transform(x).clip(-3, 3), good, scaler.transform(new).clip(-3, 3))


def _best_subsets(name: str, x: Floats, good: Mask, new: Floats) -> Scores:
    from abess import LogisticRegression as BestSubset

    varies = np.ptp(x, axis=0) > 0
    x, new = x[:, varies], new[:, varies]
    fits = {size: BestSubset(support_size=[min(size, x.shape[1])]).fit(x, good.astype(int)) for size in SIZES}
    return {f"{name}, {size}": new @ fit.coef_ for size, fit in fits.items()}


def trees(x: Floats, good: Mask, new: Floats) -> Scores:
    boosting = HistGradientBoostingClassifier(random_state=0)
    forest = RandomForestClassifier(300, min_samples_leaf=3, max_samples=min(len(x), 20_000), random_state=0)
    return {
        "gradient boosting, all": boosting.fit(x, good).decision_function(new),
        "random forest, all": forest.fit(x, good).predict_proba(new)[:, 1],
    }


def ebm(x: Floats, good: Mask, new: Floats) -> Scores:
    from interpret.glassbox import ExplainableBoostingClassifier

    machine = ExplainableBoostingClassifier(outer_bags=EBM_BAGS, n_jobs=1, random_state=0)
    return {"EBM, all": machine.fit(x, good).decision_function(new)}


PEERS = {peer.__name__: peer for peer in (scorecards, best_subset, trees, ebm)}
