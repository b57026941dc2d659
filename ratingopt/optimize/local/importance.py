"""Estimates of what a variable is worth, to decide which sets of variables deserve a solve."""

import numpy as np

from ratingopt.arrays import Floats, Indices
from ratingopt.optimize.expansion import expand
from ratingopt.optimize.kernel import Solution, Subproblem
from ratingopt.optimize.pairs import pair_loss, rank
from ratingopt.optimize.problem import Problem

# Adding or dropping a variable moves scores by about a margin.
REACH = 1.0


def newcomers(problem: Problem, solution: Solution, in_pairs: bool = False) -> Indices:
    """The variables that the solution does not use, most promising first.

    A variable promises by how far the slopes of its terms exceed their penalties. With `in_pairs`,
    its best product with another newcomer counts too, which is dear on a wide table.
    """
    part = Subproblem(problem, solution.used)
    theta = part.pack(solution.coefficients)
    slopes = pair_loss(
        rank(part.scores(theta / part.margin(theta)), problem.pairs, 1.0), solution.width
    ).slopes
    count, signs = len(problem.variables), problem.rules.signs(problem.variables)
    (columns, flags), (units, flag_units) = (
        np.split(each, [count]) for each in (problem.columns, problem.units)
    )
    level = -problem.q * solution.objective
    penalty, linear = level / units, columns @ slopes

    excess = [np.where(signs, -signs * linear, np.abs(linear)) - penalty]
    if problem.shape.curved:
        squares = np.einsum("pi,pi,i->p", columns, columns, slopes)
        useful = -problem.shape.cone * squares if problem.shape.cone else np.abs(squares)
        excess.append((useful - penalty / units) / np.sqrt(2))
        products = np.abs((part.columns[: part.k] * slopes) @ columns.T)
        excess.extend(products - np.outer(1 / units[part.variables], penalty))
        if in_pairs:
            products = np.abs((columns * slopes) @ columns.T) - np.outer(1 / units, penalty)
            np.fill_diagonal(products, -np.inf)
            excess.append(np.delete(products, part.variables, axis=0).max(axis=0, initial=-np.inf))
    excesses = np.array(excess)
    flag_excess = (np.abs(flags @ slopes) - level / flag_units).clip(min=0)
    promise = (excesses.clip(min=0) ** 2).sum(axis=0) + np.bincount(
        problem.rules.owners, flag_excess**2, count
    )
    # Among variables with no excess at all, the nearest miss leads.
    promise = np.where(promise > 0, promise, excesses.max(axis=0))
    order = np.argsort(-promise, kind="stable")
    return order[~np.isin(order, part.variables)]


def drop_costs(problem: Problem, solution: Solution) -> Floats:
    """For each variable in use, the rise in f if it goes and the rest make up for it.

    It is infinite for a required one.
    """
    return _Bowl(problem, solution).costs()


def cheapest(problem: Problem, solution: Solution, count: int) -> Indices:
    """Variables to drop together. Each is priced after the last, so two substitutes do not both go.

    While some share a group, only those go, and they may be fewer than `count`.
    """
    bowl = _Bowl(problem, solution)
    left, last = np.ones(len(solution.used), bool), None
    clashing = problem.rules.rivals(solution.used).any()
    for _ in range(count):
        places = np.flatnonzero(left)
        places = places[problem.rules.rivals(solution.used[places])] if clashing else places
        if not len(places):
            break
        if last is not None:
            bowl.drop(last)
        last = int(places[np.argmin(bowl.costs()[places])])
        left[last] = False
    return solution.used[~left]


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
        self._owns = (part.owners()[in_use] == np.arange(len(part.variables))[:, None, None]).any(axis=2)
        self._required = np.isin(part.variables, problem.rules.required)

    def costs(self) -> Floats:
        # One stack of equal systems is far quicker to solve than each alone, so short ones are padded.
        counts = self._owns.sum(axis=1)
        own = np.argsort(~self._owns, axis=1, kind="stable")[:, : counts.max(initial=0)]
        real = np.arange(own.shape[1]) < counts[:, None]
        blocks = self._inverse[own[:, :, None], own[:, None]]
        blocks = np.where(real[:, :, None] & real[:, None], blocks, np.eye(own.shape[1]))
        lost = (self._lowest[own] * real)[:, :, None]
        costs = (lost * np.linalg.solve(blocks, lost)).sum(axis=(1, 2)) / 2
        return np.where(self._required, np.inf, costs)

    def drop(self, place: int) -> None:
        own = np.flatnonzero(self._owns[place])
        shift = np.linalg.solve(self._inverse[own[:, None], own], self._inverse[own]).T
        self._lowest = self._lowest - shift @ self._lowest[own]
        self._inverse = self._inverse - shift @ self._inverse[own]
        self._owns[:, own] = False
