"""New probabilities and grades for a score that stays as it is."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from ratingopt.arrays import Floats, Indices, Mask
from ratingopt.dataset.ratings import UNRATED
from ratingopt.dataset.target import Target
from ratingopt.errors import InputError, option
from ratingopt.model.calibration import centred, refit_log_odds
from ratingopt.model.grades import Scale
from ratingopt.model.grading import check_scale_settings, default_scale, own_grades, rating_scale
from ratingopt.model.master_scale import priced_by_master
from ratingopt.model.rating_model import RatingModel
from ratingopt.model.weighing import or_ones
from ratingopt.settings import Settings
from ratingopt.settings.master_scale import percent

FEWEST_OF_A_CLASS = 5  # with fewer defaults, outcomes are not used
FEW_DEFAULTS = 25  # with this many, a default rate is known to within about 40% of itself
FEWEST_RATINGS = 30


class Recalibration(NamedTuple):
    """A new scale, and what it was made from."""

    scale: Scale
    basis: list[str]  # sentences on what was learnt from which rows
    warnings: list[str]


class _Rows(NamedTuple):
    scores: Floats
    levels: Indices
    weights: Floats

    def take(self, rows: Mask) -> "_Rows":
        return _Rows._make(each[rows] for each in self)

    @property
    def good(self) -> Mask:
        """Whether each row is good, if the target has two values."""
        return self.levels == 0

    @property
    def rarer(self) -> int:
        return int(min(self.good.sum(), (~self.good).sum()))


def recalibrate(
    model: RatingModel, ratios: pd.DataFrame, outcomes: Target | None, settings: Settings
) -> Recalibration:
    """The model's scale, renewed from a table's `ratios`, any `outcomes`, and the settings.

    Of the settings, the central tendency, the floor and the master scale count. Rows that get no grade are
    left out, and rows that the model was fitted on say nothing about the score's power.
    """
    levels = outcomes.levels if outcomes else np.full(len(ratios), UNRATED)
    weights = np.nan_to_num(or_ones(outcomes.weights if outcomes else None, len(ratios)))
    rows, graded = _Rows(model.scores(ratios), levels, weights), ~model.withheld(ratios) & (weights > 0)
    if not graded.any():
        raise InputError("No row of the table has enough inputs to get a grade.")
    rated, seen = graded & (levels != UNRATED), model.fitted_rows(ratios)
    new = rows.take(rated & ~seen)
    if model.schema.is_ratings:
        done = _of_ratings(model, new, settings)
    else:
        done = _of_defaults(model.scale, rows.take(graded), rows.take(rated), new, settings)
    if not done.basis and _rules(done.scale) == _rules(model.scale):
        raise InputError(_nothing_new(model, int(rated.sum())))
    if count := int((rated & seen).sum()):
        done.basis.append(f"The model was fitted on {count:,} of the rows, so they do not test its score.")
    if rated.any() and not model.baseline:
        done.warnings.append(
            "This model does not remember its fitted rows. If the table holds any, the result is too bold."
        )
    return done


def _rules(scale: Scale) -> tuple[object, ...]:
    return scale.master, scale.floor if scale.has_probabilities else None


def _nothing_new(model: RatingModel, rated: int) -> str:
    schema = model.schema
    if schema.is_ratings:
        lack, remedy = f"under {FEWEST_RATINGS} ratings, or only one kind,", option("master_scale")
    else:
        lack = f"under {FEWEST_OF_A_CLASS} bad rows, or good ones,"
        remedy = f"{option('central_tendency')}, {option('pd_floor')} or {option('master_scale')}"
    lack += " that the model was not fitted on"
    if not rated:
        lack = f"no outcomes in a column '{schema.target}' ({option('target')} names another)"
    return f"There is nothing to calibrate to: the table has {lack}. Add outcomes, or give {remedy}."


def _of_ratings(model: RatingModel, new: _Rows, settings: Settings) -> Recalibration:
    scale, basis = model.scale, []
    if len(new.levels) >= FEWEST_RATINGS and np.ptp(new.levels):
        scale = rating_scale(*new, model.schema.grades)
        basis.append(f"The cut-offs come from {len(new.levels):,} new ratings.")
    check_scale_settings(model.schema, np.array(list(map(model.schema.grades.index, scale.names))), settings)
    return Recalibration(
        priced_by_master(scale, model.schema, settings.pd_floor, settings.master_scale), basis, []
    )


def _of_defaults(old: Scale, graded: _Rows, rated: _Rows, new: _Rows, settings: Settings) -> Recalibration:
    """The slope comes from the new outcomes. The level comes from the central tendency, or else from them."""
    assert old.log_odds
    log_odds, stated, basis, warnings = old.log_odds, settings.central_tendency, [], []
    if has_news := new.rarer >= FEWEST_OF_A_CLASS:
        log_odds = refit_log_odds(log_odds, new.scores, new.good, new.weights)
        basis.append(
            f"The slope comes from {len(new.good):,} new outcomes, {(~new.good).sum():,} of them bad."
        )
    # Fitted rows still tell the default rate, but must not undo a central tendency.
    observed = new if has_news or old.central_tendency else rated
    if stated:
        log_odds = centred(log_odds, graded.scores, graded.weights, stated, settings.pd_floor)
        basis.append(f"The mean probability of the table's rows is the central tendency, {percent(stated)}.")
    elif observed.rarer >= FEWEST_OF_A_CLASS:
        rate = float(np.average(~observed.good, weights=observed.weights))
        log_odds = centred(log_odds, observed.scores, observed.weights, rate, settings.pd_floor)
        basis.append(
            f"The mean probability is the default rate of {len(observed.good):,} rows, {percent(rate)}."
        )
        warnings += _doubts(old, observed.rarer)
    else:
        stated = old.central_tendency
    own = own_grades(new.scores, new.good, new.weights) if has_news and not settings.master_scale else old
    return Recalibration(
        replace(default_scale(log_odds, own, settings), central_tendency=stated), basis, warnings
    )


def _doubts(old: Scale, rarer: int) -> list[str]:
    """Return the warnings about taking the default rate from the table."""
    doubts = [f"The default rate rests on only {rarer} rows, so it is rough."] * (rarer < FEW_DEFAULTS)
    if old.central_tendency:
        doubts.append(f"The table's rate replaces the central tendency of {percent(old.central_tendency)}.")
    return [f"{doubt} Give {option('central_tendency')} to set a long-run rate." for doubt in doubts]
