"""The one place that calls a solver through cvxpy, always by name."""

import warnings
from importlib import import_module
from typing import Any

import cvxpy as cp

from ratingopt.errors import InputError, SolverError, option

# Limits are counts and solvers get one thread, so that a result never depends on machine load.
NODE_BUDGET = 2000
OPTIONS: dict[str, dict[str, Any]] = {
    # On some sparse B, Clarabel 0.11's chordal decomposition loops until memory runs out.
    cp.CLARABEL: {"direct_solve_method": "faer", "max_threads": 1, "chordal_decomposition_enable": False},
    cp.SCS: {"eps": 1e-6, "max_iters": 5000},
    # The tree is small, and these heuristics would take longer than the tree.
    cp.HIGHS: {
        "parallel": "off",  # "threads" would fail once anything else in the process had run HiGHS
        "mip_max_nodes": NODE_BUDGET,
        "mip_rel_gap": 1e-4,
        "mip_heuristic_effort": 0.0,
        "mip_heuristic_run_rins": False,
        "mip_heuristic_run_rens": False,
        "mip_heuristic_run_root_reduced_cost": False,
        "mip_heuristic_run_feasibility_jump": False,
        "mip_allow_restart": False,
        "mip_pscost_minreliable": 0,
    },
    cp.MOSEK: {"mosek_params": {"MSK_IPAR_NUM_THREADS": 1, "MSK_IPAR_MIO_MAX_NUM_BRANCHES": NODE_BUDGET}},
}
# An interior-point step costs the sixth power of the cone's order, so large cones go to SCS.
LARGEST_INTERIOR_POINT_CONE = 40
HIGHS_FEASIBLE = 2


class Solvers:
    """Solves cvxpy programs, and remembers in `used` which solvers ran.

    Parameters
    ----------
    choice : "free" for Clarabel, SCS and HiGHS, or "mosek".
    """

    def __init__(self, choice: str) -> None:
        require_solver(choice, conic=False)
        self._choice = choice
        self.used: list[str] = []
        # cvxpy lets MOSEK's own errors through.
        self._failures = (cp.SolverError, *([import_module("mosek").Error] if choice == "mosek" else []))

    def solve(self, program: cp.Problem) -> None:
        """Leave a feasible point in the variables of `program`, or raise a SolverError."""
        name = self._name_for(program)
        try:
            with warnings.catch_warnings():
                # Callers check every answer against the true f.
                warnings.filterwarnings("ignore", "Solution may be inaccurate")
                program.solve(solver=name, **OPTIONS[name])
        except self._failures as error:
            raise SolverError(f"{name} failed on this problem: {error}") from error
        if program.status in (cp.INFEASIBLE, cp.INFEASIBLE_INACCURATE):
            raise SolverError(f"{name} found that the constraints are infeasible: no model meets them all.")
        answered = program.status in cp.settings.SOLUTION_PRESENT
        if answered and name == cp.HIGHS:
            # At a limit with no incumbent, HiGHS hands back zeros.
            answered = program.solver_stats.extra_stats.primal_solution_status == HIGHS_FEASIBLE
        if not answered:
            raise SolverError(f"{name} found no solution (status: {program.status}).")
        self.record(name)

    def record(self, name: str) -> None:
        """Note that the solver called `name` decided a step."""
        if name not in self.used:
            self.used.append(name)

    def _name_for(self, program: cp.Problem) -> str:
        if self._choice == "mosek":
            return cp.MOSEK
        if program.is_mixed_integer():
            return cp.HIGHS
        orders = [rule.shape[0] for rule in program.constraints if isinstance(rule, cp.PSD)]
        return cp.SCS if max(orders, default=0) > LARGEST_INTERIOR_POINT_CONE else cp.CLARABEL


def require_solver(choice: str, conic: bool = True) -> None:
    """Raise an InputError unless the solver can run. cvxpy lists MOSEK once installed, licensed or not.

    Parameters
    ----------
    choice : "free" or "mosek".
    conic : Whether (E) may be solved, for which MOSEK licenses a feature of its own.
    """
    if choice not in ("free", "mosek"):
        raise InputError(f"The solver must be 'free' or 'mosek', not {choice!r}.")
    if choice == "free":
        return
    try:
        import mosek
    except ImportError:
        raise InputError(
            f"MOSEK is not installed. Run 'pip install mosek', or leave out {option('solver')} mosek."
        ) from None
    try:
        with mosek.Env() as environment:
            environment.checkoutlicense(mosek.feature.pts)
            if conic:
                environment.checkoutlicense(mosek.feature.pton)
    except mosek.Error as error:
        raise InputError(
            f'MOSEK has no valid licence, and says "{error}". '
            f"Add mosek.lic, or leave out {option('solver')} mosek."
        ) from None
