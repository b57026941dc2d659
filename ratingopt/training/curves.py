"""Learning each variable's curve from an additive model of the outcome.

A curve is a sum of ramps, one between each two knots of the variable's scaling by ranks:

    minimise  loss(sum over variables and ramps of slope * ramp) + stiffness * sum (slope - next slope)^2
    subject to every slope having the variable's direction

The loss is squared error in the grade for ratings, and logistic for two classes. A stiff curve is the scaling
by ranks itself, so a table of few firms keeps nearly that.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import block_diag, cholesky, solve_triangular
from scipy.optimize import nnls
from scipy.special import expit

from ratingopt.arrays import Floats
from ratingopt.model.polyline import Polyline
from ratingopt.model.scaling import TableScaling
from ratingopt.training.evidence import Evidence

# Each of these weighs as much as that many firms.
STIFFNESS = {"grades": 30.0, "classes": 9.0}
RIDGE = 1 / 80  # times the square of the number of curves, since many can overfit together
NEWTON_STEPS = 4


@dataclass(frozen=True)
class Ramps:
    """One variable's terms in the additive model. Each is turned so that its coefficient is not negative."""

    scaling: TableScaling
    evidence: Evidence
    learns_blank: bool

    @property
    def signs(self) -> Floats:
        """The direction of each ramp: 1 where the curve rises, and -1 where it falls."""
        knots, evidence = np.array(self.scaling.table.knots), self.evidence
        if evidence.turn is None:
            return np.full(len(knots) - 1, float(evidence.direction))
        top = np.abs(self.scaling.table(knots) - self.scaling.table(np.array(evidence.turn))).argmin()
        return np.where((np.arange(len(knots) - 1) < top) == evidence.peak, 1.0, -1.0)

    def terms(self, values: Floats) -> Floats:
        """Return the terms of the raw `values`, with one column for each value.

        There is a row for each ramp, then rows for a blank, a negative value and a zero that stand apart.
        """
        scaling, heights = self.scaling, np.array(self.scaling.table.values)
        on_curve = replace(scaling, zero=None, blank=None if self.learns_blank else scaling.blank)
        ramps = (on_curve.apply(values) - heights[:-1, None]).clip(0, np.diff(heights)[:, None])
        apart: list[Floats] = [-1.0 * np.isnan(values)] * self.learns_blank
        if scaling.negative is not None:
            apart.append(-(values < 0).astype(float))
        if scaling.zero is not None:
            apart += [1.0 * (values == 0), -1.0 * (values == 0)]
        return np.vstack([ramps * self.signs[:, None], *apart])

    def roughness(self, count: int) -> Floats:
        """Return the matrix, over `count` terms, that penalises changes of slope between ramps."""
        steps = np.diff(np.eye(len(self.signs), count) * self.signs[:, None], axis=0)
        return steps.T @ steps

    def learnt(self, coefficients: Floats) -> tuple[TableScaling, int]:
        """Return the scaling that the fitted `coefficients` describe, and the score's direction in it.

        The scaling rises unless it turns.
        """
        scaling, count = self.scaling, len(self.signs)
        heights = np.append(0, np.cumsum(coefficients[:count] * self.signs * np.diff(scaling.table.values)))
        knots, apart = np.array(scaling.table.knots), iter(coefficients[count:].tolist())
        curve = Polyline.through(knots, heights)
        blank = float(curve(np.array(scaling.fill))) - next(apart) if self.learns_blank else None
        negative = None if scaling.negative is None else float(heights.min()) - next(apart)
        zero = None if scaling.zero is None else float(curve(np.array(0.0))) + next(apart) - next(apart)
        effects = TableScaling(scaling.fill, curve, blank=blank, negative=negative, zero=zero)
        slopes = curve.slopes
        direction = 1 if (slopes > 0).any() else -1 if (slopes < 0).any() else self.evidence.direction
        return effects.rescaled(0.0, direction), direction


def fit_additive(
    terms: Sequence[Floats], penalties: Sequence[Floats], others: Floats, outcome: Floats, weights: Floats
) -> list[Floats]:
    """Fit the additive model, and return the coefficients, none negative, of each block of `terms`.

    `penalties` has each block's roughness matrix. `others` are free terms, such as levels.

    `outcome` is 0 or 1 for two classes, or else standardised. `weights` add up to the number of firms.
    """
    design = np.vstack([np.ones(len(outcome)), others, *terms])
    free, logistic = 1 + len(others), bool(np.isin(outcome, (0, 1)).all())
    stiffness = STIFFNESS["classes" if logistic else "grades"]
    penalty = block_diag(np.zeros((free, free)), *penalties) * stiffness + RIDGE * len(terms) ** 2 * np.eye(
        len(design)
    )
    penalty[0, 0] = 0
    share = float(np.average(outcome, weights=weights))
    fitted = np.full(len(outcome), np.log(share / (1 - share)) if logistic else 0.0)
    for _ in range(NEWTON_STEPS if logistic else 1):
        mean = expit(fitted) if logistic else fitted
        curvature = weights * (mean * (1 - mean) if logistic else 1)
        rooted = design * np.sqrt(curvature)
        upper = cholesky(rooted @ rooted.T + penalty)
        aim = solve_triangular(upper, design @ (curvature * fitted + weights * (outcome - mean)), trans="T")
        # The factor is triangular, so the free terms, which come first, can always meet their rows.
        slopes = nnls(upper[free:, free:], aim[free:], maxiter=30 * len(design))[0]
        leading = solve_triangular(upper[:free, :free], aim[:free] - upper[:free, free:] @ slopes)
        fitted = np.append(leading, slopes) @ design
    return np.split(slopes, np.cumsum([len(each) for each in terms])[:-1])
