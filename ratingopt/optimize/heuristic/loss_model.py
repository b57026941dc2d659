"""A model of f for Step 2's MILP, with a size set by the number of terms instead of the number of pairs.

The hinge is homogeneous, so f = margin * L(theta / margin), with margin = 1 + |q| t and L the pair
loss at margin 1. Put in L's expansion around a centre c, with s = theta - margin * c:

    f ~ margin * L(c) + g's + s'Hs / (2 * the centre's margin)
"""

from dataclasses import dataclass

import cvxpy as cp
import numpy as np

from ratingopt.arrays import Floats
from ratingopt.optimize.expansion import Expansion

# Where the tangents touch y^2 / 2. Doubling from one to the next keeps the error within a ninth.
TANGENT_POINTS = np.outer([-1, 1], 0.0125 * 2.0 ** np.arange(7)).ravel()


@dataclass(frozen=True, eq=False)
class LossModel:
    """f near one model.

    Parameters
    ----------
    local : The expansion of the pair loss around that model, at margin 1.
    centre_margin : That model's 1 + |q| t.
    """

    local: Expansion
    centre_margin: float

    def piecewise_linear(
        self, basis: Floats, unknowns: cp.Expression, margin: cp.Expression
    ) -> tuple[cp.Expression, list[cp.Constraint]]:
        """f as a linear objective and its constraints, with tangents in place of squares.

        Parameters
        ----------
        basis, unknowns : The expanded terms are theta = basis @ unknowns.
        margin : 1 + |q| t.
        """
        v = cp.hstack([unknowns, margin])
        to_step = np.column_stack([basis, -self.local.centre])
        # s'Hs as a sum of no more squares than there are unknowns.
        root = np.linalg.qr(np.linalg.cholesky(self.local.hessian / self.centre_margin).T @ to_step).R
        root[np.abs(root) < 1e-6 * np.abs(root).max()] = 0  # rounding noise can make the simplex cycle
        y, half_square = cp.Variable(len(root)), cp.Variable(len(root), nonneg=True)
        points = TANGENT_POINTS[:, None]
        tangents = half_square[None] >= points @ y[None] - points**2 / 2
        linear = margin * self.local.value + (self.local.gradient @ to_step) @ v
        return linear + cp.sum(half_square), [y == root @ v, tangents]
