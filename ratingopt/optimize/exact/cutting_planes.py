"""CPA, the paper's baseline. It uses neither HA nor the kernel's solver, so it is a check on both.

Drop the semidefinite constraint and solve the MILP. Add v'Bv >= 0 for each eigenvector v whose
eigenvalue is below -epsilon, and repeat. The loss enters the MILP through its tangents. SCIP takes
both kinds of cut as it goes, in place of starting the MILP again after each.

Every other row reaches SCIP as it stands, so this method solves a model however it was edited.
"""

from contextlib import closing
from dataclasses import replace

import numpy as np
import pyomo.environ as pyo
import pyscipopt
from pyscipopt import SCIP_PARAMSETTING, SCIP_RESULT

from ratingopt.errors import InputError, SolverError
from ratingopt.model.classifier import Coefficients
from ratingopt.optimize.exact.handler import TOLERANCE, Handler, callback
from ratingopt.optimize.exact.program import EIGENVALUE, LOSS, Program, Row
from ratingopt.optimize.exact.values import Values, flatten
from ratingopt.optimize.kernel import SMALLEST_SCALE, Subproblem
from ratingopt.optimize.result import Result
from ratingopt.optimize.stopping import StopCondition
from ratingopt.settings import Settings

# Inside the tree, a point is cut only if it is this far off. A solution must meet SCIP's own tolerance.
EPSILON = 1e-3
NEGLIGIBLE = 1e-9  # SCIP's own zero
PARAMETERS = {
    "constraints/indicator/branchindicators": True,
    # The bound stays at zero for the first hundreds of cuts, which SCIP would take for a stall.
    "separating/maxstallroundsroot": -1,
    "separating/maxstallrounds": -1,
}


def solve_cpa(
    model: pyo.ConcreteModel, settings: Settings, stopping: StopCondition, start: Result | None = None
) -> Result:
    """Solve a model from `state_misdp` by cutting planes.

    Parameters
    ----------
    model : The model, with any edits.
    settings : Its `gap` is used.
    stopping : What stops the search early.
    start : A first incumbent, which is used if the model allows it.
    """
    with closing(_CuttingPlanes(model, Program(model), settings.gap, stopping)) as planes:
        if start:
            planes.offer(start.coefficients, start.coefficients.variables)
        return planes.run()


class _CuttingPlanes(Handler):
    def __init__(
        self, model: pyo.ConcreteModel, program: Program, gap: float, stopping: StopCondition
    ) -> None:
        # Last of all handlers to enforce, so that it meets only points that satisfy (13) to (15).
        super().__init__(model, program, gap, stopping, priority=-9_000_000)
        self.scip.setParams({"limits/gap": 0.99 * gap, "limits/absgap": 0.99 * gap * SMALLEST_SCALE})
        if {LOSS, EIGENVALUE} & self.variables.keys():
            self.scip.setPresolve(SCIP_PARAMSETTING.OFF)
            self.scip.setHeuristics(SCIP_PARAMSETTING.OFF)
            self.scip.setSeparating(SCIP_PARAMSETTING.OFF)
            self.scip.setParams(PARAMETERS)
        self.scip.setParam("constraints/bauc/sepafreq", 1)

    def run(self) -> Result:
        self.scip.setParam("limits/time", min(self.stopping.seconds_left, 1e20))
        self.optimize()
        status = self.scip.getStatus()
        if status in ("unbounded", "inforunbd"):
            raise InputError(f"{self.program.objective.name} has no least value. Give its variables bounds.")
        stopped = status in ("timelimit", "userinterrupt")
        if not stopped and status not in ("optimal", "gaplimit", "infeasible"):
            raise SolverError(f"SCIP could not solve the MILP (status: {status}).")
        stop = (self.stopping.status or "time_limit") if stopped else None
        bound, nodes = self._bound(), self.scip.getNNodes()
        if self.scip.getNSols():
            last = self.translation.values(self.scip.getBestSol())
            self.scip.freeTransform()  # a solved problem takes no more solutions
            self._offer_repaired(last)
            # An edit may rule the repaired point out. SCIP's own holds within its tolerances.
            objective = self.program.objective.excess(last)
            if objective < self.objective - max(5 * TOLERANCE, 0.01 * self.gap * abs(objective)):
                self.best = {name: value * (abs(value) > NEGLIGIBLE) for name, value in last.items()}
                self.objective = objective
        return self.result(bound, nodes, stop)

    @callback(SCIP_RESULT.DIDNOTRUN)
    def conssepalp(self, *_: object) -> int:
        return self._cut(EPSILON) or SCIP_RESULT.DIDNOTFIND

    @callback(SCIP_RESULT.CUTOFF)
    def consenfolp(self, *_: object) -> int:
        self._offer_repaired(self.translation.values(None))
        return self._cut(TOLERANCE) or SCIP_RESULT.FEASIBLE

    @callback(SCIP_RESULT.CUTOFF)
    def consenfops(self, *_: object) -> int:
        return SCIP_RESULT.SOLVELP

    def _bound(self) -> float:
        """SCIP's bound, which is at least zero for f even before its first LP."""
        is_f = self.program.objective == Row("f", ((("f",), 1.0),), 0.0)
        least = self.program.columns["f"].low if is_f else None
        return max(self.scip.getDualbound(), -np.inf if least is None else least)

    def _cut(self, epsilon: float) -> int | None:
        """Cut off the LP's point, if it is further than epsilon from the loss or the cone."""
        if self.stopping.status:
            self.scip.interruptSolve()
        self.stopping.show(min(self.objective, 1.0), self._bound(), self.scip.getNNodes())
        problem, values = self.problem, self.translation.values(None)
        point, cuts = self.coefficients(values), []
        if EIGENVALUE in values:
            eigenvalues, eigenvectors = np.linalg.eigh(problem.shape.cone * point.B)
            for v in eigenvectors.T[eigenvalues < values[EIGENVALUE] - epsilon]:
                square = Coefficients(problem.variables, 0 * v, problem.shape.cone * np.outer(v, v))
                cuts.append(self._inner_product(square) >= self.variables[EIGENVALUE])  # v'Bv
        if LOSS in values and problem.loss(point, values["t"]) > values[LOSS] + epsilon:
            share, gradient = problem.tangent(point, values["t"])
            tangent = share * (1 - problem.q * self.variables["t"]) + self._inner_product(gradient)
            cuts.append(self.variables[LOSS] >= tangent)
        for cut in cuts:
            self.scip.addCons(cut, removable=True, propagate=False)
        return SCIP_RESULT.CONSADDED if cuts else None

    def _inner_product(self, other: Coefficients) -> pyscipopt.Expr:
        """The sum of every coefficient times its counterpart in `other`."""
        factors = flatten(self.problem, replace(other, B=2 * other.B - np.diag(other.B.diagonal()))).tolist()
        terms = zip(factors, self.terms, strict=True)
        return pyscipopt.quicksum(a * self.variables[name] for a, name in terms if a)

    def _offer_repaired(self, values: Values) -> None:
        """Offer a model near a point of the MILP that is exactly in the cone and obeys the directions."""
        chosen = np.flatnonzero([values[name] > 0.5 for name in self.z])
        repaired = Coefficients.zero()
        if len(chosen):
            part = Subproblem(self.problem, chosen)
            repaired = part.unpack(part.feasible(part.pack(self.coefficients(values))))
        self.offer(repaired, chosen, values)
