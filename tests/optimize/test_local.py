import subprocess
import sys
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

from benchmarks.plain import solve_plain
from ratingopt.model.classifier import Shape
from ratingopt.optimize import kernel
from ratingopt.optimize.kernel import Solution
from ratingopt.optimize.local.importance import newcomers
from ratingopt.optimize.local.search import select_and_refit
from ratingopt.optimize.local.stepwise import sketch
from ratingopt.optimize.methods import fit_problem
from ratingopt.optimize.problem import Problem
from ratingopt.optimize.rules import Rules
from ratingopt.settings import Settings
from tests.support import SHAPES, firms, objective_of

FIT_AND_LIST_IMPORTS = """
import sys
from ratingopt.optimize.methods import fit_problem, solvers_ready
from ratingopt.optimize.problem import Problem
from ratingopt.settings import Settings
from tests.support import Shape, firms

settings = Settings(method="local", max_variables=2)
with solvers_ready(settings):
    fit_problem(Problem.build(*firms(0), Shape.LINEAR, -0.05), settings)
print(sorted({"cvxpy", "pyomo", "numba"} & set(sys.modules)))
"""


@pytest.mark.parametrize("shape", SHAPES)
def test_the_local_method_matches_enumeration(shape):
    x, good = firms(12, rows=50, columns=6)
    optimum = min(solve_plain(x[:, chosen], good, shape, -0.05)[0] for chosen in combinations(range(6), 2))
    result = fit_problem(Problem.build(x, good, shape, -0.05), Settings(method="local", max_variables=2))
    assert result.objective == pytest.approx(optimum, rel=3e-4)
    assert result.objective == pytest.approx(objective_of(result.coefficients, x, good, -0.05), abs=1e-10)
    assert result.bound <= optimum
    assert result.solvers == ("kernel",)


def test_the_local_method_imports_neither_cvxpy_nor_pyomo(pytestconfig):
    command = [sys.executable, "-c", FIT_AND_LIST_IMPORTS]
    assert subprocess.check_output(command, cwd=pytestconfig.rootpath, text=True).strip() == "['numba']"


def graded_table(seed, rows=500, columns=60):
    """Many correlated ratios, each of which may only raise the score, and six grades."""
    random = np.random.default_rng(seed)
    size = random.normal(size=(rows, 1))
    x = np.clip(size * random.uniform(0, 2, columns) + random.normal(size=(rows, columns)), -4, 4)
    quality = x[:, :8] @ random.uniform(0.3, 1, 8) + size[:, 0] ** 2 + random.normal(size=rows)
    grades = np.digitize(-quality, np.quantile(-quality, [0.1, 0.3, 0.5, 0.7, 0.9]))
    return x, grades, Rules(directions=np.ones(columns), low=x.min(axis=0), high=x.max(axis=0))


@pytest.mark.parametrize("shape", [Shape.QUADRATIC, Shape.GOOD_INSIDE], ids=str)
@pytest.mark.parametrize("seed", range(3))
def test_a_curved_monotone_fit_is_no_worse_than_the_linear_one(seed, shape):
    x, grades, rules = graded_table(seed)
    linear, curved = (Problem.build(x, grades, each, -0.02, rules=rules) for each in (Shape.LINEAR, shape))
    settings = Settings(method="local", max_variables=6)
    assert fit_problem(curved, settings).objective <= fit_problem(linear, settings).objective + 1e-9
    assert sketch(curved, Solution(), 6).objective <= sketch(linear, Solution(), 6).objective + 1e-9


def test_a_directed_variable_does_not_promise_by_a_square_that_it_cannot_have():
    x = np.random.default_rng(0).uniform(-2, 2, (2000, 2))
    good = 0.25 * x[:, 0] - x[:, 1] ** 2 - x[:, 1] > -1
    free = Problem.build(x, good, Shape.QUADRATIC, -0.02)
    directed = replace(free, rules=Rules(directions=[1, 1], low=x.min(axis=0), high=x.max(axis=0)))
    for problem, best in ((free, 1), (directed, 0)):
        alone = [kernel.solve(problem, np.array([p])).objective for p in range(2)]
        assert newcomers(problem, Solution())[0] == np.argmin(alone) == best


def test_a_curved_search_that_ends_badly_gives_way_to_the_linear_one():
    x, grades, rules = graded_table(0, columns=12)
    linear, curved = (Problem.build(x, grades, each, -0.02, rules=rules) for each in SHAPES[::3])
    settings = Settings(method="local", max_variables=3)
    poor = kernel.solve(curved, np.array([9, 10, 11]))
    found, _ = select_and_refit(curved, settings, lambda *_: (poor, 0.0))
    assert found.objective <= fit_problem(linear, settings).objective < poor.objective
