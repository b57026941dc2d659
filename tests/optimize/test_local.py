import subprocess
import sys
from itertools import combinations

import pytest

from benchmarks.plain import solve_plain
from ratingopt.optimize.methods import fit_problem
from ratingopt.optimize.problem import Problem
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
