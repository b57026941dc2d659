"""The cheapest moves of a few variables that raise a score by enough: a knapsack for each of many firms.

A variable moves from one rank to another, at a cost of the ranks between them, and at least 1. For each
number of moves and each cost, dynamic programming finds the moves whose separate gains add up to the most.
Without products in the score, the cheapest of those that is enough is the optimum. With products, each is
checked on the whole score, so the answer holds but a cheaper one may exist.
"""

from typing import NamedTuple

import numpy as np

from ratingopt.arrays import Floats, Indices

MOST_MOVES = 3
RANKS = 100
# Most firms are near their next grade, and the work grows as the budget's square.
BUDGETS = (10, 25, 50, RANKS, MOST_MOVES * RANKS)
NO_MOVE = -1


class Options(NamedTuple):
    """What each firm could do. The last axis of each array but B is the firm's."""

    steps: Floats  # by variable and rank: the change in the scaled variable; NaN where there is no such move
    ranks: Indices  # by variable: where the firm stands
    slopes: Floats  # by variable: of the score
    needs: Floats  # the rise in the score that is enough
    B: Floats

    def take(self, firms: Indices) -> "Options":
        """Return the options of the firms whose indices are `firms`."""
        return Options._make([*(each.take(firms, axis=-1) for each in self[:-1]), self.B])


def cheapest_moves(options: Options) -> Indices:
    """Return the cheapest moves among each firm's `options`, as a row of MOST_MOVES entries.

    Each entry is variable * RANKS + the new rank, or NO_MOVE.
    """
    moves = np.full((len(options.needs), MOST_MOVES), NO_MOVE)
    waiting = np.arange(len(options.needs))
    for budget in BUDGETS:
        if len(waiting):
            own = options.take(waiting)
            moves[waiting] = _cheapest_that_holds(own, _best_by_cost(own, budget))
            waiting = waiting[moves[waiting, 0] == NO_MOVE]
    return moves


def _best_by_cost(options: Options, budget: int) -> Indices:
    """By number of moves less one, by cost and by firm: the best moves, as the digits of one number."""
    count, base = len(options.needs), len(options.B) * RANKS + 1
    best = np.full((MOST_MOVES, budget + 1, count), -np.inf)
    chosen = np.zeros(best.shape, np.int64)
    for variable in range(len(options.B)):
        gains, ranks = _gains_by_cost(options, variable, min(budget, RANKS - 1))
        digits = variable * RANKS + ranks + 1
        costs = np.flatnonzero(np.isfinite(gains).any(axis=1)).tolist()
        # More moves first, so that each builds on moves of earlier variables alone.
        for number in range(min(variable, MOST_MOVES - 1), 0, -1):
            shifted = chosen[number - 1] * base
            for cost in costs:
                span = min(budget - cost, number * RANKS) + 1
                tried, held = best[number - 1, :span] + gains[cost], best[number, cost : cost + span]
                np.add(
                    shifted[:span], digits[cost], out=chosen[number, cost : cost + span], where=tried > held
                )
                np.maximum(held, tried, out=held)
        np.copyto(chosen[0, : len(gains)], digits, where=gains > best[0, : len(gains)])
        np.maximum(best[0, : len(gains)], gains, out=best[0, : len(gains)])
    return chosen


def _gains_by_cost(options: Options, variable: int, most: int) -> tuple[Floats, Indices]:
    """By cost and by firm: this variable's best gain by itself, or -inf, and the rank that gives it."""
    steps, own, firms = options.steps[variable], options.ranks[variable], np.arange(len(options.needs))
    costs = np.arange(most + 1)[:, None]
    ranks = np.stack([own - costs, own + costs])
    moved = steps[ranks.clip(0, RANKS - 1), firms]
    gains = moved * (options.slopes[variable] + options.B[variable, variable] * moved)
    gains[~(gains > 0) | (ranks < 0) | (ranks >= RANKS)] = -np.inf
    gains, ranks = gains.max(axis=0), np.where(gains[0] > gains[1], *ranks)
    near = gains[0] > gains[1]  # a move within the firm's own rank costs 1 too
    gains[1, near], ranks[1, near], gains[0] = gains[0, near], ranks[0, near], -np.inf
    return gains, ranks


def _cheapest_that_holds(options: Options, chosen: Indices) -> Indices:
    """Return each firm's cheapest `chosen` moves that are enough. Of equal costs, the fewest moves win."""
    count, base = len(options.needs), len(options.B) * RANKS + 1
    firms, chosen = np.arange(count), chosen.swapaxes(0, 1).reshape(-1, count)
    moves = np.array([chosen // base**digit % base - 1 for digit in range(MOST_MOVES)])
    steps = np.where(moves == NO_MOVE, 0, options.steps.reshape(-1, count)[moves, firms])
    variables = moves // RANKS
    gains = (steps * options.slopes[variables, firms]).sum(axis=0)
    if options.B.any():
        for variable, step in zip(variables, steps, strict=True):
            gains += step * (options.B[variable, variables] * steps).sum(axis=0)
    enough = gains >= options.needs
    return np.where(enough.any(axis=0), moves[:, enough.argmax(axis=0), firms], NO_MOVE).T
