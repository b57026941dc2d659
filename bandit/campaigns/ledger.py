"""The record of every row that a campaign has learnt, by which it counts none twice.

A row is known by its id. Rows with no id are compared with each earlier batch as a whole, because one equal
row proves nothing where contexts repeat.
"""

import zlib

import numpy as np
import pandas as pd

from bandit.arrays import Indices, Mask
from bandit.logs.reuse import is_reused
from bandit.policies.sample import hashes_of
from bandit.tables.encoding import holds_numbers

# `batch` numbers the call that learnt the row, `context` is a hash, and `arm` is an index.
COLUMNS = {"id": object, "batch": int, "context": int, "arm": int, "reward": int, "propensity": float}
CONTENT = ["context", "arm", "reward"]


def context_hashes(contexts: pd.DataFrame) -> Indices:
    """Return a hash of each row of `contexts`, which may hold numbers, labels and blanks."""
    numbers = np.empty(contexts.shape)
    for index, (_, column) in enumerate(contexts.items()):
        if holds_numbers(column):
            numbers[:, index] = column.fillna(np.inf)
        else:
            numbers[:, index] = column.map({label: zlib.crc32(label.encode()) for label in column.unique()})
    return hashes_of(numbers).astype(np.int64)


def unnamed_repeats(rows: pd.DataFrame, ledger: pd.DataFrame) -> Mask:
    """Return the mask of the `rows` that repeat one in `ledger`, where one of the two has no id."""
    repeats, named = np.zeros(len(rows), bool), (rows["id"] != "").to_numpy()
    if not named.any() and _repeats_whole_batches(rows, ledger):
        return ~repeats
    for (_, has_ids), batch in ledger.groupby([ledger["batch"], ledger["id"] != ""]):
        left = np.flatnonzero(~repeats & ~(named & bool(has_ids)))
        if len(left):
            repeats[left] = _repeats_of(rows.iloc[left], batch)
    return repeats


def _repeats_whole_batches(rows: pd.DataFrame, ledger: pd.DataFrame) -> bool:
    """Whether the rows are those of a run of batches, in any order, as a file is that was learnt in parts."""
    ends = {0, *ledger.groupby("batch").size().cumsum()}
    runs = (ledger.iloc[start : start + len(rows)] for start in ends if start + len(rows) in ends)
    return any(_numbered(rows).isin(_numbered(run)).all() for run in runs)


def _repeats_of(rows: pd.DataFrame, batch: pd.DataFrame) -> Mask:
    """The rows that equal one of the batch's, if the two overlap by more than chance would have them."""
    shared = _numbered(rows).isin(_numbered(batch))
    shorter, longer = sorted((rows, batch), key=len)
    is_part = shared.sum() == len(shorter) and (len(rows) == len(batch) or _is_subsequence(shorter, longer))
    return shared & (is_part or (shared.any() and _share_their_draws(rows, batch)))


def _numbered(rows: pd.DataFrame) -> pd.MultiIndex:
    """Equal rows are numbered, so that each matches only one."""
    return pd.MultiIndex.from_frame(rows[CONTENT].assign(copy=rows.groupby(CONTENT).cumcount()))


def _is_subsequence(shorter: pd.DataFrame, longer: pd.DataFrame) -> bool:
    remaining = longer[CONTENT].itertuples(index=False, name=None)
    return all(row in remaining for row in shorter[CONTENT].itertuples(index=False, name=None))


def _share_their_draws(rows: pd.DataFrame, batch: pd.DataFrame) -> bool:
    arms = rows["arm"].to_numpy()
    counts = batch.groupby(["context", "arm"]).size().unstack(fill_value=0)
    counts = counts.reindex(index=rows["context"], columns=range(max(arms.max(), batch["arm"].max()) + 1))
    propensities = rows["propensity"].fillna(1 / len(set(arms))).to_numpy()
    return is_reused(counts.fillna(0).to_numpy(float), arms, propensities, counts.shape[1])
