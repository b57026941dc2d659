"""The compiled convex solver: the problem on given variables, without selection."""

from ratingopt.optimize.kernel.progress import SMALLEST_SCALE
from ratingopt.optimize.kernel.solver import Solution, solve, warm_up
from ratingopt.optimize.kernel.subproblem import Subproblem

__all__ = ["SMALLEST_SCALE", "Solution", "Subproblem", "solve", "warm_up"]
