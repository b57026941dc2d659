"""The two policies that ignore the context, and only count each arm's wins."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bandit.arrays import Floats
from bandit.bounds import rate_beliefs
from bandit.chance import Stream
from bandit.jit import compiled_part
from bandit.policies.base import Policy
from bandit.policies.checks import check_number


@compiled_part
def _score(state: "Counts", context: Floats, arm: int, stream: Stream) -> float:
    rows = state.rows[arm]
    if rows == 0:
        return math.inf
    return state.wins[arm] / rows + state.multiplier * math.sqrt(2 * math.log(state.total[0]) / rows)


@compiled_part
def _learn(state: "Counts", context: Floats, arm: int, reward: int) -> None:
    state.total[0] += 1
    state.rows[arm] += 1
    state.wins[arm] += reward


class Counts(NamedTuple):
    """The state of a counting policy: each arm's rows and wins, and the multiplier of its bonus."""

    multiplier: float
    total: Floats  # of length 1
    rows: Floats
    wins: Floats

    score, learn = _score, _learn  # type: ignore[misc]


class _Counting(Policy):
    def _new_state(self, width: int) -> Counts:
        return Counts(0.0, np.zeros(1), np.zeros(len(self.arms)), np.zeros(len(self.arms)))

    def _beliefs(self, contexts: Floats) -> tuple[Floats, Floats]:
        state: Counts = self._memory.state
        shape = len(contexts), 1
        return rate_beliefs(np.tile(state.wins, shape), np.tile(state.rows, shape))

    def _plays(self) -> Floats:
        state: Counts = self._memory.state
        return state.rows


@dataclass(frozen=True, eq=False, kw_only=True)
class EpsilonGreedy(_Counting):
    """Plays the best mean so far, or with chance `epsilon` any arm. It ignores the context.

    Parameters
    ----------
    arms, seed, ration_untried
        As for `Policy`.
    epsilon
        The share of choices that are made at random.
    """

    epsilon: float = 0.1

    def __post_init__(self) -> None:
        super().__post_init__()
        check_number("epsilon", self.epsilon, highest=1)

    @property
    def _epsilon(self) -> float:
        return float(self.epsilon)


@dataclass(frozen=True, eq=False, kw_only=True)
class PrintedEpsilonGreedy(EpsilonGreedy):
    """`EpsilonGreedy`, with the same parameters and the paper's epsilon of 0.05."""

    epsilon: float = 0.05


@dataclass(frozen=True, eq=False, kw_only=True)
class UCB(_Counting):
    """Plays the best of mean + multiplier * sqrt(2 ln(all rows) / the arm's rows). It ignores the context.

    Parameters
    ----------
    arms, seed, ration_untried
        As for `Policy`.
    multiplier
        Scales the bonus for exploring.
    """

    multiplier: float = 0.3

    def __post_init__(self) -> None:
        super().__post_init__()
        check_number("multiplier", self.multiplier)

    def _new_state(self, width: int) -> Counts:
        return super()._new_state(width)._replace(multiplier=float(self.multiplier))


@dataclass(frozen=True, eq=False, kw_only=True)
class PrintedUCB(UCB):
    """`UCB`, with the same parameters and a multiplier of 1: UCB1 of Auer, Cesa-Bianchi and Fischer."""

    multiplier: float = 1.0
