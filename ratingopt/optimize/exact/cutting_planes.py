"""CPA, the paper's baseline. It uses neither HA nor the kernel's solver, so it is a check on both.

Drop the semidefinite constraint and solve the MILP. Add v'Bv >= 0 for each eigenvector v whose
eigenvalue is below -epsilon, and repeat. The loss enters the MILP through its tangents. SCIP takes
both kinds of cut as it goes, in place of starting the MILP again after each.
"""

from contextlib import closing
from dataclasses import replace

import numpy as np
import pyomo.environ as pyo
import pyscipopt
from pyscipopt import SCIP_PARAMSETTING, SCIP_RESULT

from ratingopt.arrays import Indices
from ratingopt.errors import SolverError
from ratingopt.model.classifier import Coefficients
from ratingopt.optimize.exact.handler import TOLERANCE, Handler, callback
from ratingopt.optimize.exact.statement import coefficients_of, flatten, terms_of
from ratingopt.optimize.kernel import Subproblem
from ratingopt.optimize.result import Result
from ratingopt.optimize.watch import Watch
from ratingopt.settings import Settings

# Inside the tree, a point is cut only if it is this far off. A solution must meet SCIP's own tolerance.
EPSILON = 1e-3
PARAMETERS = {
    "constraints/indicator/branchindicators": True,
    # The bound stays at zero for the first hundreds of cuts, which SCIP would take for a stall.
    "separating/maxstallroundsroot": -1,
    "separating/maxstallrounds": -1,
}


def solve_cpa(statement: pyo.ConcreteModel, settings: Settings, watch: Watch) -> Result:
    with closing(_Planes(statement, settings.gap, watch)) as planes:
        return planes.run()


class _Planes(Handler):
    def __init__(self, statement: pyo.ConcreteModel, gap: float, watch: Watch) -> None:
        # Last of all handlers to enforce, so that it meets only points that satisfy (13) to (15).
        super().__init__(statement, gap, watch, priority=-9_000_000)
        self.scip.setPresolve(SCIP_PARAMSETTING.OFF)
        self.scip.setHeuristics(SCIP_PARAMSETTING.OFF)
        self.scip.setSeparating(SCIP_PARAMSETTING.OFF)
        self.scip.setParams(PARAMETERS | {"constraints/bauc/sepafreq": 1, "limits/gap": 0.99 * gap})
        self._terms = [self.twins[term] for term in terms_of(statement)]

    def run(self) -> Result:
        self.scip.setParam("limits/time", min(self.watch.seconds_left, 1e20))
        self.optimize()
        status = self.scip.getStatus()
        stopped = status in ("timelimit", "userinterrupt")
        if not stopped and status not in ("optimal", "gaplimit", "infeasible"):
            raise SolverError(f"SCIP could not solve the MILP (status: {status}).")
        stop = (self.watch.stop or "time_limit") if stopped else None
        bound, nodes = self.scip.getDualbound(), self.scip.getNNodes()
        if self.scip.getNSols():
            last = self._repaired(self.scip.getBestSol())
            self.scip.freeTransform()  # a solved problem takes no more solutions
            self.offer(*last)
        return self.result(bound, nodes, stop)

    @callback(SCIP_RESULT.DIDNOTRUN)
    def conssepalp(self, *_: object) -> int:
        return self._cut(EPSILON) or SCIP_RESULT.DIDNOTFIND

    @callback(SCIP_RESULT.CUTOFF)
    def consenfolp(self, *_: object) -> int:
        self.offer(*self._repaired(None))
        return self._cut(TOLERANCE) or SCIP_RESULT.FEASIBLE

    @callback(SCIP_RESULT.CUTOFF)
    def consenfops(self, *_: object) -> int:
        return SCIP_RESULT.SOLVELP

    def _cut(self, epsilon: float) -> int | None:
        """Cut off the LP's point, if it is further than epsilon from the loss or the cone."""
        if self.watch.stop:
            self.scip.interruptSolve()
        self.watch.show(min(self.objective, 1.0), max(self.scip.getDualbound(), 0.0), self.scip.getNNodes())
        problem, statement, point = self.problem, self.statement, self._point(None)

        values, vectors = np.linalg.eigh(problem.shape.cone * point.B)
        squares = (problem.shape.cone * np.outer(v, v) for v in vectors.T[values < -epsilon])
        cuts = [self._form(Coefficients(problem.variables, 0 * values, square)) >= 0 for square in squares]
        if problem.loss(point, statement.t.value) > statement.f.value + epsilon:
            share, gradient = problem.tangent(point, statement.t.value)
            t, f = self.twins[statement.t], self.twins[statement.f]
            cuts.append(f >= share * (1 - problem.q * t) + self._form(gradient))
        for cut in cuts:
            self.scip.addCons(cut, removable=True, propagate=False)
        return SCIP_RESULT.CONSADDED if cuts else None

    def _point(self, solution: pyscipopt.scip.Solution | None) -> Coefficients:
        self.translation.load(solution)
        return coefficients_of(self.problem, np.array([term.value for term in terms_of(self.statement)]))

    def _form(self, on: Coefficients) -> pyscipopt.Expr:
        """The sum of every coefficient times its counterpart in `on`."""
        factors = flatten(self.problem, replace(on, B=2 * on.B - np.diag(on.B.diagonal()))).tolist()
        return pyscipopt.quicksum(a * term for a, term in zip(factors, self._terms, strict=True) if a)

    def _repaired(self, solution: pyscipopt.scip.Solution | None) -> tuple[Coefficients, Indices]:
        """A true model near a point of the MILP, and its chosen variables."""
        z = [self.scip.getSolVal(solution, self.twins[each]) for each in self.statement.z.values()]
        part = Subproblem(self.problem, np.flatnonzero(np.round(z)))
        if not len(part.variables):
            return Coefficients.zero(), part.variables
        return part.unpack(part.feasible(part.pack(self._point(solution)))), part.variables
