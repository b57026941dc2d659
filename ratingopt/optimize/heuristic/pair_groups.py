"""The pairs of a better and a worse firm, parted into groups so that a program needs few rows.

With u = margin - (r_i - r_j) for each pair, Jensen's inequality gives

    mean of max(0, u)  >=  sum over groups of share * max(0, the group's mean u)

So the grouped loss is a lower bound for every model, whatever constraints the model obeys. The two
sides are equal where no group straddles the hinge, that is, holds pairs with both signs of u.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ratingopt.arrays import Floats, Indices
from ratingopt.optimize.pairs import Pairs, rank, share_near_hinge
from ratingopt.runtime.jit import compiled

Labels = NDArray[np.uint16]  # each pair's group, match by match and then good firm by good firm

# On a long table the nearest pairs weigh too little to hold a solution in place. So some firms each
# get two groups, for their pairs within one of these distances on either side of the hinge.
FIRM_REACHES = np.geomspace(0.002, 0.2, 7)
PAIRS_PER_FIRM = 8  # each of those distances has one firm for this many of the nearest pairs
SLOTS = 8191  # of the hash table by which equal pairs find their common group
BISECTIONS = 16
# A round splits the groups that hide most loss: this many, or a quarter of all if that is more.
FEWEST_SPLITS = 100


class GroupMeans(NamedTuple):
    """What a program needs to know of each group."""

    shares: Floats  # each group's part of the weight of all pairs
    differences: Floats  # groups by terms: the mean of the better firm's value less the worse one's


class _Layout(NamedTuple):
    """The first groups. Group 0 has the other pairs outside the margin, and group 1 those inside."""

    firm_reaches: Floats  # a better firm's pairs within this distance of the hinge go to its own groups
    firm_groups: Indices  # the first of those two
    nearest: float  # pairs within this distance get a group each
    slots: Indices  # those groups, by a hash of u
    first_single: int  # the number of the first of those groups


class PairGroups:
    """A partition of the pairs, which can be refined.

    The first groups are drawn around a guess: small ones near the hinge, and two for all the rest.

    Parameters
    ----------
    pairs : The problem's pairs.
    scores, margin : Those of the guess. A poor guess costs rounds, not accuracy.
    size : About how many pairs get a group of their own.
    """

    def __init__(self, pairs: Pairs, scores: Floats, margin: float, size: int) -> None:
        self._pairs = pairs
        self._labels = np.empty(pairs.size, np.uint16)
        nearest = _distance_holding(pairs, scores, margin, size / pairs.size)
        reaches = FIRM_REACHES[2 * nearest < FIRM_REACHES]
        firm_count = size // PAIRS_PER_FIRM * len(reaches)
        firms = np.unique(np.linspace(0, pairs.sides[::2].max() - 1, firm_count).astype(int))
        firm_reaches = np.zeros(len(scores))
        firm_reaches[firms] = np.resize(reaches, len(firms))
        firm_groups = np.zeros(len(scores), np.int64)
        firm_groups[firms] = 2 + 2 * np.arange(len(firms))
        layout = _Layout(firm_reaches, firm_groups, nearest, np.zeros(SLOTS, np.int64), 2 + 2 * len(firms))
        self.count = _first_labels(pairs, scores, margin, layout, 2 * size, self._labels)

    def means(self, features: Floats) -> GroupMeans:
        """Each group's share and mean difference, for `features`, a table of firms by terms."""
        weights, shares = np.zeros((self.count, len(features))), np.zeros(self.count)
        _add_weights(self._pairs, self._labels, weights, shares)
        filled = shares > 0
        return GroupMeans(shares[filled], (weights @ features)[filled] / shares[filled, None])

    def split(self, scores: Floats, margin: float) -> bool:
        """Part the groups that straddle the hinge at these `scores` and this `margin`. False if none does."""
        sums = np.zeros((2, self.count))
        _add_by_sign(self._pairs, scores, margin, self._labels, sums)
        hidden = sums.min(axis=0)  # the true loss of a group's pairs, less the loss of their mean
        worst = np.argsort(-hidden, kind="stable")[: max(FEWEST_SPLITS, self.count // 4)]
        worst = worst[hidden[worst] > 0]
        inside = np.arange(self.count)
        inside[worst] = self.count + np.arange(len(worst))
        _relabel(self._pairs, scores, margin, inside, self._labels)
        self.count += len(worst)
        return len(worst) > 0


def _distance_holding(pairs: Pairs, scores: Floats, margin: float, share: float) -> float:
    """The distance from the hinge within which about `share` of the pairs lie."""
    ranking, low, high = rank(scores, pairs, margin), 1e-9 * margin, 10 * margin
    for _ in range(BISECTIONS):
        middle = np.sqrt(low * high)
        low, high = (middle, high) if share_near_hinge(ranking, 2 * middle) < share else (low, middle)
    return high


@compiled
def _first_labels(
    pairs: Pairs, scores: Floats, margin: float, layout: _Layout, most: int, labels: Labels
) -> int:
    """Fill in the labels, with at most `most` groups for single pairs. Returns the number of groups."""
    reaches, firm_groups, nearest, slots, count = layout
    singles = pair = 0
    for side in range(0, len(pairs.sides), 2):
        worse = scores[pairs.sides[side + 1, 0] : pairs.sides[side + 1, 1]]
        for i in range(pairs.sides[side, 0], pairs.sides[side, 1]):
            for score in worse:
                u = margin - scores[i] + score
                label = (u > 0) + (firm_groups[i] if abs(u) < reaches[i] else 0)
                if abs(u) < nearest:
                    # Repeated rows give many pairs the very same u, and one group does for them all.
                    slot = int(u / nearest * 1e12) % SLOTS
                    if slots[slot] == 0 and singles < most:
                        slots[slot] = count + singles
                        singles += 1
                    label = slots[slot] or label
                labels[pair] = label
                pair += 1
    return count + singles


@compiled
def _add_weights(pairs: Pairs, labels: Labels, weights: Floats, totals: Floats) -> None:
    """Add each pair's weight to its group's total and to its better firm, and take it from its worse."""
    sides, shares = pairs
    pair = 0
    for side in range(0, len(sides), 2):
        for i in range(sides[side, 0], sides[side, 1]):
            for j in range(sides[side + 1, 0], sides[side + 1, 1]):
                weight, label = shares[i] * shares[j], labels[pair]
                weights[label, i] += weight
                weights[label, j] -= weight
                totals[label] += weight
                pair += 1


@compiled
def _add_by_sign(pairs: Pairs, scores: Floats, margin: float, labels: Labels, sums: Floats) -> None:
    """Add each pair's weighted |u| to its group, in one row of `sums` for each sign of u."""
    sides, shares = pairs
    pair = 0
    for side in range(0, len(sides), 2):
        for i in range(sides[side, 0], sides[side, 1]):
            for j in range(sides[side + 1, 0], sides[side + 1, 1]):
                u = shares[i] * shares[j] * (margin - scores[i] + scores[j])
                sums[int(u > 0), labels[pair]] += abs(u)
                pair += 1


@compiled
def _relabel(pairs: Pairs, scores: Floats, margin: float, inside: Indices, labels: Labels) -> None:
    """Move each pair that is inside the margin from its group g to the group inside[g]."""
    sides, pair = pairs.sides, 0
    for side in range(0, len(sides), 2):
        for i in range(sides[side, 0], sides[side, 1]):
            for j in range(sides[side + 1, 0], sides[side + 1, 1]):
                labels[pair] = inside[labels[pair]] if margin - scores[i] + scores[j] > 0 else labels[pair]
                pair += 1
