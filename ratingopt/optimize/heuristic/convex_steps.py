"""Steps 1 and 3 of HA: (L), (Q) or (E) on given variables, without selection, in cvxpy.

The kernel finds where to centre the loss model. The coefficients are cvxpy's, once they have been
checked against the true f.
"""

from dataclasses import replace

import cvxpy as cp
import numpy as np
from scipy import sparse

from ratingopt.arrays import Floats, Indices
from ratingopt.errors import SolverError
from ratingopt.optimize.expansion import expand
from ratingopt.optimize.heuristic.loss_model import LossModel
from ratingopt.optimize.heuristic.solvers import Solvers
from ratingopt.optimize.kernel import Solution, Subproblem, terms
from ratingopt.optimize.kernel.cone import into_cone
from ratingopt.optimize.problem import Problem
from ratingopt.optimize.result import relative_gap

# If the solver stalls, or strays to where the loss model is wrong, the model is made stiffer by these.
DAMPINGS = (0.0, 0.1, 10.0, 1e3, 1e5)
# How far the true f of an answer may lie above that of the centre.
LEEWAY = 1e-4
# Interior-point solvers leave about this much, relatively, in place of a zero.
DUST = 1e-6
# Up to this many terms, all are unknowns. Beyond it, those that the kernel left at zero stay there.
FEW_TERMS = 150


def solve_convex(problem: Problem, centre: Solution, solvers: Solvers) -> Solution:
    """The best model on the centre's variables. The bound stays the kernel's."""
    if not len(centre.used):
        return centre
    part = Subproblem(problem, centre.variables)
    if len(part.weights) > FEW_TERMS:
        part = Subproblem(problem, centre.used)
    start = part.pack(centre.coefficients)
    margin = part.margin(start)

    for damping in DAMPINGS:
        all_free = len(start) <= FEW_TERMS and not damping
        free = np.arange(len(start)) if all_free else part.largest_terms(start)
        local = expand(part, start / margin, free, centre.width, reach=3 * centre.width)
        hessian = local.hessian + damping * max(1.0, local.hessian.max()) * np.eye(len(free))
        loss = LossModel(replace(local, hessian=hessian), margin)
        try:
            theta = _minimise(part, loss, free, start / margin, solvers)
        except SolverError:
            if damping == DAMPINGS[-1]:
                raise
            continue
        theta[np.abs(theta) < DUST * min(margin, np.abs(theta).max())] = 0
        theta = into_cone(theta, len(part.variables), problem.shape.cone)
        coefficients = part.unpack(theta).on(centre.variables)
        objective = problem.objective(coefficients)
        if objective < 1 and relative_gap(objective, centre.objective) <= LEEWAY:
            return replace(centre, coefficients=coefficients, objective=objective)
    raise SolverError("The conic solver gave an answer that fails the check against the true objective.")


def _minimise(part: Subproblem, loss: LossModel, free: Indices, centre: Floats, solvers: Solvers) -> Floats:
    """minimise f, subject to cone * B positive semidefinite. Only the `free` terms leave the centre."""
    problem = part.problem
    step, margin = cp.Variable(len(free)), cp.Variable()
    theta = margin * centre[free] + step
    held = centre.copy()
    held[free] = 0

    t = cp.norm1(cp.multiply(part.weights[free], theta)) + margin * (part.weights @ np.abs(held))
    constraints = [margin == 1] if problem.q == 0 else [margin >= 1 + abs(problem.q) * t]
    if problem.shape.cone:
        k = len(part.variables)
        B = _matrix(step, free, k) + margin * terms.unpack(centre, k)
        constraints.append(problem.shape.cone * B >> 0)
    solvers.solve(cp.Problem(cp.Minimize(loss.quadratic(step, margin)), constraints))

    answer = margin.value * centre
    answer[free] += step.value
    return answer


def _matrix(step: cp.Variable, free: Indices, k: int) -> cp.Expression:
    """The step's part of B."""
    first, second = (factor[free] for factor in terms.factors(k))
    own = np.flatnonzero(second < k)
    halves = np.where(first[own] == second[own], 0.5, 1 / terms.ROOT2)
    spread = sparse.csr_array((halves, (first[own] * k + second[own], own)), shape=(k * k, len(free)))
    triangle = cp.reshape(spread @ step, (k, k), order="C")
    return triangle + triangle.T
