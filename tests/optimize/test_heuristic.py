from itertools import combinations, groupby
from types import SimpleNamespace

import cvxpy as cp
import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from benchmarks.plain import select_plain, solve_plain
from ratingopt.errors import SolverError
from ratingopt.model.classifier import Shape
from ratingopt.optimize import kernel
from ratingopt.optimize.heuristic import algorithm, fit_ha, solvers
from ratingopt.optimize.local import search, stepwise
from ratingopt.optimize.problem import Problem
from ratingopt.settings import Settings
from tests.support import SHAPES, assert_shape_holds, firms, objective_of


def fit(x, good, shape, q, size, **settings):
    return fit_ha(Problem.build(x, good, shape, q), Settings(max_variables=size, **settings))


@pytest.fixture
def programs(monkeypatch):
    """Each cvxpy program solved, and a hook that runs after each."""
    seen = SimpleNamespace(solved=[], after=lambda program: None)
    real = cp.Problem.solve

    def solve(program, **options):
        value = real(program, **options)
        seen.solved.append((options["solver"], program.is_mixed_integer()))
        seen.after(program)
        return value

    monkeypatch.setattr(cp.Problem, "solve", solve)
    return seen


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("kind", ["plain", "ties", "units"])
def test_without_a_cap_every_classifier_matches_the_plain_statement(shape, kind):
    x, good = firms(10, kind=kind)
    result = fit(x, good, shape, -0.05, 10)
    assert result.objective == pytest.approx(solve_plain(x, good, shape, -0.05)[0], rel=2e-4)
    assert result.status == "optimal"


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("seed", "size"), [(11, 1), (12, 2), (13, 3)])
def test_the_selection_matches_enumeration(shape, seed, size):
    x, good = firms(seed, rows=50, columns=6)
    optimum = min(solve_plain(x[:, chosen], good, shape, -0.05)[0] for chosen in combinations(range(6), size))
    result, bare = (fit(x, good, shape, -0.05, size, polish=polish) for polish in (True, False))
    assert result.objective == pytest.approx(optimum, rel=3e-4)
    for each in (result, bare):
        coefficients = each.coefficients
        assert len(coefficients.variables) <= size
        assert each.bound - 1e-7 <= optimum <= each.objective + 1e-7
        assert each.status == "heuristic" or each.objective <= optimum * 1.001
        assert each.objective == pytest.approx(objective_of(coefficients, x, good, -0.05), abs=1e-12)
        assert 1 - each.objective <= roc_auc_score(good, coefficients.scores(x))
        assert_shape_holds(coefficients.B, shape)


def test_the_three_steps_usually_end_where_the_plain_ones_do():
    # Step 2's loss model is approximate, and a short table is its hardest case.
    same = 0
    for seed in range(20, 32):
        x, good = firms(seed, rows=70, columns=5)
        _, hat = solve_plain(x, good, Shape.GOOD_INSIDE, -0.1)
        plain, _ = solve_plain(x[:, select_plain(x, good, -0.1, hat, 3)], good, Shape.GOOD_INSIDE, -0.1)
        same += fit(x, good, Shape.GOOD_INSIDE, -0.1, 3, polish=False).objective == pytest.approx(
            plain, rel=1e-3
        )
    assert same >= 9


def test_each_step_goes_to_a_named_solver(programs):
    fit(*firms(12, columns=8), Shape.GOOD_INSIDE, -0.05, 3)
    steps = [step for step, _ in groupby(programs.solved)]  # a step may take several programs
    assert steps == [("CLARABEL", False), ("HIGHS", True), ("CLARABEL", False)]


def test_the_milp_decides_the_variables(programs):
    x, good = firms(12, columns=6)
    honest = fit(x, good, Shape.QUADRATIC, -0.02, 3, polish=False)

    def choose_the_others(program):
        for variable in program.variables():
            if variable.attributes["boolean"]:
                variable.value = 1 - variable.value.round()

    programs.after = choose_the_others
    contrary = fit(x, good, Shape.QUADRATIC, -0.02, 3, polish=False)
    assert set(contrary.coefficients.variables) == set(range(6)) - set(honest.coefficients.variables)


def test_cvxpy_mends_a_poor_answer_from_the_kernel(monkeypatch):
    x, good = firms(14)
    problem = Problem.build(x, good, Shape.GOOD_INSIDE, -0.05)
    poor = kernel.solve(problem, problem.variables, rounds=2)
    optimum = solve_plain(x, good, Shape.GOOD_INSIDE, -0.05)[0]
    assert poor.objective > 1.01 * optimum
    monkeypatch.setattr(search, "select_and_refit", lambda *_: (poor, 0.0))
    result = fit_ha(problem, Settings())
    assert result.objective == pytest.approx(optimum, rel=2e-4)
    assert result.solvers == ("CLARABEL",)


def test_a_wrong_answer_from_a_solver_is_not_kept(programs):
    def spoil(program):
        for variable in program.variables():
            variable.value = variable.value + 1

    x, good = firms(14)
    optimum = solve_plain(x, good, Shape.LINEAR, -0.05)[0]
    programs.after = spoil
    result = fit(x, good, Shape.LINEAR, -0.05, 4)
    assert result.objective == pytest.approx(optimum, rel=2e-4)
    assert "kernel" in result.solvers


def test_the_kernel_finishes_a_table_with_too_many_pairs(monkeypatch):
    x, good = firms(14)
    monkeypatch.setattr(algorithm, "MOST_PAIRS", good.sum() * (~good).sum() - 1)
    result = fit(x, good, Shape.QUADRATIC, -0.05, 4)
    assert result.objective == pytest.approx(solve_plain(x, good, Shape.QUADRATIC, -0.05)[0], rel=2e-4)
    assert result.solvers == ("kernel",)


def test_a_milp_stopped_with_no_incumbent_is_an_error(monkeypatch):
    monkeypatch.setitem(solvers.OPTIONS, cp.HIGHS, {"time_limit": 0.0})
    with pytest.raises(SolverError, match="HIGHS"):
        fit(*firms(12, columns=8), Shape.GOOD_INSIDE, -0.05, 3)


def test_a_large_cone_goes_to_scs_with_the_same_answer(monkeypatch):
    x, good = firms(15)
    monkeypatch.setattr(solvers, "LARGEST_INTERIOR_POINT_CONE", 2)
    result = fit(x, good, Shape.GOOD_INSIDE, -0.05, 4)
    assert result.solvers == ("SCS",)
    assert result.objective == pytest.approx(solve_plain(x, good, Shape.GOOD_INSIDE, -0.05)[0], rel=2e-4)


def test_leaving_out_the_terms_that_the_kernel_does_not_use_keeps_the_optimum(monkeypatch):
    x, good = firms(16, columns=7)
    monkeypatch.setattr(algorithm, "FEW_TERMS", 20)
    result = fit(x, good, Shape.GOOD_INSIDE, -0.05, 7)
    assert result.objective == pytest.approx(solve_plain(x, good, Shape.GOOD_INSIDE, -0.05)[0], rel=2e-4)
    assert result.solvers == ("CLARABEL",)


@pytest.mark.parametrize("shape", SHAPES)
def test_constant_and_duplicate_columns_change_nothing(shape):
    x, good = firms(17, columns=3)
    padded = np.column_stack([np.zeros(len(x)), x, x[:, 0], np.ones(len(x)), x[:, 2]])
    assert fit(padded, good, shape, -0.05, 2).objective == pytest.approx(
        fit(x, good, shape, -0.05, 2).objective, rel=1e-3
    )


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("q", [0, -0.1])
def test_separable_classes_are_separated(shape, q):
    x, _ = firms(18)
    good = x[:, 1] > 0
    x[good, 1] += 0.5
    result = fit(x, good, shape, q, 2)
    assert result.objective < 1e-5
    assert roc_auc_score(good, result.coefficients.scores(x)) == 1


@pytest.mark.parametrize("columns", [60, 200])
def test_planted_variables_are_found_among_many(columns):
    random = np.random.default_rng(19)
    x = random.normal(size=(700, columns))
    good = x[:, 7] - x[:, 31] ** 2 - x[:, 55] + random.normal(0, 0.5, 700) > -1
    assert fit(x, good, Shape.GOOD_INSIDE, -0.1, 3).coefficients.variables.tolist() == [7, 31, 55]


@pytest.mark.parametrize("shape", [Shape.QUADRATIC, Shape.BAD_INSIDE], ids=str)
def test_variables_that_help_only_together_are_found_among_many(shape):
    for seed in range(3):
        random = np.random.default_rng(seed)
        x = random.choice([-1.0, 1.0], (1000, 300))
        good = x[:, 3] * x[:, 170] + 0.5 * x[:, 90] + random.normal(0, 0.7, 1000) > 0
        assert {3, 90, 170} <= set(stepwise.screen(Problem.build(x, good, shape, -0.2), 10).used)


def test_a_long_table_is_searched_on_a_sample_and_refitted_on_all(monkeypatch):
    monkeypatch.setattr(search, "SEARCH_FIRMS", 25)
    x, good = firms(20, rows=100, columns=5)
    result = fit(x, good, Shape.LINEAR, -0.05, 2)
    chosen = x[:, result.coefficients.variables]
    assert result.objective == pytest.approx(solve_plain(chosen, good, Shape.LINEAR, -0.05)[0], rel=2e-4)
    assert result.bound == 0  # the sample's bound says nothing of the table
