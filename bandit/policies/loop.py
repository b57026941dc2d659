"""Choosing and learning, compiled once for each kind of state.

A state is a named tuple of arrays. Its class names two functions, which are compiled here:

    score(state, context, arm, stream)    how much the policy wants this arm
    learn(state, context, arm, reward)
"""

import math
from typing import Any

import numpy as np
from numba import typeof
from numba.extending import overload
from numpy.typing import NDArray

from bandit.arrays import Floats, Indices, Mask
from bandit.chance import Stream, uniform
from bandit.jit import PART_OPTIONS, compiled
from bandit.policies.sample import Sample, record_row

Outcomes = NDArray[np.int8]  # [row, arm]: the reward, or UNSEEN
UNSEEN = -1
LARGEST = 1e50  # sums of squares must stay finite
_ENTRIES: dict[tuple[Any, type], Any] = {}


def _score(state: Any, context: Floats, arm: int, stream: Stream) -> float:
    return float(type(state).score(state, context, arm, stream))


def _learn(state: Any, context: Floats, arm: int, reward: int) -> None:
    type(state).learn(state, context, arm, reward)


# numba cannot cache a function that is passed another, but it can pick one by an argument's type.
@overload(_score, jit_options=PART_OPTIONS, strict=False)
def _score_of(state: Any, *_: Any) -> Any:
    return state.instance_class.score


@overload(_learn, jit_options=PART_OPTIONS, strict=False)
def _learn_of(state: Any, *_: Any) -> Any:
    return state.instance_class.learn


def directly(function: Any, *arguments: Any) -> Any:
    """Call the compiled `function` on `arguments`, the first of which settles the types of all.

    numba would work out the type of every array in the state at every call, which is half of a round.
    """
    key = function, type(arguments[0])
    if key not in _ENTRIES:
        _ENTRIES[key] = function.compile(tuple(map(typeof, arguments)))
    return _ENTRIES[key](*arguments)


@compiled
def is_sound(context: Floats) -> bool:
    """Return whether every value of `context` is a number no larger in size than `LARGEST`."""
    sound = True
    for value in context:
        sound &= abs(value) <= LARGEST
    return sound


@compiled
def choose(state: Any, context: Floats, available: Mask, epsilon: float, stream: Stream) -> int:
    """Return the `available` arm that `state` scores highest in `context`, or with chance `epsilon` any.

    Ties fall at random, by `stream`.
    """
    blind = epsilon > 0 and uniform(stream) < epsilon
    best, chosen, ties = -math.inf, 0, 0
    for arm in range(len(available)):
        if available[arm]:
            score = 0.0 if blind else _score(state, context, arm, stream)
            if ties == 0 or score > best:
                best, chosen, ties = score, arm, 1
            elif score == best:
                ties += 1
                if uniform(stream) * ties < 1:
                    chosen = arm
    return chosen


@compiled
def learn(state: Any, contexts: Floats, arms: Indices, rewards: Indices) -> None:
    """Teach `state` each row of `contexts`, with its entry in `arms` and in `rewards`."""
    for row in range(len(arms)):
        _learn(state, contexts[row], arms[row], rewards[row])


@compiled
def record_rows(sample: Sample, contexts: Floats, arms: Indices) -> None:
    """Record each row of `contexts`, with its entry in `arms`, in `sample`."""
    for row in range(len(arms)):
        record_row(sample, contexts[row], arms[row])


@compiled
def learn_row(state: Any, sample: Sample, context: Floats, arm: int, reward: int) -> None:
    """Teach `state` the `reward` of `arm` in `context`, and record the row in `sample`."""
    record_row(sample, context, arm)
    _learn(state, context, arm, reward)


@compiled
def play(
    state: Any,
    sample: Sample,
    contexts: Floats,
    outcomes: Outcomes,
    available: Mask,
    epsilon: float,
    stream: Stream,
    rounds: int,
    choices: Indices,
) -> tuple[int, int]:
    """Choose and learn down `contexts`, filling `choices`, until `rounds` rewards have been seen.

    `outcomes` has each arm's reward, or UNSEEN. Returns the numbers of rows used and of rewards seen. The
    other parameters are as for `choose` and `learn_row`.
    """
    row = seen = 0
    while row < len(contexts) and seen < rounds:
        arm = choices[row] = choose(state, contexts[row], available, epsilon, stream)
        if outcomes[row, arm] != UNSEEN:
            learn_row(state, sample, contexts[row], arm, 1 if outcomes[row, arm] else 0)
            seen += 1
        row += 1
    return row, seen
