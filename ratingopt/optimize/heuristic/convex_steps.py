"""Steps 1 and 3 of HA: (L), (Q) or (E) on given variables, without selection, in cvxpy.

The kernel finds where to centre the loss model. The coefficients are cvxpy's, once they have been
checked against the true f.
"""

from dataclasses import replace

import cvxpy as cp
import numpy as np
from scipy import sparse

from ratingopt.arrays import Indices
from ratingopt.errors import SolverError
from ratingopt.model.classifier import Coefficients
from ratingopt.optimize import kernel
from ratingopt.optimize.expansion import expand
from ratingopt.optimize.heuristic.loss_model import LossModel
from ratingopt.optimize.heuristic.solvers import Solvers
from ratingopt.optimize.kernel import Solution, Subproblem, terms
from ratingopt.optimize.problem import Problem
from ratingopt.optimize.result import relative_gap

# If the solver stalls, or strays to where the loss model is wrong, the model is made stiffer by these.
DAMPINGS = (0.0, 0.1, 10.0, 1e3, 1e5, 1e7, 1e9)
# How far the true f of an answer may lie above that of the centre.
LEEWAY = 1e-4
# Interior-point solvers leave about this much, relatively, in place of a zero.
DUST = 1e-6
# Up to this many terms, all are unknowns. Beyond it, those that the kernel left at zero stay there.
FEW_TERMS = 150


class ConvexStep:
    """minimise f, subject to cone * B positive semidefinite and to the directions.

    `program` is for cvxpy to solve. `b` and `B` are its expressions, in the order of `variables`.
    """

    def __init__(self, problem: Problem, centre: Solution, damping: float = 0.0) -> None:
        part = Subproblem(problem, centre.variables)
        if len(part.weights) > FEW_TERMS:
            part = Subproblem(problem, centre.used)
        start = part.pack(centre.coefficients)
        all_free = len(start) <= FEW_TERMS and not damping
        free = np.arange(len(start)) if all_free else part.largest_terms(start)
        point = start / part.margin(start)
        local = expand(part, point, free, centre.width, reach=3 * centre.width)
        hessian = local.hessian + damping * max(1.0, local.hessian.max()) * np.eye(len(free))
        loss = LossModel(replace(local, hessian=hessian), part.margin(start))

        # Only the free terms leave the centre.
        step, margin = cp.Variable(len(free)), cp.Variable()
        theta = margin * point + sparse.eye_array(len(start), format="csc")[:, free] @ step
        held = np.delete(part.weights * np.abs(point), free).sum()
        t = part.weights[free] @ cp.abs(theta[free]) + margin * held
        B = _matrix(theta, part)

        constraints = [margin == 1] if problem.q == 0 else [margin >= 1 + abs(problem.q) * t]
        if problem.shape.cone:
            constraints.append(problem.shape.cone * B >> 0)
        for row, shifts, radii in zip(*part.directions, strict=True):
            constraints.append(shifts @ theta[row] >= radii @ cp.abs(theta[row]))
        self.program = cp.Problem(cp.Minimize(loss.quadratic(step, margin)), constraints)

        units = problem.units[part.variables]
        self.variables, self.b, self.B = (
            part.variables,
            theta[: len(units)] / units,
            B / np.outer(units, units),
        )
        self._part, self._theta, self._margin = part, theta, margin

    def coefficients(self) -> Coefficients:
        """From the solved program, made exactly feasible."""
        theta = self._theta.value
        theta[np.abs(theta) < DUST * min(self._margin.value, np.abs(theta).max())] = 0
        return self._part.unpack(self._part.feasible(theta))


def state_convex(problem: Problem, variables: Indices | None = None) -> ConvexStep:
    """Step 1's program, or Step 3's on `variables`. Its loss is true only near the optimum."""
    return ConvexStep(problem, kernel.solve(problem, problem.variables if variables is None else variables))


def solve_convex(problem: Problem, centre: Solution, solvers: Solvers) -> Solution:
    """The best model on the centre's variables. The bound stays the kernel's."""
    if not centre.coefficients.norm:
        return centre
    for damping in DAMPINGS:
        step = ConvexStep(problem, centre, damping)
        try:
            solvers.solve(step.program)
        except SolverError:
            if damping == DAMPINGS[-1]:
                raise
            continue
        coefficients = step.coefficients().on(centre.variables)
        objective = problem.objective(coefficients)
        if objective < 1 and relative_gap(objective, centre.objective) <= LEEWAY:
            return replace(centre, coefficients=coefficients, objective=objective)
    raise SolverError("The conic solver gave an answer that fails the check against the true objective.")


def _matrix(theta: cp.Expression, part: Subproblem) -> cp.Expression:
    k = len(part.variables)
    first, second = part.owners()[part.n :].T
    halves = np.where(first == second, 0.5, 1 / terms.ROOT2)
    places = (first * k + second, np.arange(part.n, theta.size))
    triangle = cp.reshape(
        sparse.csr_array((halves, places), shape=(k * k, theta.size)) @ theta, (k, k), order="C"
    )
    return triangle + triangle.T
