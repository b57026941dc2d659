"""CPA, the paper's baseline. It uses neither HA nor the kernel's solver, so it is a check on both.

Drop the semidefinite constraint and solve the MILP. Add v'Bv >= 0 for each eigenvector v whose
eigenvalue is below -epsilon, and repeat. The loss enters the MILP through its tangents, as needed.
"""

from contextlib import closing
from dataclasses import replace

import numpy as np
import pyomo.environ as pyo
import pyscipopt
from pyscipopt import SCIP_PARAMSETTING, SCIP_RESULT

from ratingopt.errors import SolverError
from ratingopt.model.classifier import Coefficients
from ratingopt.optimize.exact.handler import Handler, callback
from ratingopt.optimize.exact.statement import coefficients_of, flatten, terms_of
from ratingopt.optimize.kernel import Subproblem
from ratingopt.optimize.result import Result, relative_gap
from ratingopt.optimize.watch import Watch
from ratingopt.settings import Settings

EPSILON = 1e-3
# If that leaves the gap open, smaller eigenvalues are cut too, down to what SCIP can tell from zero.
LEAST_EPSILON = 1e-6


def solve_cpa(statement: pyo.ConcreteModel, settings: Settings, watch: Watch) -> Result:
    with closing(_Planes(statement, settings.gap, watch)) as planes:
        return planes.run()


class _Planes(Handler):
    def __init__(self, statement: pyo.ConcreteModel, gap: float, watch: Watch) -> None:
        # Last of all handlers, so that it meets only points that satisfy (13) to (15).
        super().__init__(statement, gap, watch, enfopriority=-9_000_000, sepafreq=1)
        self.checked = [statement.loss]
        self.scip.setPresolve(SCIP_PARAMSETTING.OFF)
        self.scip.setHeuristics(SCIP_PARAMSETTING.OFF)
        self.scip.setSeparating(SCIP_PARAMSETTING.OFF)
        self.scip.setParams({"constraints/indicator/branchindicators": True, "limits/gap": gap / 3})
        self._terms = [self.twins[term] for term in terms_of(statement)]
        self._bound, self._nodes = 0.0, 0

    def run(self) -> Result:
        while True:
            self.scip.setParam("limits/time", min(self.watch.seconds_left, 1e20))
            self.optimize()
            self._bound = max(self._bound, self.scip.getDualbound())
            self._nodes += self.scip.getNNodes()
            status = self.scip.getStatus()
            if status in ("timelimit", "userinterrupt"):
                return self.result(self._bound, self._nodes, self.watch.stop or "time_limit")
            if status not in ("optimal", "gaplimit", "infeasible"):
                raise SolverError(f"SCIP could not solve the MILP (status: {status}).")
            cuts = []
            if self.scip.getNSols():
                self.translation.load(self.scip.getBestSol())
                cuts = self._eigenvector_cuts()
            if not cuts or relative_gap(self.objective, self._bound) <= self.gap:
                return self.result(self._bound, self._nodes, None)
            self.scip.freeTransform()
            for cut in cuts:
                self.scip.addCons(cut)

    @callback(SCIP_RESULT.DIDNOTRUN)
    def conssepalp(self, *_: object) -> int:
        return SCIP_RESULT.DIDNOTFIND if self._meets_loss() else self._add_tangent()

    @callback(SCIP_RESULT.CUTOFF)
    def consenfolp(self, *_: object) -> int:
        self._offer_repaired()
        return SCIP_RESULT.FEASIBLE if self._meets_loss() else self._add_tangent()

    @callback(SCIP_RESULT.CUTOFF)
    def consenfops(self, *_: object) -> int:
        return SCIP_RESULT.SOLVELP

    def _meets_loss(self) -> bool:
        if self.watch.stop:
            self.scip.interruptSolve()
        bound = max(self._bound, self.scip.getDualbound())
        self.watch.show(min(self.objective, 1.0), bound, self._nodes + self.scip.getNNodes())
        return self.holds(None)

    def _loaded(self) -> Coefficients:
        return coefficients_of(self.problem, np.array([term.value for term in terms_of(self.statement)]))

    def _add_tangent(self) -> int:
        """f >= the loss over the pairs that are now inside the margin."""
        share, gradient = self.problem.tangent(self._loaded(), self.statement.t.value)
        t, f = self.twins[self.statement.t], self.twins[self.statement.f]
        self.scip.addCons(f >= share * (1 - self.problem.q * t) + self._form(gradient), removable=True)
        return SCIP_RESULT.CONSADDED

    def _eigenvector_cuts(self) -> list[pyscipopt.scip.ExprCons]:
        cone = self.problem.shape.cone
        values, vectors = np.linalg.eigh(cone * self._loaded().B)
        epsilon = max(LEAST_EPSILON, min(EPSILON, -values[0] / 2))
        squares = (cone * np.outer(v, v) for v in vectors.T[values < -epsilon])
        return [
            self._form(Coefficients(self.problem.variables, 0 * values, square)) >= 0 for square in squares
        ]

    def _form(self, on: Coefficients) -> pyscipopt.Expr:
        """The sum of every coefficient times its counterpart in `on`."""
        factors = flatten(self.problem, replace(on, B=2 * on.B - np.diag(on.B.diagonal()))).tolist()
        return pyscipopt.quicksum(a * term for a, term in zip(factors, self._terms, strict=True) if a)

    def _offer_repaired(self) -> None:
        """B with its wrong eigenvalues at zero makes a true model, whose f may be the best so far."""
        self.translation.load(None)
        chosen = np.flatnonzero(
            [self.scip.getSolVal(None, self.twins[z]) > 0.5 for z in self.statement.z.values()]
        )
        found, cone = self._loaded().on(chosen).trimmed(), self.problem.shape.cone
        values, vectors = np.linalg.eigh(found.B)
        wrong = cone * values < 0
        B = found.B - (vectors[:, wrong] * values[wrong]) @ vectors[:, wrong].T
        repaired = replace(found, B=(B + B.T) / 2)
        if self.problem.rules.signs(found.variables).any():
            part = Subproblem(self.problem, found.variables)
            repaired = part.unpack(part.feasible(part.pack(repaired)))
        self.offer(repaired, chosen)
