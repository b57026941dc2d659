"""Bayesian trees: each is grown greedily, but its prediction averages over what else each node could do.

A node's options are to stop, to make any single split, and to follow the subtree grown under its best
split. They are weighted by prior times marginal likelihood, with a Beta prior on each leaf's rate:

    Z(node) = (1 - SPLIT_PRIOR) L(node) + SPLIT_PRIOR sum over splits of prior(split) Z(left) Z(right)

where Z of a side is just its L, except under the best split. A node keeps a systematic sample of the
single splits. Between regrowths, each new row updates the counts and weights on its path by Bayes' rule.
"""

import math
from typing import NamedTuple

import numpy as np

from bandit.arrays import Floats, Indices, Records, record
from bandit.jit import compiled_part
from bandit.trees.forest import NONE, ROW, Forest

SPLIT_PRIOR = 0.9
MOST_NODES = 127  # in a tree
MOST_DEPTH = 12
KEPT_SPLITS = 12  # in a node
CHANCE_GAIN, FEW_FEATURES = 0.8, 3  # set the gain in log likelihood that earns a split a subtree
NEGLIGIBLE = 12.0  # a split whose log weight is this far below the best is not worth an exponential

# A node's first option is to stop, and has all the rows on its left.
OPTION = record(weight="f8", threshold="f8", left="i8", right="i8", feature="i8")
NODE = record(
    onward="f8",  # the weight of the subtree
    threshold="f8",
    feature="i4",
    left="i4",  # the right child follows it. NONE in a leaf
    options="i4",
    depth="i4",
    start="i4",  # the rest serve while the tree grows. The node's cells are order[start:stop]
    stop="i4",
    log_here="f8",  # the log of the terms of Z for stopping and for the single splits
    log_best="f8",  # the log prior of the best split
)


class BayesTrees(NamedTuple):
    """One tree for each arm and prior."""

    nodes: Records  # [tree, node]
    options: Records  # [tree, node, option]
    priors: Floats  # [tree]: the prior wins and losses in a leaf
    rising: Floats  # work space: the logs of the rising factorials of the prior wins, losses and their sum
    order: Indices  # work space: cells
    log_weights: Floats  # work space, for each split of a node
    splits: Indices  # work space: each split's feature, code and left tally
    path: Indices  # work space: nodes


def new_trees(count: int, forest: Forest) -> BayesTrees:
    """Return `count` empty trees, with working arrays that are large enough for `forest`."""
    rows, splits = len(forest.history), forest.histogram.size + 1
    return BayesTrees(
        nodes=np.zeros((count, MOST_NODES), NODE),
        options=np.zeros((count, MOST_NODES, KEPT_SPLITS + 1), OPTION),
        priors=np.ones((count, 2)),
        rising=np.zeros((3, rows + 1)),
        order=np.zeros(rows, np.int64),
        log_weights=np.zeros(splits),
        splits=np.zeros((splits, 3), np.int64),
        path=np.zeros(MOST_DEPTH + 1, np.int64),
    )


@compiled_part
def fill_moments(trees: BayesTrees, tree: int, context: Floats, moments: Floats) -> None:
    """Set `moments` to the first four moments of the rate that `tree` of `trees` gives in `context`."""
    wins, strength = trees.priors[tree, 0], trees.priors[tree, 0] + trees.priors[tree, 1]
    first = second = third = fourth = 0.0
    index, reach = 0, 1.0
    while index != NONE:
        node = trees.nodes[tree, index]
        for number in range(node["options"]):
            option = trees.options[tree, index, number]
            is_right = number > 0 and context[option["feature"]] > option["threshold"]
            tally = option["right"] if is_right else option["left"]
            a, n = wins + tally % ROW, strength + tally // ROW
            term = reach * option["weight"] * a / (n * (n + 1) * (n + 2) * (n + 3))
            first += term * (n + 1) * (n + 2) * (n + 3)
            second += term * (a + 1) * (n + 2) * (n + 3)
            third += term * (a + 1) * (a + 2) * (n + 3)
            fourth += term * (a + 1) * (a + 2) * (a + 3)
        reach *= node["onward"]
        index = _child(node, context)
    moments[0], moments[1], moments[2], moments[3] = first, second, third, fourth


@compiled_part
def _child(node: Records, context: Floats) -> int:
    return NONE if node["left"] == NONE else node["left"] + (context[node["feature"]] > node["threshold"])


@compiled_part
def update(trees: BayesTrees, tree: int, context: Floats, reward: int) -> None:
    """Teach `tree` of `trees` the `reward` in `context` by Bayes' rule, from the path's end to the root."""
    prior, strength = trees.priors[tree, 1 - reward], trees.priors[tree, 0] + trees.priors[tree, 1]
    index = depth = 0
    while index != NONE:
        trees.path[depth] = index
        index, depth = _child(trees.nodes[tree, index], context), depth + 1
    likelihood = 0.0
    for level in range(depth - 1, -1, -1):
        node, options = trees.nodes[tree, trees.path[level]], trees.options[tree, trees.path[level]]
        node["onward"] *= likelihood
        likelihood = node["onward"]
        for number in range(node["options"]):
            option = options[number]
            is_right = number > 0 and context[option["feature"]] > option["threshold"]
            tally = option["right"] if is_right else option["left"]
            alike = tally % ROW if reward else tally // ROW - tally % ROW
            option["weight"] *= (prior + alike) / (strength + tally // ROW)
            option["right"] += (ROW + reward) * is_right
            option["left"] += (ROW + reward) * (not is_right)
            likelihood += option["weight"]
        _scale(node, options, 1 / likelihood, 1 / likelihood)


@compiled_part
def _scale(node: Records, options: Records, here: float, onward: float) -> None:
    node["onward"] *= onward
    for number in range(node["options"]):
        options[number]["weight"] *= here


@compiled_part
def grow(trees: BayesTrees, tree: int, forest: Forest, arm: int, wins: float, losses: float) -> None:
    """Grow `tree` of `trees` afresh on the history of `arm` in `forest`.

    Each leaf has these prior `wins` and `losses`.
    """
    trees.priors[tree, 0], trees.priors[tree, 1] = wins, losses
    rising, nodes = trees.rising, trees.nodes[tree]
    for count in range(forest.trees[arm]["rows"]):
        rising[0, count + 1] = rising[0, count] + math.log(wins + count)
        rising[1, count + 1] = rising[1, count] + math.log(losses + count)
        rising[2, count + 1] = rising[2, count] + math.log(wins + losses + count)
    cell, cells = forest.trees[arm]["newest"], 0
    while cell != NONE:
        trees.order[cells] = cell
        cell, cells = forest.cells[cell]["older"], cells + 1
    nodes[0]["start"], nodes[0]["stop"], nodes[0]["depth"] = 0, cells, 0

    index, used = 0, 1
    while index < used:
        node = nodes[index]
        may_branch = used + 2 <= MOST_NODES and node["depth"] < min(MOST_DEPTH, forest.max_depth)
        node["left"] = NONE
        if _weigh_options(trees, forest, node, trees.options[tree, index], may_branch):
            middle = _partition(trees.order, forest, node)
            node["left"], left, right = used, nodes[used], nodes[used + 1]
            left["start"], left["stop"] = node["start"], middle
            right["start"], right["stop"] = middle, node["stop"]
            left["depth"] = right["depth"] = node["depth"] + 1
            used += 2
        index += 1

    for index in range(used - 1, -1, -1):  # this turns each log_here into the node's whole log Z
        node = nodes[index]
        node["onward"] = 0.0
        if node["left"] != NONE:
            below = node["log_best"] + nodes[node["left"]]["log_here"] + nodes[node["left"] + 1]["log_here"]
            whole = max(below, node["log_here"]) + math.log1p(math.exp(-abs(below - node["log_here"])))
            node["onward"] = 1.0
            _scale(
                node, trees.options[tree, index], math.exp(node["log_here"] - whole), math.exp(below - whole)
            )
            node["log_here"] = whole


@compiled_part
def _log_likelihood(rising: Floats, tally: int) -> float:
    rows, wins = np.uint32(tally // ROW), np.uint32(tally % ROW)  # unsigned: no test for wrapping
    return rising[0, wins] + rising[1, np.uint32(rows - wins)] - rising[2, rows]


@compiled_part
def _partition(order: Indices, forest: Forest, node: Records) -> int:
    """Put the node's cells that go left first, and return where the others start."""
    middle = int(node["start"])
    for position in range(node["start"], node["stop"]):
        cell = order[position]
        order[position] = order[middle]
        order[middle] = cell
        middle += forest.contexts[cell, node["feature"]] <= node["threshold"]
    return middle


@compiled_part
def _list_splits(trees: BayesTrees, forest: Forest, node: Records) -> tuple[int, int, int]:
    """Fill `splits` and `log_weights`. Returns the splits, the features that have any, and the node's tally.

    A feature's prior is shared evenly among its splits. The share of each feature is left to the caller.
    """
    histogram, rising, splits, log_weights = forest.histogram, trees.rising, trees.splits, trees.log_weights
    total = count = features = 0
    for position in range(node["start"], node["stop"]):
        tally, codes = forest.cells[trees.order[position]]["seen"], forest.codes[trees.order[position]]
        total += tally
        for feature in range(len(codes)):
            histogram[np.uint32(codes[feature]), feature] += tally
    fewest = forest.min_leaf if node["depth"] < forest.max_depth else ROW
    for feature in range(histogram.shape[1]):
        left, first, code = 0, count, 0
        while left != total:
            left += histogram[code, feature]
            histogram[code, feature] = 0
            if min(left // ROW, (total - left) // ROW) >= fewest:
                splits[count, 0], splits[count, 1], splits[count, 2] = feature, code, left
                log_weights[count] = _log_likelihood(rising, left) + _log_likelihood(rising, total - left)
                count += 1
            code += 1
        features += count > first
        if count > first + 1:
            share = math.log(count - first)
            for split in range(first, count):
                log_weights[split] -= share
    return count, features, total


@compiled_part
def _weigh_options(
    trees: BayesTrees, forest: Forest, node: Records, options: Records, may_branch: bool
) -> bool:
    """Give the node its options, whose weights add up to 1. Returns whether a subtree should be grown."""
    count, features, total = _list_splits(trees, forest, node)
    splits, weights, log_stop = trees.splits, trees.log_weights, _log_likelihood(trees.rising, total)
    _set(options[0], 1.0, 0, math.inf, total, total)
    node["options"], node["log_here"] = 1, log_stop
    if count == 0:
        return False

    best = 0
    for split in range(count):
        best = split if weights[split] > weights[best] else best
    left, log_share = splits[best, 2], math.log(SPLIT_PRIOR / features)
    log_sides = _log_likelihood(trees.rising, left) + _log_likelihood(trees.rising, total - left)
    # The more features there are, the better the best split looks by chance alone.
    branches = may_branch and log_sides > log_stop + CHANCE_GAIN * math.log(max(features / FEW_FEATURES, 1))
    node["feature"], node["threshold"] = splits[best, 0], forest.edges[splits[best, 0], splits[best, 1]]
    node["log_best"] = log_share + weights[best] - log_sides
    if branches:
        weights[best] = -math.inf  # the subtree takes its part

    log_stop += math.log(1 - SPLIT_PRIOR) - log_share
    top, mass = log_stop, 0.0
    for split in range(count):
        top = max(top, weights[split])
    for split in range(count):
        weights[split] = math.exp(weights[split] - top) if weights[split] > top - NEGLIGIBLE else 0.0
        mass += weights[split]
    whole = mass + math.exp(log_stop - top)
    node["log_here"], options[0]["weight"] = log_share + top + math.log(whole), 1 - mass / whole

    running, drawn, step = 0.0, 0, mass / KEPT_SPLITS
    for split in range(count if mass else 0):
        running += weights[split]
        if running > (drawn + 0.5) * step:
            draws, feature = max(1, int(running / step + 0.5) - drawn), splits[split, 0]
            threshold = forest.edges[feature, splits[split, 1]]
            _set(options[node["options"]], draws * step / whole, feature, threshold, splits[split, 2], total)
            node["options"] += 1
            drawn += draws
    return branches


@compiled_part
def _set(option: Records, weight: float, feature: int, threshold: float, left: int, total: int) -> None:
    option["weight"], option["feature"], option["threshold"] = weight, feature, threshold
    option["left"], option["right"] = left, total - left
