"""Which edits of the Pyomo model leave the kernel's bounds exact."""

from collections.abc import Iterator
from operator import attrgetter

import pyomo.environ as pyo

from ratingopt.optimize.exact.program import Program
from ratingopt.optimize.exact.statement import state_misdp


def edits_beyond_selection(model: pyo.ConcreteModel, program: Program) -> Iterator[str]:
    """The names of the components that differ from a fresh statement, unless they concern z alone.

    With none, the best model on any chosen variables is the one that the kernel finds.
    """
    fresh_model = state_misdp(model.problem, model.size, list(model.P))
    fresh = Program(fresh_model)
    z = {variable.name for variable in fresh_model.z.values()}
    if program.objective != fresh.objective:
        yield program.objective.name
    for row in sorted(set(program.rows) ^ set(fresh.rows), key=attrgetter("name")):
        if row.switch or not row.variables <= z:
            yield row.name
    for name in sorted(program.columns.keys() | fresh.columns.keys()):
        column, stated = program.columns.get(name), fresh.columns.get(name)
        # The kernel always fits a required variable, so its z must stay fixed at 1.
        is_choice = name in z and column and stated and column.kind == "B" and not stated.low
        if column != stated and not is_choice:
            yield name
