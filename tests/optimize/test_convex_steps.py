"""The cvxpy step on its own, against the program with a row for each pair."""

import cvxpy as cp
import numpy as np
import pytest

from benchmarks.plain import solve_plain
from ratingopt.errors import InputError, SolverError
from ratingopt.model.classifier import Coefficients, Shape
from ratingopt.optimize import kernel
from ratingopt.optimize.heuristic import state_convex
from ratingopt.optimize.problem import Problem
from tests.support import SHAPES, assert_shape_holds, firms, objective_of

Q = -0.05
GUESSES = {
    "zero": Coefficients.zero(),
    "wild": Coefficients(np.arange(4), np.array([40.0, -30, 20, -10]), np.zeros((4, 4))),
}
EDITS = {
    "a zero in b": lambda b, B: [b[1] == 0],
    "far from the optimum": lambda b, B: [b[0] + b[2] == -3, b[3] >= 2],
    "diagonal B": lambda b, B: [cp.diag(cp.diag(B)) == B],
    "b and B": lambda b, B: [B[0, 1] == 0.2, cp.norm2(b) <= 0.3],
}


@pytest.fixture
def no_kernel(monkeypatch):
    def refuse(*_, **__):
        raise AssertionError("The kernel's solver was called.")

    monkeypatch.setattr(kernel, "solve", refuse)
    monkeypatch.setattr(kernel.newton, "descend", refuse)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("guess", GUESSES)
@pytest.mark.parametrize(("kind", "q"), [("plain", 0), ("ties", Q), ("units", Q)])
def test_a_useless_guess_still_leads_to_the_optimum(no_kernel, shape, guess, kind, q):
    x, good = firms(3, kind=kind)
    step = state_convex(Problem.build(x, good, shape, q), guess=GUESSES[guess])
    objective, optimum = step.solve(), solve_plain(x, good, shape, q)[0]
    assert step.bound - 1e-6 <= optimum <= objective + 1e-6
    assert objective == pytest.approx(step.bound, rel=1e-4, abs=1e-6)
    assert objective == pytest.approx(objective_of(step.coefficients(), x, good, q), abs=1e-10)
    assert_shape_holds(step.coefficients().B, shape)


@pytest.mark.parametrize("shape", SHAPES[1:])
@pytest.mark.parametrize("edit", EDITS)
def test_added_constraints_are_solved_exactly(no_kernel, shape, edit):
    x, good = firms(5)
    x *= [1, 3, 0.5, 2]
    step = state_convex(Problem.build(x, good, shape, Q), guess=Coefficients.zero())
    free = step.solve()
    objective = step.solve(EDITS[edit](step.b, step.B))
    assert objective == pytest.approx(solve_plain(x, good, shape, Q, EDITS[edit])[0], rel=2e-4)
    found = step.coefficients()
    assert objective == pytest.approx(objective_of(found, x, good, Q), abs=1e-10)
    for rule in EDITS[edit](cp.Constant(found.b), cp.Constant(found.B)):
        assert np.max(rule.violation()) < 1e-5
    assert step.solve() == pytest.approx(free, rel=2e-4)  # the constraints held for one call


def test_a_constraint_on_t_caps_the_norm():
    x, good = firms(5)
    step = state_convex(Problem.build(x, good, Shape.QUADRATIC, Q))
    capped = solve_plain(x, good, Shape.QUADRATIC, Q, lambda b, B: [cp.norm1(b) + cp.abs(B).sum() <= 0.5])
    assert step.solve([step.t <= 0.5]) == pytest.approx(capped[0], rel=2e-4)
    assert step.coefficients().norm == pytest.approx(0.5, rel=1e-4)


def test_b_follows_the_order_of_the_variables_given():
    x, good = firms(6, columns=5)
    step = state_convex(Problem.build(x, good, Shape.LINEAR, Q), [4, 0, 2])
    expected = solve_plain(x[:, [4, 2]], good, Shape.LINEAR, Q)[0]
    assert step.solve([step.b[1] == 0]) == pytest.approx(expected, rel=2e-4)
    assert step.coefficients().trimmed().variables.tolist() == [4, 2]


def test_a_long_table_needs_far_fewer_rows_than_pairs():
    x, good = firms(7, rows=1500)
    problem = Problem.build(x, good, Shape.LINEAR, Q)
    step = state_convex(problem)
    expected = kernel.solve(problem, np.array([1, 2, 3])).objective
    assert step.solve([step.b[0] == 0]) == pytest.approx(expected, rel=2e-4)
    assert step.program.objective.expr.args[0].size < problem.pairs.size / 100


def test_constraints_that_no_model_meets_are_named():
    step = state_convex(Problem.build(*firms(5), Shape.GOOD_INSIDE, Q))
    with pytest.raises(SolverError, match="infeasible"):
        step.solve([step.B[0, 0] >= 1])
    with pytest.raises(SolverError, match="no solution"):
        step.coefficients()


def test_a_table_that_is_too_long_is_refused_with_a_remedy(no_kernel):
    problem = Problem.build(*firms(8, rows=30_000, columns=1), Shape.LINEAR, Q)
    with pytest.raises(InputError, match=r"problem\.sampled\(10000"):
        state_convex(problem)
