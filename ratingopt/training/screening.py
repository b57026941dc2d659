"""A rough ranking of the variables by forward selection in least squares, and which add anything."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from ratingopt.arrays import Floats, Indices

# So many useless variables are expected to pass the screen, however many candidates there are. Where many
# clearly matter, few of the rest are noise, and that share of the clear ones may pass by chance.
FALSE_ENTRIES, FALSE_SHARE = 0.5, 0.2
CLEARLY = 0.01  # the p-value of a variable that clearly matters alone
MOST_DOUBT = 0.25  # the largest p-value that passes, among few candidates
NEAR_COPY = 0.98  # the correlation from which a term only repeats one that entered before it
# Of a term's variance. It favours terms that matter alone, whose choice a few firms cannot change.
RIDGE = 0.5


class Term(NamedTuple):
    """One column of the regression, turned so that higher should be better."""

    variable: int
    values: Floats
    freedom: int = 1  # how many figures were fitted to make it


class Screen(NamedTuple):
    """The variables that forward selection took in, and those of them that are useful."""

    order: list[int]  # the variables, in the order in which they entered
    useful: list[int]  # those of them that add more than chance would, or clearly matter alone


def screen(terms: Sequence[Term], outcome: Floats, weights: Floats, firms: Indices, most: int) -> Screen:
    """Regress `outcome` on `terms`, taken in one by one until `most` variables have entered.

    Returns their order and the useful ones. `weights` and `firms` have an entry for each row, and a firm
    counts once in the test of each term.
    """
    if not terms:
        return Screen([], [])
    shares = weights / weights.sum()
    design = np.array([*(term.values for term in terms), outcome], float)
    design -= (design @ shares)[:, None]
    design /= np.maximum(np.sqrt(design**2 @ shares), 1e-12)[:, None]
    correlations = (design * shares) @ design.T
    covariance = correlations + RIDGE * np.eye(len(design))
    # Each row says what is left of a term, in the design's rows, once those that entered are regressed out.
    residuals = np.eye(len(design))
    freedom = np.array([term.freedom for term in terms])
    allowance = (freedom - 1) / len(np.unique(firms))
    waiting, entered, useful = np.ones(len(terms), bool), dict[int, None](), set[int]()

    def p_value(pair: Floats, freedom: int) -> float:
        by_firm = np.bincount(firms, shares * pair.prod(axis=0))
        return float(chdtrc(freedom, max(0.0, by_firm.sum()) ** 2 / (by_firm @ by_firm + 1e-300)))

    alone = [p_value(design[[index, -1]], term.freedom) for index, term in enumerate(terms)]
    clear = len({term.variable for term, p in zip(terms, alone, strict=True) if p <= CLEARLY})
    doubt = min(MOST_DOUBT, max(FALSE_ENTRIES, FALSE_SHARE * clear) / len({term.variable for term in terms}))
    while waiting.any() and len(entered) < most:
        fits = covariance[-1, :-1] / np.sqrt(np.where(waiting, covariance.diagonal()[:-1], 1))
        best = int(np.where(waiting, fits * np.abs(fits) - allowance, -np.inf).argmax())
        waiting[best], entered[terms[best].variable] = False, None
        waiting &= correlations[best, :-1] < NEAR_COPY
        adds = p_value(residuals[[best, -1]] @ design, freedom[best]) <= doubt
        if adds or alone[best] <= doubt / 2:
            useful.add(terms[best].variable)
        if fits[best] > 0:
            slopes = covariance[best] / covariance[best, best]
            residuals -= np.outer(slopes, residuals[best])
            covariance -= np.outer(slopes, covariance[best])
    return Screen(list(entered), [each for each in entered if each in useful])
