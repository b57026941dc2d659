"""Learning a scale from scores and their outcomes."""

from dataclasses import replace

import numpy as np
from scipy.special import ndtr, ndtri

from ratingopt.arrays import Floats, Indices, Mask
from ratingopt.dataset.ratings import GRADES
from ratingopt.dataset.schema import Schema
from ratingopt.errors import InputError, option
from ratingopt.model.bands import between_ties, cutoffs_at, default_bands, nearest_counts
from ratingopt.model.calibration import centred, fit_log_odds
from ratingopt.model.grades import Scale, letters
from ratingopt.model.master_scale import (
    graded_by_master,
    priced_by_master,
    rating_probabilities,
    upper_bounds,
)
from ratingopt.model.polyline import Polyline
from ratingopt.model.weighing import midranks, or_ones, totals
from ratingopt.settings import Settings

DEFAULTED = GRADES.index("D")
LEAST_CORRELATION = 0.3  # below this, nearly every firm would get the middle grade


def fit_scale(
    scores: Floats,
    levels: Indices,
    schema: Schema,
    settings: Settings,
    weights: Floats | None = None,
    held_out: Floats | None = None,
    terms: int = 0,
) -> Scale:
    """The grades and probabilities for rows with these `scores` and `levels` of the schema's target.

    `settings` give the central tendency, the floor and the master scale. `held_out` and `terms` are as for
    `fit_log_odds`.
    """
    weights = or_ones(weights, len(scores))
    if schema.is_ratings:
        scale = rating_scale(scores, levels, weights, schema.grades)
        return priced_by_master(scale, schema, settings.pd_floor, settings.master_scale)
    good = levels <= schema.worst_good
    rate = settings.central_tendency or float(np.average(~good, weights=weights))
    log_odds = fit_log_odds(scores, good, weights, held_out, terms)
    log_odds = centred(log_odds, scores, weights, rate, settings.pd_floor)
    return default_scale(log_odds, own_grades(scores, good, weights), settings)


def own_grades(scores: Floats, good: Mask, weights: Floats) -> Scale:
    """The grades from G1 on for a model of defaults, still without probabilities."""
    order = np.lexsort((~good, -scores))
    ends = default_bands(scores[order], ~good[order], weights[order])
    return Scale(tuple(f"G{index + 1}" for index in range(len(ends))), cutoffs_at(scores[order], ends))


def default_scale(log_odds: Polyline, own: Scale, settings: Settings) -> Scale:
    """The scale of a model of defaults. It has the master scale's grades, or else those of `own`."""
    if settings.master_scale:
        scale = graded_by_master(log_odds, settings.pd_floor, settings.master_scale)
    else:
        scale = Scale(own.names, own.cutoffs, log_odds, floor=settings.pd_floor)
    return replace(scale, central_tendency=settings.central_tendency)


def check_scale_settings(schema: Schema, levels: Indices, settings: Settings) -> None:
    """Raise InputError if the central tendency or the master scale does not suit this target."""
    if schema.is_ratings and settings.central_tendency is not None:
        raise InputError(
            f"{option('central_tendency')} is for a model of defaults, and {schema.target} holds ratings. "
            f"Give {option('master_scale')} to set each rating's probability."
        )
    if settings.master_scale and schema.is_ratings:
        given = [schema.grades[level] for level in np.unique(_forecasts(levels, schema.grades))]
        rating_probabilities(given, schema, settings.master_scale)
    elif settings.master_scale:
        upper_bounds(settings.master_scale)


def _forecasts(levels: Indices, grades: tuple[str, ...]) -> Indices:
    """D is an event, and not a forecast, so it counts as the worst other rating."""
    if grades == GRADES and (levels < DEFAULTED).any():
        return levels.clip(max=levels[levels < DEFAULTED].max())
    return levels


def rating_scale(scores: Floats, levels: Indices, weights: Floats, grades: tuple[str, ...]) -> Scale:
    """Return the scale that turns `scores` into `grades`, learnt from the rows' `levels` and `weights`.

    Each cut-off lies midway, by rank, between two choices. One gives each grade its share of the given
    ratings, but hands out extreme grades too freely. The other makes the fewest errors, but skips grades and
    squeezes the scale. If score and rating are jointly normal, its normal score is the first's over their
    correlation, which a few firms cannot move.
    """
    order = np.lexsort((levels, -scores))
    scores, levels, weights = scores[order], _forecasts(levels[order], grades), weights[order]
    given, above = np.unique(levels), np.append(0, weights.cumsum()) / weights.sum()
    ranks = ndtri(midranks(np.unique(-scores, return_inverse=True)[1], weights))
    rated = ndtri(midranks(levels, weights).clip(1e-12, 1 - 1e-12))
    order = np.argsort(levels, kind="stable")
    perfect = (weights * rated)[order] @ ndtri(midranks(np.arange(len(order)), weights[order]))
    correlation = np.clip((weights * rated) @ ranks / max(perfect, 1e-12), LEAST_CORRELATION, 1)
    shares = totals(levels, weights).cumsum()[given[:-1]] / weights.sum()
    wanted = (shares + ndtr(ndtri(shares) / correlation)) / 2
    ends = between_ties(scores, np.append(nearest_counts(above, wanted), len(scores)))
    used = np.diff(ends, prepend=0) > 0
    plain = letters(grades)
    return Scale(
        names=tuple(grades[level] for level in given[used]),
        cutoffs=cutoffs_at(scores, ends[used]),
        letters_only=plain is not None and bool((plain[given] == given).all()),
    )
