"""What `from bandit import ...` gives."""

# ruff: noqa: F401

from bandit.campaigns.campaign import Campaign
from bandit.logs.backtesting import backtest
from bandit.logs.estimators import evaluate
from bandit.logs.log import Log
from bandit.policies.base import Policy
from bandit.policies.counting import UCB, EpsilonGreedy, PrintedEpsilonGreedy, PrintedUCB
from bandit.policies.linucb import LinUCB, PrintedLinUCB
from bandit.policies.saved import from_json, load
from bandit.policies.tree_bootstrap import PrintedTreeBootstrap, TreeBootstrap
from bandit.policies.tree_mix import TreeMix
from bandit.policies.tree_ucb import PrintedTreeUCB, TreeUCB
from ratingopt.errors import InputError
