"""The Pyomo model as its users edit it, and as other solvers read it."""

from functools import cache
from itertools import combinations

import cvxpy as cp
import highspy
import numpy as np
import pyomo.environ as pyo
import pytest
from pyomo.gdp import Disjunct, Disjunction

from benchmarks.plain import solve_plain
from ratingopt.errors import InputError
from ratingopt.model.classifier import Shape
from ratingopt.optimize.exact import state_misdp
from ratingopt.optimize.methods import fit_problem, solve_misdp
from ratingopt.optimize.problem import Problem
from ratingopt.optimize.rules import Rules
from ratingopt.settings import Settings
from tests.support import firms

METHODS = ("exact", "cpa")
Q = -0.1
X, GOOD = firms(1, rows=24, columns=3)


def ellipsoid(**options):
    return state_misdp(Problem.build(X, GOOD, Shape.GOOD_INSIDE, Q), 1, **options)


def reference(
    size=1, eq14=True, eq15=True, eigenvalue=0.0, norm_share=1.0, goal=lambda f, b, t: f, rows=lambda b, t: []
):
    """The least objective in cvxpy, with a row for each pair and a program for each choice of variables."""
    least = np.inf
    for chosen in combinations(range(3), size):
        b, B, t = cp.Variable(3), cp.Variable((3, 3), symmetric=True), cp.Variable()
        r = X @ b + cp.sum(cp.multiply(X @ B, X), axis=1)
        i, j = np.nonzero(np.outer(GOOD, ~GOOD))
        f = cp.mean(cp.pos(1 + abs(Q) * t - (r[i] - r[j])))
        constraints = [t >= norm_share * (cp.norm1(b) + cp.sum(cp.abs(B))), *rows(b, t)]
        constraints += [] if eigenvalue is None else [-B >> eigenvalue * np.eye(3)]
        for p in set(range(3)) - set(chosen):
            constraints += [b[p] == 0] * eq14 + [B[p] == 0] * eq15
        least = min(least, cp.Problem(cp.Minimize(goal(f, b, t)), constraints).solve(solver="CLARABEL"))
    return least


def add(name, make):
    return lambda m: m.add_component(name, make(m))


def row(expression):
    return add("added", lambda m: pyo.Constraint(expr=expression(m)))


def deactivate(*components):
    for component in components:
        component.deactivate()


def with_own_variable(m):
    m.total = pyo.Var(bounds=(None, 0.3))
    m.added = pyo.Constraint(expr=m.total == m.t)


def with_own_disjunction(m):
    m.either = Disjunction(expr=[[m.t <= 0.2], [m.f >= 1]])


def with_parameter(m):
    m.most = pyo.Param(initialize=9, mutable=True)
    m.added = pyo.Constraint(expr=m.t <= m.most)
    m.most = 0.3


def pair_loss(m):
    return m.calls["pair_loss"]


T_SMALL = {"rows": lambda b, t: [t <= 0.3]}
# Each edit, and the same edit of the reference.
SOLVED = {
    "eq13 off": (lambda m: m.eq13.deactivate(), {"size": 3}),
    "z multiplied": (
        lambda m: m.eq13.set_value(sum(m.z[p] * m.z[q] for p, q in combinations(range(3), 2)) <= 1),
        {"size": 2},
    ),
    "eq13 changed": (lambda m: m.eq13.set_value(2 * sum(m.z.values()) <= 4), {"size": 2}),
    "eq14 off": (lambda m: deactivate(*m.left_out[:].eq14), {"eq14": False}),
    "eq15 off": (lambda m: deactivate(*m.left_out[:].eq15), {"eq15": False}),
    "choice off": (lambda m: m.choice.deactivate(), {"size": 3}),
    "left_out off": (lambda m: deactivate(m.left_out, m.eq13), {"size": 3}),
    "absolute off": (lambda m: m.absolute.deactivate(), {"size": 3, "norm_share": 0}),
    "norm off": (lambda m: m.norm.deactivate(), {"norm_share": 0}),
    "norm halved": (lambda m: m.norm.set_value(m.norm.expr.args[0] / 2 <= m.t), {"norm_share": 0.5}),
    "loss off": (lambda m: m.loss.deactivate(), {"goal": lambda f, b, t: 0}),
    "loss with a term": (
        lambda m: m.loss.set_value(m.f >= pair_loss(m) + 0.05 * m.t),
        {"goal": lambda f, b, t: f + 0.05 * t},
    ),
    "loss scaled": (lambda m: m.loss.set_value(m.f >= pair_loss(m) / 2), {"goal": lambda f, b, t: f / 2}),
    "cone off": (lambda m: deactivate(m.semidefinite, m.eq13), {"eigenvalue": None, "size": 3}),
    "cone loosened": (
        lambda m: (m.semidefinite.set_value(m.semidefinite.body >= -0.1), m.eq13.deactivate()),
        {"eigenvalue": -0.1, "size": 3},
    ),
    "objective with a term": (
        lambda m: m.objective.set_value(m.f - 0.02 * m.b[0] + 0.05 * m.t - 2),
        {"goal": lambda f, b, t: f - 0.02 * b[0] + 0.05 * t - 2},
    ),
    "objective with a reward": (
        lambda m: m.objective.set_value(m.f - 0.01 * m.t),
        {"goal": lambda f, b, t: f - 0.01 * t},
    ),
    "objective with a ridge": (
        lambda m: m.objective.set_value(m.f + 0.1 * sum(b**2 for b in m.b.values())),
        {"goal": lambda f, b, t: f + 0.1 * cp.sum_squares(b)},
    ),
    "f bounded": (lambda m: m.f.setlb(0.9), {"goal": lambda f, b, t: cp.maximum(f, 0.9)}),
    "t bounded": (lambda m: m.t.setub(0.3), T_SMALL),
    "t fixed": (lambda m: m.t.fix(0.3), {"rows": lambda b, t: [t == 0.3]}),
    "b fixed": (lambda m: m.b[1].fix(0.2), {"rows": lambda b, t: [b[1] == 0.2]}),
    "abs_b fixed": (lambda m: m.abs_b.fix(0), {"rows": lambda b, t: [b == 0]}),
    "row on b": (row(lambda m: m.b[0] == m.b[1] + 1), {"rows": lambda b, t: [b[0] == b[1] + 1]}),
    "own variable": (with_own_variable, T_SMALL),
    "own parameter": (with_parameter, T_SMALL),
    "own disjunction": (with_own_disjunction, {"rows": lambda b, t: [t <= 0.2]}),
}


@cache
def least_after(edit):
    return reference(**SOLVED[edit][1]) if edit else reference()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("edit", SOLVED)
def test_an_edit_is_solved_as_edited(edit, method):
    model, least = ellipsoid(), least_after(edit)
    SOLVED[edit][0](model)
    result = solve_misdp(model, Settings(method=method))
    assert abs(least - least_after(None)) > 0.002, "the edit must matter"
    assert result.status == "optimal"
    assert result.bound <= least + 1e-5
    assert result.objective == pytest.approx(least, rel=1.1e-3, abs=2e-5)
    assert pyo.value(model.objective) == pytest.approx(result.objective, abs=1e-5)
    assert all(each.slack() > -1e-5 for each in model.component_data_objects(pyo.Constraint, active=True))
    full = result.coefficients.on(np.arange(3))
    assert full.b == pytest.approx([b.value for b in model.b.values()])


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("component", ["direction", "one_of_group", "z"])
def test_a_rule_that_is_taken_out_no_longer_binds(component, method):
    free = Problem.build(X, GOOD, Shape.LINEAR, Q)
    best = fit_problem(free, Settings(max_variables=2, method="exact"))
    used = best.coefficients.variables
    rules = {
        "direction": Rules(directions=-np.sign(best.coefficients.on(free.variables).b)),
        "one_of_group": Rules(groups=(used,)),
        "z": Rules(required=np.setdiff1d(free.variables, used)),
    }[component]
    model = state_misdp(Problem.build(X, GOOD, Shape.LINEAR, Q, rules=rules), 2)
    assert solve_misdp(model, Settings(method=method)).objective > 1.003 * best.objective
    model.z.unfix() if component == "z" else model.component(component).deactivate()
    assert solve_misdp(model, Settings(method=method)).objective == pytest.approx(best.objective, rel=1e-3)


def nested(m):
    m.left_out[0].inner = Disjunct()


def other_function(m):
    m.other = pyo.ExternalFunction(lambda *_: 0.0)
    m.loss.set_value(m.f >= m.other(*pair_loss(m).args[:-1]))


def sos(m):
    m.added = pyo.SOSConstraint(var=m.b, sos=1)


REFUSED = [
    ("objective is maximised", lambda m: m.objective.set_sense(pyo.maximize)),
    ("one active objective, and has none", lambda m: m.objective.deactivate()),
    ("has objective, second", add("second", lambda m: pyo.Objective(expr=m.t))),
    ("objective has no least value", lambda m: m.objective.set_value(-m.f)),
    ("loss uses pair_loss.* not convex", lambda m: m.loss.set_value(m.f == pair_loss(m))),
    ("semidefinite uses least_eig", lambda m: m.semidefinite.set_value(m.semidefinite.body <= 0)),
    ("loss calls pair_loss", lambda m: m.loss.set_value(m.f >= m.pair_loss(0, *pair_loss(m).args[1:-1]))),
    ("loss calls other", other_function),
    ("added must be linear or quadratic", row(lambda m: pyo.exp(m.t) <= 2)),
    ("added uses a variable that is not part", row(lambda m: ellipsoid().t <= m.t)),
    ("added holds a number that is not finite", row(lambda m: np.nan * m.t <= 1)),
    ("added is a SOSConstraint", sos),
    ("added is a Logical", add("added", lambda m: pyo.LogicalConstraint(expr=m.chosen[0].indicator_var))),
    (r"left_out\[0\].inner is nested", nested),
    ("t is fixed at -1", lambda m: m.t.fix(-1, skip_validation=True)),
    ("The domain of t", lambda m: setattr(m.t, "domain", pyo.Set(initialize=[0.5, 2]))),
]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("message", "edit"), REFUSED, ids=[message for message, _ in REFUSED])
def test_an_edit_that_cannot_be_solved_is_refused_by_name(message, edit, method):
    model = ellipsoid()
    edit(model)
    with pytest.raises(InputError, match=message):
        solve_misdp(model, Settings(method=method))


def test_a_clone_and_an_ellipsoid_with_explicit_pairs_give_the_optimum():
    for model in (ellipsoid().clone(), ellipsoid(pairs="explicit")):
        assert solve_misdp(model).objective == pytest.approx(least_after(None), rel=1e-3)


def solved_by_highs(model, path):
    model.write(str(path), io_options={"symbolic_solver_labels": True})
    highs = highspy.Highs()
    highs.silent()
    highs.readModel(str(path))
    highs.run()
    assert highs.getModelStatus() == highspy.HighsModelStatus.kOptimal
    return highs.getObjectiveValue()


@pytest.mark.parametrize(("q", "suffix"), [(Q, "lp"), (Q, "mps"), (0.0, "lp")])
@pytest.mark.parametrize("shape", [Shape.LINEAR, Shape.QUADRATIC])
def test_highs_solves_the_written_file(shape, q, suffix, tmp_path):
    model = state_misdp(Problem.build(X, GOOD, shape, q), 2, ["debt ratio", "cash", "size"], pairs="explicit")
    least = min(solve_plain(X[:, chosen], GOOD, shape, q)[0] for chosen in combinations(range(3), 2))
    assert solved_by_highs(model, tmp_path / f"model.{suffix}") == pytest.approx(least, rel=2e-4, abs=1e-6)
    for method in METHODS:
        result = solve_misdp(model, Settings(method=method))
        assert result.objective == pytest.approx(least, rel=1e-3, abs=1e-5)
        assert len(result.coefficients.variables) <= 2


def test_the_written_file_has_the_grades_weights_indicators_and_rules(tmp_path):
    random = np.random.default_rng(0)
    x = np.column_stack([X, random.random(24) < 0.3])
    grades = np.digitize(X @ [1, -1, 0.5] + x[:, 3] + random.normal(size=24), [-1, 0, 1])
    rules = Rules(owners=[1], directions=[-1, 1, 0], low=X.min(axis=0), high=X.max(axis=0), required=[2])
    problem = Problem.build(x, grades, Shape.QUADRATIC, Q, random.uniform(1, 3, 24), rules)
    proved = fit_problem(problem, Settings(max_variables=2, method="exact"))
    found = solved_by_highs(state_misdp(problem, 2, pairs="explicit"), tmp_path / "model.lp")
    assert proved.bound - 1e-6 <= found <= proved.objective * 1.0002 < 0.99


def test_too_many_explicit_pairs_are_refused():
    with pytest.raises(InputError, match="Explicit pairs stop at"):
        state_misdp(Problem.build(*firms(0, rows=3000), Shape.LINEAR, Q), 2, pairs="explicit")
