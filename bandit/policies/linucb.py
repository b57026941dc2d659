"""LinUCB: a ridge regression for each arm, and the best of theta'z + alpha sqrt(z' A^-1 z).

Here A = I + sum z z' and theta = A^-1 sum r z, over the arm's rows. As printed, z is the context.
Standardised, it is a 1 followed by the context less its mean, over its standard deviation.
"""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from bandit.arrays import Floats
from bandit.chance import Stream
from bandit.jit import compiled_part
from bandit.policies.base import Policy
from bandit.policies.checks import check_flag, check_number
from ratingopt.errors import InputError

MOST_ENTRIES = 50_000_000  # in all the arms' matrices


@compiled_part
def _project(state: "Ridge", context: Floats, arm: int) -> tuple[float, float]:
    """theta'z and z' A^-1 z. Leaves A^-1 z in work[1]."""
    work, inverse = state.work, state.inverse
    work[0, 0] = state.scale[0]
    for i in range(len(context)):
        work[0, i + 1] = (context[i] - state.centre[i + 1]) * state.scale[i + 1]
    mean = variance = 0.0
    for i in range(work.shape[1]):
        product = 0.0
        for j in range(work.shape[1]):
            product += inverse[arm, i, j] * work[0, j]
        work[1, i] = product
        variance += product * work[0, i]
        mean += state.theta[arm, i] * work[0, i]
    return mean, max(variance, 0.0)


@compiled_part
def _score(state: "Ridge", context: Floats, arm: int, stream: Stream) -> float:
    if state.gram[arm, 0, 0] == 0:
        return math.inf
    mean, variance = _project(state, context, arm)
    return mean + state.alpha * math.sqrt(variance)


@compiled_part
def _learn(state: "Ridge", context: Floats, arm: int, reward: int) -> None:
    """Sherman and Morrison's update, and the sums from which `_renew` starts afresh."""
    work, inverse, gram = state.work, state.inverse, state.gram
    mean, variance = _project(state, context, arm)
    work[0, 0] = 1
    for i in range(len(context)):
        work[0, i + 1] = context[i] - state.centre[i + 1]
    for i in range(work.shape[1]):
        step, value = work[1, i] / (1 + variance), work[0, i]
        state.theta[arm, i] += step * (reward - mean)
        state.moment[arm, i] += reward * value
        for j in range(work.shape[1]):
            inverse[arm, i, j] -= step * work[1, j]
        for j in range(work.shape[1]):
            gram[arm, i, j] += value * work[0, j]


class Ridge(NamedTuple):
    """The state of LinUCB, with each arm's regression. With u = (1, context) - centre, z is u * scale."""

    alpha: float
    centre: Floats
    scale: Floats
    gram: Floats  # [arm]: sum u u'
    moment: Floats  # [arm]: sum r u
    inverse: Floats  # [arm]: A^-1
    theta: Floats
    work: Floats

    score, learn = _score, _learn  # type: ignore[misc]


def _next_renewal(rows: int) -> int:
    return rows + 1 + rows // 4


@dataclass(frozen=True, eq=False, kw_only=True)
class LinUCB(Policy):
    """Fits a ridge regression for each arm, and plays the arm with the highest upper bound.

    Parameters
    ----------
    arms, seed, ration_untried
        As for `Policy`.
    alpha
        Scales the bonus for exploring.
    standardise
        Add an intercept, and standardise by the contexts learnt, measured anew as they grow by a quarter.
    """

    alpha: float = 0.5
    standardise: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        check_number("alpha", self.alpha)
        check_flag("standardise", self.standardise)

    def _new_state(self, width: int) -> Ridge:
        arms, size = len(self.arms), width + 1
        if arms * size**2 > MOST_ENTRIES:
            raise InputError(f"{arms} arms with contexts of length {width} are too many for LinUCB.")
        # Standardised, only the intercept counts until a feature has varied. As printed, there is none.
        scale = ((np.arange(size) == 0) == self.standardise).astype(float)
        if self.standardise:
            self._memory.renew_at = 1
        return Ridge(
            alpha=float(self.alpha),
            centre=np.zeros(size),
            scale=scale,
            gram=np.zeros((arms, size, size)),
            moment=np.zeros((arms, size)),
            inverse=np.tile(np.eye(size), (arms, 1, 1)),
            theta=np.zeros((arms, size)),
            work=np.zeros((2, size)),
        )

    def _renew(self) -> None:
        state: Ridge = self._memory.state
        rows, identity = self._memory.rows, np.eye(len(state.centre))
        drift = state.gram[:, 0].sum(axis=0) / rows - identity[0]
        state.centre[:] += drift
        state.moment[:] -= state.moment[:, :1] * drift
        state.gram[:] -= state.gram[:, :, :1] * drift
        state.gram[:] -= drift[:, None] * state.gram[:, :1, :]
        deviation = np.sqrt(np.maximum(np.einsum("aii->i", state.gram), 0) / rows)
        state.scale[:] = 1 / np.where(deviation > 1e-100, deviation, np.inf)
        state.inverse[:] = np.linalg.inv(identity + state.gram * np.outer(state.scale, state.scale))
        state.theta[:] = np.einsum("aij,aj->ai", state.inverse, state.moment * state.scale)
        self._memory.renew_at = _next_renewal(rows)

    def _beliefs(self, contexts: Floats) -> tuple[Floats, Floats]:
        state: Ridge = self._memory.state
        z = (np.column_stack([np.ones(len(contexts)), contexts]) - state.centre) * state.scale
        leverage = np.column_stack([np.einsum("ij,ij->i", z @ inverse, z) for inverse in state.inverse])
        rate = (state.moment[:, 0].sum() + 1) / (self._memory.rows + 2)
        return z @ state.theta.T, np.sqrt(np.maximum(leverage, 0) * rate * (1 - rate))

    def _plays(self) -> Floats:
        state: Ridge = self._memory.state
        return state.gram[:, 0, 0]

    def _learnt(self) -> dict[str, Any]:
        return {name: part for name, part in super()._learnt().items() if name != "work"}

    def _restore(self, learnt: dict[str, Any]) -> None:
        super()._restore(learnt)
        memory = self._memory
        while memory.renew_at <= memory.rows:
            memory.renew_at = _next_renewal(memory.renew_at)


@dataclass(frozen=True, eq=False, kw_only=True)
class PrintedLinUCB(LinUCB):
    """`LinUCB`, with the same parameters and the paper's values: alpha = 0.05, on the raw context."""

    alpha: float = 0.05
    standardise: bool = False
