"""The mixed-integer semidefinite program, in Pyomo.

    minimise    f
    subject to  f >= mean over (good i, bad j) of max(0, 1 + |q| t - (r_i - r_j))
                t >= sum|b_p| + sum|B_pq|
                B or -B positive semidefinite, for an ellipsoid
                (13)  sum z <= S
                (14)  z_p = 0 implies b_p = 0
                (15)  z_p = 0 or z_q = 0 implies B_pq = 0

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
    t = model.t = pyo.Var(within=pyo.NonNegativeReals)
    f = model.f = pyo.Var(within=pyo.NonNegativeReals)
    row = {p: sum(abs_B[(p, q) if (p, q) in abs_B else (q, p)] for q in P if upper) for p in P}

    model.objective = pyo.Objective(expr=f)
    model.abs_b_holds = pyo.Constraint(P, (1, -1), rule=lambda _, p, sign: sign * b[p] <= abs_b[p])
    model.abs_B_holds = pyo.Constraint(
        model.upper, (1, -1), rule=lambda _, p, q, sign: sign * B[p, q] <= abs_B[p, q]
    )
    model.norm = pyo.Constraint(expr=t >= sum(abs_b[p] + row[p] for p in P))

    model.eq13 = pyo.Constraint(expr=sum(z[p] for p in P) <= size)
    for p in P:
        model.left_out[p].eq14 = pyo.Constraint(expr=abs_b[p] <= 0)
        if upper:
            model.left_out[p].eq15 = pyo.Constraint(expr=row[p] <= 0)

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


def terms_of(model: pyo.ConcreteModel) -> list[pyo.Var]:
    """b, then B's upper triangle row by row."""
    return [*model.b.values(), *model.B.values()]


def coefficients_of(problem: Problem, terms: Floats) -> Coefficients:
    count = len(problem.variables)
    upper = np.zeros((count, count))
    if len(terms) > count:
        upper[np.triu_indices(count)] = terms[count:]
    return Coefficients(problem.variables, terms[:count], upper + np.triu(upper, 1).T)


def values_of(model: pyo.ConcreteModel, coefficients: Coefficients, chosen: Indices) -> ComponentMap:
    """A value for each of the model's variables."""
    problem = model.problem
    full, z = coefficients.on(problem.variables), np.isin(problem.variables, chosen)
    upper = full.B[np.triu_indices(len(z))][: len(model.upper)]
    values = ComponentMap([(model.t, full.norm), (model.f, problem.objective(coefficients))])
    for variables, numbers in (
        (model.b.values(), full.b),
        (model.B.values(), upper),
        (model.abs_b.values(), abs(full.b)),
        (model.abs_B.values(), abs(upper)),
        (model.z.values(), z),
        (model.left_out[:].binary_indicator_var, ~z),
    ):
        values.update(zip(variables, map(float, numbers), strict=True))
    return values
