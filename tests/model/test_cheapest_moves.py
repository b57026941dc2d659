from itertools import combinations

import numpy as np
import pytest

from ratingopt.model.cheapest_moves import NO_MOVE, RANKS, Options, cheapest_moves


def options_of(seed, products, firms=40, variables=4):
    """Curves with flats and turns, each with a dozen or so ranks to move to."""
    random = np.random.default_rng(seed)
    curves = random.normal(0.02, 0.06, (variables, RANKS)).cumsum(axis=1)
    ranks = random.integers(RANKS, size=(variables, firms))
    steps = curves[:, :, None] - (np.take_along_axis(curves, ranks, 1) + 0.01)[:, None]
    steps[random.random(curves.shape) < 0.85] = np.nan
    B = products * random.normal(size=(variables, variables))
    return Options(steps, ranks, random.normal(size=ranks.shape), random.exponential(2, firms), B + B.T)


def outcome(options, firm, variables, ranks):
    """The gain and the cost. `ranks` has a column for each set of moves."""
    variables = np.array(variables)
    steps = options.steps[variables[:, None], ranks, firm]
    products = (steps * (options.B[np.ix_(variables, variables)] @ steps)).sum(axis=0)
    costs = np.abs(ranks - options.ranks[variables, firm, None]).clip(min=1).sum(axis=0)
    return options.slopes[variables, firm] @ steps + products, costs


def brute_force(options, firm):
    least = np.inf
    for size in (1, 2, 3):
        for variables in combinations(range(len(options.B)), size):
            allowed = [np.flatnonzero(~np.isnan(options.steps[each, :, firm])) for each in variables]
            gains, costs = outcome(options, firm, variables, np.reshape(np.meshgrid(*allowed), (size, -1)))
            least = min([least, *costs[gains >= options.needs[firm]]])
    return least


def costs_found(options):
    costs = []
    for firm, moves in enumerate(cheapest_moves(options)):
        variables, ranks = np.divmod(moves[moves != NO_MOVE], RANKS)
        gain, cost = outcome(options, firm, variables, ranks[:, None]) if len(ranks) else ([np.inf], [np.inf])
        assert gain[0] >= options.needs[firm] and len(set(variables)) == len(variables)
        costs.append(cost[0])
    return np.array(costs)


@pytest.mark.parametrize("seed", range(3))
def test_without_products_the_cheapest_moves_are_found(seed):
    options = options_of(seed, products=0)
    best = [brute_force(options, firm) for firm in range(40)]
    assert costs_found(options).tolist() == best
    assert min(best) < 10 and any(100 < each < np.inf for each in best) and np.inf in best


def test_with_products_every_answer_holds_and_most_are_the_cheapest():
    options = options_of(0, products=0.03)
    assert np.mean(costs_found(options) == [brute_force(options, firm) for firm in range(40)]) >= 0.8
