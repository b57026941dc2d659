"""f for cvxpy, with a size set by the number of terms instead of the number of pairs.

The hinge is homogeneous, so f = margin * L(theta / margin), with margin = 1 + |q| t and L the pair
loss at margin 1. Put in L's expansion around a centre c, with s = theta - margin * c:

    f ~ margin * L(c) + g's + s'Hs / (2 * the centre's margin)
"""

from dataclasses import dataclass

import cvxpy as cp
import numpy as np

from ratingopt.arrays import Floats
from ratingopt.optimize.expansion import Expansion

# Where the tangents touch y^2 / 2. Each doubling keeps the error within a ninth.
TANGENT_POINTS = np.outer([-1, 1], 0.0125 * 2.0 ** np.arange(7)).ravel()


@dataclass(frozen=True, eq=False)
class LossModel:
    """f ~ slopes'v + |root v|^2 / 2, where v is the unknowns followed by the margin."""

    slopes: Floats
    root: Floats

    @classmethod
    def around(cls, local: Expansion, margin: float, basis: Floats) -> "LossModel":
        """For theta = basis @ unknowns."""
        step = np.column_stack([basis, -local.centre])
        slopes = local.gradient @ step
        slopes[-1] += local.value
        root = np.linalg.cholesky(local.hessian / margin).T @ step
        return cls(slopes, np.linalg.qr(root).R)

    def quadratic(self, unknowns: cp.Expression, margin: cp.Expression) -> cp.Expression:
        v = cp.hstack([unknowns, margin])
        return self.slopes @ v + cp.quad_form(v, self.root.T @ self.root, assume_PSD=True) / 2

    def piecewise_linear(
        self, unknowns: cp.Expression, margin: cp.Expression
    ) -> tuple[cp.Expression, list[cp.Constraint]]:
        """Each square is replaced by its tangents, which keeps a mixed-integer program linear."""
        v = cp.hstack([unknowns, margin])
        y, half_square = cp.Variable(len(self.root)), cp.Variable(len(self.root), nonneg=True)
        tangents = [half_square >= point * y - point**2 / 2 for point in TANGENT_POINTS]
        return self.slopes @ v + cp.sum(half_square), [y == self.root @ v, *tangents]
