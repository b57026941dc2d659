"""How far to go along a Newton step."""

from ratingopt.arrays import Floats
from ratingopt.optimize.kernel.vectors import between
from ratingopt.optimize.pairs import PairLoss, Pairs, Ranking, pair_loss, rank
from ratingopt.runtime.jit import compiled

SLOPE_TOLERANCE = 0.15  # of the rise in slope that the quadratic model expects
# A trial that gains less than a tenth of what the model expects counts as this much too long.
LEAST_GAIN, OVERSHOOT = 0.1, 10
SAFEGUARD = 0.2  # of the bracket, which the next trial keeps from either end
NARROWEST_BRACKET, SHORTEST_STEP = 1e-4, 1e-12
ROUNDING = 1e-15


@compiled
def line_search(
    scores: Floats, target: Floats, pairs: Pairs, loss: PairLoss, width: float, expected: float
) -> tuple[float, Ranking, PairLoss]:
    """The step's length, at most 1, with the ranking and the loss there.

    It stops where the loss has bent as much as the model expected of the whole step. Comparing slopes
    leaves out the penalty, whose value is noisy after an inexact subproblem.

    Parameters
    ----------
    scores, target : The firms' scores now, and after the whole step.
    pairs : The problem's pairs.
    loss, width : The smoothed loss at `scores`, and the width of its smoothing.
    expected : The rise in slope over the whole step by the quadratic model, s'Hs.
    """
    length, short, long, miss_at_short, miss_at_long = 1.0, 0.0, 1.0, -1.0, 0.0
    while True:
        ranking = rank(between(scores, target, length), pairs, 1.0)
        trial = pair_loss(ranking, width)
        slope = trial_slope = 0.0
        for i in range(len(scores)):
            slope += loss.slopes[i] * (target[i] - scores[i])
            trial_slope += trial.slopes[i] * (target[i] - scores[i])
        miss = (trial_slope - slope) / max(expected, 1e-300) - 1
        if miss > 0 and trial.value - loss.value > length * (slope + (1 - LEAST_GAIN) * expected) + ROUNDING:
            miss += OVERSHOOT  # far past a kink: the slope looks right, but nothing was gained
        cornered = not long - short > NARROWEST_BRACKET * long + SHORTEST_STEP
        if abs(miss) <= SLOPE_TOLERANCE or (miss < 0 and length == 1) or cornered:
            return length, ranking, trial
        if miss < 0:
            short, miss_at_short = length, miss
        else:
            long, miss_at_long = length, miss
        secant = miss_at_short / (miss_at_short - miss_at_long)
        length = short + (long - short) * min(1 - SAFEGUARD, max(SAFEGUARD, secant))
