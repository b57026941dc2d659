"""Splitting rows so that a firm, or a repeated row, never stands on both sides."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ratingopt.arrays import Days, Floats, Indices, Mask
from ratingopt.dataset.groups import find_copies, find_groups, labels_of
from ratingopt.validation.metrics import has_both_classes

RARE_FIRMS_TO_A_FOLD = 2
# The out-of-time test takes the latest dates, as near this share of the rows as whole dates allow.
LATER_SHARE = 0.25


class Split(NamedTuple):
    """The rows to fit on, and the rows to test on."""

    train: Mask
    test: Mask

    def has_both_classes(self, good: Mask) -> bool:
        """Return whether each side has both `good` rows and bad ones."""
        return has_both_classes(good[self.train]) and has_both_classes(good[self.test])


def group_rows(x: Floats, firms: Sequence[str]) -> Indices:
    """The group of each row: its firm or, where that is empty, its copies and its run of alike rows."""
    return find_groups(x, labels_of(firms), find_runs=not any(firms)).labels


def rare_firms(good: Mask, groups: Indices) -> int:
    """How many firms the class with fewer of them has."""
    return min(len(np.unique(groups[side])) for side in (good, ~good))


def make_folds(good: Mask, groups: Indices, wanted: int, seed: int, among: Mask | None = None) -> list[Split]:
    """Folds of the rows `among`, each with both classes. Few firms of a class give fewer folds, or none."""
    among = np.ones(len(good), bool) if among is None else among
    rare = rare_firms(good[among], groups[among])
    if rare < 2:
        return []
    count = min(wanted, max(2, rare // RARE_FIRMS_TO_A_FOLD))
    firm = np.unique(groups[among], return_inverse=True)[1]
    good_share = np.bincount(firm, weights=good[among]) / np.bincount(firm)
    # Assigned in turn from bad firms through mixed ones to good, so that every fold gets its part of each.
    order = np.lexsort((np.random.default_rng(seed).random(len(good_share)), good_share))
    folds = np.full(len(good), -1)
    folds[among] = np.argsort(order)[firm] % count
    return [Split(among & (folds != fold), folds == fold) for fold in range(count)]


def split_in_time(x: Floats, good: Mask, dates: Days) -> Split | None:
    """Earlier rows against later ones, less any that repeat an earlier row. None if a side lacks a class."""
    days, counts = np.unique(dates[~np.isnat(dates)], return_counts=True)
    if len(days) < 2:
        return None
    later_shares = 1 - counts.cumsum()[:-1] / counts.sum()
    first_later = days[1 + np.abs(later_shares - LATER_SHARE).argmin()]
    earlier, duplicates = dates < first_later, find_copies(x)
    split = Split(earlier, (dates >= first_later) & ~np.isin(duplicates, duplicates[earlier]))
    return split if split.has_both_classes(good) else None
