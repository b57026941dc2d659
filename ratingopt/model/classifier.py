"""The score r(x) = b'x + x'Bx on scaled variables, and the four shapes it may take."""

from dataclasses import dataclass, field
from enum import Enum

import numpy as np

from ratingopt.arrays import Floats, Indices


class Shape(Enum):
    """A classifier and, for the ellipsoid, the class that lies inside it."""

    LINEAR = ("linear", None)  # (L): B = 0
    GOOD_INSIDE = ("ellipsoidal", "good")  # (E) mirrored: B negative semidefinite
    BAD_INSIDE = ("ellipsoidal", "bad")  # (E) as printed: B positive semidefinite
    QUADRATIC = ("quadratic", None)  # (Q): B symmetric

    def __init__(self, classifier: str, inside: str | None) -> None:
        self.classifier = classifier
        self.inside = inside
        self.curved = classifier != "linear"
        # cone * B is positive semidefinite; 0 leaves B free.
        self.cone = {"bad": 1, "good": -1, None: 0}[inside]

    @classmethod
    def of(cls, classifier: str, inside: str | None) -> "Shape":
        """The shape of a `classifier`, with "good" or "bad" firms `inside` an ellipsoid, and else None."""
        return {shape.value: shape for shape in cls}[classifier, inside]

    def __str__(self) -> str:
        return f"{self.classifier}, {self.inside} firms inside" if self.inside else self.classifier


@dataclass(frozen=True, eq=False)
class Coefficients:
    """b and B on some columns of a table. Every other coefficient is zero.

    Parameters
    ----------
    variables : The indices of those columns.
    b, B : The linear terms and the symmetric matrix, in the order of `variables`.
    effects, owners : For each indicator in the table's last columns, its term and its variable.
    """

    variables: Indices
    b: Floats
    B: Floats
    effects: Floats = field(default_factory=lambda: np.zeros(0))
    owners: Indices = field(default_factory=lambda: np.zeros(0, np.int64))

    @classmethod
    def zero(cls) -> "Coefficients":
        """The model that gives every firm a score of zero."""
        return cls(np.zeros(0, np.int64), np.zeros(0), np.zeros((0, 0)))

    @property
    def sizes(self) -> Floats:
        """Each variable's part of the norm."""
        owned = (self.variables[:, None] == self.owners) @ np.abs(self.effects) if len(self.effects) else 0
        return np.abs(self.b) + np.abs(self.B).sum(axis=1) + owned

    @property
    def norm(self) -> float:
        """t = sum|b_p| + sum|B_pq| + sum|effects|, in which an off-diagonal pair counts twice."""
        return float(self.sizes.sum())

    def scores(self, x: Floats) -> Floats:
        """r(x) for each row of the whole table `x`."""
        chosen, indicators = x[:, self.variables], x[:, x.shape[1] - len(self.effects) :]
        return ((self.b + chosen @ self.B) * chosen).sum(axis=1) + indicators @ self.effects

    def on(self, variables: Indices) -> "Coefficients":
        """The same coefficients on other `variables`: new ones get zeros, absent ones are lost."""
        carry, effects = (variables[:, None] == self.variables).astype(float), self.effects
        if len(effects):
            effects = effects * (variables[:, None] == self.owners).any(axis=0)
        return Coefficients(variables, carry @ self.b, carry @ self.B @ carry.T, effects, self.owners)

    def trimmed(self) -> "Coefficients":
        """Return the coefficients without the variables that have no effect."""
        return self.on(self.variables[self.sizes > 0])
