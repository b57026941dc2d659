"""Steps 1 and 3 of HA in cvxpy: (L), (Q) or (E) on given variables, without selection.

    minimise    sum over groups of share * max(0, 1 + |q| t - the group's mean of r_i - r_j)
    subject to  t >= sum|b_p| + sum|B_pq|
                (L) B = 0,   (Q) B symmetric,   or (E) cone * B positive semidefinite

With a group for each pair this is the paper's program. With fewer it is a relaxation, so its value is
a lower bound. Groups are split until the true f of the answer meets that bound.
"""

from collections.abc import Iterable

import cvxpy as cp
import numpy as np
from scipy import sparse

from ratingopt.arrays import Indices
from ratingopt.errors import InputError, SolverError
from ratingopt.model.classifier import Coefficients
from ratingopt.optimize import kernel
from ratingopt.optimize.heuristic.pair_groups import PairGroups
from ratingopt.optimize.heuristic.solvers import Solvers
from ratingopt.optimize.kernel import Subproblem, terms
from ratingopt.optimize.problem import Problem
from ratingopt.optimize.result import relative_gap

TOLERANCE = 1e-4  # how far the true f may lie above the program's value, relatively
# Interior-point solvers leave about this much, relatively, in place of a zero.
ROUNDING = 1e-6
# Pairs near the hinge that start in a group of their own: this many, and one for each term in use.
NEAR_PAIRS = 120
# Memory sets these limits: each pair takes two bytes, and each group eight for every row.
MOST_PAIRS = 200_000_000
MOST_ROWS = 20_000
MOST_GROUPS = 10_000
MOST_ROUNDS = 100


class ConvexStep:
    """The convex program on some variables. `state_convex` makes one.

    Parameters
    ----------
    problem : The table, the classifier, q and the rules.
    guess : Its variables are the program's. Its values only decide how the pairs are first grouped.
    solvers : What solves the program.
    free : The indices of the terms that may differ from zero, in the kernel's order. By default all may.

    Attributes
    ----------
    variables : Columns of the table, in the order of `b` and `B`.
    b, B, effects, t : cvxpy expressions to write constraints on. `effects` are those of the indicators.
    bound : After `solve`, the program's value. No model that meets the constraints has a lower f.
    """

    def __init__(
        self, problem: Problem, guess: Coefficients, solvers: Solvers, free: Indices | None = None
    ) -> None:
        self._part = part = Subproblem(problem, guess.variables)
        self._solvers, self.variables, self.bound = solvers, guess.variables, 0.0
        start = part.pack(guess)
        free = np.arange(len(start)) if free is None else free
        self._features = part.features(free)
        near = NEAR_PAIRS + int(np.count_nonzero(start))
        self._groups = PairGroups(problem.pairs, part.scores(start), part.margin(start), near)
        self._program: cp.Problem | None = None

        # theta holds the free entries of b and B, in units that keep the solver's numbers near 1.
        self._theta, sizes, self._t = cp.Variable(len(free)), cp.Variable(len(free)), cp.Variable()
        self._to_all_terms = sparse.eye_array(len(start), format="csc")[:, free]
        self.b, B, self.effects = _unpack(part, self._to_all_terms, self._theta)
        self.B = B / np.outer(problem.units[self.variables], problem.units[self.variables])
        self.t = part.weights[free] @ cp.abs(self._theta)

        self._constraints = [self._theta <= sizes, -self._theta <= sizes]
        self._constraints.append(self._t == part.weights[free] @ sizes)
        if problem.shape.cone:
            self._constraints.append(problem.shape.cone * B >> 0)  # (E)
        slopes, swings = part.direction_matrices()
        if len(slopes):
            self._constraints.append(slopes[:, free] @ self._theta >= swings[:, free] @ sizes)

    def _grouped_loss(self) -> cp.Expression:
        shares, differences = self._groups.means(self._features)
        return shares @ cp.pos(1 + abs(self._part.problem.q) * self._t - differences @ self._theta)

    def solve(self, constraints: Iterable[cp.Constraint] = ()) -> float:
        """Minimise the true f, and return it. `coefficients` then gives the model.

        Parameters
        ----------
        constraints : Convex cvxpy constraints on `b`, `B`, `effects` and `t`. They hold for this call only.
        """
        if not self.converge(list(constraints), TOLERANCE, MOST_ROUNDS):
            raise SolverError(
                f"The cvxpy program did not converge: f is {self._objective():.6f}, "
                f"and its bound is {self.bound:.6f}."
            )
        return self._objective()

    def converge(self, constraints: list[cp.Constraint], tolerance: float, rounds: int) -> bool:
        """Solve and split the groups by turns. Returns whether the true f has met the bound.

        Parameters
        ----------
        constraints : As for `solve`.
        tolerance : How far f may lie above the bound, relatively.
        rounds : The most programs to solve.
        """
        for _ in range(rounds):
            self._program = cp.Problem(cp.Minimize(self._grouped_loss()), self._constraints + constraints)
            self._solvers.solve(self._program)
            self.bound = float(self._program.value)
            if relative_gap(self._objective(), self.bound) <= tolerance:
                return True
            scores, margin = self._features @ self._theta.value, 1 - self._part.problem.q * self._t.value
            if self._groups.count > MOST_GROUPS or not self._groups.split(scores, float(margin)):
                break
        return False

    @property
    def program(self) -> cp.Problem:
        """The cvxpy problem with which `solve` ended. Its groups suit that optimum, and no other."""
        if self._program is None:
            self.solve()
        assert self._program is not None
        return self._program

    def coefficients(self) -> Coefficients:
        """The solved model, cleared of the solver's rounding so that it has the shape and the directions."""
        if self._theta.value is None:
            raise SolverError("The step has no solution. Call its solve method first.")
        theta = self._to_all_terms @ self._theta.value
        theta[np.abs(theta) < ROUNDING * min(self._part.margin(theta), np.abs(theta).max())] = 0
        return self._part.unpack(self._part.feasible(theta))

    def _objective(self) -> float:
        return self._part.problem.objective(self.coefficients())


def state_convex(
    problem: Problem,
    variables: Indices | None = None,
    *,
    guess: Coefficients | None = None,
    solver: str = "free",
) -> ConvexStep:
    """State Step 1 of HA in cvxpy, or Step 3 if `variables` are given.

    Parameters
    ----------
    problem : The table, the classifier, q and the rules.
    variables : The columns that the score may use. By default all; required ones are always added.
    guess : A model around which the pairs are first grouped. By default the kernel finds one.
        A poor guess costs time, and does not change the optimum.
    solver : "free" or "mosek".
    """
    if problem.pairs.size > MOST_PAIRS or len(problem.classes) > MOST_ROWS:
        raise InputError(
            f"The cvxpy program takes {MOST_ROWS:,} rows and {MOST_PAIRS:,} pairs, and this table has "
            f"{len(problem.classes):,} and {problem.pairs.size:,}. "
            f"State it on problem.sampled({MOST_ROWS // 2}, seed=0)."
        )
    wanted = problem.variables if variables is None else np.asarray(variables, np.int64)
    guess = guess or kernel.solve(problem, wanted).coefficients
    order = np.append(wanted, np.setdiff1d(problem.rules.required, wanted))
    return ConvexStep(problem, guess.on(order), Solvers(solver))


def _unpack(
    part: Subproblem, to_all_terms: sparse.csc_array, theta: cp.Variable
) -> tuple[cp.Expression, cp.Expression, cp.Expression]:
    """b, B and the effects. B is in the solver's units, and the others in the table's."""
    count = len(part.variables)
    linear = (sparse.diags_array(1 / part.units) @ to_all_terms[: part.n]) @ theta
    first, second = part.owners()[part.n :].T
    halves = np.tile(np.where(first == second, 0.5, 1 / terms.ROOT2), 2)
    entries = np.append(first * count + second, second * count + first)
    sources = np.tile(np.arange(part.n, len(part.weights)), 2)
    to_matrix = sparse.csr_array((halves, (entries, sources)), shape=(count**2, len(part.weights)))
    B = cp.reshape((to_matrix @ to_all_terms) @ theta, (count, count), order="C")
    return linear[:count], B, linear[count:]
