"""What one variable shows about the outcome when it is looked at alone.

Each finding rests on a trend test in which a firm counts once, however many rows it has.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from ratingopt.arrays import Floats, Indices, Mask
from ratingopt.model.scaling import CLIP
from ratingopt.model.weighing import midranks

# Standard errors that a finding must clear. A turn and a misplaced zero are harder to defend, so need more.
CLEAR, CLEAR_TURN, CLEAR_ZERO = 2.0, 2.5, 3.0
FEWEST_NEGATIVES = 5  # firms
ENOUGH_FOR_A_JUMP = 30  # firms just below zero, from which the jump itself must be clear
MOST_NEGATIVES = 1 / 3  # of the rows; a denominator that is negative more often is no exception
FEWEST_ZEROS = 0.03  # of the rows
# A turn must raise the variable's own AUC by this much, and have this share of the rows on each side.
TURN_GAIN, TURN_SIDE = 0.02, 0.1


@dataclass(frozen=True)
class Evidence:
    """The shape that a variable's own data supports."""

    direction: int  # 1 if higher is better, -1 if it is worse
    negative_worst: bool = False  # negative values belong at the bad end
    zero_apart: bool = False  # an exact zero does not lie in line with its neighbours
    turn: float | None = None  # the value at which the effect turns round
    peak: bool = False  # the turn is the best value, and not the worst

    def __str__(self) -> str:
        words = ["increasing" if self.direction > 0 else "decreasing"]
        words += ["negatives are worst"] * self.negative_worst + ["zero stands apart"] * self.zero_apart
        if self.turn is not None:
            words.append(f"may turn, with its {'best' if self.peak else 'worst'} near {self.turn:.3g}")
        return "; ".join(words)


class Rows(NamedTuple):
    """One variable's known values in rising order, each with its outcome, weight and firm."""

    values: Floats
    quality: Floats  # the share of all rows that have a worse outcome
    weights: Floats
    firms: Indices
    indices: Indices  # among all rows

    @classmethod
    def of(cls, values: Floats, quality: Floats, weights: Floats, firms: Indices) -> "Rows":
        """Return the known `values` in rising order, with their `quality`, `weights` and `firms`."""
        known = np.flatnonzero(~np.isnan(values))
        order = known[np.argsort(values[known])]
        return cls(values[order], quality[order], weights[order], firms[order], order)

    def take(self, rows: Mask | slice) -> "Rows":
        """Return the rows that the mask or slice `rows` selects."""
        return Rows._make(each[rows] for each in self)

    @property
    def ranks(self) -> Floats:
        """The share of the weight below each value, with half of that on it."""
        return midranks(np.append(0, np.cumsum(self.values[1:] > self.values[:-1])), self.weights)

    def trend(self, feature: Floats | Mask) -> float:
        """Return the number of standard errors by which the outcome improves with `feature`."""
        products = self._centred(feature) * self._centred(self.quality) * self.weights
        by_firm = np.bincount(self.firms, products)
        spread = np.sqrt(by_firm @ by_firm)
        return float(products.sum() / spread) if spread > 1e-12 * self.weights.sum() else 0.0

    def auc_gain(self, ranks: Floats) -> float:
        """Return the AUC of `ranks` less one half: exactly for two classes, and nearly for more."""
        centred = self._centred(self.quality)
        perfect = float(self.weights @ centred**2)  # what ranks that follow the outcome would give
        return float(self.weights @ (ranks * centred) / max(2 * perfect, 1e-12))

    def _centred(self, values: Floats | Mask) -> Floats:
        return values - self.weights @ values / self.weights.sum()


def weigh_evidence(rows: Rows, stated: int = 0, negative_worst: bool = False) -> Evidence:
    """Return the shape that one variable's `rows` support.

    `stated` is the analyst's direction, or 0. It rules out a turn and a zero that stands apart.
    `negative_worst` puts negative values at the bad end whatever the rows show.
    """
    if len(rows.values) < 2:
        return Evidence(stated or 1, negative_worst)
    negatives = int(np.searchsorted(rows.values, 0))
    negative_worst = negative_worst or (stated <= 0 and _negatives_are_worst(rows, negatives, stated))
    if negative_worst and negatives < len(rows.values) - 1:
        rows = rows.take(slice(negatives, None))
    if stated:
        return Evidence(stated, negative_worst)
    zero_apart = _zero_stands_apart(rows)
    if zero_apart:
        rows = rows.take(rows.values != 0)
    ranks = rows.ranks
    gain = rows.auc_gain(ranks)
    return Evidence(1 if gain >= -1e-12 else -1, negative_worst, zero_apart, *_turn(rows, ranks, abs(gain)))


def _negatives_are_worst(rows: Rows, count: int, stated: int) -> bool:
    """A ratio whose denominator changes sign jumps at zero, from its best firms to its worst.

    So even the negative values nearest to zero must do badly. Those of growth or of net debt do not.
    """
    share = rows.weights[:count].sum() / rows.weights.sum()
    if not 0 < share <= MOST_NEGATIVES or len(np.unique(rows.firms[:count])) < FEWEST_NEGATIVES:
        return False
    below, above = rows.take(slice(count)), rows.take(slice(count, None))
    ranks = above.ranks
    # Lower must be better among the positive values, and clearly so if all the values say otherwise.
    positive, needed = above.take(above.values > 0), CLEAR * (rows.trend(rows.ranks) > 0)
    if not stated and (len(positive.values) < 2 or positive.trend(positive.ranks) >= -needed):
        return False
    nearest = below.ranks >= 0.5
    if np.average(below.quality[nearest], weights=below.weights[nearest]) >= np.average(
        above.quality, weights=above.weights
    ):
        return False
    tests = [(np.ones(count, bool), 1 / 3)]
    if len(np.unique(below.firms[nearest])) >= ENOUGH_FOR_A_JUMP:
        tests.append((nearest, min(1 / 3, max(0.1, share))))
    for negative, reach in tests:
        compared = rows.take(np.append(negative, ranks <= max(reach, ranks[0])))
        if compared.trend(compared.values >= 0) < CLEAR:
            return False
    return True


def _zero_stands_apart(rows: Rows) -> bool:
    """Whether many firms have an exact zero, and do clearly otherwise than the direction would have it."""
    zero = rows.values == 0
    share = rows.weights @ zero / rows.weights.sum()
    if not FEWEST_ZEROS <= share < 1 - TURN_SIDE:
        return False
    others = rows.take(~zero)
    ranks = others.ranks
    slope = others.trend(ranks)
    if abs(slope) < CLEAR:
        return False
    at = others.weights @ (others.values < 0) / others.weights.sum()
    for side in (others.values < 0, others.values > 0):
        compared = zero.copy()
        compared[~zero] = side & (np.abs(ranks - at) <= 0.25)
        neighbours = rows.take(compared)
        if np.sign(slope) * neighbours.trend(np.sign(neighbours.values)) < -CLEAR_ZERO:
            return True
    return False


def _turn(rows: Rows, ranks: Floats, straight: float) -> tuple[float | None, bool]:
    """The top of a parabola in the normal score, if the outcome clearly falls away on both sides of it."""
    scores = ndtri(ranks.clip(CLIP, 1 - CLIP))
    powers = np.array([np.ones(len(scores)), scores, scores**2])
    weighted = powers * rows.weights / rows.weights.sum()
    _, slope, bend = np.linalg.solve(weighted @ powers.T + 1e-9 * np.eye(3), weighted @ rows.quality)
    top = int(np.searchsorted(scores, -slope / (2 * bend))) if bend else 0
    if top == len(ranks) or not TURN_SIDE <= ranks[top] <= 1 - TURN_SIDE:
        return None, False
    rise = -np.sign(bend)  # of the outcome, on the way to the top
    for side, sign in ((rows.values <= rows.values[top], rise), (rows.values >= rows.values[top], -rise)):
        if sign * rows.take(side).trend(ranks[side]) < CLEAR_TURN:
            return None, False
    heights = np.unique(scores * (slope + bend * scores), return_inverse=True)[1]
    if rows.auc_gain(midranks(heights, rows.weights)) < straight + TURN_GAIN:
        return None, False
    return float(rows.values[top]), bool(rise > 0)
