"""The mixed-integer semidefinite program (MISDP), in Pyomo. Names in brackets are the paper's.

    minimise    f
    subject to  f >= mean over (good i, bad j) of max(0, 1 + |q| t - (r_i - r_j))
                t >= sum|b_p| + sum|B_pq|
                (E)   B or -B is positive semidefinite, for an ellipsoid
                (13)  sum z_p <= S
                (14)  z_p = 0 implies b_p = 0
                (15)  z_p = 0 or z_q = 0 implies B_pq = 0
                the analyst's directions, required variables and groups

Here r(x) = b'x + x'Bx is the score. The linear classifier (L) has no B, and (Q) leaves B free.
"""

from collections.abc import Hashable, Sequence
from itertools import combinations_with_replacement
from typing import Literal

import numpy as np
import pyomo.environ as pyo
from pyomo.gdp import Disjunct, Disjunction

from ratingopt.errors import InputError
from ratingopt.optimize.exact.big_m import norm_limit
from ratingopt.optimize.exact.values import coefficients_of, term_table, terms_of
from ratingopt.optimize.problem import Problem

MOST_EXPLICIT_PAIRS = 1_000_000


def state_misdp(
    problem: Problem,
    size: int,
    names: Sequence[Hashable] | None = None,
    *,
    pairs: Literal["implicit", "explicit"] = "implicit",
    max_norm: float | None = None,
) -> pyo.ConcreteModel:
    """State the problem of choosing and fitting at most `size` variables as a Pyomo model.

    Parameters
    ----------
    problem : The table, the classifier, q and the rules.
    size : S, the most variables that the score may use.
    names : An index for `z`, `b` and `B`, with one name for each variable. The default is their positions.
    pairs : With "implicit", the loss is an external function, and (14) and (15) are disjuncts. With
        "explicit", each pair of firms has a row, and (14) and (15) are big-M rows. A linear or quadratic
        model is then a plain MILP, which any solver takes.
    max_norm : An upper bound on t, which is also the big M. Explicit pairs derive one if none is given.

    Returns
    -------
    A model to edit, and to solve with `solve_misdp`.
    """
    if pairs not in ("implicit", "explicit"):
        raise InputError(f"pairs must be 'implicit' or 'explicit', not {pairs!r}.")
    index = problem.variables.tolist() if names is None else list(names)
    if not len(index) == len(set(index)) == len(problem.variables):
        raise InputError(f"names must hold {len(problem.variables)} different names, one for each variable.")

    model = pyo.ConcreteModel("MISDP")
    model.problem, model.size = problem, size
    model.calls = {}  # each external function's call, by which the solvers recognise it
    _add_coefficients(model, index)
    _add_norm(model)
    if pairs == "explicit":
        _add_loss_by_pairs(model)
        max_norm = norm_limit(problem, size) if max_norm is None else max_norm
        _add_eq14_eq15_as_big_m(model, max_norm)
    else:
        _add_loss_as_function(model)
        _add_eq14_eq15_as_disjuncts(model)
    model.t.setub(max_norm)
    model.eq13 = pyo.Constraint(expr=sum(model.z[p] for p in model.P) <= size)  # (13)
    if problem.shape.cone:
        _add_ellipsoid(model)
    _add_rules(model)
    model.objective = pyo.Objective(expr=model.f)
    return model


def _add_coefficients(model: pyo.ConcreteModel, index: list[Hashable]) -> None:
    """b, the upper triangle of B, and the effect of each indicator of a blank or a text level."""
    upper = list(combinations_with_replacement(index, 2)) if model.problem.shape.curved else []
    model.P = pyo.Set(initialize=index)
    model.upper = pyo.Set(initialize=upper, dimen=2)
    model.indicators = pyo.Set(initialize=range(len(model.problem.rules.owners)))
    model.b, model.B, model.effect = pyo.Var(model.P), pyo.Var(model.upper), pyo.Var(model.indicators)
    model.f = pyo.Var(within=pyo.NonNegativeReals)


def _add_norm(model: pyo.ConcreteModel) -> None:
    """t >= sum|b_p| + sum|B_pq|."""
    model.t = pyo.Var(within=pyo.NonNegativeReals)
    model.abs_b = pyo.Var(model.P, within=pyo.NonNegativeReals)
    model.abs_B = pyo.Var(model.upper, within=pyo.NonNegativeReals)
    model.abs_effect = pyo.Var(model.indicators, within=pyo.NonNegativeReals)
    model.absolute = pyo.ConstraintList()
    for signed, absolute in (model.b, model.abs_b), (model.B, model.abs_B), (model.effect, model.abs_effect):
        for index in signed:
            model.absolute.add(signed[index] <= absolute[index])
            model.absolute.add(-signed[index] <= absolute[index])
    model.norm = pyo.Constraint(expr=model.t >= sum(_abs_b(model, p) + _abs_B(model, p) for p in model.P))


def _add_loss_as_function(model: pyo.ConcreteModel) -> None:
    """The mean hinge loss over all pairs, computed from sorted scores."""
    problem = model.problem
    model.pair_loss = pyo.ExternalFunction(lambda t, *terms: problem.loss(coefficients_of(problem, terms), t))
    pair_loss = model.calls["pair_loss"] = model.pair_loss(model.t, *terms_of(model))
    model.loss = pyo.Constraint(expr=model.f >= pair_loss)


def _add_loss_by_pairs(model: pyo.ConcreteModel) -> None:
    """The same loss, with a score r for each firm and a hinge u for each better firm i and worse firm j."""
    problem = model.problem
    classes, weights = problem.classes, problem.pairs.shares.tolist()
    first_worse = np.searchsorted(classes, classes, side="right")  # the firms stand in order of class
    if (count := int((len(classes) - first_worse).sum())) > MOST_EXPLICIT_PAIRS:
        raise InputError(f"Explicit pairs stop at {MOST_EXPLICIT_PAIRS:,}, and this table has {count:,}.")
    model.firms = pyo.Set(initialize=range(len(classes)))
    model.pairs = pyo.Set(
        initialize=[(i, j) for i in model.firms for j in range(first_worse[i], len(classes))]
    )
    r = model.r = pyo.Var(model.firms)
    u = model.u = pyo.Var(model.pairs, within=pyo.NonNegativeReals)
    x, terms, margin = term_table(problem).tolist(), terms_of(model), 1 + abs(problem.q) * model.t

    model.score = pyo.Constraint(
        model.firms, rule=lambda _, i: r[i] == sum(a * term for a, term in zip(x[i], terms, strict=True))
    )
    model.hinge = pyo.Constraint(model.pairs, rule=lambda _, i, j: u[i, j] >= margin - (r[i] - r[j]))
    model.loss = pyo.Constraint(expr=model.f >= sum(weights[i] * weights[j] * u[i, j] for i, j in u))


def _add_ellipsoid(model: pyo.ConcreteModel) -> None:
    """(E). Pyomo has no semidefinite cone, so the least eigenvalue is an external function."""
    problem = model.problem
    model.least_eigenvalue = pyo.ExternalFunction(
        lambda *terms: np.linalg.eigvalsh(problem.shape.cone * coefficients_of(problem, terms).B)[0]
    )
    least_eigenvalue = model.calls["least_eigenvalue"] = model.least_eigenvalue(*terms_of(model))
    model.semidefinite = pyo.Constraint(expr=least_eigenvalue >= 0)


def _add_eq14_eq15_as_disjuncts(model: pyo.ConcreteModel) -> None:
    """A variable is chosen, or it is left out and (14) and (15) hold. This needs no big M."""
    model.chosen, model.left_out = Disjunct(model.P), Disjunct(model.P)
    model.choice = Disjunction(model.P, rule=lambda _, p: [model.chosen[p], model.left_out[p]])
    model.z = pyo.Reference(model.chosen[:].binary_indicator_var)
    for p in model.P:
        model.left_out[p].eq14 = pyo.Constraint(expr=_abs_b(model, p) <= 0)  # (14)
        if model.upper:
            model.left_out[p].eq15 = pyo.Constraint(expr=_abs_B(model, p) <= 0)  # (15)


def _add_eq14_eq15_as_big_m(model: pyo.ConcreteModel, M: float) -> None:
    z = model.z = pyo.Var(model.P, within=pyo.Binary)
    model.eq14 = pyo.Constraint(model.P, rule=lambda _, p: _abs_b(model, p) <= M * z[p])  # (14)
    if model.upper:
        model.eq15 = pyo.Constraint(model.P, rule=lambda _, p: _abs_B(model, p) <= M * z[p])  # (15)


def _add_rules(model: pyo.ConcreteModel) -> None:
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


def _abs_b(model: pyo.ConcreteModel, p: Hashable) -> pyo.Expression:
    """|b_p|, with the effects of the indicators that belong to p."""
    owned = np.flatnonzero(model.problem.rules.owners == model.P.ord(p) - 1)
    return model.abs_b[p] + sum(model.abs_effect[indicator] for indicator in owned)


def _abs_B(model: pyo.ConcreteModel, p: Hashable) -> pyo.Expression:
    """The sum over q of |B_pq|."""
    return sum(_entry(model.abs_B, p, q) for q in model.P) if model.upper else 0


def _entry(triangle: pyo.Var, p: Hashable, q: Hashable) -> pyo.Var:
    return triangle[(p, q) if (p, q) in triangle else (q, p)]
