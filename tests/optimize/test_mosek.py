"""What is said when MOSEK cannot run. No test here has a licence, so none solves with it."""

import sys

import cvxpy as cp
import pytest

from ratingopt.errors import InputError, SolverError
from ratingopt.model.classifier import Shape
from ratingopt.optimize.heuristic import fit_ha, require_solver, state_convex
from ratingopt.optimize.methods import solvers_ready
from ratingopt.optimize.problem import Problem
from ratingopt.settings import Settings
from tests.support import firms


@pytest.fixture
def mosek():
    return pytest.importorskip("mosek", reason="MOSEK is an optional extra")


@pytest.fixture
def base_licence(mosek, monkeypatch):
    """A stand-in for a licence that lacks the conic feature."""

    def check_out(_, feature):
        if feature == mosek.feature.pton:
            raise mosek.Error(mosek.rescode.err_license_feature, "No PTON here")

    monkeypatch.setattr(mosek.Env, "checkoutlicense", check_out)


def test_missing_mosek_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "mosek", None)
    with pytest.raises(InputError, match="not installed"):
        require_solver("mosek")


def test_unlicensed_mosek_is_quoted(mosek, monkeypatch, tmp_path):
    monkeypatch.setenv("MOSEKLM_LICENSE_FILE", str(tmp_path / "absent.lic"))
    with pytest.raises(InputError, match=r"no valid licence.*err_missing_license_file"):
        require_solver("mosek")


def test_the_conic_feature_is_needed_unless_no_ellipsoid_can_be_fitted(base_licence):
    with solvers_ready(Settings(solver="mosek", classifier="linear")):
        pass
    with pytest.raises(InputError, match="No PTON here"), solvers_ready(Settings(solver="mosek")):
        pass


def test_an_error_in_a_solve_is_quoted(mosek, base_licence, monkeypatch, caplog):
    def fail(*_, **__):
        raise mosek.Error(mosek.rescode.err_space, "Out of space")

    monkeypatch.setattr(cp.Problem, "solve", fail)
    problem = Problem.build(*firms(0), Shape.LINEAR, -0.05)
    with pytest.raises(SolverError, match=r"MOSEK failed.*Out of space"):
        state_convex(problem, solver="mosek").solve()
    assert fit_ha(problem, Settings(solver="mosek")).solvers == ("kernel",)
    assert "Out of space" in caplog.text
