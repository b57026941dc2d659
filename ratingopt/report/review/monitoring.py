"""A scored table, and what it says about a model without any outcome: drift and migration."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ratingopt.arrays import Floats, Indices, Mask
from ratingopt.dataset.firms import Firms
from ratingopt.dataset.target import Target
from ratingopt.model.drift import Drift
from ratingopt.model.overrides import NO_CAP, Ladder
from ratingopt.model.rating_model import RatingModel
from ratingopt.model.what_if import WhatIf
from ratingopt.tables.review_columns import ReviewColumns
from ratingopt.validation.backtests import migrations
from ratingopt.validation.overrides import OverrideCounts

# The customary thresholds of PSI.
SHIFTED, FAR_SHIFTED = 0.1, 0.25


@dataclass(frozen=True, eq=False)
class Scored:
    """A model and a table of firms. Arrays have an entry for each row."""

    model: RatingModel
    firms: Firms
    outcomes: Target | None
    columns: ReviewColumns
    what_if: WhatIf

    @cached_property
    def scores(self) -> Floats:
        """The score of each row."""
        return self.model.scores(self.firms.ratios)

    @cached_property
    def graded(self) -> Mask:
        """The mask of the rows whose grade is not withheld."""
        return ~self.model.withheld(self.firms.ratios)

    @cached_property
    def fitted(self) -> Mask:
        """The rows that the model was fitted on."""
        return self.model.fitted_rows(self.firms.ratios)

    @cached_property
    def described(self) -> Mask:
        """The rows whose drift is measured. A review leaves out the fitted ones, unless there is no other."""
        return ~self.fitted if self.outcomes and not self.fitted.all() else np.ones(len(self.scores), bool)

    @cached_property
    def groups(self) -> Indices:
        """A number for each firm. A row with no name is a firm of its own."""
        labels = self.firms.firm.labels if self.firms.firm else np.full(len(self.scores), -1)
        return pd.factorize(np.where(labels < 0, -1 - np.arange(len(labels)), labels))[0]

    @cached_property
    def drift(self) -> list[Drift]:
        """The drift of the score, and then that of each variable."""
        return self.model.drift(self.firms.ratios[self.described])

    @property
    def shifted_variables(self) -> list[str]:
        """The names of the variables that have shifted, each with its PSI."""
        named = zip(self.model.variables, self.drift[1:], strict=True)
        return [f"{name} ({each.psi:.2f})" for name, each in named if has_shifted(each)]

    def moves_to(self, rows: Mask) -> Indices | None:
        """Return counts of the steps between a firm's dates that end in `rows`, or None if none does."""
        firms, scale = self.firms, self.model.scale
        if firms.dates is None or not firms.firm:
            return None
        dates = np.where(self.graded, firms.dates, np.datetime64("NaT", "D"))
        counts = migrations(firms.firm.keys, dates, scale.indices(self.scores), len(scale.names), rows)
        return counts if counts.any() else None

    @cached_property
    def moves(self) -> Indices | None:
        """The counts of the steps that end in the described rows or, if none does, of all steps."""
        moves = self.moves_to(self.described)
        return (
            self.moves_to(np.ones(len(self.scores), bool))
            if moves is None and not self.described.all()
            else moves
        )

    @cached_property
    def ladder(self) -> Ladder:
        """The ladder of grades along which overrides move a firm."""
        return Ladder.of(self.model)

    @cached_property
    def grades(self) -> Indices:
        """The model's grades, as indices on the ladder."""
        return self.ladder.indices(self.model, self.scores)

    @property
    def has_overrides(self) -> bool:
        """Whether a column of notches or of caps was named."""
        return self.columns.notches is not None or self.columns.caps is not None

    @cached_property
    def overrides(self) -> tuple[Indices, Indices]:
        """The notches and the caps, with none where no column was named."""
        notches, caps, count = self.columns.notches, self.columns.caps, len(self.scores)
        return np.full(count, 0) if notches is None else notches, np.full(
            count, NO_CAP
        ) if caps is None else caps

    @cached_property
    def final(self) -> Indices:
        """The grades after the overrides."""
        return self.ladder.final(self.grades, *self.overrides)

    def override_counts(self, rows: Mask | Indices) -> OverrideCounts:
        """Return counts of how the overrides changed the grades of `rows`."""
        return OverrideCounts.of(self.grades[rows], self.final[rows])


def has_shifted(drift: Drift) -> bool:
    """Return whether the PSI of `drift` is both large enough to matter and beyond chance."""
    return drift.psi >= max(SHIFTED, drift.chance)


def drift_verdict(drift: Drift) -> str:
    """Return `drift` in words: stable, too few rows to tell, shifted or far shifted."""
    if not has_shifted(drift):
        return "stable" if drift.psi < SHIFTED else "too few rows to tell"
    return "shifted" if drift.psi < FAR_SHIFTED else "far shifted"
