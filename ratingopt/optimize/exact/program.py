"""Reading a Pyomo model, edits included, as plain rows. What cannot be read is refused by its name."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pyomo.environ as pyo
from pyomo.common.collections import ComponentMap
from pyomo.core.expr import ExternalFunctionExpression, replace_expressions
from pyomo.gdp import Disjunct, Disjunction
from pyomo.repn import generate_standard_repn

from ratingopt.errors import InputError
from ratingopt.optimize.exact.values import Values

# Each external function gets a column of its own, which cuts tie to the function's value.
LOSS, EIGENVALUE = "pair_loss(...)", "least_eigenvalue(...)"
# A row is convex only if these columns have these signs in it.
CONVEX_SIGNS = {LOSS: 1, EIGENVALUE: -1}
READ = (pyo.Var, pyo.Constraint, pyo.Objective, pyo.Block, Disjunct, Disjunction)
# These have an effect only through the components above.
PASSIVE = (
    *(pyo.Set, pyo.RangeSet, pyo.SetOf, pyo.Param, pyo.Expression, pyo.Suffix),
    *(pyo.ExternalFunction, pyo.BooleanVar, pyo.BuildAction, pyo.BuildCheck),
)
EVERYWHERE = (pyo.Block, Disjunct)

Monomial = tuple[str, ...]  # the names of one variable, or of two that are multiplied


class Column(NamedTuple):
    """The kind and the bounds of one variable. A bound of None is no bound."""

    kind: str  # SCIP's letter: B for binary, I for integer, C for continuous
    low: float | None
    high: float | None


@dataclass(frozen=True)
class Row:
    """The sum of the terms is at most `limit`, whenever `switch` is 1 or there is none."""

    name: str = field(compare=False)
    terms: tuple[tuple[Monomial, float], ...]
    limit: float
    switch: str | None = None

    @property
    def variables(self) -> set[str]:
        """The names of the variables in the terms."""
        return {name for monomial, _ in self.terms for name in monomial}

    @property
    def is_linear(self) -> bool:
        """Whether no term is a product of variables."""
        return all(len(monomial) == 1 for monomial, _ in self.terms)

    def excess(self, values: Values) -> float:
        """The sum of the terms less the limit."""
        return (
            sum(a * math.prod(values[name] for name in monomial) for monomial, a in self.terms) - self.limit
        )


class Program:
    """The columns, rows and objective of a model from `state_misdp`, as it stands now.

    Attributes
    ----------
    variables : Pyomo's variables, by name.
    columns : The kind and bounds of each, and of each external function in use.
    rows : Every active constraint, as inequalities.
    objective : The row whose `excess` is to be minimised.
    """

    def __init__(self, model: pyo.ConcreteModel) -> None:
        self._model = model
        _check_components(model)
        variables = model.component_data_objects(pyo.Var, descend_into=EVERYWHERE)
        self.variables = {variable.name: variable for variable in variables}
        self.columns = {name: _column_of(variable) for name, variable in self.variables.items()}
        self._names = ComponentMap((variable, name) for name, variable in self.variables.items())
        self.objective = self._read_objective()
        self.rows = list(self._read_rows())

    def _read_objective(self) -> Row:
        objectives = list(self._model.component_data_objects(pyo.Objective, True, descend_into=EVERYWHERE))
        if len(objectives) != 1:
            names = ", ".join(each.name for each in objectives) or "none"
            raise InputError(f"The model needs exactly one active objective, and has {names}.")
        (objective,) = objectives
        if not objective.is_minimizing():
            raise InputError(f"{objective.name} is maximised. Minimise its negative instead.")
        return self._row(objective.name, objective.expr, 1, 0.0)

    def _read_rows(self) -> Iterator[Row]:
        model = self._model
        yield from self._rows_in(model, None)
        for disjunct in model.component_data_objects(Disjunct, active=True):
            for inner in disjunct.component_objects((Disjunct, Disjunction), active=True):
                raise InputError(f"{inner.name} is nested in a disjunct. State it on the model itself.")
            yield from self._rows_in(disjunct, self._names[disjunct.binary_indicator_var])
        for choice in model.component_data_objects(Disjunction, active=True):
            switches = [self._names[disjunct.binary_indicator_var] for disjunct in choice.disjuncts]
            for sign in (-1.0, 1.0) if choice.xor else (-1.0,):
                yield Row(choice.name, tuple(((switch,), sign) for switch in switches), sign)

    def _rows_in(self, block: pyo.Block, switch: str | None) -> Iterator[Row]:
        for constraint in block.component_data_objects(pyo.Constraint, active=True):
            try:
                low, body, high = constraint.to_bounded_expression(evaluate_bounds=True)
            except ValueError as error:
                raise InputError(f"{constraint.name} cannot be read: {error}") from error
            for sign, limit in ((1, high), (-1, low)):
                if limit is not None:
                    yield self._row(constraint.name, body, sign, limit, switch)

    def _row(self, name: str, body: Any, sign: int, limit: float, switch: str | None = None) -> Row:
        """sign * body <= sign * limit."""
        form = generate_standard_repn(body)
        if form.nonlinear_expr is not None:
            form = generate_standard_repn(self._without_calls(name, body))
        if form.nonlinear_expr is not None or (switch and form.quadratic_vars):
            raise InputError(
                f"{name} must be {'linear, in a disjunct' if switch else 'linear or quadratic'}."
            )
        factors = [*((variable,) for variable in form.linear_vars), *form.quadratic_vars]
        try:
            monomials = [tuple(self._names[variable] for variable in each) for each in factors]
        except KeyError:
            raise InputError(f"{name} uses a variable that is not part of this model.") from None
        coefficients = [sign * float(a) for a in (*form.linear_coefs, *form.quadratic_coefs)]
        terms, limit = tuple(zip(monomials, coefficients, strict=True)), sign * float(limit - form.constant)
        if not all(map(math.isfinite, [*coefficients, limit])):
            raise InputError(f"{name} holds a number that is not finite.")
        for monomial, a in terms:
            for function in CONVEX_SIGNS.keys() & monomial:
                if len(monomial) > 1 or CONVEX_SIGNS[function] * a < 0:
                    raise InputError(f"{name} uses {function} in a way that is not convex.")
        return Row(name, terms, limit, switch)

    def _without_calls(self, name: str, body: Any) -> Any:
        """The expression with a variable in place of each call of an external function."""
        substitutes = {}
        for call in _calls_in(body):
            known = [function for function, stated in self._model.calls.items() if _same_call(call, stated)]
            if not known:
                raise InputError(
                    f"{name} calls {call.getname()} otherwise than state_misdp does. "
                    "Only its own external functions can be used, with their arguments unchanged."
                )
            column, variable = f"{known[0]}(...)", pyo.Var()
            variable.construct()
            substitutes[id(call)], self._names[variable] = variable, column
            self.columns[column] = Column("C", 0.0 if column == LOSS else None, None)
        return replace_expressions(body, substitutes)


def _calls_in(expression: Any) -> Iterator[ExternalFunctionExpression]:
    if isinstance(expression, ExternalFunctionExpression):
        yield expression
    else:
        for argument in getattr(expression, "args", ()):
            yield from _calls_in(argument)


def _same_call(call: ExternalFunctionExpression, stated: ExternalFunctionExpression) -> bool:
    """Pyomo passes a number that identifies the function as the last argument."""
    (*arguments, function), (*stated_arguments, stated_function) = call.args, stated.args
    return [*map(id, arguments)] == [*map(id, stated_arguments)] and function() == stated_function()


def _check_components(model: pyo.ConcreteModel) -> None:
    for component in model.component_objects(active=True, descend_into=EVERYWHERE):
        is_empty = component.is_indexed() and not len(component)
        if component.ctype not in READ + PASSIVE and not is_empty:
            raise InputError(
                f"{component.name} is a {component.ctype.__name__}, which the exact methods do not take. "
                "State it as linear constraints, such as z[p] + z[q] <= 1."
            )


def _column_of(variable: pyo.Var) -> Column:
    if not (variable.is_integer() or variable.is_continuous()):
        raise InputError(f"The domain of {variable.name} must be an interval of reals or of integers.")
    kind = "B" if variable.is_binary() else "I" if variable.is_integer() else "C"
    if not variable.fixed:
        return Column(kind, *variable.bounds)
    value, (low, high) = variable.value, variable.bounds
    if (
        value is None
        or value not in variable.domain
        or (low is not None and value < low)
        or (high is not None and value > high)
    ):
        raise InputError(f"{variable.name} is fixed at {value}, which its domain and bounds do not allow.")
    return Column(kind, value, value)
