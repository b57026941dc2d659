"""Adding a row to a forest, without growing anything."""

import numpy as np

from bandit.arrays import Floats
from bandit.chance import scramble
from bandit.jit import compiled_part
from bandit.trees.forest import NONE, ROW, Forest


@compiled_part
def refit_gap(rows: int, exact_rows: int) -> int:
    """Return the gap between refits at `rows` rows: 1 below `exact_rows`, 2 below twice that, and so on.

    A refit takes time in proportion to the rows, so this keeps the cost of a round level.
    """
    gap, even = 1, exact_rows + exact_rows % 2  # so that a refit falls wherever the gap doubles
    while gap * even <= rows:
        gap *= 2
    return gap


@compiled_part
def add_row(forest: Forest, context: Floats, arm: int, reward: int) -> None:
    """Add the `reward` of `arm` in `context` to the history of `forest`, and to its leaf's tally."""
    used, tree, nodes = forest.used[0], forest.trees[arm], forest.nodes
    index = _find_cell(forest, context, arm)
    cell = forest.cells[index]
    is_new = cell["seen"] == 0
    cell["seen"] += ROW + reward
    cell["current"] += ROW + reward
    forest.history[used["rows"]] = 2 * index + reward
    used["rows"] += 1
    tree["rows"] += 1
    if tree["stale"]:
        return
    node = nodes[arm]
    while node["feature"] >= 0:
        node = nodes[node["left"] + (context[node["feature"]] > node["threshold"])]
    node["tally"] += ROW + reward
    if is_new:
        cell["neighbour"] = node["first"]
        node["first"] = index


@compiled_part
def _find_cell(forest: Forest, context: Floats, arm: int) -> int:
    """The cell of this arm and context, made if there is none."""
    slots, cells, contexts = forest.slots, forest.cells, forest.contexts
    key = scramble(np.uint64(arm))
    for value in context:
        key = scramble(key ^ np.float64(value).view(np.uint64))
    slot = np.int64(key >> np.uint64(1)) & (len(slots) - 1)
    while slots[slot] != NONE:
        same = cells[slots[slot]]["arm"] == arm
        for feature in range(len(context)):
            same &= contexts[slots[slot], feature] == context[feature]
        if same:
            return slots[slot]
        slot = (slot + 1) & (len(slots) - 1)

    index = forest.used[0]["cells"]
    forest.used[0]["cells"] += 1
    slots[slot] = index
    cells[index]["arm"] = arm
    cells[index]["older"] = forest.trees[arm]["newest"]
    forest.trees[arm]["newest"] = index
    _encode(forest, context, index)
    return index


@compiled_part
def _encode(forest: Forest, context: Floats, index: int) -> None:
    """Store a new cell's context and its bins. While there is room, each new value gets a bin of its own."""
    edges, codes = forest.edges, forest.codes
    for feature in range(len(context)):
        value, count = context[feature], forest.edge_counts[feature]
        code, above = 0, count
        while code < above:
            middle = (code + above) >> 1
            if edges[feature, middle] < value:
                code = middle + 1
            else:
                above = middle
        if count < edges.shape[1] and (code == count or edges[feature, code] != value):
            for later in range(count, code, -1):
                edges[feature, later] = edges[feature, later - 1]
            edges[feature, code] = value
            forest.edge_counts[feature] += 1
            for other in range(index):
                codes[other, feature] += codes[other, feature] >= code
        forest.contexts[index, feature] = value
        codes[index, feature] = code
