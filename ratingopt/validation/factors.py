"""Each candidate variable looked at alone, and beside those that it repeats."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtri

from ratingopt.arrays import Days, Floats, Indices, Mask
from ratingopt.model.weighing import midranks
from ratingopt.validation.bins import Bins, BinTable, stability_index

PERIODS = 3
USELESS = 0.02  # the information value under which a variable is commonly called so
MOST_CORRELATED_ROWS = 20_000


@dataclass(frozen=True, eq=False)
class Factor:
    """One candidate. An AUC takes higher as better, on the rows that have a value; NaN if they lack a class.

    Text has no order of its own, so its levels are ranked by their share of good rows.
    """

    name: str
    is_text: bool
    blank_share: float
    auc: float
    ks: float
    bins: Bins
    table: BinTable
    period_aucs: list[float]
    psi: float  # from the first period to the last
    ranks: Floats  # of evenly spread rows, from 0 to 1, with a blank in the middle

    @classmethod
    def of(
        cls,
        name: str,
        values: Floats,
        bins: Bins,
        good: Mask,
        weights: Floats,
        periods: Sequence[Mask],
        is_text: bool,
    ) -> "Factor":
        """Analyse the candidate `name` in its `bins`, against the rows' outcomes `good` and their `weights`.

        `values` has NaN for a blank, and `periods` the rows of each period, earliest first.
        """
        table, known = BinTable.of(bins, good, weights), ~np.isnan(values)
        order = np.unique(
            (-table.bad_rates[bins.indices] if is_text else values)[known], return_inverse=True
        )[1]
        (auc, ks), *by_period = (
            _power(order, good[known], (weights * rows)[known]) for rows in (known, *periods)
        )
        ranks = np.full(len(values), 0.5)
        ranks[known] = midranks(order, weights[known])
        return cls(
            name=name,
            is_text=is_text,
            blank_share=float(np.mean(~known)),
            auc=auc,
            ks=ks,
            bins=bins,
            table=table,
            period_aucs=[each for each, _ in by_period],
            psi=stability_index(bins, weights, periods[0], periods[-1]) if periods else np.nan,
            ranks=ranks[:: 1 + (len(ranks) - 1) // MOST_CORRELATED_ROWS].copy(),
        )

    @property
    def information_value(self) -> float:
        """The information value, summed over the bins."""
        return float(self.table.information.sum())

    @property
    def is_weak(self) -> bool:
        """Whether its information value is useless, or no more than chance gives one time in twenty."""
        bad = self.table.bad.sum()
        chance = chdtri(max(1, len(self.bins) - 1), 0.05) * (1 / bad + 1 / (self.table.rows.sum() - bad))
        return bool(self.information_value < max(USELESS, chance))


def _power(order: Indices, good: Mask, weights: Floats) -> tuple[float, float]:
    """AUC and KS, from each row's index among the distinct values. One sort then serves every period."""
    goods, bads = (np.bincount(order + 1, weights * side, 1).cumsum() for side in (good, ~good))
    if not (goods[-1] and bads[-1]):
        return np.nan, np.nan
    goods, bads = goods / goods[-1], bads / bads[-1]
    return float(np.trapezoid(bads, goods)), float(np.abs(bads - goods).max())


def periods_of(dates: Days) -> list[Mask]:
    """The rows of up to three periods, as equal in size as whole dates allow. None if there is one date."""
    days, counts = np.unique(dates[~np.isnat(dates)], return_counts=True)
    if len(days) < 2:
        return []
    earlier = counts.cumsum()[:-1, None] / counts.sum()
    starts = np.unique(days[1 + np.abs(earlier - np.arange(1, PERIODS) / PERIODS).argmin(axis=0)])
    indices = np.where(np.isnat(dates), -1, np.searchsorted(starts, dates, "right"))
    return [indices == index for index in range(len(starts) + 1)]


def correlations(some: Sequence[Factor], others: Sequence[Factor]) -> Floats:
    """Return Spearman's correlations, with a row for each of `some` and a column for each of `others`."""

    def standardised(factors: Sequence[Factor]) -> Floats:
        ranks = np.array([each.ranks for each in factors])
        ranks -= ranks.mean(axis=1, keepdims=True)
        return np.asarray(ranks / np.maximum(np.linalg.norm(ranks, axis=1, keepdims=True), 1e-9))

    return standardised(some) @ standardised(others).T


def variance_inflation(matrix: Floats) -> Floats:
    """1 / (1 - R squared) of each variable on the others, from their correlations. Copies give a vast one."""
    matrix = matrix.copy()
    np.fill_diagonal(matrix, 1 + 1e-9)
    return np.linalg.inv(matrix).diagonal()
