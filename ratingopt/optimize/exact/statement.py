"""The mixed-integer semidefinite program, in Pyomo.

    minimise    f
    subject to  f >= mean over (good i, bad j) of max(0, 1 + |q| t - (r_i - r_j))
                t >= sum|b_p| + sum|B_pq|
                B or -B positive semidefinite, for an ellipsoid
                (13)  sum z <= S
                (14)  z_p = 0 implies b_p = 0
                (15)  z_p = 0 or z_q = 0 implies B_pq = 0
                the problem's rules: directions, required variables and groups

Pyomo has no semidefinite cone, and a row for each pair would be slow, so those two constraints
stand as external functions. A constraint handler enforces them in SCIP.
"""

from collections.abc import Hashable, Sequence
from itertools import combinations_with_replacement

import numpy as np
import pyomo.environ as pyo
from pyomo.common.collections import ComponentMap
from pyomo.gdp import Disjunct, Disjunction

from ratingopt.arrays import Floats, Indices
from ratingopt.model.classifier import Coefficients
from ratingopt.optimize.problem import Problem


def state_misdp(problem: Problem, size: int, names: Sequence[Hashable] | None = None) -> pyo.ConcreteModel:
    """On at most `size` variables. z and b are indexed by `names`, or by position without them."""
    model = pyo.ConcreteModel("MISDP")
    model.problem, model.size = problem, size
    P = model.P = pyo.Set(initialize=problem.variables.tolist() if names is None else list(names))
    upper = list(combinations_with_replacement(P, 2)) if problem.shape.curved else []
    model.upper = pyo.Set(initialize=upper, dimen=2)

    model.chosen, model.left_out = Disjunct(P), Disjunct(P)
    model.choice = Disjunction(P, rule=lambda _, p: [model.chosen[p], model.left_out[p]])
    z = model.z = pyo.Reference(model.chosen[:].binary_indicator_var)
    b = model.b = pyo.Var(P)
    B = model.B = pyo.Var(model.upper)
    abs_b = model.abs_b = pyo.Var(P, within=pyo.NonNegativeReals)
    abs_B = model.abs_B = pyo.Var(model.upper, within=pyo.NonNegativeReals)
    model.flags = pyo.RangeSet(0, len(problem.rules.owners) - 1)
    effect = model.effect = pyo.Var(model.flags)
    abs_effect = model.abs_effect = pyo.Var(model.flags, within=pyo.NonNegativeReals)
    t = model.t = pyo.Var(within=pyo.NonNegativeReals)
    f = model.f = pyo.Var(within=pyo.NonNegativeReals)
    linear = {
        p: abs_b[p] + sum(abs_effect[e] for e in np.flatnonzero(problem.rules.owners == i))
        for i, p in enumerate(P)
    }
    row = {p: sum(_entry(abs_B, p, q) for q in P if upper) for p in P}

    model.objective = pyo.Objective(expr=f)
    model.absolute = pyo.ConstraintList()
    for signed, size_of in ((b, abs_b), (B, abs_B), (effect, abs_effect)):
        for index in signed:
            model.absolute.add(signed[index] <= size_of[index])
            model.absolute.add(-signed[index] <= size_of[index])
    model.norm = pyo.Constraint(expr=t >= sum(linear[p] + row[p] for p in P))

    model.eq13 = pyo.Constraint(expr=sum(z[p] for p in P) <= size)
    for p in P:
        model.left_out[p].eq14 = pyo.Constraint(expr=linear[p] <= 0)
        if upper:
            model.left_out[p].eq15 = pyo.Constraint(expr=row[p] <= 0)
    _state_rules(model)

    def loss(t: float, *terms: float) -> float:
        return problem.loss(coefficients_of(problem, np.array(terms)), t)

    def least_eigenvalue(*terms: float) -> float:
        return np.linalg.eigvalsh(problem.shape.cone * coefficients_of(problem, np.array(terms)).B)[0]

    model.pair_loss = pyo.ExternalFunction(loss)
    model.loss = pyo.Constraint(expr=f >= model.pair_loss(t, *terms_of(model)))
    if problem.shape.cone:
        model.least_eigenvalue = pyo.ExternalFunction(least_eigenvalue)
        model.semidefinite = pyo.Constraint(expr=model.least_eigenvalue(*terms_of(model)) >= 0)
    return model


def _state_rules(model: pyo.ConcreteModel) -> None:
    rules, names = model.problem.rules, list(model.P)
    for p in rules.required:
        model.z[names[p]].fix(1)
    model.one_of_group = pyo.ConstraintList()
    for group in rules.groups:
        model.one_of_group.add(sum(model.z[names[p]] for p in group) <= 1)
    # The score's slope by x_p is b_p + 2 (Bx)_p. This is its worst case over the box.
    model.direction = pyo.ConstraintList()
    for p in np.flatnonzero(rules.directions):
        slope, swing = model.b[names[p]], 0
        for q, low, high in zip(names, rules.low, rules.high, strict=True) if model.upper else ():
            slope = slope + (low + high) * _entry(model.B, names[p], q)
            swing = swing + (high - low) * _entry(model.abs_B, names[p], q)
        model.direction.add(int(rules.directions[p]) * slope >= swing)


def _entry(triangle: pyo.Var, p: Hashable, q: Hashable) -> pyo.Var:
    return triangle[(p, q) if (p, q) in triangle else (q, p)]


def terms_of(model: pyo.ConcreteModel) -> list[pyo.Var]:
    """b, the flags' effects, then B's upper triangle row by row."""
    return [*model.b.values(), *model.effect.values(), *model.B.values()]


def flatten(problem: Problem, coefficients: Coefficients) -> Floats:
    """In the order of `terms_of`."""
    full = coefficients.on(problem.variables)
    effects = full.effects if len(full.effects) else np.zeros(len(problem.rules.owners))
    return np.concatenate([full.b, effects, full.B[np.triu_indices(len(full.b) * problem.shape.curved)]])


def coefficients_of(problem: Problem, terms: Floats) -> Coefficients:
    b, effects, triangle = np.split(terms, [len(problem.variables), len(problem.columns)])
    upper = np.zeros((len(b), len(b)))
    upper[np.triu_indices(len(b) * problem.shape.curved)] = triangle
    return Coefficients(problem.variables, b, upper + np.triu(upper, 1).T, effects, problem.rules.owners)


def values_of(model: pyo.ConcreteModel, coefficients: Coefficients, chosen: Indices) -> ComponentMap:
    """A value for each of the model's variables."""
    terms, z = flatten(model.problem, coefficients), np.isin(model.problem.variables, chosen)
    values = ComponentMap([(model.t, coefficients.norm), (model.f, model.problem.objective(coefficients))])
    for variables, numbers in (
        (terms_of(model), terms),
        ([*model.abs_b.values(), *model.abs_effect.values(), *model.abs_B.values()], np.abs(terms)),
        (model.z.values(), z),
        (model.left_out[:].binary_indicator_var, ~z),
    ):
        values.update(zip(variables, map(float, numbers), strict=True))
    return values
