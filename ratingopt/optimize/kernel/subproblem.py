"""The problem on some variables, with their terms laid out as one vector in solver units."""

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
    """Its n columns are the variables, then the flags that they own. B is on the first k."""

    def __init__(self, problem: Problem, variables: Indices) -> None:
        self.problem, self.variables = problem, variables
        self._flags, self._flag_owners = np.nonzero(problem.rules.owners[:, None] == variables)
        rows = np.append(variables, len(problem.variables) + self._flags)
        self.n, self.k = len(rows), len(variables) * problem.shape.curved
        self.columns, self.units = problem.columns[rows], problem.units[rows]
        self._areas = np.outer(self.units[: self.k], self.units[: self.k])
        # t = weights @ |theta|
        self.weights = terms.pack(1 / self.units, 1 / self._areas)
        self.directions = self._directions()

    def pack(self, coefficients: Coefficients, power: int = 1) -> Floats:
        """theta for these coefficients. Multipliers scale the other way: their power is -1."""
        own = coefficients.on(self.variables)
        effects = own.effects[self._flags] if len(own.effects) else np.zeros(len(self._flags))
        matrix = own.B[: self.k, : self.k] * self._areas**power
        return terms.pack(np.append(own.b, effects) * self.units**power, matrix)

    def unpack(self, theta: Floats, power: int = 1) -> Coefficients:
        count, owners = len(self.variables), self.problem.rules.owners
        linear = theta[: self.n] / self.units**power
        matrix = terms.unpack(theta, self.k) / self._areas**power if self.k else np.zeros((count, count))
        effects = np.zeros(len(owners))
        effects[self._flags] = linear[count:]
        return Coefficients(self.variables, linear[:count], matrix, effects, owners)

    def scores(self, theta: Floats) -> Floats:
        return terms.scores_of(self.columns, self.k, theta)

    def features(self, chosen: Indices) -> Floats:
        """The table of firms by the `chosen` terms."""
        first, second = (factor[chosen] for factor in terms.factors(self.n, self.k))
        columns = np.vstack([self.columns, np.ones(self.columns.shape[1])])
        off_diagonal = (first < second) & (second < self.n)
        return (columns[first] * columns[second]).T * np.where(off_diagonal, terms.ROOT2, 1)

    def owners(self) -> Indices:
        """For each term, the places of the two variables that it needs. They may be the same one."""
        first, second = terms.factors(self.n, self.k)
        places = np.append(np.arange(len(self.variables)), self._flag_owners)
        return places[np.column_stack([first, np.where(second == self.n, first, second)])]

    def direction_matrices(self) -> tuple[Floats, Floats]:
        """The directions as slopes @ theta >= swings @ |theta|, with a row for each directed variable."""
        indices, shifts, radii = self.directions
        slopes, swings = np.zeros((2, len(indices), len(self.weights)))
        np.put_along_axis(slopes, indices, shifts, axis=1)
        np.put_along_axis(swings, indices, radii, axis=1)
        return slopes, swings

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

    def _directions(self) -> Directions:
        rules, k = self.problem.rules, self.k
        signs = rules.signs(self.variables)
        if not signs.any():
            return UNDIRECTED
        p, q = np.flatnonzero(signs)[:, None], np.arange(k)
        first, second = np.minimum(p, q), np.maximum(p, q)
        places = self.n + first * k - first * (first + 1) // 2 + second
        low, high = (edge[self.variables[:k]] / self.units[:k] for edge in (rules.low, rules.high))
        stored = np.where(p == q, 1, terms.ROOT2)
        shifts = signs[p] * np.hstack([np.ones(p.shape), (low + high) / stored])
        return Directions(
            np.hstack([p, places]), shifts, np.hstack([np.zeros(p.shape), (high - low) / stored])
        )
