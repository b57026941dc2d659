"""The rating problem as data.

    minimise  f = mean over (good i, bad j) of max(0, 1 + |q| t - (r_i - r_j))
    where     r(x) = b'x + x'Bx,   t = sum|b_p| + sum|B_pq|,   B as the shape demands

The generalised buffered AUC is 1 - f. With more than two classes, the mean is over all pairs of a
better and a worse firm. Indicators add a term each to r and to t.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ratingopt.arrays import Floats, Indices, Mask
from ratingopt.errors import InputError
from ratingopt.model.classifier import Coefficients, Shape
from ratingopt.optimize.pairs import Pairs, hinge_loss, pair_loss, pairs_of, rank
from ratingopt.optimize.rules import Rules

NO_RULES = Rules()


@dataclass(frozen=True, eq=False)
class Problem:
    """A table with its classifier, q and rules. `Problem.build` makes one."""

    columns: Floats  # the variables and then the indicators, by firms, each in its unit
    units: Floats  # a size for each column, so that solvers see numbers near 1
    classes: Indices  # of each firm. The firms stand in this order, best first
    pairs: Pairs
    shape: Shape
    q: float
    rules: Rules

    @classmethod
    def build(
        cls,
        x: Floats,
        labels: Mask | Indices,
        shape: Shape,
        q: float,
        weights: Floats | None = None,
        rules: Rules = NO_RULES,
    ) -> "Problem":
        """The problem on a table.

        Parameters
        ----------
        x : Firms by scaled columns: the variables, and then any indicators that `rules.owners` names.
        labels : True for a good firm, or each firm's level, with 0 the best.
        shape : The classifier.
        q : Zero or below. The further from zero, the more the norm t is penalised.
        weights : Of the firms. By default they are equal.
        rules : Directions, required variables and groups.
        """
        classes = np.where(labels, 0, 1) if labels.dtype == bool else labels.astype(np.int64)
        weights = np.ones(len(x)) if weights is None else np.asarray(weights, float)
        rows = np.argsort(classes, kind="stable")
        rows = rows[weights[rows] > 0]
        if len(set(classes[rows].tolist())) < 2:
            raise InputError("A fit needs rows of at least two classes, with weights above zero.")
        columns = np.ascontiguousarray(x[rows].T, dtype=float)
        units = np.array([_unit(column) for column in columns])
        columns /= units[:, None]
        pairs = pairs_of(classes[rows], weights[rows] / weights.max())
        return cls(columns, units, classes[rows], pairs, shape, float(q), rules)

    @cached_property
    def variables(self) -> Indices:
        """The indices of all candidate variables."""
        return np.arange(len(self.columns) - len(self.rules.owners), dtype=np.int64)

    def objective(self, coefficients: Coefficients) -> float:
        """f, from nothing but the `coefficients`."""
        return self.loss(coefficients, coefficients.norm)

    def loss(self, coefficients: Coefficients, t: float) -> float:
        """The mean hinge loss of the `coefficients` at the margin 1 + |q| t, for any given `t`."""
        return hinge_loss(rank(self._scores(coefficients), self.pairs, 1 - self.q * t))

    def tangent(self, coefficients: Coefficients, t: float) -> tuple[float, Coefficients]:
        """(a, g) such that the loss is a (1 + |q| t) + g'(b, B) here, and no less anywhere else.

        The point is given by `coefficients` and `t`.
        """
        loss = pair_loss(rank(self._scores(coefficients), self.pairs, 1 - self.q * t), 0.0)
        count = len(self.variables)
        linear, x, units = self.columns @ loss.slopes * self.units, self.columns[:count], self.units[:count]
        matrix = (
            (x * loss.slopes) @ x.T * np.outer(units, units) if self.shape.curved else np.zeros((count,) * 2)
        )
        return loss.mean_weight, Coefficients(
            self.variables, linear[:count], matrix, linear[count:], self.rules.owners
        )

    def sampled(self, most: int, seed: int) -> "Problem":
        """The same problem on fewer firms, weighted so that each class keeps its share.

        Parameters
        ----------
        most : The most firms of each of two classes. More classes share twice this number.
        seed : Of the draw.
        """
        _, levels = np.unique(self.classes, return_inverse=True)
        rows = sample_rows(levels, max(1, 2 * most // (levels.max() + 1)), seed)
        if len(rows) == len(levels):
            return self
        shares = self.pairs.shares
        stands_for = np.bincount(levels, shares) / np.bincount(levels[rows], shares[rows])
        pairs = pairs_of(self.classes[rows], shares[rows] * stands_for[levels[rows]])
        return replace(self, columns=self.columns.take(rows, axis=1), classes=self.classes[rows], pairs=pairs)

    def widest_gap(self, size: int) -> float:
        """The largest gap between class means that one term can use, on at most `size` variables.

        Whenever |q| is below it, the best model is not zero.
        """
        rules, slopes = self.rules, self.tangent(Coefficients.zero(), 0.0)[1]
        signs = rules.signs(self.variables)
        possible = np.array([rules.allow(np.union1d(rules.required, [p]), size) for p in self.variables])
        # A directed variable cannot enter B without its b.
        free = possible & (signs == 0)
        gaps = [
            np.where(signs, -signs * slopes.b, np.abs(slopes.b))[possible],
            np.abs(slopes.effects)[possible[rules.owners]],
        ]
        if self.shape.cone:
            gaps.append(-self.shape.cone * slopes.B.diagonal()[free])
        else:
            two_fit = size >= len(rules.required) + 2 and not rules.groups
            gaps.append(np.abs(slopes.B[np.ix_(free, free)] if two_fit else slopes.B.diagonal()[free]))
        return float(max(gap.max(initial=0.0) for gap in gaps))

    def _scores(self, coefficients: Coefficients) -> Floats:
        rows = np.append(coefficients.variables, len(self.variables) + np.arange(len(coefficients.effects)))
        local = replace(coefficients, variables=np.arange(len(coefficients.variables)))
        return local.scores(self.columns[rows].T * self.units[rows])


def usual_size(column: Floats) -> float:
    """The size within which nine in ten of the `column`'s nonzero values lie."""
    sizes = np.abs(column[column != 0])
    return float(np.quantile(sizes, 0.9)) if len(sizes) else 1.0


def _unit(column: Floats) -> float:
    """The root mean square, short of values so wild that the rest would vanish beside them."""
    sizes = np.abs(column)
    if 10 * np.count_nonzero(sizes >= sizes.max() / 1000) < 2 * len(sizes):  # else none is that wild
        sizes = np.minimum(sizes, 1000 * usual_size(column))
    return float(np.sqrt(np.mean(sizes**2))) or 1.0


def sample_rows(classes: Mask | Indices, most: int, seed: int) -> Indices:
    """At most `most` rows of each of the `classes`, drawn with this `seed`, in order."""
    random = np.random.default_rng(seed)
    kept = [random.permutation(np.flatnonzero(classes == each))[:most] for each in np.unique(classes)]
    return np.sort(np.concatenate(kept))
