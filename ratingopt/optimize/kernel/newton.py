"""Proximal Newton on the fixed-penalty form of the problem, with a rigorous lower bound.

With L the pair loss at margin 1, min f is the least L(theta) / (1 - |q| |theta|_1). Dinkelbach's
method reaches it through

    minimise  L(theta) + level * |q| |theta|_1

with `level` just under the best f so far. Each round takes one Newton step on that, with L
smoothed, and narrows the smoothing when it is what keeps the gap open.

The bound. Take pair weights in [0, 1] with mean a and weighted gradient g, and a normal N to the
cone. Every feasible model has f >= a + (a |q| - max|g + N|) t. So a is a lower bound whenever
max|g + N| <= a |q|, however inexact the solve that gave the weights. The multipliers of any
directions, if not negative, are part of N.
"""

from typing import NamedTuple

import numpy as np

from ratingopt.arrays import Floats, Indices
from ratingopt.optimize.kernel import admm
from ratingopt.optimize.kernel.cone import into_cone, outside_cone
from ratingopt.optimize.kernel.curvature import hessian_of
from ratingopt.optimize.kernel.directions import Directions, add_multiplier, obeying
from ratingopt.optimize.kernel.terms import dot, gradient_of, scores_of
from ratingopt.optimize.pairs import PairLoss, Pairs, Ranking, hinge_loss, pair_loss, rank
from ratingopt.optimize.sorting import order_of
from ratingopt.runtime.jit import compiled

FIRST_WIDTH = 0.3
# From zero, every pair sits a whole margin from its hinge; this reach takes them all in.
LONGEST_REACH = 3.0
HESSIAN_SAMPLE = 3  # firms of each class for each term
# Terms in use beyond these get no curvature of their own, which slows the last digits.
MOST_DENSE_TERMS = 2500
MOST_DENSE_TERMS_IF_LOOSE = 600
USUAL_ROUNDS = 18  # after these, each round is done with more care
# Gaps are relative to f, but to no less than this: separable data drives f to zero.
SMALLEST_SCALE = 0.01
# At q = 0 only a zero gradient proves anything. As in LP solvers, one this small counts as zero.
FLAT = 1e-8


class Instance(NamedTuple):
    columns: Floats
    k: int
    pairs: Pairs
    weights: Floats  # of each term in the norm t
    strength: float  # |q|
    cone: int
    directions: Directions


class Outcome(NamedTuple):
    theta: Floats
    normal: Floats
    objective: float
    bound: float
    estimate: float  # of the optimum: close, but not rigorous
    width: float


@compiled
def descend(
    instance: Instance,
    theta: Floats,
    normal: Floats,
    cutoff: float,
    floor: float,
    tolerance: float,
    rounds: int,
) -> Outcome:
    """Iterate until the gap is within `tolerance`, the bound reaches `cutoff`, f seems to be under
    `floor`, or rounds run out.
    """
    columns, k, pairs, weights, strength, cone, directions = instance
    multipliers = np.zeros(len(directions.terms))
    normal = outside_cone(normal, k, cone)  # the bound must not rest on the caller's word
    best = sparse = obeying(directions, into_cone(theta, k, cone))
    objective, reach = _objective(instance, best), 1.0
    if not objective < 1:
        best = sparse = theta = np.zeros(len(theta))
        objective, reach = 1.0, LONGEST_REACH
    bound, width, damping, progress = 0.0, FIRST_WIDTH, 3e-4, 1.0
    typical_weight = _geometric_mean(weights)
    scores = scores_of(columns, k, theta)
    ranking = rank(scores, pairs, 1.0)
    loss = pair_loss(ranking, width)

    most_dense = MOST_DENSE_TERMS if tolerance < 0.02 else MOST_DENSE_TERMS_IF_LOOSE
    done = 0
    while True:
        gradient = gradient_of(columns, k, loss.slopes)
        steepness = _steepness(instance, gradient, normal, multipliers)
        steepest = _largest(steepness)
        norm = _norm(theta, weights)
        room = max(1 - strength * norm, 0.01)
        excess = max(0.0, steepest - (strength * loss.mean_weight if strength > 0 else FLAT))
        if excess == 0:
            bound = max(bound, loss.mean_weight)
        estimate = max(bound, loss.mean_weight - excess * (1 + norm) / room)
        allowed = tolerance * max(objective, SMALLEST_SCALE)
        careful = done >= USUAL_ROUNDS
        reached = estimate if careful and strength == 0 else bound
        # The iterate is not quite feasible, but it comes near the optimum sooner than its repair does.
        unsmoothed = hinge_loss(ranking)
        sunk = done > 0 and unsmoothed < floor * room
        if reached >= cutoff or sunk or objective - reached <= allowed or done == rounds:
            return Outcome(best, normal, objective, min(bound, objective), estimate, width)
        done += 1

        level = max(0.0, min(cutoff, objective - 0.6 * allowed))
        # How far f is above the cutoff. Spent on smoothing and on a lower level, it makes a proof easier.
        surplus = max(0.0, unsmoothed / room - cutoff)
        if done > 1 and not careful:
            level -= min(0.1 * level, 0.6 * surplus * room / (1.001 - room))
        penalty = strength * level
        blur = (unsmoothed - loss.tangent) / room
        bearable = max(0.3 * allowed, 0.2 * surplus)
        if blur > bearable and progress < 9 * blur and (steepest < 2 * penalty or strength == 0):
            # The blur goes with the width squared.
            width = max(1e-7, width * min(0.7, max(0.08, np.sqrt(0.7 * bearable / blur))))
            loss = pair_loss(ranking, width)
            gradient = gradient_of(columns, k, loss.slopes)
            steepness = _steepness(instance, gradient, normal, multipliers)

        # The curvature that matters is that over the distance which scores are about to move.
        terms = _dense_terms(sparse, steepness, 500 if careful else 30)[:most_dense]
        hessian = hessian_of(
            columns, k, ranking, terms, width, reach, HESSIAN_SAMPLE * (10 if careful else 1)
        )
        # rho weighs multipliers against coefficients, and their ratio grows with the number of terms.
        rho = 2.7 * np.sqrt(len(theta)) * max(penalty * typical_weight, 0.003 * objective)
        rho += np.sqrt(dot(normal, normal))
        metric = admm.metric_of(hessian, terms, len(columns), k, cone, rho, damping * objective)
        effort = admm.CAREFUL if careful else admm.HASTY if cutoff < np.inf else admm.USUAL
        target = admm.minimise(
            metric, theta, gradient, penalty, weights, normal, directions, multipliers, effort
        )

        progress = admm.curvature(metric, target.theta, theta)
        target_scores = scores_of(columns, k, target.theta)
        length, ranking, loss = _line_search(scores, target_scores, pairs, loss, width, progress)
        reach = min(LONGEST_REACH, 4 * length * _spread(scores, target_scores))
        damping = min(max(0.3 * damping / length, 1e-7), 1.0)
        theta, normal = _between(theta, target.theta, length), target.normal
        scores = _between(scores, target_scores, length)
        sparse = _between(sparse, target.sparse, length)

        candidate = obeying(directions, into_cone(sparse, k, cone))
        value = _objective(instance, candidate)
        if value < objective:
            best, objective = candidate, value


@compiled
def _objective(instance: Instance, theta: Floats) -> float:
    room = 1 - instance.strength * _norm(theta, instance.weights)
    if room <= 0:
        return np.inf
    return hinge_loss(rank(scores_of(instance.columns, instance.k, theta), instance.pairs, 1.0)) / room


@compiled
def _line_search(
    scores: Floats, target: Floats, pairs: Pairs, loss: PairLoss, width: float, expected: float
) -> tuple[float, Ranking, PairLoss]:
    """Stop short of `target` where the loss has bent as much as the model expected in all.

    Comparing slopes leaves out the penalty, whose value is noisy after an inexact subproblem.
    """
    length, short, long, at_short, at_long = 1.0, 0.0, 1.0, -1.0, 0.0
    while True:
        ranking = rank(_between(scores, target, length), pairs, 1.0)
        trial = pair_loss(ranking, width)
        first_slope = last_slope = 0.0
        for i in range(len(scores)):
            first_slope += loss.slopes[i] * (target[i] - scores[i])
            last_slope += trial.slopes[i] * (target[i] - scores[i])
        miss = (last_slope - first_slope) / (expected + 1e-300) - 1
        if miss > 0 and trial.value - loss.value > length * (first_slope + 0.9 * expected) + 1e-15:
            miss += 10  # far past a kink: the slope looks right, but nothing was gained
        if abs(miss) <= 0.15 or (miss < 0 and length == 1) or not long - short > 1e-4 * long + 1e-12:
            return length, ranking, trial
        if miss < 0:
            short, at_short = length, miss
        else:
            long, at_long = length, miss
        length = short + (long - short) * min(0.8, max(0.2, at_short / (at_short - at_long)))


@compiled
def _dense_terms(sparse: Floats, steepness: Floats, spare: int) -> Indices:
    """The terms in use, and some `spare` of those nearest to coming in."""
    places = np.empty(len(sparse))
    in_use = 0
    for a in range(len(sparse)):
        places[a] = -steepness[a]
        if sparse[a] != 0:
            in_use += 1
            places[a] = -1e100 * abs(sparse[a])
    return order_of(places)[: int(1.3 * in_use) + spare]


# Plain loops from here on: each array expression would add to the first run's compile time.


@compiled
def _steepness(instance: Instance, gradient: Floats, normal: Floats, multipliers: Floats) -> Floats:
    """|g + N| for each term, over its weight in the norm."""
    descent, allowance = np.empty(len(gradient)), np.zeros(len(gradient))
    for a in range(len(gradient)):
        descent[a] = -gradient[a] - normal[a]
    for row in range(len(multipliers)):
        add_multiplier(instance.directions, row, max(multipliers[row], 0.0), descent, allowance)
    for a in range(len(gradient)):
        descent[a] = (abs(descent[a]) - allowance[a]) / instance.weights[a]
    return descent


@compiled
def _largest(values: Floats) -> float:
    largest = 0.0
    for value in values:
        if np.isnan(value):
            return np.inf
        largest = max(largest, value)
    return largest


@compiled
def _norm(theta: Floats, weights: Floats) -> float:
    total = 0.0
    for a in range(len(theta)):
        total += weights[a] * abs(theta[a])
    return total


@compiled
def _geometric_mean(values: Floats) -> float:
    total = 0.0
    for value in values:
        total += np.log(value)
    return np.exp(total / len(values))


@compiled
def _spread(start: Floats, end: Floats) -> float:
    """How far scores move apart on average."""
    shift = total = 0.0
    for i in range(len(start)):
        shift += (end[i] - start[i]) / len(start)
    for i in range(len(start)):
        total += abs(end[i] - start[i] - shift)
    return total / len(start)


@compiled
def _between(start: Floats, end: Floats, length: float) -> Floats:
    point = np.empty(len(start))
    for i in range(len(start)):
        point[i] = (1 - length) * start[i] + length * end[i]
    return point
