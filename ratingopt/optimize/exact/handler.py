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
from ratingopt.optimize.exact.statement import terms_of, values_of
from ratingopt.optimize.exact.translation import Translation
from ratingopt.optimize.result import Result, cutoff_for, relative_gap
from ratingopt.optimize.watch import Watch

Verdict = dict[str, Any]
TOLERANCE = 2e-6  # a cut that is violated by less than SCIP's 1e-6 would be added for ever


def callback(on_error: int) -> Callable[[Callable[..., int]], Callable[..., Verdict]]:
    """SCIP would turn an exception into "unspecified error", so it is kept for `Handler.optimize`."""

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
    """Checks solutions against the Pyomo model, and keeps the best true model."""

    def __init__(self, statement: pyo.ConcreteModel, gap: float, watch: Watch, priority: int) -> None:
        self.statement, self.problem, self.gap, self.watch = statement, statement.problem, gap, watch
        self.translation = Translation(statement)
        self.scip, self.twins = self.translation.scip, self.translation.twins
        self.error: BaseException | None = None
        self.best: tuple[Coefficients, Indices] | None = None
        self.objective = float("inf")
        # With no constraint object: pyscipopt 6.4 frees one once too often, and a second solve crashes.
        self.scip.includeConshdlr(
            self, "bauc", "", chckpriority=-9_000_000, needscons=False, enfopriority=priority
        )

    def close(self) -> None:
        """Now, because SCIP calls back as it frees, and Python may have shut down by the time it would."""
        self.scip.freeProb()

    @property
    def cutoff(self) -> float:
        """The bound that proves the best model, with a hair to spare for rounding."""
        return cutoff_for(self.objective, 0.999 * self.gap) if self.best else float("inf")

    def offer(self, coefficients: Coefficients, chosen: Indices) -> None:
        """Keep a model if it is the best so far and SCIP finds that it meets every constraint."""
        objective = self.problem.objective(coefficients)
        if objective < self.objective and self.translation.offer(
            values_of(self.statement, coefficients, chosen)
        ):
            self.best, self.objective = (coefficients, chosen), objective

    def optimize(self) -> None:
        try:
            if self.error is None:
                self.scip.optimize()
        except Exception as error:  # pyscipopt raises nothing narrower
            self.error = self.error or SolverError(f"{error} Try --scaling robust, or a q further from zero.")
        if self.error is not None:
            raise self.error

    def result(self, bound: float, nodes: int, stop: str | None) -> Result:
        """The best model, which is also left in the Pyomo model's variables."""
        if stop and self.objective >= 1:
            raise SolverError("The search was stopped before it had found a model.")
        if self.best is None:
            raise InputError("No choice of variables meets the constraints.")
        for variable, value in values_of(self.statement, *self.best).items():
            variable.set_value(value)
        bound = min(max(bound, 0.0), self.objective)
        status = "optimal" if relative_gap(self.objective, bound) <= self.gap else stop or "heuristic"
        found = self.best[0]
        used = np.union1d(found.trimmed().variables, self.problem.rules.required)
        return Result(found.on(used), self.objective, bound, status, ("SCIP",), nodes)

    @callback(SCIP_RESULT.INFEASIBLE)
    def conscheck(self, _: object, solution: pyscipopt.scip.Solution, *__: object) -> int:
        self.translation.load(solution)
        holds = all(rule.slack() >= -TOLERANCE for rule in self.translation.external)
        return SCIP_RESULT.FEASIBLE if holds else SCIP_RESULT.INFEASIBLE

    def conslock(self, _: None, kind: int, positive: int, negative: int) -> None:
        """Without locks, SCIP would take these variables to be free to fix."""
        statement, both = self.statement, positive + negative
        for variable in (statement.f, statement.t, *terms_of(statement), *statement.z.values()):
            self.scip.addVarLocksType(self.scip.getTransformedVar(self.twins[variable]), kind, both, both)
