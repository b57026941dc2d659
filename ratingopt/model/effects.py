"""What a blank, or a level of text, adds to the score. These enter it linearly, beside b'x + x'Bx.

Each row is of one kind in each column. For numbers the kinds are: known, blank. For text they are: each
level, unseen, blank. So the last kind of any column is the blank.
"""

from dataclasses import dataclass

import numpy as np

from ratingopt.arrays import Floats, Indices, Mask
from ratingopt.dataset.column_spec import ColumnSpec


@dataclass(frozen=True)
class Effects:
    """What one variable's blank, and each of its levels, adds to the score."""

    blank: float = 0.0
    levels: tuple[float, ...] = ()  # in the order of the reading's
    unseen: float = 0.0  # of a level that no fitted row had

    @classmethod
    def from_kinds(cls, effects: Floats) -> "Effects":
        """Return the Effects of `effects`, which has an entry for each kind. Unseen levels get zero."""
        return cls(float(effects[-1]), tuple(effects[:-2].tolist()))

    @property
    def by_kind(self) -> Floats:
        """The effect of each kind: the levels, then an unseen level, then a blank."""
        return np.array([*self.levels, self.unseen, self.blank])


def kind_count(spec: ColumnSpec) -> int:
    """Return how many kinds of row a column with this `spec` has."""
    return len(spec.levels or ()) + 2


def kinds_of(values: Floats, spec: ColumnSpec) -> Indices:
    """Return each row's kind, from the `values` that `spec.numbers` gave."""
    known = values if spec.is_text else 0
    return np.where(np.isnan(values), kind_count(spec) - 1, known).astype(np.int64)


def learnable(spec: ColumnSpec, firms: Floats, weights: Floats, fewest: int) -> Floats:
    """The features that a column's effects are fitted by: a row for each kind, and a column for each flag.

    `firms` and `weights` are totals by kind. A flag needs `fewest` firms, and as many without it.
    """
    common, kinds = firms >= fewest, np.eye(len(firms), dtype=bool)
    if not spec.is_text:
        flags: Mask = kinds[:, 1:] if common.all() else kinds[:, :0]
        share = weights @ flags / weights.sum()
        return flags / np.sqrt(share * (1 - share))  # standardised as a variable is, to bear the same penalty
    rare = (firms > 0) & ~common
    rare[-1] = False  # too few blanks are neutral, as they are among numbers
    flags = np.column_stack([kinds[:, common], rare]) if firms[rare].sum() >= fewest else kinds[:, common]
    if flags.shape[1] < 2:
        return np.zeros((len(firms), 0))
    # Centred, so that a kind with no flag scores as the average firm does. Left as 0 and 1 they have about
    # one variable's variance between them. Standardised, a dozen would overfit at the price of one.
    flagged = flags.sum(axis=1) > 0
    shares = weights @ flags / weights[flagged].sum()
    return flagged[:, None] * (flags - shares)
