"""The kernel's face to Python: coefficients in, coefficients and a bound out."""

from dataclasses import dataclass, field

import numpy as np

from ratingopt.arrays import Floats, Indices
from ratingopt.errors import SolverError
from ratingopt.model.classifier import Coefficients, Shape
from ratingopt.optimize.kernel import newton, terms
from ratingopt.optimize.problem import Problem

MOST_EXPANDED_TERMS = 1200


@dataclass(frozen=True, eq=False)
class Solution:
    """A feasible model on some variables. The default is the zero model."""

    coefficients: Coefficients = field(default_factory=Coefficients.zero)
    objective: float = 1.0
    bound: float = 0.0  # no model on these variables has a lower f
    estimate: float = 0.0  # of the least f on these variables; not rigorous
    normal: Coefficients = field(default_factory=Coefficients.zero)  # the cone's multiplier
    width: float = newton.FIRST_WIDTH  # of the smoothing at the end

    @property
    def variables(self) -> Indices:
        return self.coefficients.variables

    @property
    def used(self) -> Indices:
        return self.variables[self.coefficients.sizes > 0]


class Subproblem:
    """The problem on some variables, with their terms laid out as one vector in solver units."""

    def __init__(self, problem: Problem, variables: Indices) -> None:
        self.problem = problem
        self.variables = variables
        self.columns = problem.columns[variables]
        self._units = problem.units[variables]
        self._areas = np.outer(self._units, self._units)
        # t = weights @ |theta|
        self.weights = terms.pack(1 / self._units, 1 / self._areas, problem.shape.curved)

    def pack(self, coefficients: Coefficients, power: int = 1) -> Floats:
        """theta for these coefficients. Multipliers scale the other way: their power is -1."""
        own = coefficients.on(self.variables)
        b, matrix = own.b * self._units**power, own.B * self._areas**power
        return terms.pack(b, matrix, self.problem.shape.curved)

    def unpack(self, theta: Floats, power: int = 1) -> Coefficients:
        k = len(self.variables)
        matrix = terms.unpack(theta, k) / self._areas**power
        return Coefficients(self.variables, theta[:k] / self._units**power, matrix)

    def largest_terms(self, theta: Floats) -> Indices:
        """The terms in use, or as many of the largest as dense algebra can take."""
        largest = np.argsort(-np.abs(theta), kind="stable")
        return np.sort(largest[: min(np.count_nonzero(theta), MOST_EXPANDED_TERMS)])

    def margin(self, theta: Floats) -> float:
        """1 + |q| t."""
        return float(1 - self.problem.q * (self.weights @ np.abs(theta)))


def solve(
    problem: Problem,
    variables: Indices,
    start: Solution | None = None,
    *,
    tolerance: float = 1e-4,
    cutoff: float = np.inf,
    floor: float = 0.0,
    rounds: int = 100,
) -> Solution:
    """Minimise f on `variables`, to a relative gap of `tolerance`.

    Any solution on the same columns will do as `start`, whatever its variables, q or shape. The
    solve ends early once it proves that f cannot go below `cutoff`, or once f seems to be below
    `floor`. Then, or if `rounds` run out, the gap is wider, but the objective and the bound still hold.
    """
    if not len(variables):
        return Solution(bound=1.0, estimate=1.0)
    start = start or Solution()
    part = Subproblem(problem, variables)
    theta, normal = part.pack(start.coefficients), part.pack(start.normal, -1)
    instance = newton.Instance(part.columns, problem.n_good, part.weights, -problem.q, problem.shape.cone)
    try:
        found = newton.descend(instance, theta / part.margin(theta), normal, cutoff, floor, tolerance, rounds)
    except np.linalg.LinAlgError as error:
        raise SolverError(f"The convex solver broke down on these values: {error}") from error
    # The kernel works at margin 1; f has margin 1 + |q| t.
    coefficients = part.unpack(found.theta / (2 - part.margin(found.theta)))
    multiplier = part.unpack(found.normal, -1)
    return Solution(coefficients, found.objective, found.bound, found.estimate, multiplier, found.width)


def warm_up() -> None:
    """Load the compiled code from its cache, or compile it, so that no fit's time includes that."""
    problem = Problem.build(np.array([[1.0], [0.0]]), np.array([True, False]), Shape.LINEAR, -0.1)
    solve(problem, problem.variables, rounds=0)
