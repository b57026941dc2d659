"""What both methods need of a SCIP constraint handler for the loss and the semidefinite constraint."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import pyomo.environ as pyo
import pyscipopt
from pyscipopt import SCIP_RESULT

from ratingopt.arrays import Indices
from ratingopt.errors import InputError, SolverError
from ratingopt.model.classifier import Coefficients
from ratingopt.optimize.exact.program import CONVEX_SIGNS, EIGENVALUE, LOSS, Program
from ratingopt.optimize.exact.translation import Translation
from ratingopt.optimize.exact.values import Values, coefficients_of, terms_of, values_of
from ratingopt.optimize.result import Result, cutoff_for, relative_gap
from ratingopt.optimize.stopping import StopCondition

Verdict = dict[str, Any]
TOLERANCE = 2e-6  # a cut that is violated by less than SCIP's 1e-6 would be added for ever


def callback(on_error: int) -> Callable[[Callable[..., int]], Callable[..., Verdict]]:
    """Return a decorator for SCIP's callbacks, which stops the solve and gives `on_error` on an exception.

    SCIP would turn an exception into "unspecified error", so it is kept for `Handler.optimize`.
    """

    def guard(method: Callable[..., int]) -> Callable[..., Verdict]:
        @functools.wraps(method)
        def guarded(self: "Handler", *arguments: object) -> Verdict:
            try:
                if self.error is None:
                    return {"result": method(self, *arguments)}
            except BaseException as error:
                self.error = error
            self.scip.interruptSolve()
            return {"result": on_error}

        return guarded

    return guard


class Handler(pyscipopt.Conshdlr):
    """Checks solutions against the external functions, and keeps the best one that SCIP accepts."""

    def __init__(
        self, model: pyo.ConcreteModel, program: Program, gap: float, stopping: StopCondition, priority: int
    ) -> None:
        self.statement, self.problem, self.program = model, model.problem, program
        self.gap, self.stopping = gap, stopping
        self.translation = Translation(program)
        self.scip, self.variables = self.translation.scip, self.translation.variables
        self.terms = [term.name for term in terms_of(model)]
        self.z = [z.name for z in model.z.values()]
        self.error: BaseException | None = None
        self.best: Values | None = None
        self.objective = float("inf")
        # With no constraint object: pyscipopt 6.4 frees one once too often, and a second solve crashes.
        self.scip.includeConshdlr(
            self, "bauc", "", chckpriority=-9_000_000, needscons=False, enfopriority=priority
        )

    def close(self) -> None:
        """Free SCIP's problem now. SCIP calls back as it frees, and Python may have shut down later."""
        self.scip.freeProb()

    @property
    def cutoff(self) -> float:
        """The bound that proves the best model, with a little to spare for rounding."""
        return cutoff_for(self.objective, 0.999 * self.gap) if self.best else float("inf")

    def coefficients(self, values: Values) -> Coefficients:
        """Return the Coefficients that `values` holds by the names of the model's variables."""
        return coefficients_of(self.problem, [values[name] for name in self.terms])

    def offer(self, coefficients: Coefficients, chosen: Indices, others: Values | None = None) -> None:
        """Keep a model if it is the best so far and SCIP finds that it meets every constraint.

        Variables that an edit has added take their values from `others`, or are zero.
        """
        values = dict(others or dict.fromkeys(self.variables, 0.0))
        values |= values_of(self.statement, coefficients, chosen)
        values |= self.function_values(values)
        objective = self.program.objective.excess(values)
        if objective < self.objective and self.translation.offer(values):
            self.best, self.objective = values, objective

    def function_values(self, values: Values) -> dict[str, float]:
        """The true value of each external function in use."""
        point, found = self.coefficients(values), {}
        if LOSS in self.variables:
            found[LOSS] = self.problem.loss(point, values["t"])
        if EIGENVALUE in self.variables:
            found[EIGENVALUE] = np.linalg.eigvalsh(self.problem.shape.cone * point.B)[0]
        return found

    def optimize(self) -> None:
        """Run SCIP, and raise any error that it or a callback met."""
        try:
            if self.error is None:
                self.scip.optimize()
        except Exception as error:  # pyscipopt raises nothing narrower
            self.error = self.error or SolverError(f"{error} Try --scaling robust, or a q further from zero.")
        if self.error is not None:
            raise self.error

    def result(self, bound: float, nodes: int, stop: str | None) -> Result:
        """The best model, which is also left in the Pyomo model's variables."""
        if stop and (self.best is None or not self.coefficients(self.best).norm):
            raise SolverError("The search was stopped before it had found a model.")
        if self.best is None:
            raise InputError("No choice of variables meets the constraints.")
        for name, variable in self.program.variables.items():
            value = self.best[name]
            variable.set_value(round(value) if variable.is_integer() else value, skip_validation=True)
        bound = min(bound, self.objective)
        status = "optimal" if relative_gap(self.objective, bound) <= self.gap else stop or "heuristic"
        found = self.coefficients(self.best)
        required = [p for p in self.problem.rules.required if self.best[self.z[p]] > 0.5]
        used = np.union1d(found.trimmed().variables, np.array(required, np.int64))
        return Result(found.on(used), self.objective, bound, status, ("SCIP",), nodes)

    @callback(SCIP_RESULT.INFEASIBLE)
    def conscheck(self, _: object, solution: pyscipopt.scip.Solution, *__: object) -> int:
        """Tell SCIP whether `solution` respects the true value of each external function."""
        values = self.translation.values(solution)
        holds = all(
            CONVEX_SIGNS[function] * (value - values[function]) <= TOLERANCE
            for function, value in self.function_values(values).items()
        )
        return SCIP_RESULT.FEASIBLE if holds else SCIP_RESULT.INFEASIBLE

    def conslock(self, _: None, kind: int, positive: int, negative: int) -> None:
        """Lock the handler's variables both ways, since SCIP would otherwise feel free to fix them."""
        both = positive + negative
        for name in ("t", *self.terms, *self.z, *(name for name in CONVEX_SIGNS if name in self.variables)):
            self.scip.addVarLocksType(self.scip.getTransformedVar(self.variables[name]), kind, both, both)
