"""The problem on some variables, with their terms laid out as one vector in solver units."""

from functools import cached_property

import numpy as np

from ratingopt.arrays import Floats, Indices
from ratingopt.model.classifier import Coefficients
from ratingopt.optimize.kernel import terms
from ratingopt.optimize.kernel.cone import into_cone
from ratingopt.optimize.kernel.directions import Directions, obeying
from ratingopt.optimize.problem import Problem

MOST_EXPANDED_TERMS = 1200
UNDIRECTED = Directions(np.zeros((0, 1), np.int64), np.zeros((0, 1)), np.zeros((0, 1)))


class Subproblem:
    """A problem on some of its variables. Its methods take and give `theta`, the vector of all terms.

    Parameters
    ----------
    problem : The whole problem.
    variables : The columns that the score may use.

    Attributes
    ----------
    design, units : The columns of the variables, and then of the indicators that they own.
    n, k : The number of those columns. B is on the first k, which is 0 for a linear score.
    weights : t is weights @ |theta|.
    """

    def __init__(self, problem: Problem, variables: Indices) -> None:
        self.problem, self.variables = problem, variables
        self._indicators, self._indicator_owners = np.nonzero(problem.rules.owners[:, None] == variables)
        rows = np.concatenate((variables, len(problem.variables) + self._indicators))
        self.n, self.k = len(rows), len(variables) * problem.shape.curved
        columns, self.units = problem.columns[rows], problem.units[rows]
        leverage = np.einsum("pi,pi->i", columns, columns) / max(self.n, 1)
        self.design = terms.Design(columns, self.k, terms.factors(self.n, self.k), leverage)
        self._areas = self.units[: self.k, None] * self.units[: self.k]
        self.weights = terms.pack(1 / self.units, 1 / self._areas)

    def pack(self, coefficients: Coefficients, power: int = 1) -> Floats:
        """theta for these `coefficients`. Multipliers scale the other way: their `power` is -1."""
        own = coefficients.on(self.variables)
        effects = own.effects[self._indicators] if len(own.effects) else np.zeros(len(self._indicators))
        matrix = own.B[: self.k, : self.k] * self._areas**power
        return terms.pack(np.concatenate((own.b, effects)) * self.units**power, matrix)

    def unpack(self, theta: Floats, power: int = 1) -> Coefficients:
        """The inverse of `pack`."""
        count, owners = len(self.variables), self.problem.rules.owners
        linear = theta[: self.n] / self.units**power
        matrix = terms.unpack(theta, self.k) / self._areas**power if self.k else np.zeros((count, count))
        effects = np.zeros(len(owners))
        effects[self._indicators] = linear[count:]
        return Coefficients(self.variables, linear[:count], matrix, effects, owners)

    def scores(self, theta: Floats) -> Floats:
        """Each firm's score."""
        return terms.scores_of(self.design, theta)

    def features(self, chosen: Indices) -> Floats:
        """The table of firms by the `chosen` terms."""
        rows = np.arange(self.design.columns.shape[1], dtype=np.int64)
        table = np.empty((len(rows), len(chosen)))
        terms.fill_features(self.design, rows, chosen, table)
        return table

    def owners(self) -> Indices:
        """For each term, the indices in `variables` of the two that it needs. They may be the same one."""
        first, second = self.design.factors.T
        indices = np.concatenate((np.arange(len(self.variables)), self._indicator_owners))
        return indices[np.column_stack([first, np.where(second == self.n, first, second)])]

    def feasible(self, theta: Floats) -> Floats:
        """A point near theta that is in the cone and obeys the directions."""
        return obeying(self.directions, into_cone(theta, self.k, self.problem.shape.cone))

    def largest_terms(self, theta: Floats) -> Indices:
        """The terms in use, or as many of the largest as dense algebra can take."""
        largest = np.argsort(-np.abs(theta), kind="stable")
        return np.sort(largest[: min(np.count_nonzero(theta), MOST_EXPANDED_TERMS)])

    def margin(self, theta: Floats) -> float:
        """1 + |q| t."""
        return float(1 - self.problem.q * (self.weights @ np.abs(theta)))

    @cached_property
    def directions(self) -> Directions:
        """The constraints of the directed variables, on theta."""
        rules, k = self.problem.rules, self.k
        signs = rules.signs(self.variables)
        if not signs.any():
            return UNDIRECTED
        p = np.flatnonzero(signs)[:, None]
        if not k:
            return Directions(p, signs[p].astype(float), np.zeros(p.shape))
        row_terms = terms.row_terms(self.n, k)[p[:, 0]]
        low, high = (edge[self.variables] / self.units[:k] for edge in (rules.low, rules.high))
        stored = np.ones(row_terms.shape)
        stored[:, 1:][p != np.arange(k)] = terms.ROOT2
        shifts = signs[p] * np.append(1, low + high) / stored
        return Directions(row_terms, shifts, np.append(0, high - low) / stored)

    def direction_matrices(self) -> tuple[Floats, Floats]:
        """The directions as slopes @ theta >= swings @ |theta|, with a row for each directed variable."""
        indices, shifts, radii = self.directions
        slopes, swings = np.zeros((2, len(indices), len(self.weights)))
        np.put_along_axis(slopes, indices, shifts, axis=1)
        np.put_along_axis(swings, indices, radii, axis=1)
        return slopes, swings
