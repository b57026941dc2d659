"""Splitting rows so that a firm, or a repeated row, never stands on both sides."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from sklearn.model_selection import StratifiedKFold

from ratingopt.arrays import Flags, Floats, Indices


def group_rows(x: Floats, firms: Sequence[str]) -> Indices:
    """Rows share a group if they share a firm or all their values. An empty firm joins nothing."""
    twin = pd.factorize(pd.util.hash_pandas_object(pd.DataFrame(x), index=False))[0]
    firm = pd.factorize(np.array(firms, dtype=object))[0] + len(x)
    named = np.array([bool(name) for name in firms])
    links = coo_array((np.ones(named.sum()), (twin[named], firm[named])), shape=(2 * len(x),) * 2)
    return pd.factorize(connected_components(links, directed=False)[1][twin])[0]


def deal(good: Flags, groups: Indices, wanted: int, seed: int) -> Indices:
    """Each row's fold. There are fewer than `wanted` if some would lack a firm of the rarer class."""
    rare = good if 2 * good.sum() < len(good) else ~good
    holds_rare = np.bincount(groups, weights=rare) > 0
    count = min(wanted, int(holds_rare.sum()))
    folds = np.zeros(len(holds_rare), np.int64)
    if count >= 2:
        # Stratifying by a handful of groups is not possible, and would gain nothing.
        strata = holds_rare if (~holds_rare).sum() >= count else np.ones_like(holds_rare)
        splits = StratifiedKFold(count, shuffle=True, random_state=seed).split(folds, strata)
        for fold, (_, members) in enumerate(splits):
            folds[members] = fold
    return folds[groups]
