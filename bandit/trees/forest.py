"""The arrays behind the trees.

Rows with the same arm and context share a cell. A node that has not been split holds a linked list of
its cells. Nodes are only a cache: the history decides every answer, whenever the question is asked.
The constants here are built into @compiled code.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bandit.arrays import Floats, Indices, Records, record

# A tally is rows * ROW + wins, so that one addition counts both.
ROW = 1 << 32
NONE = -1  # the end of a list
LEAF, UNGROWN = -1, -2  # in place of a node's feature
FIRST_CAPACITY = 256  # rows


CELL = record(
    seen="i8",  # the tally of its history
    fitted="i8",  # the tally that splits are chosen on: the history at the last refit, or a resample of it
    current="i8",  # fitted, and the rows since
    arm="i4",
    older="i4",  # the arm's next cell
    neighbour="i4",  # the node's next cell
)
# The right child follows the left. Node a is the root of arm a.
NODE = record(tally="i8", threshold="f8", feature="i4", left="i4", first="i4")
TREE = record(rows="i8", fitted_rows="i8", newest="i4", stale="?")
USED = record(rows="i8", cells="i8", nodes="i8", binned_rows="i8")


class Forest(NamedTuple):
    """The settings, history, cells and nodes of every arm's tree, as arrays for compiled code."""

    max_depth: int
    min_leaf: int
    split_test: float  # a split needs a chi-square of this many times ln(the arm's rows)
    used: Records  # of length 1
    trees: Records
    nodes: Records
    cells: Records
    contexts: Floats  # [cell, feature]
    codes: NDArray[np.int32]  # [cell, feature]: how many of the feature's edges lie below the value
    edges: Floats  # [feature, :edge_counts[feature]], rising
    edge_counts: Indices
    histogram: Indices  # [code, feature]; all zero between uses
    slots: NDArray[np.int32]  # a hash table of cells
    history: NDArray[np.int32]  # 2 * cell + reward, for each row


def new_forest(
    arms: int, known: Floats, max_depth: int | None, min_leaf: int, split_test: float, bins: int | None
) -> Forest:
    """Return an empty forest of `arms` trees, with room for twice the `known` contexts.

    Its bins lie at their quantiles. The other parameters are as for `TreePolicy`.
    """
    capacity, width = max(FIRST_CAPACITY, 2 * len(known)), known.shape[1]
    most_edges = min(bins or capacity, capacity)
    forest = Forest(
        max_depth=capacity if max_depth is None else min(int(max_depth), capacity),
        min_leaf=min(int(min_leaf), capacity),
        split_test=float(split_test),
        used=np.array([(0, 0, arms, len(known))], USED),
        trees=np.array([(0, 0, NONE, True)] * arms, TREE),
        nodes=np.zeros(arms + 4 * capacity, NODE),
        cells=np.zeros(capacity, CELL),
        contexts=np.zeros((capacity, width)),
        codes=np.zeros((capacity, width), np.int32),
        edges=np.zeros((width, most_edges)),
        edge_counts=np.zeros(width, np.int64),
        histogram=np.zeros((most_edges + 1, width), np.int64),
        slots=np.full(2 << capacity.bit_length(), NONE, np.int32),
        history=np.zeros(capacity, np.int32),
    )
    for feature, column in enumerate(known.T):
        values = np.unique(column)
        if len(values) > most_edges:
            values = values[np.arange(1, most_edges + 1) * len(values) // most_edges - 1]
            values[0] = column.min()  # often a zero that most rows share
        forest.edges[feature, : len(values)] = values
        forest.edge_counts[feature] = len(values)
    return forest


def history_of(forest: Forest, start: int = 0) -> tuple[Floats, Indices, Indices]:
    """Return the contexts, arms and rewards of the rows of `forest`, from the row `start` on."""
    cells, rewards = np.divmod(forest.history[start : forest.used[0]["rows"]].astype(np.int64), 2)
    return forest.contexts[cells], forest.cells["arm"][cells].astype(np.int64), rewards
