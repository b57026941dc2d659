"""The kernel's face to Python: coefficients in, coefficients and a bound out."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ratingopt.arrays import Indices
from ratingopt.errors import SolverError
from ratingopt.model.classifier import Coefficients, Shape
from ratingopt.optimize.kernel import newton
from ratingopt.optimize.kernel.subproblem import Subproblem
from ratingopt.optimize.problem import Problem


@dataclass(frozen=True, eq=False)
class Solution:
    """A feasible model on some variables. The default is the zero model."""

    coefficients: Coefficients = field(default_factory=Coefficients.zero)
    objective: float = 1.0
    bound: float = 0.0  # no model on these variables has a lower f
    estimate: float = 0.0  # of the least f on these variables; not rigorous
    normal: Coefficients = field(default_factory=Coefficients.zero)  # the cone's multiplier
    width: float = newton.FIRST_WIDTH  # of the smoothing at the end
    required: Indices = field(default_factory=lambda: np.zeros(0, np.int64))

    @property
    def variables(self) -> Indices:
        return self.coefficients.variables

    @cached_property
    def used(self) -> Indices:
        """The variables that take a place under S: those with an effect, and the required ones."""
        return self.variables[
            (self.coefficients.sizes > 0) | (self.variables[:, None] == self.required).any(axis=1)
        ]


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
    """Minimise f on `variables` and the required ones, to a relative gap of `tolerance`.

    Any solution on the same columns will do as `start`, whatever its variables, q or shape. The
    solve ends early once it proves that f cannot go below `cutoff`, or once f seems to be below
    `floor`. Then, or if `rounds` run out, the gap is wider, but the objective and the bound still hold.
    """
    required = problem.rules.required
    variables = np.append(required[(required[:, None] != variables).all(axis=1)], variables)
    if not len(variables):
        return Solution(bound=1.0, estimate=1.0)
    start = start or Solution()
    part = Subproblem(problem, variables)
    theta, normal = part.pack(start.coefficients), part.pack(start.normal, -1)
    weights = part.weights if problem.q else np.ones(len(theta))  # at q = 0, units must not matter
    instance = newton.Instance(
        part.columns, part.k, problem.pairs, weights, -problem.q, problem.shape.cone, part.directions
    )
    try:
        found = newton.descend(instance, theta / part.margin(theta), normal, cutoff, floor, tolerance, rounds)
    except np.linalg.LinAlgError as error:
        raise SolverError(f"The convex solver broke down on these values: {error}") from error
    # The kernel works at margin 1; f has margin 1 + |q| t.
    coefficients = part.unpack(found.theta / (2 - part.margin(found.theta)))
    multiplier = part.unpack(found.normal, -1)
    return Solution(
        coefficients, found.objective, found.bound, found.estimate, multiplier, found.width, required
    )


def warm_up() -> None:
    """Load the compiled code from its cache, or compile it, so that no fit's time includes that."""
    problem = Problem.build(np.array([[1.0], [0.0]]), np.array([True, False]), Shape.LINEAR, -0.1)
    solve(problem, problem.variables, rounds=0)
