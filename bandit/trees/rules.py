"""A whole tree as rules that a person can read."""

import math
from collections.abc import Iterator, Sequence

from bandit.trees.cart import fitted_leaf
from bandit.trees.forest import LEAF, ROW, Forest, history_of

Box = dict[int, tuple[float, float]]  # for each feature, the values above the first and up to the second


def rules_of(forest: Forest, arm: int, names: Sequence[str]) -> str:
    """Return the tree of `arm` in `forest` as text, one leaf to a line, with the features' `names`."""
    contexts, arms, _ = history_of(forest)
    for context in contexts[arms == arm]:  # between them they reach, and so grow, every node
        fitted_leaf(forest, arm, context)
    lines = []
    for box, rows, wins in _leaves(forest, arm):
        tests = " and ".join(_test(names[feature], *span) for feature, span in box.items())
        lines.append(f"{f'if {tests}' if tests else 'always'}: {wins / rows:.3f} ({wins} of {rows})")
    return "\n".join(lines)


def _leaves(forest: Forest, arm: int) -> Iterator[tuple[Box, int, int]]:
    waiting: list[tuple[int, Box]] = [(arm, {})]
    while waiting:
        index, box = waiting.pop()
        node = forest.nodes[index]
        feature, left, threshold = int(node["feature"]), int(node["left"]), float(node["threshold"])
        if feature == LEAF:
            yield box, *divmod(int(node["tally"]), ROW)
        else:
            low, high = box.get(feature, (-math.inf, math.inf))
            waiting.append((left + 1, box | {feature: (threshold, high)}))
            waiting.append((left, box | {feature: (low, threshold)}))


def _test(name: str, low: float, high: float) -> str:
    if high == math.inf:
        return f"{name} > {low:.12g}"
    return f"{name} <= {high:.12g}" if low == -math.inf else f"{low:.12g} < {name} <= {high:.12g}"
