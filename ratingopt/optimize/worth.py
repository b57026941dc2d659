"""Estimates of what a variable is worth, to decide which sets of variables deserve a solve."""

import numpy as np

from ratingopt.arrays import Floats, Indices
from ratingopt.optimize.expansion import expand
from ratingopt.optimize.kernel import Solution, Subproblem, terms
from ratingopt.optimize.pairs import pair_loss, rank
from ratingopt.optimize.problem import Problem

# Adding or dropping a variable moves scores by about a margin.
REACH = 1.0


def newcomers(problem: Problem, solution: Solution) -> Indices:
    """The variables that the solution does not use, most promising first.

    A variable promises by how far the slopes of its terms exceed their penalties.
    """
    part = Subproblem(problem, solution.used)
    theta = part.pack(solution.coefficients)
    scores = terms.scores_of(part.columns, theta / part.margin(theta))
    slopes = pair_loss(rank(scores, problem.n_good, 1.0), solution.width).slopes
    penalty = -problem.q * solution.objective / problem.units

    columns = problem.columns
    excess = [np.abs(columns @ slopes) - penalty]
    if problem.shape.curved:
        squares = np.einsum("pi,pi,i->p", columns, columns, slopes)
        useful = -problem.shape.cone * squares if problem.shape.cone else np.abs(squares)
        excess.append((useful - penalty / problem.units) / np.sqrt(2))
        products = np.abs((part.columns * slopes) @ columns.T)
        excess.extend(products - np.outer(1 / problem.units[part.variables], penalty))
    excesses = np.array(excess)
    # Among variables with no excess at all, the nearest miss leads.
    promise = (excesses.clip(min=0) ** 2).sum(axis=0) + excesses.max(axis=0).clip(max=0)
    order = np.argsort(-promise, kind="stable")
    return order[~np.isin(order, part.variables)]


def drop_costs(problem: Problem, solution: Solution) -> Floats:
    """For each variable in use, the rise in f if it goes and the rest make up for it."""
    return _Bowl(problem, solution).costs()


def cheapest(problem: Problem, solution: Solution, count: int) -> Indices:
    """Variables to drop together. Each is priced after the last, so two substitutes do not both go."""
    bowl = _Bowl(problem, solution)
    barred = np.zeros(len(solution.used), bool)
    places: list[int] = []
    for _ in range(count):
        if places:
            bowl.drop(places[-1])
        places.append(int(np.argmin(np.where(barred, np.inf, bowl.costs()))))
        barred[places[-1]] = True
    return solution.used[places]


class _Bowl:
    """f as a quadratic in the terms in use, whose lowest point is the solution."""

    def __init__(self, problem: Problem, solution: Solution) -> None:
        part = Subproblem(problem, solution.used)
        theta = part.pack(solution.coefficients)
        margin = part.margin(theta)
        in_use = part.largest_terms(theta)
        local = expand(part, theta / margin, in_use, REACH, REACH)
        self._lowest = theta[in_use]
        self._inverse = margin * np.linalg.inv(local.hessian)
        first, second = (factor[in_use] for factor in terms.factors(len(part.variables)))
        places = np.arange(len(part.variables))[:, None]
        self._owns = (first == places) | (second == places)

    def costs(self) -> Floats:
        costs = np.zeros(len(self._owns))
        for place, owns in enumerate(self._owns):
            own = np.flatnonzero(owns)
            lost = self._lowest[own]
            costs[place] = lost @ np.linalg.solve(self._inverse[own[:, None], own], lost) / 2
        return costs

    def drop(self, place: int) -> None:
        own = np.flatnonzero(self._owns[place])
        shift = np.linalg.solve(self._inverse[own[:, None], own], self._inverse[own]).T
        self._lowest = self._lowest - shift @ self._lowest[own]
        self._inverse = self._inverse - shift @ self._inverse[own]
        self._owns[:, own] = False
