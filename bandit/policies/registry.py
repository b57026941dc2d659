"""The policy classes, by the names that files and commands know them by."""

from collections.abc import Sequence

from bandit.catalogue import CLASSES
from bandit.policies.base import Policy
from bandit.policies.checks import Arm
from bandit.policies.counting import UCB, EpsilonGreedy, PrintedEpsilonGreedy, PrintedUCB
from bandit.policies.linucb import LinUCB, PrintedLinUCB
from bandit.policies.tree_bootstrap import PrintedTreeBootstrap, TreeBootstrap
from bandit.policies.tree_mix import TreeMix
from bandit.policies.tree_ucb import PrintedTreeUCB, TreeUCB

_SOUND: tuple[type[Policy], ...] = (EpsilonGreedy, UCB, LinUCB, TreeBootstrap, TreeUCB, TreeMix)
_PRINTED: tuple[type[Policy], ...] = (
    PrintedEpsilonGreedy,
    PrintedUCB,
    PrintedLinUCB,
    PrintedTreeBootstrap,
    PrintedTreeUCB,
)
BY_CLASS_NAME = {each.__name__: each for each in _SOUND + _PRINTED}


def new_policy(name: str, arms: Sequence[Arm], seed: int) -> Policy:
    """Return the policy with a `name` such as "treeucb", for `arms` and `seed`, with its defaults."""
    return BY_CLASS_NAME[CLASSES[name]](arms, seed)
