"""A classifier needs a threshold, which a ranking does not have."""

import numpy as np

from ratingopt.model.grading import calibrate
from ratingopt.model.polyline import Polyline
from ratingopt.model.rating_model import RatingModel
from ratingopt.training.sample import Sample


def crossing_even(model: RatingModel, sample: Sample) -> tuple[Polyline, float]:
    """The log odds of being good, and the score at which they are zero.

    Where no fitted row reaches even odds, the line runs on beyond them at its mean slope until it does.
    """
    line = model.scale.log_odds or calibrate(model.scores(sample.ratios), sample.good, sample.weights)
    knots, odds = np.array(line.knots), np.array(line.values)
    run = np.ptp(knots) / np.ptp(odds) if np.ptp(odds) else 1.0
    if odds[0] >= 0:
        knots, odds = np.append(knots[0] - run * (odds[0] + 1), knots), np.append(-1, odds)
    if odds[-1] <= 0:
        knots, odds = np.append(knots, knots[-1] + run * (1 - odds[-1])), np.append(odds, 1)
    return Polyline.through(knots, odds), float(np.interp(0, odds, knots))
