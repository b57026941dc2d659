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

from functools import partial
from typing import NamedTuple

import numpy as np

from ratingopt.arrays import Floats, Indices
from ratingopt.optimize.kernel import admm
from ratingopt.optimize.kernel.cone import into_cone, outside_cone
from ratingopt.optimize.kernel.curvature import hessian_of
from ratingopt.optimize.kernel.directions import Directions, obeying, unbalanced
from ratingopt.optimize.kernel.line_search import line_search
from ratingopt.optimize.kernel.progress import (
    FIRST_WIDTH,
    USUAL_ROUNDS,
    Goal,
    State,
    is_done,
    level_for,
    narrow_smoothing,
    update_bound,
)
from ratingopt.optimize.kernel.terms import Design, gradient_of, scores_of
from ratingopt.optimize.kernel.vectors import between, dot, spread, weighted_norm
from ratingopt.optimize.pairs import PairLoss, Pairs, Ranking, hinge_loss, pair_loss, rank
from ratingopt.optimize.sorting import order_of
from ratingopt.runtime.jit import compiled

# A function that is compiled on its own has its callees optimised once more, which takes seconds.
inlined = partial(compiled, inline="always")

# The curvature is averaged over a reach, which is this many times the scores' last move.
REACH_PER_MOVE = 4
# From zero, every pair sits a whole margin from its hinge; the longest reach takes them all in.
LONGEST_REACH = 3.0
# The damping is added to the Hessian's diagonal, relative to f. Only a short step makes it rise.
LEAST_DAMPING, DAMPING_DECAY = 1e-7, 0.3
# ADMM's rho is this times the root of the number of terms, times the penalty or that share of f.
RHO, LEAST_PENALTY_SHARE = 2.7, 0.003

# The Hessian covers this many times the terms in use, and some spare ones, up to a limit.
DENSE_PER_USED = 1.3
MOST_DENSE_TERMS = 2500
MOST_DENSE_TERMS_IF_LOOSE, LOOSE_TOLERANCE = 600, 0.02


class Care(NamedTuple):
    """How much work goes into a round."""

    spare_terms: int  # in the Hessian
    sample: int  # firms of each class for each term of the Hessian
    effort: admm.Effort


HASTY = Care(30, 3, admm.Effort(0.08, 25))  # for solves that start nearby and only ask about a cutoff
USUAL = Care(30, 3, admm.Effort(0.04, 100))
THOROUGH = Care(
    30, 3, admm.Effort(0.002, 200)
)  # for a few linear terms, where ADMM is cheap beside the pair loss
CAREFUL = Care(500, 30, admm.Effort(0.002, 500))  # for solves that drag on, as degenerate ones do


class Instance(NamedTuple):
    """A subproblem in the form that compiled code takes."""

    design: Design
    pairs: Pairs
    directions: Directions
    weights: Floats  # of each term in the norm t
    typical_weight: float
    strength: float  # |q|
    cone: int


class Iterate(NamedTuple):
    """Where a descent stands. It is not quite feasible."""

    theta: Floats
    sparse: Floats  # nearly the same, with exact zeros
    scores: Floats
    ranking: Ranking
    loss: PairLoss


@compiled
def descend(
    instance: Instance, theta: Floats, normal: Floats, goal: Goal, state: State
) -> tuple[Floats, Floats]:
    """Take Newton steps at margin 1. Returns the best feasible theta, and the cone's multiplier.

    Parameters
    ----------
    instance : The problem on the variables at hand.
    theta, normal : Where to start, which need not be feasible, and a guess at the cone's multiplier.
    goal : When to stop.
    state : From `new_state`. Afterwards it has the `objective`, `bound`, `estimate` and `width`.
    """
    design, pairs, directions, weights, _, strength, cone = instance
    multipliers = np.zeros(len(directions.terms))
    normal = outside_cone(normal, design.k, cone)  # the bound must not rest on the caller's word
    point = _first_iterate(design, pairs, theta)
    best = _better_of(instance, point, np.zeros(len(theta)), state)
    if state.objective == 1:  # the start is no better than the zero model
        point = _first_iterate(design, pairs, best)
        state.loss, state.norm, state.reach = 1.0, 0.0, LONGEST_REACH
    while True:
        loss = point.loss
        gradient = gradient_of(design, loss.slopes)
        steepness = unbalanced(directions, multipliers, gradient, normal, weights)
        update_bound(state, steepness, loss.mean_weight, strength)
        if is_done(state, goal, strength):
            return best, normal
        state.rounds += 1
        state.penalty = strength * level_for(state, goal)
        if narrow_smoothing(state, goal, loss.tangent, strength):
            loss = pair_loss(point.ranking, state.width)
            gradient = gradient_of(design, loss.slopes)
            steepness = unbalanced(directions, multipliers, gradient, normal, weights)
        care = _care(state, goal, design.k, len(theta))
        terms = _dense_terms(point.sparse, steepness, care.spare_terms, goal.tolerance)
        target = _newton_target(instance, point, terms, gradient, normal, multipliers, care, state)
        point, normal = _advance(instance, point, loss, target, state), target.normal
        best = _better_of(instance, point, best, state)


@inlined
def _first_iterate(design: Design, pairs: Pairs, theta: Floats) -> Iterate:
    scores = scores_of(design, theta)
    ranking = rank(scores, pairs, 1.0)
    return Iterate(theta, theta, scores, ranking, pair_loss(ranking, FIRST_WIDTH))


@inlined
def _newton_target(
    instance: Instance,
    point: Iterate,
    terms: Indices,
    gradient: Floats,
    normal: Floats,
    multipliers: Floats,
    care: Care,
    state: State,
) -> admm.Target:
    """The minimum of the quadratic model, whose Hessian is dense on `terms`."""
    design, _, directions, weights, typical_weight, _, cone = instance
    hessian = hessian_of(design, point.ranking, terms, state.width, state.reach, care.sample)
    # rho weighs multipliers against coefficients, and their ratio grows with the number of terms.
    slope = max(state.penalty * typical_weight, LEAST_PENALTY_SHARE * state.objective)
    rho = RHO * len(weights) ** 0.5 * slope + dot(normal, normal) ** 0.5
    coned = len(design.columns) if cone else len(weights)
    metric = admm.metric_of(hessian, terms, rho, state.damping * state.objective, coned, design.k, cone)
    target = admm.minimise(
        metric, point.theta, gradient, state.penalty, weights, normal, directions, multipliers, care.effort
    )
    # After a thorough solve the two copies agree closely, and one pair loss then serves for both.
    theta = target.sparse if care.effort.steps == THOROUGH.effort.steps else target.theta
    state.progress = admm.curvature(metric, theta, point.theta)
    return admm.Target(theta, target.sparse, target.normal)


@inlined
def _advance(
    instance: Instance, point: Iterate, loss: PairLoss, target: admm.Target, state: State
) -> Iterate:
    """Go towards the target as far as the quadratic model holds."""
    scores = scores_of(instance.design, target.theta)
    length, ranking, loss = line_search(
        point.scores, scores, instance.pairs, loss, state.width, state.progress
    )
    state.reach = min(LONGEST_REACH, REACH_PER_MOVE * length * spread(point.scores, scores))
    state.damping = min(max(DAMPING_DECAY * state.damping / length, LEAST_DAMPING), 1.0)
    theta, sparse = between(point.theta, target.theta, length), between(point.sparse, target.sparse, length)
    return Iterate(theta, sparse, between(point.scores, scores, length), ranking, loss)


@compiled
def _better_of(instance: Instance, point: Iterate, best: Floats, state: State) -> Floats:
    """The iterate made feasible, or else `best`. It also notes the iterate's own loss and norm."""
    design, pairs, directions, weights, _, strength, cone = instance
    state.loss, state.norm = hinge_loss(point.ranking), weighted_norm(point.theta, weights)
    candidate = obeying(directions, into_cone(point.sparse, design.k, cone))
    norm, moved = weighted_norm(candidate, weights), False
    if norm == 0 or not strength * norm < 1:
        return best
    for a in range(len(candidate)):
        moved |= candidate[a] != point.theta[a]
    loss = hinge_loss(rank(scores_of(design, candidate), pairs, 1.0)) if moved else state.loss
    if not loss / (1 - strength * norm) < state.objective:
        return best
    state.objective = loss / (1 - strength * norm)
    return candidate


@compiled
def _care(state: State, goal: Goal, k: int, terms: int) -> Care:
    if state.rounds > USUAL_ROUNDS:
        return CAREFUL
    if k == 0 and terms <= THOROUGH.spare_terms:
        return THOROUGH
    return HASTY if goal.cutoff < np.inf else USUAL


@compiled
def _dense_terms(sparse: Floats, steepness: Floats, spare: int, tolerance: float) -> Indices:
    """The terms in use, largest first, and then some of those nearest to coming in."""
    keys = np.empty(len(sparse))
    in_use = 0
    for a in range(len(sparse)):
        keys[a] = -steepness[a]
        if sparse[a] != 0:
            in_use += 1
            keys[a] = -1e100 * abs(sparse[a])
    most = MOST_DENSE_TERMS if tolerance < LOOSE_TOLERANCE else MOST_DENSE_TERMS_IF_LOOSE
    return order_of(keys)[: min(most, int(DENSE_PER_USED * in_use) + spare)]
