"""From a `Program` to SCIP, and values back and forth.

Pyomo's own SCIP interface has no indicator constraints, and ignores disjuncts.
"""

import math

import pyscipopt

from ratingopt.optimize.exact.program import Column, Program, Row
from ratingopt.optimize.exact.values import Values


class Translation:
    """A SCIP model with the program's columns, rows and objective."""

    def __init__(self, program: Program) -> None:
        self.scip = pyscipopt.Model("MISDP")
        self.scip.hideOutput()
        # SCIP cannot see into the handler's constraints, so it would find symmetries that are not there.
        self.scip.setParams({"misc/usesymmetry": 0, "misc/catchctrlc": False})
        self.variables = {name: self.scip.addVar(name, *column) for name, column in program.columns.items()}
        # SCIP's own variables, each of which is at least a row's excess and at least some least value.
        self._slacks: list[tuple[pyscipopt.Variable, Row, float]] = []
        for row in program.rows:
            self._add_row(row)
        self._set_objective(program.objective)

    def offer(self, values: Values) -> bool:
        """Hand SCIP a solution, and say whether it meets every constraint."""
        scip = self.scip
        # Outside a solve, SCIP raises an error where it should report a violated indicator constraint.
        switched_on = (row for _, row, _ in self._slacks if row.switch and values[row.switch] > 0.5)
        if any(row.excess(values) > scip.feastol() / 2 for row in switched_on):
            return False
        solution = scip.createOrigSol()
        for name, variable in self.variables.items():
            scip.setSolVal(solution, variable, values[name])
        for slack, row, least in self._slacks:
            scip.setSolVal(solution, slack, max(least, row.excess(values)))
        if scip.checkSol(solution, printreason=False, original=True):
            scip.addSol(solution)
            return True
        scip.freeSol(solution)
        return False

    def values(self, solution: pyscipopt.scip.Solution | None) -> dict[str, float]:
        """The value of each column in one of SCIP's solutions. None stands for the current LP's."""
        return {name: self.scip.getSolVal(solution, variable) for name, variable in self.variables.items()}

    def _add_row(self, row: Row) -> None:
        if row.switch is None:
            self.scip.addCons(self._excess(row) <= 0, row.name)
        else:
            switch = self.variables[row.switch]
            indicator = self.scip.addConsIndicator(self._excess(row) <= 0, switch, name=row.name)
            self._slacks.append((self.scip.getSlackVarIndicator(indicator), row, 0.0))

    def _set_objective(self, objective: Row) -> None:
        if objective.is_linear:
            self.scip.setObjective(self._excess(objective))
        else:  # SCIP's objective is always linear
            epigraph = self.scip.addVar(objective.name, *Column("C", None, None), obj=1.0)
            self.scip.addCons(self._excess(objective) <= epigraph, objective.name)
            self._slacks.append((epigraph, objective, -math.inf))

    def _excess(self, row: Row) -> pyscipopt.Expr:
        products = (
            math.prod(map(self.variables.__getitem__, monomial), start=a) for monomial, a in row.terms
        )
        return pyscipopt.quicksum(products) - row.limit
