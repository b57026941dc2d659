"""The four methods behind one call."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib import import_module
from typing import TYPE_CHECKING

from numba.core import event
from threadpoolctl import threadpool_limits

from ratingopt.optimize import kernel
from ratingopt.optimize.local.search import fit_local
from ratingopt.optimize.problem import Problem
from ratingopt.optimize.result import Result
from ratingopt.optimize.stopping import StopCondition
from ratingopt.runtime.jit import CompileNotice
from ratingopt.settings import Settings

if TYPE_CHECKING:
    from pyomo.environ import ConcreteModel

log = logging.getLogger(__name__)

EXACT = Settings(method="exact")


@contextmanager
def solvers_ready(settings: Settings) -> Iterator[None]:
    """A context for fits. It loads what the method needs, so that no fit's time includes that.

    Parameters
    ----------
    settings : Its `method`, `solver` and `classifier` are used.
    """
    if settings.method == "ha":
        from ratingopt.optimize.heuristic import require_solver  # cvxpy takes a second to load

        require_solver(settings.solver, conic=settings.classifier not in ("linear", "quadratic"))
    with event.install_listener("numba:compile", CompileNotice()):
        kernel.warm_up()
    if settings.method in ("exact", "cpa"):
        import_module("ratingopt.optimize.exact")  # Pyomo and SCIP take most of a second
    # One BLAS thread keeps sums in one order on any machine, and is the faster at these sizes.
    with threadpool_limits(1):
        yield


def fit_problem(problem: Problem, settings: Settings) -> Result:
    """Find the model. Call it inside `solvers_ready`.

    Parameters
    ----------
    problem : The table, the classifier, q and the rules.
    settings : Its `method` chooses among local, ha, exact and cpa, and its `max_variables` is S.
    """
    if settings.method == "local":
        return fit_local(problem, settings)
    if settings.method == "ha":
        from ratingopt.optimize.heuristic import fit_ha

        return fit_ha(problem, settings)
    from ratingopt.optimize.exact import state_misdp

    return solve_misdp(state_misdp(problem, settings.max_variables), settings)


def solve_misdp(statement: "ConcreteModel", settings: Settings = EXACT) -> Result:
    """Solve a model from `state_misdp` as it has been edited, or refuse an edit by its name.

    Parameters
    ----------
    statement : The Pyomo model. Its variables hold the solution afterwards.
    settings : Its `method` chooses CPA or else the exact method. `gap`, `time_limit` and `jobs` are used.
    """
    from ratingopt.optimize.exact import solve_cpa, solve_exact

    settings = settings if settings.method == "cpa" else replace(settings, method="exact")
    with solvers_ready(settings), StopCondition(settings.time_limit) as stopping:
        if settings.method == "cpa":
            return solve_cpa(statement, settings, stopping)
        start = fit_local(statement.problem, replace(settings, max_variables=statement.size))
        log.info("Proving")
        result = solve_exact(statement, settings, stopping, start)
        return replace(result, solvers=start.solvers + result.solvers)
