"""Estimates of how much a variable matters, to decide which sets of variables deserve a solve."""

import numpy as np

from ratingopt.arrays import Floats, Indices
from ratingopt.optimize.expansion import invertible_hessian
from ratingopt.optimize.kernel import Solution, Subproblem
from ratingopt.optimize.pairs import pair_loss, rank
from ratingopt.optimize.problem import Problem

# Adding or dropping a variable moves scores by about a margin.
REACH = 1.0


def newcomers(
    problem: Problem, solution: Solution, in_pairs: bool = False, only_helpful: bool = False
) -> Indices:
    """The variables that a solution does not use, most promising first.

    A variable promises by the excess of its terms: how far their slopes exceed their penalties.

    Parameters
    ----------
    problem, solution : The problem, and the solution at which the slopes are taken.
    in_pairs : Whether its best product with another newcomer counts too, which is dear on a wide table.
    only_helpful : Whether to leave out the variables with no excess, which cannot lower f when added.
    """
    part, rules, count = Subproblem(problem, solution.used), problem.rules, len(problem.variables)
    theta = part.pack(solution.coefficients)
    ranking = rank(part.scores(theta / part.margin(theta)), problem.pairs, 1.0)
    slopes, level = pair_loss(ranking, solution.width).slopes, -problem.q * solution.objective
    linear, signs = problem.columns @ slopes, rules.signs(problem.variables)
    excess = np.abs(linear) - level / problem.units
    b_excess = np.where(signs, -signs * linear[:count] - level / problem.units[:count], excess[:count])
    indicators = np.bincount(rules.owners, excess[count:].clip(min=0) ** 2, count)

    terms = _curved_excess(part, slopes, level, in_pairs) if problem.shape.curved else np.zeros((0, count))
    helpful = (b_excess > 0) | (indicators > 0) | (terms > 0).any(axis=0)
    if len(terms) and signs.any():
        # A directed variable enters B only with a b_p that outweighs the term over the whole range of x.
        radius = np.median((rules.high - rules.low) / problem.units[:count]) / 2
        with_b = (terms.max(axis=0) + radius * b_excess) / np.hypot(1, radius)
        terms = np.vstack([np.where(signs, -np.inf, terms), np.where(signs, with_b, -np.inf)])
    terms = np.vstack([b_excess, terms])
    promise = (terms.clip(min=0) ** 2).sum(axis=0) + indicators
    # Among variables with no excess at all, the nearest miss leads.
    order = np.argsort(-np.where(promise > 0, promise, terms.max(axis=0)), kind="stable")
    wanted = helpful | (not only_helpful)
    wanted[part.variables] = False
    return order[wanted[order]]


def _curved_excess(part: Subproblem, slopes: Floats, level: float, in_pairs: bool) -> Floats:
    """A column for each variable: the excess of its square, and of its products with those in use."""
    problem, cone = part.problem, part.problem.shape.cone
    columns, units = problem.columns[: len(problem.variables)], problem.units[: len(problem.variables)]
    penalty, weighted = level / units, columns * slopes
    squares = np.einsum("pi,pi->p", weighted, columns)
    excess = [
        ((-cone * squares if cone else np.abs(squares)) - penalty / units) / np.sqrt(2),
        np.abs(part.design.columns[: part.k] @ weighted.T) - penalty / units[part.variables, None],
    ]
    if in_pairs:
        products = np.abs(weighted @ columns.T) - penalty / units[:, None]
        np.fill_diagonal(products, -np.inf)
        excess.append(np.delete(products, part.variables, axis=0).max(axis=0, initial=-np.inf))
    return np.vstack(excess)


def drop_costs(problem: Problem, solution: Solution) -> Floats:
    """For each variable that the `solution` uses, the rise in f if it goes and the rest make up for it.

    It is infinite for a variable that the `problem` requires.
    """
    return _QuadraticModel(problem, solution).drop_costs()


def cheapest(problem: Problem, solution: Solution, count: int) -> Indices:
    """Variables to drop together. Each is priced after the last, so two substitutes do not both go.

    Parameters
    ----------
    problem, solution : The problem, and the solution whose variables are priced.
    count : How many to drop. While some share a group, only those go, and they may be fewer.
    """
    model = _QuadraticModel(problem, solution)
    left, last = np.ones(len(solution.used), bool), None
    clashing = problem.rules.rivals(solution.used).any()
    for _ in range(count):
        indices = np.flatnonzero(left)
        indices = indices[problem.rules.rivals(solution.used[indices])] if clashing else indices
        if not len(indices):
            break
        if last is not None:
            model.drop(last)
        last = int(indices[np.argmin(model.drop_costs()[indices])])
        left[last] = False
    return solution.used[~left]


class _QuadraticModel:
    """f as a quadratic in the terms in use, whose minimum is the solution."""

    def __init__(self, problem: Problem, solution: Solution) -> None:
        part = Subproblem(problem, solution.used)
        theta = part.pack(solution.coefficients)
        margin, in_use = part.margin(theta), part.largest_terms(theta)
        ranking = rank(part.scores(theta / margin), problem.pairs, 1.0)
        self._minimum = theta[in_use]
        self._inverse = margin * np.linalg.inv(invertible_hessian(part, ranking, in_use, REACH, REACH))
        first, second = part.owners()[in_use].T
        indices = np.arange(len(part.variables))[:, None]
        self._owns = (first == indices) | (second == indices)
        self._required = (part.variables[:, None] == problem.rules.required).any(axis=1)

    def drop_costs(self) -> Floats:
        # One stack of equal systems is far quicker to solve than each alone, so short ones are padded.
        counts = self._owns.sum(axis=1)
        own = np.argsort(~self._owns, axis=1, kind="stable")[:, : counts.max(initial=0)]
        real = np.arange(own.shape[1]) < counts[:, None]
        blocks = self._inverse[own[:, :, None], own[:, None]]
        blocks = np.where(real[:, :, None] & real[:, None], blocks, np.eye(own.shape[1]))
        lost = (self._minimum[own] * real)[:, :, None]
        costs = (lost * np.linalg.solve(blocks, lost)).sum(axis=(1, 2)) / 2
        return np.where(self._required, np.inf, costs)

    def drop(self, index: int) -> None:
        own = np.flatnonzero(self._owns[index])
        shift = np.linalg.solve(self._inverse[own[:, None], own], self._inverse[own]).T
        self._minimum = self._minimum - shift @ self._minimum[own]
        self._inverse = self._inverse - shift @ self._inverse[own]
        self._owns[:, own] = False
