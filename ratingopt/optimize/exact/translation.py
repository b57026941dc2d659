"""From the Pyomo model to SCIP, and values back and forth.

Pyomo's own SCIP interface has no indicator constraints, and drops disjuncts without a word.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyomo.environ as pyo
import pyscipopt
from pyomo.common.collections import ComponentMap
from pyomo.gdp import Disjunct, Disjunction
from pyomo.repn import generate_standard_repn

from ratingopt.errors import InputError


class Row(NamedTuple):
    """sum of coefficient * variable <= limit, whenever `switch` is 1 or there is none."""

    name: str
    variables: list[pyo.Var]
    coefficients: list[float]
    limit: float
    switch: pyo.Var | None


class Translation:
    def __init__(self, model: pyo.ConcreteModel) -> None:
        self.model = model
        self.scip = pyscipopt.Model(model.name)
        self.scip.hideOutput()
        # SCIP cannot see into the handler's constraints, so it would find symmetries that are not there.
        self.scip.setParams({"misc/usesymmetry": 0, "misc/catchctrlc": False})
        variables = list(model.component_data_objects(pyo.Var, descend_into=(pyo.Block, Disjunct)))
        self.twins = ComponentMap((variable, self._add_variable(variable)) for variable in variables)
        self.external = [model.loss, *([model.semidefinite] if model.problem.shape.cone else [])]
        self._slacks: list[tuple[pyscipopt.Variable, Row]] = []
        self.rows = list(self._read_rows())
        for row in self.rows:
            self._add_row(row)

        objectives = list(model.component_data_objects(pyo.Objective, active=True))
        as_stated = [(goal.expr is model.f, goal.is_minimizing()) for goal in objectives] == [(True, True)]
        if not as_stated or not all(rule.active for rule in self.external):
            raise InputError("The objective, the loss and the semidefinite constraint must stay as stated.")
        self.scip.setObjective(self.twins[model.f])

    def offer(self, values: ComponentMap) -> bool:
        """Hand SCIP a solution. False if it breaks a constraint."""
        scip = self.scip
        solution = scip.createOrigSol()
        for variable, value in values.items():
            scip.setSolVal(solution, self.twins[variable], value)
        for slack, row in self._slacks:
            activity = np.dot(row.coefficients, [values.get(variable, 0.0) for variable in row.variables])
            scip.setSolVal(solution, slack, max(0.0, activity - row.limit))
        if scip.checkSol(solution, printreason=False, original=True):
            scip.addSol(solution)
            return True
        scip.freeSol(solution)
        return False

    def load(self, solution: pyscipopt.scip.Solution | None) -> None:
        """Put SCIP's values into the Pyomo model's real variables. None stands for the current LP's."""
        for variable, twin in self.twins.items():
            if variable.is_continuous() and not variable.fixed:
                variable.set_value(self.scip.getSolVal(solution, twin), skip_validation=True)

    def _add_variable(self, variable: pyo.Var) -> pyscipopt.Variable:
        low, high = (variable.value,) * 2 if variable.fixed else variable.bounds
        kind = "B" if variable.is_binary() else "I" if variable.is_integer() else "C"
        return self.scip.addVar(variable.name, kind, low, high)

    def _read_rows(self) -> Iterator[Row]:
        model = self.model
        if any(model.component_data_objects(pyo.LogicalConstraint, active=True)):
            raise InputError("State logical constraints as linear ones, such as z[p] + z[q] <= 1.")
        for rule in model.component_data_objects(pyo.Constraint, active=True):
            if not any(rule is external for external in self.external):
                yield from _rows_of(rule, None)
        for disjunct in model.component_data_objects(Disjunct, active=True):
            for rule in disjunct.component_data_objects(pyo.Constraint, active=True):
                yield from _rows_of(rule, disjunct.binary_indicator_var)
        for choice in model.component_data_objects(Disjunction, active=True):
            switches = [disjunct.binary_indicator_var for disjunct in choice.disjuncts]
            for sign in (-1.0, 1.0) if choice.xor else (-1.0,):
                yield Row(choice.name, switches, [sign] * len(switches), sign, None)

    def _add_row(self, row: Row) -> None:
        terms = zip(row.coefficients, row.variables, strict=True)
        inequality = pyscipopt.quicksum(a * self.twins[variable] for a, variable in terms) <= row.limit
        if row.switch is None:
            self.scip.addCons(inequality, row.name)
        else:
            indicator = self.scip.addConsIndicator(inequality, self.twins[row.switch], name=row.name)
            self._slacks.append((self.scip.getSlackVarIndicator(indicator), row))


def _rows_of(rule: pyo.Constraint, switch: pyo.Var | None) -> Iterator[Row]:
    body = generate_standard_repn(rule.body, quadratic=False)
    if not body.is_linear():
        raise InputError(f"The constraint {rule.name} is not linear.")
    for sign, limit in ((1, rule.ub), (-1, rule.lb)):
        if limit is not None:
            coefficients = [sign * a for a in body.linear_coefs]
            yield Row(rule.name, list(body.linear_vars), coefficients, sign * (limit - body.constant), switch)
