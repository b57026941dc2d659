"""What an analyst knows, in the solvers' terms. Variables are positions in the table."""

from dataclasses import dataclass, field

import numpy as np

from ratingopt.arrays import Floats, Indices, Mask


def _none() -> Indices:
    return np.zeros(0, np.int64)


@dataclass(frozen=True, eq=False)
class Rules:
    """The constraints of a problem, besides S.

    Parameters
    ----------
    owners : The table's last columns are indicators, as of a blank or of a text level, and enter the score
        linearly only. This is the variable of each, with which it is chosen or left out.
    directions : For each variable: 1 if the score may only rise with it, -1 if it may only fall, else 0.
    low, high : The directions hold wherever every scaled variable lies between its `low` and its `high`.
    required : The variables that are always chosen.
    groups : At most one variable is chosen from each.
    """

    owners: Indices = field(default_factory=_none)
    directions: Indices = field(default_factory=_none)
    low: Floats = field(default_factory=lambda: np.zeros(0))
    high: Floats = field(default_factory=lambda: np.zeros(0))
    required: Indices = field(default_factory=_none)
    groups: tuple[Indices, ...] = ()

    def __post_init__(self) -> None:
        for name in ("owners", "directions", "required"):
            object.__setattr__(self, name, np.asarray(getattr(self, name), np.int64))

    def signs(self, variables: Indices) -> Indices:
        """The direction of each of these `variables`."""
        return self.directions[variables] if len(self.directions) else np.zeros_like(variables)

    def rivals(self, variables: Indices) -> Mask:
        """Which of these `variables` share a group with another of them."""
        clashing = np.zeros(len(variables), bool)
        for group in self.groups:
            members = np.isin(variables, group)
            clashing |= members & (members.sum() > 1)
        return clashing

    def allow(self, variables: Indices, size: int) -> bool:
        """Whether these `variables`, the required ones among them, may be chosen together if S is `size`."""
        return len(variables) <= size and not (self.groups and self.rivals(variables).any())
