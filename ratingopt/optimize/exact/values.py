"""Between the Pyomo model's variables and `Coefficients`."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pyomo.environ as pyo

from ratingopt.arrays import Floats, Indices
from ratingopt.model.classifier import Coefficients
from ratingopt.optimize.problem import Problem

Values = Mapping[str, float]  # by the variable's name


def terms_of(model: pyo.ConcreteModel) -> list[pyo.Var]:
    """b, the indicators' effects, then B's upper triangle row by row."""
    return [*model.b.values(), *model.effect.values(), *model.B.values()]


def term_table(problem: Problem) -> Floats:
    """What each term multiplies in each firm's score, as firms by terms."""
    x = problem.columns.T * problem.units
    p, q = np.triu_indices(len(problem.variables) * problem.shape.curved)
    return np.hstack([x, x[:, p] * x[:, q] * np.where(p == q, 1, 2)])


def flatten(problem: Problem, coefficients: Coefficients) -> Floats:
    """The coefficients in the order of `terms_of`."""
    full = coefficients.on(problem.variables)
    effects = full.effects if len(full.effects) else np.zeros(len(problem.rules.owners))
    return np.concatenate([full.b, effects, full.B[np.triu_indices(len(full.b) * problem.shape.curved)]])


def coefficients_of(problem: Problem, terms: Sequence[float] | Floats) -> Coefficients:
    """The inverse of `flatten`."""
    b, effects, triangle = np.split(np.array(terms, float), [len(problem.variables), len(problem.columns)])
    upper = np.zeros((len(b), len(b)))
    upper[np.triu_indices(len(b) * problem.shape.curved)] = triangle
    return Coefficients(problem.variables, b, upper + np.triu(upper, 1).T, effects, problem.rules.owners)


def values_of(model: pyo.ConcreteModel, coefficients: Coefficients, chosen: Indices) -> dict[str, float]:
    """The values that a score on the `chosen` variables gives to the variables of `state_misdp`."""
    problem = model.problem
    terms, z = flatten(problem, coefficients), np.isin(problem.variables, chosen)
    assignments: list[tuple[Iterable[pyo.Var], Iterable[Any]]] = [
        ([model.t, model.f], [coefficients.norm, problem.objective(coefficients)]),
        (terms_of(model), terms),
        ([*model.abs_b.values(), *model.abs_effect.values(), *model.abs_B.values()], np.abs(terms)),
        (model.z.values(), z),
    ]
    if "pair_loss" in model.calls:
        assignments.append((model.left_out[:].binary_indicator_var, ~z))
    else:
        r, margin = term_table(problem) @ terms, 1 + abs(problem.q) * coefficients.norm
        hinges = [max(0.0, margin - r[i] + r[j]) for i, j in model.u]
        assignments += [(model.r.values(), r), (model.u.values(), hinges)]
    return {
        variable.name: float(value)
        for variables, values in assignments
        for variable, value in zip(variables, values, strict=True)
    }
