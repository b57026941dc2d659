"""The MISDP, stated in Pyomo and solved by SCIP."""

from ratingopt.optimize.exact.branch_and_bound import solve_exact
from ratingopt.optimize.exact.cutting_planes import solve_cpa
from ratingopt.optimize.exact.statement import state_misdp

__all__ = ["solve_cpa", "solve_exact", "state_misdp"]
