"""A fitted model: everything that it takes to rate a firm from its raw ratios."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from ratingopt.arrays import Floats, Indices, Mask
from ratingopt.dataset.column_spec import ColumnSpec
from ratingopt.dataset.constraints import Constraints
from ratingopt.dataset.dataset import Dataset
from ratingopt.dataset.formula import Formula
from ratingopt.dataset.schema import Schema
from ratingopt.errors import InputError, option
from ratingopt.model.baseline import Baseline
from ratingopt.model.classifier import Shape
from ratingopt.model.drift import Drift, Histogram
from ratingopt.model.fitted_rows import own_values
from ratingopt.model.grades import Scale, letters
from ratingopt.model.lineage import Parent
from ratingopt.model.score import Score
from ratingopt.model.sources import source_magnitudes, source_values
from ratingopt.model.units import Magnitudes
from ratingopt.runtime.cell_text import name_key

MOST_MISSING = 0.5  # of the model's weight, that a row's blanks may carry if it is to get a grade


@dataclass(frozen=True, eq=False)
class RatingModel:
    """A score, the scale that turns it into grades, and what the model remembers of its fit.

    A model comes from `load_model` or from `BAUCClassifier.model_`. Its methods take `ratios`, a DataFrame
    with the columns in `inputs`, in which NaN is a blank.

    Parameters
    ----------
    score : The function from raw columns to a score.
    shape : The classifier and, for an ellipsoid, the class inside it.
    q : The q that it was fitted with.
    pairs : The pairs that it was fitted to: "cutoff" or "grades".
    constraints : What the analyst demanded of it.
    schema : The target and the columns with a role, in the fitted table.
    scale : The grades of the score, and any default probabilities.
    score_histogram, histograms : How the score and each variable were spread over the fitted rows.
    importances : Each variable's share of the fitted rows' contributions.
    magnitudes, source_magnitudes : The sizes of the fitted figures, by which `check_units` judges new ones.
    baseline : The percentiles and hashes of the fitted rows, if the model has them.
    parent : The model that this one was recalibrated from, if any.
    """

    score: Score
    shape: Shape
    q: float
    pairs: str  # that it was fitted to: "cutoff" or "grades"
    constraints: Constraints
    schema: Schema  # of the table that it was fitted to
    scale: Scale
    score_histogram: Histogram  # on the fitted rows
    histograms: tuple[Histogram, ...]  # of each variable
    # Models of format 1 have neither of these.
    importances: tuple[float, ...] = ()  # each variable's share of the fitted rows' contributions
    magnitudes: tuple[Magnitudes | None, ...] = ()  # None for text
    baseline: Baseline | None = None  # nor this; the models of validation folds need none
    # Of the ratios and inputs that are checked for their units in place of derived variables.
    source_magnitudes: dict[str, Magnitudes] = field(default_factory=dict, kw_only=True)
    parent: Parent | None = None  # of a model that `calibrate` made

    def __post_init__(self) -> None:
        if not {len(self.importances), len(self.magnitudes)} <= {0, len(self.variables)}:
            raise ValueError("Each variable needs one importance and one set of magnitudes.")

    @property
    def variables(self) -> tuple[str, ...]:
        """The names of the columns that the score uses."""
        return self.score.variables

    @property
    def formulas(self) -> dict[str, Formula]:
        """The formula of each variable that has one, by the variable's name."""
        formulas = self.score.derivation.formulas
        return {name: formulas[name] for name in self.variables if name in formulas}

    @property
    def inputs(self) -> dict[str, ColumnSpec]:
        """The raw columns that the variables come from, and how each is read."""
        return self.score.derivation.inputs(dict(zip(self.variables, self.score.specs, strict=True)))

    @property
    def row_inputs(self) -> dict[str, ColumnSpec]:
        """What it takes to score one row by itself: as `inputs`, but each history is a column of its own."""
        specs = dict(zip(self.variables, self.score.specs, strict=True))
        return self.score.derivation.inputs(specs, past=False)

    @property
    def b(self) -> Floats:
        """The linear coefficients of the scaled variables."""
        return self.score.b

    @property
    def B(self) -> Floats:
        """The quadratic coefficients of the scaled variables."""
        return self.score.B

    def scores(self, ratios: pd.DataFrame) -> Floats:
        """Return the score of each row of `ratios`. A higher score is more creditworthy."""
        return self.score.scores(ratios)

    def contributions(self, ratios: pd.DataFrame) -> Floats:
        """Return what each variable adds to the score of each row of `ratios`, as rows by variables.

        Each row adds up to its score less the median firm's.
        """
        return self.score.contributions(ratios)

    @property
    def good_means(self) -> str:
        """What "good" means, in words such as "Rating is BBB- or better"."""
        schema = self.schema
        return f"{schema.target} is {schema.grades[schema.worst_good]}{' or better' * schema.is_ratings}"

    def missing_weights(self, ratios: pd.DataFrame) -> Floats:
        """Return each row's share of the model's weight that is blank or unseen in `ratios`."""
        return (self.score.blank(ratios) | self.score.unseen(ratios)) @ np.array(
            self.importances or [0.0] * len(self.b)
        )

    def withheld(self, ratios: pd.DataFrame) -> Mask:
        """Mark the rows of `ratios` that get no grade, because over half of the weight is missing."""
        return self.missing_weights(ratios) > MOST_MISSING + 1e-9

    def grades(self, ratios: pd.DataFrame) -> list[str]:
        """Return the grade of each row of `ratios`, or an empty string where it is withheld."""
        return list(np.where(self.withheld(ratios), "", self.scale.grades(self.scores(ratios))).tolist())

    def probabilities(self, ratios: pd.DataFrame) -> Floats:
        """Return the default probability of each row of `ratios`.

        It is NaN where the grade is withheld, or the scale has none.
        """
        return np.where(self.withheld(ratios), np.nan, self.scale.probabilities(self.scores(ratios)))

    def fitted_rows(self, ratios: pd.DataFrame) -> Mask:
        """Mark the rows of `ratios` that the model was fitted on.

        A model without a `baseline` recognises none.
        """
        if not self.baseline:
            return np.zeros(len(ratios), bool)
        return self.baseline.rows.recognise(own_values(self.score, ratios))

    def for_table(self, dataset: Dataset) -> "RatingModel":
        """The same model, taking the raw columns of the table that it was fitted to, in their units.

        It also remembers that table's rated rows.
        """
        derivation, percent = dataset.derivation.only(self.variables), dataset.rows.percent
        pairs = zip(self.variables, self.magnitudes, strict=True)
        sources = source_magnitudes(derivation, dataset.rows.inputs).items()
        score = replace(self.score, derivation=derivation)
        return replace(
            self,
            score=score,
            baseline=Baseline.of(score, dataset.ratios[dataset.target.rated]),
            magnitudes=tuple(each and replace(each, percent=name in percent) for name, each in pairs),
            source_magnitudes={name: replace(each, percent=name in percent) for name, each in sources},
        )

    def check_units(
        self, ratios: pd.DataFrame, percent: Collection[str] = (), accepted: Collection[str] = ()
    ) -> None:
        """Raise InputError if a column is plainly in other units than in the fit, unless it is `accepted`.

        `percent` names the columns that were written with a percent sign.
        """
        allowed, derivation = set(map(name_key, accepted)), self.score.derivation
        variables = zip(self.variables, self.magnitudes, self.score.values(ratios).T, strict=False)
        computed = [
            name
            for name in self.variables
            if name in derivation and set(derivation.sources(name)) <= set(ratios)
        ]
        columns = [each for each in variables if each[0] not in computed]
        columns += [
            (name, fitted, source_values(derivation, name, ratios))
            for name, fitted in self.source_magnitudes.items()
        ]
        problems = {
            name: problem
            for name, fitted, values in columns
            if fitted
            and name_key(name) not in allowed
            and (problem := fitted.mismatch(values, name in percent))
        }
        if problems:
            (name, problem), *others = problems.items()
            also = f" Also check {', '.join(repr(other) for other, _ in others)}." * bool(others)
            formula = derivation.formulas.get(name)
            subject = f"'{name}', which is {formula.text}," if formula else f"Column '{name}'"
            raise InputError(
                f"{subject} {problem}, or give {option('accept_units')} '{name}' "
                f"if the figures are right.{also}"
            )

    def drift(self, ratios: pd.DataFrame) -> list[Drift]:
        """Return how far `ratios` has drifted from the fit: first in the score, then in each variable."""
        columns = (self.scores(ratios), *self.score.values(ratios).T)
        histograms = (self.score_histogram, *self.histograms)
        return [histogram.drift(column) for histogram, column in zip(histograms, columns, strict=True)]

    def coarse(self, levels: Indices) -> Indices:
        """Ratings at the fineness of the model's scale: without + and -, if it has none."""
        plain = letters(self.schema.grades) if self.scale.letters_only else None
        return levels if plain is None else plain[levels]

    def notch_gaps(self, given: Indices, fitted: Indices) -> Indices:
        """Return by how many notches each `fitted` rating is better than the `given` one."""
        notches = np.unique(self.coarse(np.arange(len(self.schema.grades))), return_inverse=True)[1]
        return notches[given] - notches[fitted]
