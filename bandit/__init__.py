"""Contextual bandits for 0/1 rewards: TreeUCB and its rivals, and the study that compares them."""

# ruff: noqa: F405

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from bandit.api import *  # noqa: F403

__all__ = [
    "UCB",
    "Campaign",
    "EpsilonGreedy",
    "InputError",
    "LinUCB",
    "Log",
    "Policy",
    "PrintedEpsilonGreedy",
    "PrintedLinUCB",
    "PrintedTreeBootstrap",
    "PrintedTreeUCB",
    "PrintedUCB",
    "TreeBootstrap",
    "TreeMix",
    "TreeUCB",
    "backtest",
    "evaluate",
    "from_json",
    "load",
]


def __getattr__(name: str) -> Any:
    """numba loads only when a policy is asked for, so that --help answers at once."""
    if name not in __all__:
        raise AttributeError(f"module 'bandit' has no attribute '{name}'")
    return getattr(import_module("bandit.api"), name)
