"""The log odds of being good, as a rising polyline of the score."""

import numpy as np
from scipy.optimize import brentq, minimize
from scipy.special import expit

from ratingopt.arrays import Floats, Mask
from ratingopt.model.polyline import Polyline, distinct
from ratingopt.model.weighing import midranks, quantiles, tallied

MOST_PIECES = 5
RARE_FIRMS_TO_A_PIECE = 60
# In log odds over one piece. It keeps a better score strictly safer.
LEAST_RISE = 1e-3
LEAST_KEPT = 0.05  # of the log odds, by shrinkage
# The standard deviation of the prior, about 1, on the factor that new outcomes put on a model's log odds.
SLOPE_DOUBT = 0.25


def fit_log_odds(
    scores: Floats, good: Mask, weights: Floats, held_out: Floats | None = None, terms: int = 0
) -> Polyline:
    """The log odds that hold for unseen firms. `centred` then sets their level.

    `scores` are those of the fitted rows, which overstate the score's power. `held_out` has each row's score
    from a model that never saw its firm, or NaN. Without them, the log odds are learnt on the fitted rows and
    shrunk for the `terms` coefficients that were fitted to those rows.
    """
    tested = np.zeros(len(scores), bool) if held_out is None else ~np.isnan(held_out)
    if held_out is None or len(np.unique(good[tested])) < 2 or not np.ptp(held_out[tested]):
        return _shrunk(_regression(scores, good, weights, scores), scores, good, weights, terms)
    # A fold's model has units of its own, so each row takes the final score of the same rank.
    ranks = midranks(np.unique(held_out[tested], return_inverse=True)[1], weights[tested])
    return _regression(quantiles(*tallied(scores, weights), ranks), good[tested], weights[tested], scores)


def refit_log_odds(log_odds: Polyline, scores: Floats, good: Mask, weights: Floats) -> Polyline:
    """A model's log odds, stretched to suit new outcomes. A few defaults move their slope only a little."""
    odds = log_odds(scores)
    middle = np.average(odds, weights=weights)
    design = np.column_stack([np.ones(len(odds)), odds - middle])
    # As many firms as would tell as much, so that the unit of the weights cannot outweigh the prior.
    firms = weights * weights.sum() / (weights @ weights)
    level, factor = _logistic(design, good, firms, LEAST_KEPT, prior=SLOPE_DOUBT**-2)
    return Polyline.through(np.array(log_odds.knots), level + factor * (np.array(log_odds.values) - middle))


def centred(log_odds: Polyline, scores: Floats, weights: Floats, rate: float, floor: float) -> Polyline:
    """The log odds, shifted so that the mean default probability of the `scores`, after the floor, is `rate`.

    If the rate is not above the floor, it is the mean before the floor.
    """
    odds, weights = tallied(log_odds(scores), weights / weights.sum())
    least = floor if rate > floor else 0.0
    reach = np.abs(odds).max() + 750  # beyond this, every probability rounds to 0 or to 1
    shift = brentq(lambda shift: weights @ np.maximum(least, expit(-odds - shift)) - rate, -reach, reach)
    return Polyline.through(np.array(log_odds.knots), np.array(log_odds.values) + shift)


def _regression(scores: Floats, good: Mask, weights: Floats, spanned: Floats) -> Polyline:
    """Logistic regression on rising straight pieces of the score, which together span the `spanned`."""
    goods, bads = weights[good].sum(), weights[~good].sum()
    rare = good if goods < bads else ~good
    pieces = int(np.clip(min(rare.sum(), goods, bads) // RARE_FIRMS_TO_A_PIECE, 1, MOST_PIECES))
    inner = quantiles(*tallied(scores[rare], weights[rare]), np.arange(1, pieces) / pieces)
    knots = distinct(np.append(inner, [spanned.min(), spanned.max()]))
    order = np.lexsort((good, scores))  # so that the order of the rows reaches no digit
    ramps = ((scores[order, None] - knots[:-1]) / np.diff(knots)).clip(0, 1)
    rises = _logistic(np.column_stack([np.ones(len(scores)), ramps]), good[order], weights[order], LEAST_RISE)
    return Polyline.through(knots, np.cumsum(rises))


def _logistic(design: Floats, good: Mask, weights: Floats, least: float, prior: float = 0.0) -> Floats:
    """An intercept, then coefficients of at least `least`, which a prior of that precision draws to 1."""
    goods, bads = weights[good].sum(), weights[~good].sum()
    # Platt's targets: half a step short of certainty, so that separated classes give finite odds.
    targets = np.where(good, (goods + 1) / (goods + 2), 1 / (bads + 2))
    precisions = np.append(0, np.full(design.shape[1] - 1, prior))

    def log_loss(coefficients: Floats) -> tuple[float, Floats]:
        odds, pulls = design @ coefficients, precisions * (coefficients - 1)
        losses, errors = np.logaddexp(0, odds) - targets * odds, expit(odds) - targets
        return float(weights @ losses + pulls @ (coefficients - 1) / 2), (weights * errors) @ design + pulls

    bounds = [(None, None)] + [(least, None)] * (design.shape[1] - 1)
    return minimize(log_loss, np.ones(len(bounds)), jac=True, bounds=bounds, options={"ftol": 1e-13}).x


def _shrunk(log_odds: Polyline, scores: Floats, good: Mask, weights: Floats, terms: int) -> Polyline:
    """Keep 1 - terms / chi-squared of the log odds, which is the heuristic shrinkage factor."""
    odds = log_odds(scores)
    flat = np.log(weights[good].sum() / weights[~good].sum())
    chi_squared = 2 * weights @ (np.logaddexp(0, flat) - np.logaddexp(0, odds) + good * (odds - flat))
    kept = max(LEAST_KEPT, 1 - terms / max(chi_squared, 1e-9))
    return Polyline.through(np.array(log_odds.knots), kept * np.array(log_odds.values))
