"""The kernel's face to Python: coefficients in, coefficients and a bound out."""

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ratingopt.arrays import Indices
from ratingopt.errors import SolverError
from ratingopt.model.classifier import Coefficients, Shape
from ratingopt.optimize.kernel import newton
from ratingopt.optimize.kernel.progress import FIRST_WIDTH, Goal, new_state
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
    width: float = FIRST_WIDTH  # of the smoothing at the end
    required: Indices = field(default_factory=lambda: np.zeros(0, np.int64))

    @property
    def variables(self) -> Indices:
        """The variables that the solve was free to use."""
        return self.coefficients.variables

    @cached_property
    def used(self) -> Indices:
        """The variables that count towards S: those with an effect, and the required ones."""
        return self.variables[
            (self.coefficients.sizes > 0) | (self.variables[:, None] == self.required).any(axis=1)
        ]


ZERO = Solution()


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
    """Minimise f on some variables. However early it stops, the objective and the bound hold.

    Parameters
    ----------
    problem : The table, the classifier, q and the rules.
    variables : The columns that the score may use. The required ones are always added.
    start : Any solution on the same table, whatever its variables, q or shape.
    tolerance : Stop at this relative gap.
    cutoff : Stop once it is proved that f cannot go below this.
    floor : Stop once f seems to be below this.
    rounds : Stop after this many Newton steps.
    """
    required = problem.rules.required
    variables = np.concatenate((required[(required[:, None] != variables).all(axis=1)], variables))
    if not len(variables):
        return Solution(bound=1.0, estimate=1.0)
    start, part, cone = start or ZERO, Subproblem(problem, variables), problem.shape.cone
    theta = part.pack(start.coefficients)
    normal = part.pack(start.normal, -1) if cone else np.zeros(len(theta))
    weights = part.weights if problem.q else np.ones(len(theta))  # at q = 0, units must not matter
    typical_weight = math.exp(np.log(weights).sum() / len(weights))
    instance = newton.Instance(
        part.design, problem.pairs, part.directions, weights, typical_weight, -problem.q, cone
    )
    goal, state = Goal(float(tolerance), float(cutoff), float(floor), rounds), new_state()
    try:
        theta, normal = newton.descend(instance, theta / part.margin(theta), normal, goal, state)
    except np.linalg.LinAlgError as error:
        raise SolverError(f"The convex solver broke down on these values: {error}") from error
    objective, bound, estimate, width = (
        float(state[name]) for name in ("objective", "bound", "estimate", "width")
    )
    # The kernel works at margin 1; f has margin 1 + |q| t.
    coefficients = part.unpack(theta / (2 - part.margin(theta)))
    multiplier = part.unpack(normal, -1) if cone else ZERO.normal
    return Solution(coefficients, objective, min(bound, objective), estimate, multiplier, width, required)


def warm_up() -> None:
    """Load the compiled code from its cache, or compile it, so that no fit's time includes that."""
    problem = Problem.build(np.array([[1.0], [0.0]]), np.array([True, False]), Shape.LINEAR, -0.1)
    solve(problem, problem.variables, rounds=0)
