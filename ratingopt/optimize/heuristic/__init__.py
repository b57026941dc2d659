"""The heuristic algorithm HA, stated in cvxpy."""

from ratingopt.optimize.heuristic.algorithm import fit_ha
from ratingopt.optimize.heuristic.convex_steps import ConvexStep, state_convex
from ratingopt.optimize.heuristic.solvers import require_solver

__all__ = ["ConvexStep", "fit_ha", "require_solver", "state_convex"]
