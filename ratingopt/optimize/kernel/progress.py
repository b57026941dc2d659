"""The numbers that steer a descent: its bound, its level, its smoothing and when it stops.

`newton` explains the method and the bound.
"""

from typing import Any, NamedTuple

import numpy as np

from ratingopt.arrays import Floats
from ratingopt.runtime.jit import compiled

# Gaps are relative to f, but to no less than this: separable data drives f to zero.
SMALLEST_SCALE = 0.01
# At q = 0 only a zero gradient proves anything. As in LP solvers, one this small counts as zero.
FLAT = 1e-8
LEAST_ROOM = 0.01  # stands in for 1 - |q| t where an iterate has strayed to a larger t
USUAL_ROUNDS = 18  # after these, each round is done with more care

# The level lies this part of the allowed gap under f, so that its optimum's bound closes the gap.
LEVEL_SHARE = 0.6
LARGEST_LEVEL_CUT = 0.1  # of the level, where f is far above a cutoff

# The smoothing's error may take these parts of the allowed gap, or of f's surplus over a cutoff.
BLUR_SHARE_OF_GAP, BLUR_SHARE_OF_SURPLUS = 0.3, 0.2
SETTLED = 9  # the width narrows once the last step's s'Hs is under this many times that error
FIRST_WIDTH, LEAST_WIDTH = 0.3, 1e-7
LEAST_NARROWING, MOST_NARROWING = 0.7, 0.08  # factors on the width in one round


class Goal(NamedTuple):
    """A descent ends as soon as one of these is met."""

    tolerance: float  # the relative gap is within this
    cutoff: float  # the bound has reached this
    floor: float  # f seems to be under this
    rounds: int  # this many rounds are done


# The numbers that a descent keeps from round to round, as one NumPy record, which numba can update.
_FIRST_STATE = {
    "objective": 1.0,  # f of the best feasible model so far
    "bound": 0.0,  # no model on these variables has a lower f
    "estimate": 0.0,  # of the least f: close, but not rigorous
    "rounds": 0.0,
    "loss": 1.0,  # the unsmoothed L at the iterate
    "norm": 0.0,  # t there
    "penalty": 0.0,  # |q| times the level
    "room": 1.0,  # 1 - |q| t there
    "steepest": 0.0,  # max|g + N| there
    "progress": 1.0,  # s'Hs of the last step
    "width": FIRST_WIDTH,  # of the smoothing
    "reach": 1.0,  # the distance over which the curvature is averaged
    "damping": 3e-4,  # on the Hessian's diagonal, relative to f
}
_STATE = np.array([tuple(_FIRST_STATE.values())], [(name, float) for name in _FIRST_STATE])
State = Any


def new_state() -> State:
    """The record with which a descent starts."""
    return _STATE.copy()[0]


@compiled
def update_bound(state: State, steepness: Floats, mean_weight: float, strength: float) -> None:
    """Raise the bound if the pair weights prove one, and estimate the least f.

    Parameters
    ----------
    state : The descent's record.
    steepness : |g + N| for each term, over its weight in the norm.
    mean_weight, strength : a and |q|.
    """
    state.steepest, state.room = 0.0, max(1 - strength * state.norm, LEAST_ROOM)
    for value in steepness:
        state.steepest = max(state.steepest, value if value == value else np.inf)
    excess = max(0.0, state.steepest - (strength * mean_weight if strength > 0 else FLAT))
    if excess == 0:
        state.bound = max(state.bound, mean_weight)
    state.estimate = max(state.bound, mean_weight - excess * (1 + state.norm) / state.room)


@compiled
def is_done(state: State, goal: Goal, strength: float) -> bool:
    """Whether the `state` meets the `goal`. `strength` is |q|."""
    # At q = 0 the bound seldom moves, so a solve that drags on settles for the estimate.
    reached = state.estimate if state.rounds >= USUAL_ROUNDS and strength == 0 else state.bound
    # The iterate is not quite feasible, but it comes near the optimum sooner than its repair does.
    under_floor = state.rounds > 0 and state.loss < goal.floor * state.room
    closed = reached >= goal.cutoff or state.objective - reached <= _allowed_gap(state, goal)
    return closed or under_floor or state.rounds == goal.rounds


@compiled
def _allowed_gap(state: State, goal: Goal) -> float:
    return goal.tolerance * max(state.objective, SMALLEST_SCALE)


@compiled
def _surplus(state: State, goal: Goal) -> float:
    """How far f is above the cutoff. Spent on smoothing and on a lower level, it makes a proof easier."""
    return max(0.0, state.loss / state.room - goal.cutoff)


@compiled
def level_for(state: State, goal: Goal) -> float:
    """The level of the next round: a value of f whose proof would take the `state` to the `goal`."""
    level = max(0.0, min(goal.cutoff, state.objective - LEVEL_SHARE * _allowed_gap(state, goal)))
    if 1 < state.rounds <= USUAL_ROUNDS:
        # A lower level lowers the bound that it leads to by about (1 - room) / room times as much.
        cut = LEVEL_SHARE * _surplus(state, goal) * state.room / (1.001 - state.room)
        level -= min(LARGEST_LEVEL_CUT * level, cut)
    return level


@compiled
def narrow_smoothing(state: State, goal: Goal, tangent: float, strength: float) -> bool:
    """Narrow the width if its error, the blur, is what keeps the gap open. Returns whether it did.

    Parameters
    ----------
    state, goal : The descent's record, and when it stops.
    tangent, strength : The mean of w * u over the pairs at the present width, and |q|.
    """
    blur = (state.loss - tangent) / state.room
    bearable = max(
        BLUR_SHARE_OF_GAP * _allowed_gap(state, goal), BLUR_SHARE_OF_SURPLUS * _surplus(state, goal)
    )
    near_optimum = state.steepest < 2 * state.penalty or strength == 0
    if not (blur > bearable and state.progress < SETTLED * blur and near_optimum):
        return False
    factor = (LEAST_NARROWING * bearable / blur) ** 0.5  # the blur goes with the width squared
    state.width = max(LEAST_WIDTH, state.width * min(LEAST_NARROWING, max(MOST_NARROWING, factor)))
    return True
