import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.plain import solve_plain
from ratingopt.model.classifier import Coefficients, Shape
from ratingopt.optimize import kernel
from ratingopt.optimize.problem import Problem
from tests.support import SHAPES, assert_shape_holds, firms, objective_of

ORACLE_ERROR = 1e-7


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("kind", ["plain", "ties", "units"])
@pytest.mark.parametrize(("seed", "q"), [(0, -0.02), (1, -0.1), (2, -0.3)])
def test_bound_and_objective_enclose_the_plain_optimum(shape, kind, seed, q):
    x, good = firms(seed, kind=kind)
    optimum, _ = solve_plain(x, good, shape, q)
    problem = Problem.build(x, good, shape, q)
    for rounds in (0, 1, 3, 6, 400):
        found = kernel.solve(problem, problem.variables, rounds=rounds)
        assert found.bound - ORACLE_ERROR <= optimum <= found.objective + ORACLE_ERROR
        assert found.objective == pytest.approx(objective_of(found.coefficients, x, good, q), abs=1e-10)
        assert_shape_holds(found.coefficients.B, shape)
    assert found.objective - found.bound <= 1e-4 * max(found.objective, kernel.SMALLEST_SCALE)


@pytest.mark.parametrize("shape", SHAPES)
def test_q_zero_reaches_the_plain_optimum(shape):
    x, good = firms(4, rows=90, columns=3)
    problem = Problem.build(x, good, shape, 0)
    found = kernel.solve(problem, problem.variables)
    optimum = solve_plain(x, good, shape, 0)[0]
    assert found.objective == pytest.approx(optimum, rel=2e-4)
    assert 0.999 * optimum <= found.bound <= optimum + ORACLE_ERROR
    tiny = Problem.build(x * 1e-10, good, shape, 0)
    assert kernel.solve(tiny, tiny.variables, rounds=0).bound <= optimum


def test_a_warm_start_from_anywhere_gives_the_same_answer():
    x, good = firms(5, columns=6)
    problem = Problem.build(x, good, Shape.GOOD_INSIDE, -0.1)
    variables = np.array([5, 0, 2])
    cold = kernel.solve(problem, variables)
    for shape in SHAPES:
        start = kernel.solve(replace(problem, shape=shape, q=-0.02), np.array([0, 1, 2, 4]))
        warm = kernel.solve(problem, variables, start)
        assert warm.objective == pytest.approx(cold.objective, rel=1e-4)
        assert warm.bound <= cold.objective


def test_a_false_multiplier_cannot_raise_the_bound():
    random = np.random.default_rng(6)
    x = random.normal(size=(200, 1))
    x = np.vstack([x, -x])
    good = x[:, 0] ** 2 > 0.5
    problem = Problem.build(x, good, Shape.BAD_INSIDE, -0.1)
    # This would cancel the gradient at zero, and so "prove" that f = 1, were it a normal to the cone.
    gap = (x[good] ** 2).mean() - (x[~good] ** 2).mean()
    start = kernel.Solution(normal=Coefficients(problem.variables, np.zeros(1), np.array([[gap]])))
    assert kernel.solve(problem, problem.variables, start).objective < 0.5


def test_a_cutoff_ends_in_a_proof_or_a_better_model():
    x, good = firms(7, rows=200)
    problem = Problem.build(x, good, Shape.GOOD_INSIDE, -0.1)
    least = kernel.solve(problem, problem.variables).objective
    assert 0.9 * least <= kernel.solve(problem, problem.variables, cutoff=0.9 * least).bound <= least
    assert kernel.solve(problem, problem.variables, cutoff=1.01 * least).objective < 1.01 * least


def test_hundreds_of_variables_need_no_table_of_all_terms():
    x, good = firms(8, rows=600, columns=200)
    x[:, 0] += 2 * good
    problem = Problem.build(x, good, Shape.QUADRATIC, -0.5)
    kernel.warm_up()
    tracemalloc.start()
    found = kernel.solve(problem, problem.variables, tolerance=0.03)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found.bound > 0.97 * found.objective
    assert peak < 600 * (200 * 201 // 2) * 8 / 3
