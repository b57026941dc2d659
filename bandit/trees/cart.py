"""CART for 0/1 rewards. A node is split only when a context first reaches it.

A node with n rows and k wins takes the split (n_left, k_left) with the largest

    gain = (k_left n - k n_left)^2 / (n_left n_right),

which ranks splits as Gini impurity does. The split's chi-square is gain * n / (k (n - k)). Ties go to
the first feature, then to the lowest threshold. A threshold lies halfway between the two sides' values.
"""

import math

import numpy as np

from bandit.arrays import Floats
from bandit.jit import compiled, compiled_part
from bandit.trees.forest import LEAF, NONE, ROW, UNGROWN, Forest


@compiled_part
def refit(forest: Forest, arm: int) -> None:
    """Cut the tree of `arm` in `forest` back to its root, to grow on the arm's history as it now stands."""
    cells, tree = forest.cells, forest.trees[arm]
    index = tree["newest"]
    while index != NONE:
        cells[index]["fitted"] = cells[index]["current"] = cells[index]["seen"]
        index = cells[index]["older"]
    replant(forest, arm)


@compiled_part
def replant(forest: Forest, arm: int) -> None:
    """Cut the tree of `arm` in `forest` back to its root, to grow on what its cells hold as `fitted`."""
    cells, nodes, trees, used = forest.cells, forest.nodes, forest.trees, forest.used[0]
    trees[arm]["fitted_rows"] = trees[arm]["rows"]
    trees[arm]["stale"] = False
    # Nodes are never freed singly. All the trees together need under two a cell, so half the pool is enough.
    crowded = used["nodes"] > len(trees) + 2 * len(cells)
    if crowded:
        used["nodes"] = len(trees)
    for each in range(0 if crowded else arm, len(trees) if crowded else arm + 1):
        tally, index = 0, trees[each]["newest"]
        while index != NONE:
            tally += cells[index]["current"]
            cells[index]["neighbour"] = cells[index]["older"]
            index = cells[index]["older"]
        nodes[each]["tally"] = tally
        nodes[each]["feature"] = UNGROWN
        nodes[each]["first"] = trees[each]["newest"]


@compiled_part
def leaf(forest: Forest, arm: int, context: Floats) -> tuple[int, int]:
    """Return the rows and wins in the leaf of `context`, for `arm` of `forest`.

    The tree must not be stale.
    """
    nodes = forest.nodes
    index, depth = arm, 0
    while True:
        node = nodes[index]
        if node["feature"] == UNGROWN:
            _grow(forest, arm, index, depth)
        if node["feature"] == LEAF:
            return node["tally"] // ROW, node["tally"] % ROW
        index = node["left"] + (context[node["feature"]] > node["threshold"])
        depth += 1


@compiled
def fitted_leaf(forest: Forest, arm: int, context: Floats) -> tuple[int, int]:
    """Return what `leaf` gives for `context`, after refitting the tree of `arm` if it is stale."""
    if forest.trees[arm]["stale"]:
        refit(forest, arm)
    return leaf(forest, arm, context)


@compiled
def fill_leaves(forest: Forest, contexts: Floats, rows: Floats, wins: Floats) -> None:
    """Set rows[row, arm] and wins[row, arm] to what `fitted_leaf` gives."""
    for row in range(len(contexts)):
        for arm in range(len(forest.trees)):
            rows[row, arm], wins[row, arm] = fitted_leaf(forest, arm, contexts[row])


@compiled_part
def _grow(forest: Forest, arm: int, index: int, depth: int) -> None:
    """Split one node, or settle that it is a leaf."""
    cells, contexts, nodes, node = forest.cells, forest.contexts, forest.nodes, forest.nodes[index]
    node["feature"] = LEAF
    if depth >= forest.max_depth or _is_pure(forest, node["first"]):
        return
    feature, code = _best_split(forest, arm, node["first"])
    if feature == LEAF:
        return

    below, above, cell = -math.inf, math.inf, node["first"]
    while cell != NONE:
        is_right, counts = forest.codes[cell, feature] > code, cells[cell]["fitted"] > 0
        below = max(below, contexts[cell, feature] if counts & ~is_right else -math.inf)
        above = min(above, contexts[cell, feature] if counts & is_right else math.inf)
        cell = cells[cell]["neighbour"]
    halfway = (below + above) / 2
    threshold = halfway if halfway < above else below  # no float lies between adjacent ones

    left = forest.used[0]["nodes"]
    forest.used[0]["nodes"] += 2
    for child in range(left, left + 2):
        nodes[child]["tally"], nodes[child]["feature"], nodes[child]["first"] = 0, UNGROWN, NONE
    cell = node["first"]
    while cell != NONE:
        side, following = nodes[left + (contexts[cell, feature] > threshold)], cells[cell]["neighbour"]
        side["tally"] += cells[cell]["current"]
        cells[cell]["neighbour"] = side["first"]
        side["first"] = cell
        cell = following
    node["feature"], node["threshold"], node["left"] = feature, threshold, left


@compiled_part
def _is_pure(forest: Forest, cell: int) -> bool:
    total = 0
    while cell != NONE:
        total += forest.cells[cell]["fitted"]
        if 0 < total % ROW < total // ROW:
            return False
        cell = forest.cells[cell]["neighbour"]
    return True


@compiled_part
def _best_split(forest: Forest, arm: int, cell: int) -> tuple[int, int]:
    """The feature and the last bin on the left, or LEAF, for the list that starts at this cell."""
    cells, codes, histogram = forest.cells, forest.codes, forest.histogram
    total = 0
    while cell != NONE:
        tally = cells[cell]["fitted"]
        total += tally
        own = codes[cell]
        for feature in range(len(own) if tally else 0):
            histogram[np.uint32(own[feature]), feature] += tally  # unsigned: no test for wrapping
        cell = cells[cell]["neighbour"]

    n, k = total // ROW, total % ROW
    best_gain, best_feature, best_code = -1.0, LEAF, 0
    for feature in range(codes.shape[1]):
        left = 0
        for code in range(forest.edge_counts[feature] + 1):
            if histogram[code, feature]:
                left += histogram[code, feature]
                histogram[code, feature] = 0
                n_left, k_left = left // ROW, left % ROW
                if min(n_left, n - n_left) >= forest.min_leaf:
                    gain = float(k_left * n - k * n_left) ** 2 / (n_left * (n - n_left))
                    if gain > best_gain:
                        best_gain, best_feature, best_code = gain, feature, code
                if left == total:
                    break
    needed = forest.split_test * math.log(forest.trees[arm]["fitted_rows"])
    return (best_feature if best_gain * n >= needed * k * (n - k) else LEAF), best_code
