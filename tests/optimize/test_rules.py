from itertools import combinations, product

import cvxpy as cp
import numpy as np
import pytest

from ratingopt.model.classifier import Coefficients, Shape
from ratingopt.optimize import kernel
from ratingopt.optimize.heuristic import state_convex
from ratingopt.optimize.local import stepwise, swaps
from ratingopt.optimize.methods import fit_problem
from ratingopt.optimize.problem import Problem
from ratingopt.optimize.rules import Rules
from ratingopt.settings import Settings
from tests.support import SHAPES, assert_shape_holds, firms

Q = -0.04
FEATURES = ("directions", "indicators", "grades", "weights")


class Case:
    """A small table with some of FEATURES, and its program stated with explicit pairs and corners."""

    def __init__(self, seed, shape, features, count=4, rows=26, **choices):
        random = np.random.default_rng(seed)
        x, good = firms(seed, rows, count, kind="units" if seed % 2 else "plain")
        self.shape, self.count = shape, count
        self.levels = 2 * ~good + random.integers(0, 3, rows) if "grades" in features else 1 * ~good
        self.weights = random.integers(0, 4, rows) * 1.5 if "weights" in features else np.ones(rows)
        owners = np.array([count - 1, 0, count - 1] if "indicators" in features else [], int)
        indicators = random.random((rows, len(owners))) < np.where(good, 0.2, 0.5)[:, None]
        self.x = np.hstack([x, indicators])
        directions = np.append(random.choice([-1, 1], count - 1), 0) * ("directions" in features)
        self.rules = Rules(owners, directions, x.min(axis=0), x.max(axis=0), **choices)
        self.problem = Problem.build(self.x, self.levels, shape, Q, self.weights, self.rules)
        self.better, self.worse = np.nonzero(np.less.outer(self.levels, self.levels))
        self.shares = self.weights[self.better] * self.weights[self.worse]
        self.shares /= self.shares.sum()

    def optimum(self, support):
        support, rules = list(support), self.rules
        x, indicators = self.x[:, support], self.x[:, self.count :] * np.isin(rules.owners, support)
        b, B = cp.Variable(len(support)), cp.Variable((len(support),) * 2, symmetric=True)
        r, t = x @ b + cp.sum(cp.multiply(x @ B, x), axis=1), cp.norm1(b) + cp.sum(cp.abs(B))
        if len(rules.owners):
            effects = cp.Variable(len(rules.owners))
            r, t = r + indicators @ effects, t + cp.norm1(effects)
        constraints = [self.shape.cone * B >> 0] if self.shape.cone else [] if self.shape.curved else [B == 0]
        for corner in product(*zip(rules.low[support], rules.high[support], strict=True)):
            constraints.append(cp.multiply(rules.directions[support], b + 2 * B @ np.array(corner)) >= 0)
        f = self.shares @ cp.pos(1 - Q * t - (r[self.better] - r[self.worse]))
        return cp.Problem(cp.Minimize(f), constraints).solve(solver=cp.CLARABEL)

    def assert_true(self, found):
        """The objective is that of the coefficients, and they meet every constraint."""
        full, rules = found.coefficients.on(np.arange(self.count)), self.rules
        x, indicators = self.x[:, : self.count], self.x[:, self.count :]
        r = x @ full.b + ((x @ full.B) * x).sum(axis=1) + indicators @ full.effects
        t = abs(full.b).sum() + abs(full.B).sum() + abs(full.effects).sum()
        f = self.shares @ np.maximum(0, 1 - Q * t - (r[self.better] - r[self.worse]))
        assert found.objective == pytest.approx(f, abs=1e-9)
        assert set(rules.owners[full.effects != 0]) <= set(found.coefficients.variables)
        assert_shape_holds(full.B, self.shape)
        for corner in product(*zip(rules.low, rules.high, strict=True)):
            assert (rules.directions * (full.b + 2 * full.B @ corner)).min() >= -1e-10


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("features", [*FEATURES, FEATURES], ids=str)
@pytest.mark.parametrize("seed", [0, 1])
def test_bound_and_objective_enclose_the_plain_optimum(seed, features, shape):
    case = Case(seed, shape, features)
    optimum = case.optimum(range(4))
    for rounds in (0, 2, 5, 400):
        found = kernel.solve(case.problem, case.problem.variables, rounds=rounds)
        assert found.bound - 1e-6 <= optimum <= found.objective + 1e-6
        case.assert_true(found)
    assert found.objective - found.bound <= 1e-4 * max(found.objective, kernel.SMALLEST_SCALE)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    ("seed", "choices"),
    [
        (2, {}),
        (4, {"required": [1]}),
        (6, {"groups": (np.array([0, 3]), np.array([1, 2]))}),
        (8, {"required": [2], "groups": (np.array([0, 2, 3]),)}),
    ],
)
def test_every_method_matches_the_enumeration_of_allowed_supports(seed, choices, shape):
    case, size = Case(seed, shape, FEATURES, **choices), 2

    def allowed(support):
        apart = all(len(set(group) & set(support)) <= 1 for group in choices.get("groups", ()))
        return apart and set(choices.get("required", ())) <= set(support) and len(support) <= size

    least = min(case.optimum(support) for support in combinations(range(4), size) if allowed(support))
    for method in ("ha", "exact", "cpa"):
        result = fit_problem(case.problem, Settings(max_variables=size, method=method))
        assert result.bound - 1e-6 <= least <= result.objective + 1e-6
        assert result.objective <= 1.001 * least + 1e-5
        assert method == "ha" or result.status == "optimal"
        assert allowed(result.coefficients.variables)
        case.assert_true(result)


@pytest.mark.parametrize("seed", range(8))
def test_every_search_keeps_required_variables_and_groups(seed):
    required, groups = [3, 8][: seed % 3], (np.arange(4), np.arange(4, 7))
    case = Case(seed, SHAPES[seed % 4], FEATURES, count=9, rows=120, required=required, groups=groups)
    size = [2, 4, 9][seed // 3]
    sketched = stepwise.sketch(case.problem, kernel.Solution(), size)
    selections = [sketched.used, swaps.descend(case.problem, sketched, size).used]
    for choice in ({"polish": False}, {}, {"method": "exact"}):
        result = fit_problem(case.problem, Settings(max_variables=size, **choice))
        case.assert_true(result)
        selections.append(result.coefficients.variables)
    assert result.status == "optimal"
    for chosen in selections:
        assert set(required) <= set(chosen)
        assert len(chosen) <= size
        assert all(np.isin(group, chosen).sum() <= 1 for group in groups)


def test_a_required_variable_that_tells_nothing_still_counts_towards_s():
    x, good = firms(0, columns=3)
    x[:, 1] = 0
    problem = Problem.build(x, good, Shape.LINEAR, Q, rules=Rules(required=[1]))
    for method in ("ha", "exact", "cpa"):
        found = fit_problem(problem, Settings(max_variables=2, method=method)).coefficients
        assert dict(zip(found.variables, found.sizes > 0, strict=True)) in (
            {0: True, 1: False},
            {1: False, 2: True},
        )


def test_a_weight_is_a_repeated_row():
    x, good = firms(1)
    times = np.random.default_rng(0).integers(0, 4, len(x))
    weighted = Problem.build(x, good, Shape.GOOD_INSIDE, Q, times)
    repeated = Problem.build(x.repeat(times, axis=0), good.repeat(times), Shape.GOOD_INSIDE, Q)
    found = kernel.solve(weighted, weighted.variables)
    assert repeated.objective(found.coefficients) == pytest.approx(found.objective, rel=1e-10)


def test_a_sample_of_unequal_grades_stands_for_all():
    random = np.random.default_rng(0)
    levels = random.choice(3, 20_000, p=[0.02, 0.49, 0.49])
    x = random.normal(size=(len(levels), 1)) - np.array([0, 3, 3.5])[levels, None]
    problem = Problem.build(x, levels, Shape.LINEAR, Q)
    found, sample = kernel.solve(problem, problem.variables), problem.sampled(3000, 0)
    assert sample.columns.shape[1] <= 6000
    assert sample.objective(found.coefficients) == pytest.approx(found.objective, abs=0.03)


@pytest.mark.parametrize("shape", SHAPES)
def test_a_q_inside_the_widest_gap_gives_a_model(shape):
    case = Case(3, shape, FEATURES, required=[0])
    q = -0.9 * case.problem.widest_gap(2)
    problem = Problem.build(case.x, case.levels, shape, q, case.weights, case.rules)
    assert fit_problem(problem, Settings(max_variables=2)).objective < 1


def test_the_cvxpy_program_can_be_solved_and_read_by_its_user():
    case = Case(1, Shape.BAD_INSIDE, FEATURES)
    step = state_convex(case.problem)
    step.program.solve(solver=cp.CLARABEL)
    found = step.coefficients()
    assert case.problem.objective(found) == pytest.approx(case.optimum(range(4)), rel=1e-3)
    np.testing.assert_allclose(step.b.value, found.b, atol=1e-5)
    np.testing.assert_allclose(step.B.value, found.B, atol=1e-5)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("seed", [0, 1])
def test_the_cvxpy_step_keeps_every_rule_without_the_kernel(seed, shape, monkeypatch):
    case = Case(seed, shape, FEATURES)
    monkeypatch.setattr(kernel, "solve", None)
    step = state_convex(case.problem, guess=Coefficients.zero())
    objective = step.solve()
    assert objective == pytest.approx(case.optimum(range(4)), rel=2e-4, abs=2e-6)
    case.assert_true(kernel.Solution(step.coefficients(), objective))
