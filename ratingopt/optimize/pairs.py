"""The hinge loss over all pairs of a better and a worse firm, from sorted scores, without building a pair.

    u_ij = margin - (r_i - r_j)          better i, worse j
    loss = weighted mean of max(0, u_ij)

Smoothing over a width h reindexs the hinge's step by the pair weight w = clip(u / h + 1/2, 0, 1).

Firms stand in order of class, best first. A match sets one run of them, its good side, against the
next, its bad side. Two classes make one match. More are halved again and again, so that each pair
of classes meets once.
"""

from typing import NamedTuple

import numpy as np

from ratingopt.arrays import Floats, Indices
from ratingopt.optimize.sorting import order_of
from ratingopt.runtime.jit import compiled


class Pairs(NamedTuple):
    """All pairs of a better and a worse firm, as matches."""

    sides: Indices  # (start, stop) of each match's good side, then of its bad side
    shares: Floats  # each firm's weight. Their products add up to 1 over all pairs

    @property
    def size(self) -> int:
        """The number of pairs."""
        lengths = self.sides[:, 1] - self.sides[:, 0]
        return int(lengths[::2] @ lengths[1::2])


class Ranking(NamedTuple):
    """Each side in order of score, one after another. The margin is taken off the good sides' scores."""

    edges: Indices  # side s runs from edges[s] to edges[s + 1]
    rows: Indices
    scores: Floats
    shares: Floats
    firms: int


class PairLoss(NamedTuple):
    """The smoothed loss at some scores, with what a bound needs."""

    value: float  # the smoothed loss
    tangent: float  # mean of w * u: never above the true loss, and equal to it at width 0
    mean_weight: float  # mean of w
    slopes: Floats  # the derivative of `value` by each firm's score


def pairs_of(classes: Indices, weights: Floats) -> Pairs:
    """The pairs of firms with these `classes` and `weights`. The firms stand in order of class."""

    def halve(start: int, stop: int) -> list[tuple[int, int]]:
        cuts = start + 1 + np.flatnonzero(np.diff(classes[start:stop]))
        if not len(cuts):
            return []
        cut = int(cuts[np.argmin(np.abs(cuts - (start + stop) / 2))])
        return [(start, cut), (cut, stop), *halve(start, cut), *halve(cut, stop)]

    sides = np.array(halve(0, len(classes)), np.int64).reshape(-1, 2)
    totals = np.array([weights[start:stop].sum() for start, stop in sides])
    return Pairs(sides, weights / np.sqrt(totals[::2] @ totals[1::2]))


@compiled
def rank(scores: Floats, pairs: Pairs, margin: float) -> Ranking:
    """Put each side of the `pairs` in order of `scores`, and take the `margin` off the good sides."""
    sides, firms = pairs.sides, len(scores)
    edges = np.zeros(len(sides) + 1, np.int64)
    for side in range(len(sides)):
        edges[side + 1] = edges[side] + sides[side, 1] - sides[side, 0]
    rows, ranked, shares = np.empty(edges[-1] + 1, np.int64), np.empty(edges[-1]), np.empty(edges[-1])
    for side in range(len(sides)):
        start, stop, index = sides[side, 0], sides[side, 1], edges[side]
        if side < 2:
            order = order_of(scores[start:stop])
            for i in range(len(order)):
                rows[index + i] = start + order[i]
        else:
            # A later side is part of an earlier one, which is in order already.
            whole = side - 1
            while sides[whole, 0] > start or sides[whole, 1] < stop:
                whole -= 1
            for i in range(edges[whole], edges[whole + 1]):
                rows[index] = row = rows[i]
                index += (start <= row) & (row < stop)
        for i in range(edges[side], edges[side + 1]):
            shares[i], ranked[i] = pairs.shares[rows[i]], scores[rows[i]] - (0.0 if side % 2 else margin)
    return Ranking(edges, rows[:-1], ranked, shares, firms)


@compiled
def pair_loss(ranking: Ranking, width: float) -> PairLoss:
    """The loss of a `ranking`, with the hinge smoothed over `width`, which may be 0."""
    edges, rows, scores, shares, firms = ranking
    slopes = np.zeros(firms)
    total = tangent = spread = 0.0
    for side in range(len(edges) - 1):
        # A bad firm's pairs weigh 1 with the good firms below it; a good firm's, with the bad above.
        sign, other = (1, side - 1) if side % 2 else (-1, side + 1)
        masses, blur = _mass_behind(ranking, side, other, sign, width)
        for i in range(len(masses)):
            index = edges[side] + i
            slope = sign * shares[index] * masses[i]
            slopes[rows[index]] += slope
            tangent += slope * scores[index]
            total += abs(slope) / 2
        spread += blur / 2
    return PairLoss(tangent + 0.5 * width * spread, tangent, total, slopes)


@compiled
def _mass_behind(ranking: Ranking, side: int, other: int, sign: int, width: float) -> tuple[Floats, float]:
    """For each firm of a side, the smoothed share of the other side that is below it (above it, for
    sign -1); and the weighted sum of all w (1 - w).

    The window's sums are kept as distances from its moving centre, so that neither huge scores
    nor a narrow width cost precision.
    """
    edges, _, scores, shares, _ = ranking
    masses = np.empty(edges[side + 1] - edges[side])
    low = high = edges[other] if sign > 0 else edges[other + 1] - 1
    end = edges[other + 1] if sign > 0 else edges[other] - 1
    centre = behind = mass = first = second = spread = 0.0
    half = 0.5 * width
    inverse = 1.0 / width if width > 0 else 0.0
    for step in range(len(masses)):
        i = step if sign > 0 else len(masses) - 1 - step
        score = scores[edges[side] + i]
        while low != end and sign * (score - scores[low]) > half:
            behind += shares[low]
            if low == high:
                high += sign
            else:
                distance = sign * (centre - scores[low])
                mass -= shares[low]
                first -= shares[low] * distance
                second -= shares[low] * distance * distance
            low += sign
        if low == high:
            mass = first = second = 0.0
        else:
            shift = sign * (score - centre)
            second += shift * (2 * first + mass * shift)
            first += mass * shift
        centre = score
        while high != end and sign * (scores[high] - centre) < half:
            distance = sign * (centre - scores[high])
            mass += shares[high]
            first += shares[high] * distance
            second += shares[high] * distance * distance
            high += sign
        masses[i] = behind + 0.5 * mass + first * inverse
        spread += shares[edges[side] + i] * (0.25 * mass - second * inverse * inverse)
    return masses, spread


@compiled
def hinge_loss(ranking: Ranking) -> float:
    """The true, unsmoothed loss. Without slopes, one walk up through both sides of a match will do."""
    edges, _, scores, shares, _ = ranking
    total = 0.0
    for side in range(0, len(edges) - 1, 2):
        good, bad, middle, end = edges[side], edges[side + 1], edges[side + 1], edges[side + 2]
        # Of the good firms passed so far: their weight, and the weighted sum of how far below they lie.
        mass = depth = 0.0
        last = min(scores[good], scores[bad])
        while good < middle or bad < end:
            # No branch depends on the scores, since half of those would be mispredicted.
            is_good = (bad == end) | ((good < middle) & (scores[good] < scores[min(bad, end - 1)]))
            index = good if is_good else bad
            depth += mass * (scores[index] - last)
            mass += is_good * shares[index]
            total += (1 - is_good) * shares[index] * depth
            good, bad, last = good + is_good, bad + 1 - is_good, scores[index]
    return total


@compiled
def share_near_hinge(ranking: Ranking, width: float) -> float:
    """The share of pairs that lie within half of `width` from the hinge."""
    edges, _, scores, shares, _ = ranking
    total = 0.0
    for side in range(0, len(edges) - 1, 2):
        low = high = edges[side + 1]
        mass = 0.0
        for i in range(edges[side], edges[side + 1]):
            while high < edges[side + 2] and scores[high] - scores[i] < 0.5 * width:
                mass += shares[high]
                high += 1
            while low < high and scores[i] - scores[low] >= 0.5 * width:
                mass -= shares[low]
                low += 1
            if low < high:
                total += shares[i] * mass
    return total
