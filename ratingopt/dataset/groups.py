"""Which rows must stay on one side of a validation split: a firm's rows, copies, and runs of alike rows."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from ratingopt.arrays import Days, Floats, Indices, Mask
from ratingopt.dataset import likeness

# A level, or a blank, has an effect of its own only if this many firms have it.
FEWEST_FIRMS = 10

# Neighbouring rows this much closer than rows further apart are taken for one firm's.
ALIKE_NEIGHBOURS = 0.2
# It takes this much if the table names the rows apart, or is sorted by one of its figures.
VERY_ALIKE_NEIGHBOURS = 0.5
FEWEST_GROUPS = 15
FEWEST_RUNS = 10
# Equal rows are copies if chance would give fewer than this many of them.
CHANCE_COPIES = 0.05


class Groups(NamedTuple):
    """The group of each row. A group's rows stay on one side of every validation split."""

    labels: Indices  # of each row, from 0
    by_runs: bool  # runs of alike neighbours were kept together

    @property
    def runs_note(self) -> str:
        """The note that tells the user that runs of alike rows were kept together."""
        return (
            "Neighbouring rows are far more alike than chance, so they look like rows of one firm. "
            f"Validation keeps them together, in {self.labels.max() + 1:,} groups."
        )


def find_groups(x: Floats, firms: Indices, find_runs: bool, dates: Days | None = None) -> Groups:
    """Groups for the rows of `x`. `firms` numbers each row's firm, with -1 where it has none."""
    copies, named = find_copies(x), firms >= 0
    # A copy joins one firm at most, so it never links two that the table names apart.
    firm_of_copy = pd.Series(np.where(named, firms, np.nan)).groupby(copies).transform("min").to_numpy()
    own = np.where(np.isnan(firm_of_copy), firms.max(initial=0) + 1 + copies, firm_of_copy)
    groups = pd.factorize(np.where(named, firms, own))[0]
    for order in _orders(len(x), dates) if find_runs else ():
        if (runs := _runs(x, groups, order, named.any())) is not None:
            joined = join([groups, runs])
            if np.bincount(joined).max() <= len(x) / 2:
                return Groups(joined, by_runs=True)
    return Groups(groups, by_runs=False)


def _orders(count: int, dates: Days | None) -> Iterator[Indices]:
    """Orders in which a firm's rows may be neighbours: the table's own, and across stacked dates."""
    yield np.arange(count)
    if dates is not None:
        days = dates.astype(np.int64)
        yield np.lexsort((days, pd.Series(days).groupby(days).cumcount()))


def labels_of(names: Sequence[str]) -> Indices:
    """A number for each name, and -1 for an empty one."""
    return pd.factorize(np.array([name or None for name in names], object))[0]


def join(labellings: Sequence[Indices]) -> Indices:
    """Rows share a group if they share a label in any of the labellings. A label of -1 joins nothing."""
    from scipy.sparse import coo_array  # slow to load, and most tables need no joining
    from scipy.sparse.csgraph import connected_components

    count = len(labellings[0])
    rows = np.concatenate([np.flatnonzero(labels >= 0) for labels in labellings])
    nodes = np.concatenate([each[each >= 0] + count * (1 + index) for index, each in enumerate(labellings)])
    links = coo_array((np.ones(len(rows)), (rows, nodes)), shape=(count * (1 + len(labellings)),) * 2)
    return pd.factorize(connected_components(links, directed=False)[1][:count])[0]


def leaves_enough(joined: Indices, before: Indices) -> bool:
    """Whether even folds can still be made after groups were joined."""
    sizes, earlier = np.bincount(joined), np.bincount(before)
    enough = len(sizes) >= min(FEWEST_GROUPS, len(earlier) / 3)
    return bool(enough and sizes.max() <= max(len(joined) / 3, earlier.max()))


def find_copies(x: Floats) -> Indices:
    """One number for rows that are equal, unless the table is so coarse that different firms would be."""
    equal = pd.factorize(pd.util.hash_pandas_object(pd.DataFrame(x), index=False))[0]
    repeats = np.bincount(equal)[equal]
    rows = np.flatnonzero(repeats > 1)
    by_chance = np.full(len(rows), float(len(x)))
    for column in x.T if len(rows) else ():
        ordered, values = np.sort(column), column[rows]
        sharing = np.searchsorted(ordered, values, "right") - np.searchsorted(ordered, values, "left")
        # Blanks and zeros come in whole rows, so they identify nobody.
        by_chance *= np.where(np.abs(values) > 0, (sharing - repeats[rows] + 1) / len(x), 1)
    expected = rows[(by_chance > CHANCE_COPIES) | (repeats[rows] > max(20, len(x) / 20))]
    equal[expected] = len(x) + expected
    return pd.factorize(equal)[0]


def _runs(x: Floats, groups: Indices, order: Indices, named: np.bool_) -> Indices | None:
    """A number for each run of alike rows in that order; None if neighbouring groups are not alike."""
    columns = [x[:, index] for index in likeness.telling_columns(list(x.T))]
    borders = np.flatnonzero(np.diff(groups[order]))
    if len(columns) < 2 or len(borders) < 2 * FEWEST_RUNS:
        return None
    # In a table that is sorted by class or by size, rows a little further apart are alike too.
    lag, firsts = max(10, len(x) // 20), borders[likeness.spread(len(borders), likeness.MOST_PAIRS)]
    further = np.where(firsts + lag < len(x), firsts + lag, firsts - lag)
    ranks = likeness.ranked(columns, order[np.concatenate([firsts, firsts + 1, further])])
    own, after, beyond = np.arange(len(ranks)).reshape(3, -1)
    closeness = likeness.closeness(likeness.gaps(ranks, (own, after)), likeness.gaps(ranks, (own, beyond)))
    signs = np.nan_to_num(np.sign(x[order[firsts + 1]] - x[order[firsts]]))
    explained = named or np.abs(signs.mean(axis=0)).max() > 0.9
    if likeness.likeness(closeness) < (VERY_ALIKE_NEIGHBOURS if explained else ALIKE_NEIGHBOURS):
        return None
    steady = np.flatnonzero(closeness >= closeness.max() / 2)
    runs = np.empty(len(x), np.int64)
    runs[order] = np.append(0, np.cumsum(_cuts(likeness.ranked([columns[index] for index in steady], order))))
    return runs


def _cuts(ranks: Floats) -> Mask:
    """After which rows a run ends. Joining two firms costs little and cutting one leaks, so cuts are few."""
    rows, last = np.arange(len(ranks) - 1), len(ranks) - 1
    # One odd year makes a wide step too, but the rows round it are still close.
    across = ((rows, rows + 1), (np.maximum(rows - 1, 0), rows + 1), (rows, np.minimum(rows + 2, last)))
    steps = np.min(
        [np.nan_to_num(likeness.mean_known(likeness.gaps(ranks, each), 1)) for each in across], axis=0
    )
    wide = max(0.7, 4 * np.median(steps))
    return np.asarray(steps >= min(wide, np.sort(steps)[1 - FEWEST_RUNS]))


def firms_by_kind(kinds: Indices, firms: Indices, count: int = 0) -> Indices:
    """Count the distinct `firms` of each of the rows' `kinds`, in at least `count` entries."""
    size = int(firms.max(initial=0)) + 1
    return np.bincount(pd.unique(kinds * size + firms) // size, minlength=count)
