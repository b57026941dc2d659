"""A curve of straight pieces, which a spreadsheet can follow as exactly as Python can."""

from dataclasses import dataclass

import numpy as np

from ratingopt.arrays import Floats


@dataclass(frozen=True)
class Polyline:
    """A curve that is straight between its knots, and flat beyond the first and the last."""

    knots: tuple[float, ...]
    values: tuple[float, ...]

    def __post_init__(self) -> None:
        if not (0 < len(self.knots) == len(self.values) and np.isfinite([self.knots, self.values]).all()):
            raise ValueError("Each knot needs one finite value.")
        if (np.diff(self.knots) <= 0).any():
            raise ValueError("Knots must rise.")

    @classmethod
    def through(cls, knots: Floats, values: Floats) -> "Polyline":
        """Return the polyline that has these `values` at these rising `knots`."""
        return cls(tuple(knots.tolist()), tuple(values.tolist()))

    @property
    def slopes(self) -> Floats:
        """The slope from each knot to the next, and zero after the last."""
        return np.append(np.diff(self.values) / np.diff(self.knots), 0.0)

    def __call__(self, at: Floats) -> Floats:
        return np.interp(at, self.knots, self.values)


def distinct(knots: Floats) -> Floats:
    """Return the `knots` in order, less those that differ from the one before by rounding alone."""
    knots = np.unique(knots)
    return knots[np.append(True, np.diff(knots) > 1e-9 * np.abs(knots[1:]))]
