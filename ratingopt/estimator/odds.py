"""A classifier needs a probability and a threshold, which a ranking does not have."""

import numpy as np

from ratingopt.arrays import Floats
from ratingopt.model.grades import Scale
from ratingopt.model.grading import fit_scale
from ratingopt.settings import Settings
from ratingopt.training.pipeline import FinalFit
from ratingopt.training.sample import GOOD_OR_BAD, Sample


def class_scale(fitted: FinalFit, sample: Sample) -> Scale:
    """The scale that gives the bad class's probability. For a model of defaults, it is the model's own."""
    if not sample.schema.is_ratings:
        return fitted.model.scale
    scores, levels = fitted.model.scores(sample.ratios), np.where(sample.good, 0, 1)
    return fit_scale(scores, levels, GOOD_OR_BAD, Settings(pd_floor=0), sample.weights, fitted.held_out)


def margins(scale: Scale, scores: Floats) -> Floats:
    """The scores, less that at which the odds are even.

    Where the odds never get even, the margins of extreme scores approach zero and do not pass it.
    """
    assert scale.log_odds
    knots, odds = np.array(scale.log_odds.knots), np.array(scale.log_odds.values)
    if odds[0] < 0 < odds[-1]:
        return scores - np.interp(0, odds, knots)
    side, end = (-1, -1) if odds[-1] <= 0 else (1, 0)
    gap = (1 + abs(odds[end])) * (np.ptp(knots) / np.ptp(odds) if np.ptp(odds) else 1.0)
    inward = side * (scores - knots[end])
    return side * np.where(inward >= 0, gap + inward, gap**2 / (gap + np.abs(inward)))
