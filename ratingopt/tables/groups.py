"""Which rows must stay on one side of a validation split: a firm's rows, copies, and runs of alike rows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from ratingopt.arrays import Floats, Indices
from ratingopt.tables import likeness

# Neighbouring rows this much closer than rows further apart are taken for one firm's.
ALIKE_NEIGHBOURS = 0.3
FEWEST_GROUPS = 15
# Equal rows are copies if chance would give fewer than this many of them.
CHANCE_COPIES = 0.05


class Groups(NamedTuple):
    labels: Indices  # of each row, from 0
    by_runs: bool  # runs of alike neighbours were kept together

    @property
    def runs_note(self) -> str:
        return (
            "Neighbouring rows are far more alike than chance, so they look like rows of one firm. "
            f"Validation keeps them together, in {self.labels.max() + 1:,} groups."
        )


def find_groups(x: Floats, firms: Indices, find_runs: bool) -> Groups:
    """Groups for the rows of `x`. `firms` numbers each row's firm, with -1 where it has none."""
    copies, named = find_copies(x), firms >= 0
    # A copy joins one firm at most, so it never links two that the table names apart.
    firm_of_copy = pd.Series(np.where(named, firms, np.nan)).groupby(copies).transform("min").to_numpy()
    own = np.where(np.isnan(firm_of_copy), firms.max(initial=0) + 1 + copies, firm_of_copy)
    groups = pd.factorize(np.where(named, firms, own))[0]
    runs = _runs(x, groups) if find_runs else None
    if runs is None or not leaves_enough(joined := join([groups, runs]), groups):
        return Groups(groups, by_runs=False)
    return Groups(joined, by_runs=True)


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


def _runs(x: Floats, groups: Indices) -> Indices | None:
    """A number for each run of alike rows; None if neighbours in different groups are not alike."""
    columns = [x[:, index] for index in likeness.telling_columns(list(x.T))]
    borders = np.flatnonzero(groups[1:] != groups[:-1])
    if len(columns) < 2 or len(borders) < FEWEST_GROUPS:
        return None
    # In a table that is sorted by class or by size, rows a little further apart are alike too.
    lag, firsts = max(10, len(x) // 20), borders[likeness.spread(len(borders), likeness.MOST_PAIRS)]
    further = np.where(firsts + lag < len(x), firsts + lag, firsts - lag)
    ranks = likeness.ranked(columns, np.concatenate([firsts, firsts + 1, further]))
    own, after, beyond = np.arange(len(ranks)).reshape(3, -1)
    far = likeness.gaps(ranks, (own, beyond))
    closeness = likeness.closeness(likeness.gaps(ranks, (own, after)), far)
    # One column alone may only be what the table was sorted by.
    if min(likeness.likeness(closeness), 2 * np.sort(closeness)[-2]) < ALIKE_NEIGHBOURS:
        return None
    steady = np.union1d(likeness.closest_half(closeness), np.flatnonzero(closeness >= ALIKE_NEIGHBOURS))
    rows = np.arange(len(x))
    ranks = likeness.ranked([columns[index] for index in steady], rows)
    steps = np.nan_to_num(likeness.mean_known(likeness.gaps(ranks, (rows[:-1], rows[1:])), 1))
    # Joining two firms costs little, and cutting one leaks. So only a step as wide as chance gives cuts.
    usual = np.median(np.nan_to_num(likeness.mean_known(far[:, steady], 1)))
    widest = np.sort(steps)[-min(2 * FEWEST_GROUPS, len(steps) // 10 + 1)]
    return np.append(0, np.cumsum(steps >= min(usual, widest)))
