"""Noticing that some of a log's rows are among rows that were seen before.

Equal rows prove nothing, since contexts repeat. But a fresh row's arm was drawn at random, so whatever share
s of the earlier rows with its context had that arm, s / propensity has a mean of at most 1. A bet that it is
more multiplies the stake by as much as ODDS only once in ODDS fresh logs (Ville's inequality).
"""

import numpy as np

from bandit.arrays import Floats, Indices

ODDS = 1e5
STAKES = np.array([1 / 2, 1 / 8, 1 / 32])  # the shares of its wealth that each of three bets puts on a row


def is_reused(plays: Floats, indices: Indices, propensities: Floats, choices: float) -> bool:
    """Return whether a log, with these arm `indices` and `propensities`, repeats rows seen before.

    `plays[row, arm]` counts the earlier rows with that context. A row had `choices` arms on average.
    """
    weights, totals = 1 / propensities, plays.sum(axis=1)
    weights /= max(1, weights.mean() / choices)  # propensities that were rounded down must not win the bet
    rows = np.flatnonzero(totals)
    ratios = plays[rows, indices[rows]] / totals[rows] * weights[rows]
    log_wealth = np.log1p(np.outer(STAKES, ratios - 1)).sum(axis=1)
    return bool(log_wealth.max() > np.log(ODDS * len(STAKES)))
