import signal
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache
from itertools import combinations, count

import numpy as np
import pyomo.environ as pyo
import pytest

from benchmarks.plain import solve_plain
from ratingopt.errors import InputError, SolverError
from ratingopt.model.classifier import Shape
from ratingopt.optimize import stopping
from ratingopt.optimize.exact import branching, solve_exact, state_misdp, tree
from ratingopt.optimize.exact.closed_sets import ClosedSets
from ratingopt.optimize.exact.program import Program
from ratingopt.optimize.exact.translation import Translation
from ratingopt.optimize.kernel import solve
from ratingopt.optimize.methods import fit_problem, solve_misdp
from ratingopt.optimize.problem import Problem
from ratingopt.optimize.rules import Rules
from ratingopt.settings import Settings
from tests.support import SHAPES, assert_shape_holds, firms, objective_of

METHODS = ("exact", "cpa")
Q = -0.05


def small(seed, kind):
    x, good = firms(seed, rows=24, columns=4, kind="ties" if kind == "ties" else "plain")
    if kind == "duplicate":
        x[:, 1] = x[:, 0]
    if kind == "correlated":
        x[:, 1] = x[:, 0] + 0.05 * x[:, 1]
    return x, good


@cache
def plain_optimum(seed, kind, shape, support):
    x, good = small(seed, kind)
    return solve_plain(x[:, support], good, shape, Q)[0]


def assert_proves(result, least, x, good):
    assert result.status == "optimal"
    assert result.bound <= least + 1e-6
    assert least - 1e-6 <= result.objective <= least + 1e-3 * max(least, 0.01) + 1e-6
    assert result.objective == pytest.approx(objective_of(result.coefficients, x, good, Q), abs=1e-9)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    ("seed", "kind", "size"),
    [
        (0, "plain", 1),
        (1, "plain", 2),
        (2, "correlated", 2),
        (3, "duplicate", 2),
        (4, "ties", 3),
        (5, "plain", 6),
    ],
)
def test_both_methods_match_the_enumeration_of_supports(seed, kind, size, shape):
    x, good = small(seed, kind)
    least = min(plain_optimum(seed, kind, shape, support) for support in combinations(range(4), min(size, 4)))
    for method in METHODS:
        result = fit_problem(Problem.build(x, good, shape, Q), Settings(max_variables=size, method=method))
        assert_proves(result, least, x, good)
        assert len(result.coefficients.variables) <= size
        assert_shape_holds(result.coefficients.B, shape)


@pytest.mark.parametrize("seed", range(8))
def test_the_tree_finds_the_optimum_with_no_start(seed):
    shape, size = SHAPES[seed % 4], 2 + seed % 3
    x, good = firms(seed, rows=80, columns=9)
    problem = Problem.build(x, good, shape, Q)
    least = min(solve(problem, np.array(support)).objective for support in combinations(range(9), size))
    result = solve_exact(state_misdp(problem, size), Settings(), stopping.StopCondition(600))
    assert_proves(result, least, x, good)


@pytest.mark.parametrize("seed", range(12))
def test_the_children_of_a_node_cover_every_choice(seed):
    x, good = firms(seed, rows=50, columns=8)
    problem = Problem.build(x, good, Shape.LINEAR, Q)
    root, room = solve(problem, problem.variables), 1 + seed % 4
    cutoff = root.objective + [0.0, 0.01, 1.0][seed % 3]
    children = branching.cases(problem, np.corrcoef(x.T), root, np.array([0]), room, cutoff)
    for extra in (set(each) for n in range(room + 1) for each in combinations(range(1, 8), n)):
        choice = extra | {0}
        assert any(choice >= set(kept) and choice.isdisjoint(dropped) for kept, dropped in children)


@pytest.mark.parametrize(("count", "room"), [(8, 0), (8, 1), (9, 3), (10, 4), (70, 2)])
def test_closed_sets_cover_a_node_only_if_each_of_its_choices_lies_in_one(count, room):
    random, closed, sets, verdicts = np.random.default_rng(room), ClosedSets(count), [], set()
    for _ in range(80):
        kept, free = np.split(random.permutation(count), [1])
        truth = all(any({*kept, *more} <= each for each in sets) for more in combinations(free, room))
        verdict = closed.cover(kept, free, room)
        assert verdict == truth if count < 64 else verdict <= truth
        verdicts.add(verdict)
        variables = random.permutation(count)[: int(0.75 * count)]
        closed.add(variables)
        sets.append(set(variables))
    assert verdicts == {False, True}


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("rule", ["not both", "fixed out", "fixed in", "at least one", "smaller S", "no S"])
def test_a_constraint_added_to_the_pyomo_model_is_honoured(method, rule):
    seed, shape, names = 1, Shape.GOOD_INSIDE, ["debt", "cash", "size", "margin"]
    x, good = small(seed, "plain")

    def least(allowed):
        supports = (each for n in range(1, 5) for each in combinations(range(4), n) if allowed(set(each)))
        return min((plain_optimum(seed, "plain", shape, support), support) for support in supports)

    unruled, (first, second) = least(lambda chosen: len(chosen) == 2)
    others = {0, 1, 2, 3} - {first, second}
    model = state_misdp(Problem.build(x, good, shape, Q), 2, names)
    z, size, extra = [model.z[name] for name in names], 2, lambda chosen: True
    if rule == "not both":
        model.rule, extra = pyo.Constraint(expr=z[first] + z[second] <= 1), lambda c: not {first, second} <= c
    elif rule == "fixed out":
        _, extra = z[first].fix(0), lambda chosen: first not in chosen
    elif rule == "fixed in":
        _, extra = z[min(others)].fix(1), lambda chosen: min(others) in chosen
    elif rule == "at least one":
        model.rule, extra = (
            pyo.Constraint(expr=sum(z[p] for p in others) >= 1),
            lambda chosen: chosen & others,
        )
    elif rule == "smaller S":
        model.rule, size = pyo.Constraint(expr=sum(z) <= 1), 1
    else:
        _, size = model.eq13.deactivate(), 4

    def allowed(chosen):
        return len(chosen) <= size and extra(chosen)

    result = solve_misdp(model, Settings(method=method))
    assert abs(least(allowed)[0] - unruled) > 0.002
    assert_proves(result, least(allowed)[0], x, good)
    chosen = {p for p in range(4) if z[p].value == 1}
    assert allowed(chosen)
    assert chosen >= set(result.coefficients.variables)
    assert pyo.value(model.objective) == pytest.approx(result.objective)


@pytest.mark.parametrize("q", [0.0, Q])
@pytest.mark.parametrize("seed", range(6))
def test_a_group_holds_when_its_members_are_the_best_variables(seed, q):
    x, good = firms(seed, rows=60, columns=5)
    free = Problem.build(x, good, Shape.LINEAR, q)
    best_two = np.argsort(-solve(free, free.variables).coefficients.sizes)[:2]
    problem = Problem.build(x, good, Shape.LINEAR, q, rules=Rules(groups=(best_two,)))
    supports = [each for each in combinations(range(5), 3) if not set(best_two) <= set(each)]
    least = min(solve_plain(x[:, support], good, Shape.LINEAR, q)[0] for support in supports)
    result = fit_problem(problem, Settings(max_variables=3, method="exact"))
    assert result.status == "optimal"
    assert result.bound - 1e-6 <= least <= result.objective + 1e-6


def small_model():
    return state_misdp(Problem.build(*small(1, "plain"), Shape.GOOD_INSIDE, Q), 2)


@pytest.mark.parametrize("method", METHODS)
def test_constraints_that_nothing_meets_are_an_error(method):
    model = small_model()
    model.rule = pyo.Constraint(expr=sum(model.z.values()) >= 3)
    with pytest.raises(InputError, match="No choice of variables"):
        solve_misdp(model, Settings(method=method))


def test_the_papers_constraints_reach_scip_as_indicators():
    translation = Translation(Program(small_model()))
    kinds = {constraint.name: constraint.getConshdlrName() for constraint in translation.scip.getConss()}
    assert kinds["eq13"] == "linear"
    assert kinds["left_out[3].eq14"] == kinds["left_out[3].eq15"] == "indicator"


@pytest.fixture(scope="module")
def hard():
    """A problem whose tree has many nodes, and its proved result."""
    problem = Problem.build(*firms(3, rows=100, columns=12), Shape.QUADRATIC, -0.02)
    return problem, fit_problem(problem, Settings(max_variables=4, method="exact", jobs=1))


@pytest.mark.parametrize("settings", [{"q": 0.0, "gap": 1e-3}, {"q": Q, "gap": 0.0}], ids=str)
def test_the_ends_of_the_ranges_of_q_and_gap_give_the_optimum(settings):
    x, good = firms(9, rows=80, columns=5)
    problem = Problem.build(x, good, Shape.GOOD_INSIDE, settings["q"])
    least = min(solve(problem, np.array(support)).objective for support in combinations(range(5), 2))
    result = fit_problem(problem, Settings(max_variables=2, method="exact", **settings))
    assert result.objective == pytest.approx(least, rel=1e-3)
    assert 0.998 * least <= result.bound <= least
    assert (result.status == "optimal") == (result.gap <= settings["gap"])


def test_the_search_is_the_same_on_any_number_of_cores(hard):
    problem, proved = hard
    again = fit_problem(problem, Settings(max_variables=4, method="exact", jobs=3))
    assert proved.status == "optimal"
    assert proved.nodes > 10
    assert (again.objective, again.bound, again.nodes) == (proved.objective, proved.bound, proved.nodes)


@pytest.mark.parametrize(("method", "shown"), [("exact", 1), ("exact", 6), ("cpa", 300)])
@pytest.mark.parametrize("status", ["time_limit", "interrupted"])
def test_a_stopped_search_keeps_its_model_and_a_true_bound(hard, monkeypatch, method, shown, status):
    problem, proved = hard
    calls = count(1)

    def stop_in_time(self, *_):
        if next(calls) == shown:
            signal.raise_signal(signal.SIGINT) if status == "interrupted" else setattr(self, "_deadline", 0)

    monkeypatch.setattr(stopping.StopCondition, "show", stop_in_time)
    result = fit_problem(problem, Settings(max_variables=4, method=method))
    assert result.status == status
    assert result.bound <= proved.objective
    assert proved.bound <= result.objective < 1
    assert result.gap > 0.001
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_the_open_nodes_of_a_stopped_search_get_bounds_near_their_own_least_f(hard):
    problem, _ = hard
    root = solve(problem, problem.variables)
    supports = [np.arange(first, first + 6) for first in range(7)]
    least = min(solve(problem, support).objective for support in supports)
    rough = (replace(solve(problem, support, root, rounds=1), bound=root.bound) for support in supports)
    nodes, limit = [tree.Node(np.zeros(0, int), each) for each in rough], stopping.StopCondition(600)
    with ThreadPoolExecutor(1) as pool:
        bound = tree.Tree(problem, 4, 1e-3, limit, pool).tightened_bound(nodes, 1.0, limit)
    assert root.bound < 0.9 * least
    assert 0.98 * least <= bound <= least


def test_a_limit_that_passes_at_once_leaves_the_first_model_or_says_there_is_none(hard):
    problem, proved = hard
    result = fit_problem(problem, Settings(max_variables=4, method="exact", time_limit=1e-6))
    assert result.status == "time_limit"
    assert result.bound <= proved.objective <= result.objective + 1e-9
    with pytest.raises(SolverError, match="before it had found a model"):
        fit_problem(problem, Settings(max_variables=4, method="cpa", time_limit=1e-6))


def test_an_error_in_a_callback_surfaces_as_itself(hard, monkeypatch):
    def fail(*_):
        raise ZeroDivisionError("from a callback")

    monkeypatch.setattr(tree, "cases", fail)
    with pytest.raises(ZeroDivisionError, match="from a callback"):
        fit_problem(hard[0], Settings(max_variables=4, method="exact"))
