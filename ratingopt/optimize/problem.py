"""The rating problem as data.

    minimise  f = mean over (good i, bad j) of max(0, 1 + |q| t - (r_i - r_j))
    where     r(x) = b'x + x'Bx,   t = sum|b_p| + sum|B_pq|,   B as the shape demands

The generalised buffered AUC is 1 - f.
"""

from dataclasses import dataclass, replace

import numpy as np

from ratingopt.arrays import Flags, Floats, Indices
from ratingopt.model.classifier import Coefficients, Shape
from ratingopt.optimize.pairs import hinge_loss


@dataclass(frozen=True, eq=False)
class Problem:
    columns: Floats  # variables by firms, good firms first, each variable in its unit
    units: Floats  # a size for each variable, so that solvers see numbers near 1
    n_good: int
    shape: Shape
    q: float

    @classmethod
    def build(cls, x: Floats, good: Flags, shape: Shape, q: float) -> "Problem":
        """From a table of firms by scaled variables."""
        columns = np.ascontiguousarray(np.vstack([x[good], x[~good]]).T, dtype=float)
        units = np.array([_unit(column) for column in columns])
        columns /= units[:, None]
        return cls(columns, units, int(good.sum()), shape, float(q))

    @property
    def variables(self) -> Indices:
        return np.arange(len(self.columns), dtype=np.int64)

    def objective(self, coefficients: Coefficients) -> float:
        """f, from nothing but the coefficients."""
        return self.loss(coefficients, coefficients.norm)

    def loss(self, coefficients: Coefficients, t: float) -> float:
        return hinge_loss(self.scores(coefficients), self.n_good, 1 - self.q * t)

    def scores(self, coefficients: Coefficients) -> Floats:
        chosen = coefficients.variables
        x = self.columns[chosen].T * self.units[chosen]
        return Coefficients(np.arange(len(chosen)), coefficients.b, coefficients.B).scores(x)

    def sampled(self, most: int, seed: int) -> "Problem":
        """The same problem on at most `most` firms of each class."""
        good = np.arange(self.columns.shape[1]) < self.n_good
        rows = sample_rows(good, most, seed)
        if len(rows) == len(good):
            return self
        return replace(self, columns=self.columns.take(rows, axis=1), n_good=int(good[rows].sum()))

    def widest_gap(self, size: int) -> float:
        """The largest gap between class means that one term can use, on at most `size` variables.

        Whenever |q| is below it, the best model is not zero.
        """
        good, bad = self.columns[:, : self.n_good], self.columns[:, self.n_good :]
        gaps = [np.abs(good.mean(axis=1) - bad.mean(axis=1)) * self.units]
        if self.shape.curved:
            moments = good @ good.T / good.shape[1] - bad @ bad.T / bad.shape[1]
            moments *= np.outer(self.units, self.units)
            if self.shape.cone:
                gaps.append(self.shape.cone * moments.diagonal())
            else:
                gaps.append(np.abs(moments if size > 1 else moments.diagonal()))
        return float(max(gap.max() for gap in gaps))


def usual_size(column: Floats) -> float:
    """Nine in ten of the column's nonzero values are within this."""
    sizes = np.abs(column[column != 0])
    return float(np.quantile(sizes, 0.9)) if len(sizes) else 1.0


def _unit(column: Floats) -> float:
    """The root mean square, short of values so wild that the rest would vanish beside them."""
    sizes = np.minimum(np.abs(column), 1000 * usual_size(column))
    return float(np.sqrt(np.mean(sizes**2))) or 1.0


def sample_rows(good: Flags, most: int, seed: int) -> Indices:
    """At most `most` rows of each class, in order."""
    random = np.random.default_rng(seed)
    kept = [random.permutation(np.flatnonzero(side))[:most] for side in (good, ~good)]
    return np.sort(np.concatenate(kept))
