"""The rows of any table, with their firms and dates: what a fit and `score` have in common."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import pandas as pd

from ratingopt.arrays import Days, Mask
from ratingopt.dataset.column import Check, Column


@dataclass(frozen=True, eq=False)
class Firms:
    """Every row of a table, in its order."""

    source: str
    sha256: str  # of the file
    lines: Sequence[int]  # each row's number in the file
    ratios: pd.DataFrame  # the variables, NaN where blank; text is categorical
    firm: Column | None
    date: Column | None
    dates: Days | None  # NaT where unknown; a year, quarter or month stands for its first day
    checks: list[Check]
    notes: list[str]  # what the user should see without opening the checks
    percent: frozenset[str] = field(
        default=frozenset(), kw_only=True
    )  # variables written with a percent sign
    # The raw columns that derived variables come from, whether or not they are variables too.
    inputs: pd.DataFrame = field(default_factory=pd.DataFrame, kw_only=True)
    short_history: Mask | None = field(default=None, kw_only=True)  # None unless histories are derived

    @property
    def table(self) -> pd.DataFrame:
        """The variables and their inputs."""
        return self.ratios.join(self.inputs[self.inputs.columns.difference(self.ratios.columns, sort=False)])
