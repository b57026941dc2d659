"""What the models that never saw them said of the fitted rows."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ratingopt.arrays import Floats, Indices
from ratingopt.model.calibration import centred
from ratingopt.model.grades import Scale
from ratingopt.model.rating_model import RatingModel
from ratingopt.training.pipeline import ValidatedFit
from ratingopt.training.sample import Sample


class Unseen(NamedTuple):
    """The out-of-fold results, with one entry for each rated row."""

    folds: Indices  # from 1
    scores: Floats  # each on its own fold's scale
    probabilities: Floats  # to test against the table's outcomes, and so without any central tendency
    stated: Floats  # the probabilities as the fold's model gave them
    grades: Indices  # indices among the user's ratings or, for a two-valued target, in the model's scale


def unseen(fit: ValidatedFit) -> Unseen | None:
    """Return the out-of-fold results of the rated rows of `fit`, or None if it was not validated."""
    if not fit.validation:
        return None
    count, schema, scale = len(fit.sample.levels), fit.model.schema, fit.model.scale
    scores, probabilities, stated = np.zeros((3, count))
    rows = Unseen(np.zeros(count, int), scores, probabilities, stated, np.zeros(count, int))
    for number, fold in enumerate(fit.validation.folds.holdouts, start=1):
        rows.folds[fold.rows], rows.scores[fold.rows] = number, fold.scores
        rows.stated[fold.rows] = fold.model.scale.probabilities(fold.scores)
        tested = _at_table_rate(fold.model, fit.sample, fold.rows)
        rows.probabilities[fold.rows] = tested.probabilities(fold.scores)
        if schema.is_ratings:
            rows.grades[fold.rows] = fold.model.scale.levels(fold.scores, schema.grades)
        elif scale.log_odds and fold.model.scale.log_odds:
            # A fold's own bands differ from the final ones, but log odds compare.
            bounds, odds = scale.log_odds(np.array(scale.cutoffs)), fold.model.scale.log_odds(fold.scores)
            rows.grades[fold.rows] = np.searchsorted(-bounds, -odds)
    return rows


def judged_probabilities(fit: ValidatedFit) -> Floats:
    """Return the probabilities of `fit` to set against the outcomes: out of fold, if it was validated."""
    rows = unseen(fit)
    return (
        rows.probabilities if rows else _at_table_rate(fit.model, fit.sample).probabilities(fit.fitted_scores)
    )


def _at_table_rate(model: RatingModel, sample: Sample, held_out: Indices | None = None) -> Scale:
    """The model's scale, with the bad rate of its training rows in place of a central tendency."""
    scale = model.scale
    if not (scale.central_tendency and scale.log_odds):
        return scale
    rows = sample if held_out is None else sample.take(np.delete(np.arange(len(sample.levels)), held_out))
    rate = float(np.average(~rows.good, weights=rows.weights))
    log_odds = centred(scale.log_odds, model.scores(rows.ratios), rows.weights, rate, scale.floor)
    return replace(scale, log_odds=log_odds)


def fitted_grades(fit: ValidatedFit) -> Indices:
    """Return the final model's grades of the rated rows of `fit`, as indices in `grade_names`."""
    schema, scale = fit.model.schema, fit.model.scale
    return (
        scale.levels(fit.fitted_scores, schema.grades)
        if schema.is_ratings
        else scale.indices(fit.fitted_scores)
    )


def grade_names(fit: ValidatedFit) -> tuple[str, ...]:
    """Return the names of the grades that the report of `fit` counts by: the ratings, or the scale's."""
    return fit.model.schema.grades if fit.model.schema.is_ratings else fit.model.scale.names


def judged_grades(fit: ValidatedFit) -> tuple[Indices, str]:
    """Return the grades by which to judge `fit`, and whether they are of unseen or of fitted firms."""
    rows = unseen(fit)
    return (rows.grades, "unseen firms") if rows else (fitted_grades(fit), "fitted firms")
