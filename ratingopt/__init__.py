"""Small, explainable credit rating models, fitted by maximising buffered AUC."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ratingopt.estimator.classifier import BAUCClassifier as BAUCClassifier
    from ratingopt.estimator.metric import bauc_score as bauc_score
    from ratingopt.estimator.metric import bauc_scorer as bauc_scorer
    from ratingopt.model.classifier import Shape as Shape
    from ratingopt.model.saved import load_model as load_model
    from ratingopt.model.what_if import what_if as what_if
    from ratingopt.optimize.exact import state_misdp as state_misdp
    from ratingopt.optimize.heuristic.convex_steps import state_convex as state_convex
    from ratingopt.optimize.methods import solve_misdp as solve_misdp
    from ratingopt.optimize.problem import Problem as Problem
    from ratingopt.optimize.rules import Rules as Rules
    from ratingopt.settings import Settings as Settings

__version__ = "0.2.0"

# Each is imported when it is first used, so that --help waits for no solver.
_HOMES = {
    "BAUCClassifier": "estimator.classifier",
    "bauc_score": "estimator.metric",
    "bauc_scorer": "estimator.metric",
    "load_model": "model.saved",
    "what_if": "model.what_if",
    "Problem": "optimize.problem",
    "Rules": "optimize.rules",
    "Settings": "settings",
    "Shape": "model.classifier",
    "solve_misdp": "optimize.methods",
    "state_convex": "optimize.heuristic.convex_steps",
    "state_misdp": "optimize.exact",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted([*globals(), *_HOMES])
