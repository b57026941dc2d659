"""Learning a scale from the scores of training rows."""

import numpy as np
from scipy.optimize import brentq, isotonic_regression, minimize
from scipy.special import expit, ndtr, ndtri

from ratingopt.arrays import Floats, Indices, Mask
from ratingopt.dataset.ratings import GRADES
from ratingopt.dataset.schema import Schema
from ratingopt.model.grades import Scale, letters
from ratingopt.model.polyline import Polyline, distinct
from ratingopt.model.weighing import midranks, or_ones, quantiles, totals

DEFAULTED = GRADES.index("D")
LEAST_CORRELATION = 0.3  # below this, nearly every firm would get the middle grade
FEWEST_GRADES, MOST_GRADES = 7, 10  # for a two-valued target
FEWEST_IN_A_GRADE = 5
MOST_PIECES = 5
RARE_FIRMS_TO_A_PIECE = 60
# In log odds over one piece. It keeps a better score strictly safer.
LEAST_RISE = 1e-3
LEAST_KEPT = 0.05  # of the log odds, by shrinkage


def fit_scale(
    scores: Floats, levels: Indices, schema: Schema, terms: int = 0, weights: Floats | None = None
) -> Scale:
    """`terms` counts the coefficients that were fitted to these same rows."""
    order = np.lexsort((levels, -scores))
    scores, levels, weights = scores[order], levels[order], or_ones(weights, len(order))[order]
    if schema.is_ratings:
        return _rating_scale(scores, levels, weights, schema.grades)
    return _default_scale(scores, levels > schema.worst_good, weights, terms)


def _rating_scale(scores: Floats, levels: Indices, weights: Floats, grades: tuple[str, ...]) -> Scale:
    """Each cut-off lies midway, by rank, between two choices.

    One gives each grade its share of the given ratings, but hands out extreme grades too freely. The other
    makes the fewest errors, but skips grades and squeezes the scale. If score and rating are jointly normal,
    its normal score is the first's over their correlation, which a few firms cannot move.
    """
    if grades == GRADES and (levels < DEFAULTED).any():  # D is an event, and not a forecast
        levels = levels.clip(max=levels[levels < DEFAULTED].max())
    given, above = np.unique(levels), np.append(0, weights.cumsum()) / weights.sum()
    ranks = ndtri(midranks(np.unique(-scores, return_inverse=True)[1], weights))
    rated = ndtri(midranks(levels, weights).clip(1e-12, 1 - 1e-12))
    order = np.argsort(levels, kind="stable")
    perfect = (weights * rated)[order] @ ndtri(midranks(np.arange(len(order)), weights[order]))
    correlation = np.clip((weights * rated) @ ranks / max(perfect, 1e-12), LEAST_CORRELATION, 1)
    shares = totals(levels, weights).cumsum()[given[:-1]] / weights.sum()
    wanted = (shares + ndtr(ndtri(shares) / correlation)) / 2
    counts = np.searchsorted((above[:-1] + above[1:]) / 2, wanted)
    ends = _between_ties(scores, np.array([*counts, len(scores)]))
    used = np.diff(ends, prepend=0) > 0
    plain = letters(grades)
    return Scale(
        names=tuple(grades[level] for level in given[used]),
        cutoffs=_cutoffs(scores, ends[used]),
        letters_only=plain is not None and bool((plain[given] == given).all()),
    )


def _default_scale(scores: Floats, bad: Mask, weights: Floats, terms: int) -> Scale:
    """Bands, pooled wherever a worse one has no higher a default rate than the one before."""
    log_odds = _shrunk(calibrate(scores, ~bad, weights), scores, ~bad, weights, terms)
    chance = expit(log_odds(scores))
    # Between equal numbers of firms and equal numbers of defaults: bands narrow as the risk grows.
    mass = np.cumsum(weights * np.sqrt(chance * (1 - chance)))
    most_bands = max(1, len(scores) // (2 * FEWEST_IN_A_GRADE))
    best = np.array([len(scores)])
    for bands in range(min(MOST_GRADES, most_bands), min(2 * MOST_GRADES, most_bands) + 1):
        cuts = np.searchsorted(mass, mass[-1] * np.arange(1, bands) / bands) + 1
        ends = _pooled(bad, weights, np.unique(_between_ties(scores, np.append(cuts, len(scores)))))
        if len(best) < len(ends) <= MOST_GRADES:
            best = ends
        if len(best) >= FEWEST_GRADES:
            break
    return Scale(tuple(f"G{index + 1}" for index in range(len(best))), _cutoffs(scores, best), log_odds)


def _pooled(bad: Mask, weights: Floats, ends: Indices) -> Indices:
    kept = [0]
    for end in ends:
        if end - kept[-1] >= FEWEST_IN_A_GRADE and len(bad) - end >= FEWEST_IN_A_GRADE:
            kept.append(end)
    edges = np.array([*kept, len(bad)])
    sizes = np.add.reduceat(weights, edges[:-1])
    rates = isotonic_regression(np.add.reduceat(weights * bad, edges[:-1]) / sizes, weights=sizes).x
    return edges[1:][np.append(np.diff(rates) > 1e-12, True)]


def calibrate(scores: Floats, good: Mask, weights: Floats) -> Polyline:
    """Logistic regression on straight pieces of the score, each of which must rise."""
    goods, bads = weights[good].sum(), weights[~good].sum()
    rare = np.flatnonzero(good if goods < bads else ~good)
    rare = rare[np.argsort(scores[rare])]
    pieces = int(np.clip(min(len(rare), goods, bads) // RARE_FIRMS_TO_A_PIECE, 1, MOST_PIECES))
    inner = quantiles(scores[rare], weights[rare], np.arange(1, pieces) / pieces)
    knots = distinct(np.append(inner, [scores.min(), scores.max()]))
    ramps = ((scores[:, None] - knots[:-1]) / np.diff(knots)).clip(0, 1)
    design = np.column_stack([np.ones(len(scores)), ramps])
    # Platt's targets: half a step short of certainty, so that separated classes give finite odds.
    targets = np.where(good, (goods + 1) / (goods + 2), 1 / (bads + 2))

    def log_loss(rises: Floats) -> tuple[float, Floats]:
        odds = design @ rises
        losses, errors = np.logaddexp(0, odds) - targets * odds, expit(odds) - targets
        return float(weights @ losses), (weights * errors) @ design

    bounds = [(None, None)] + [(LEAST_RISE, None)] * (len(knots) - 1)
    found = minimize(log_loss, np.ones(len(knots)), jac=True, bounds=bounds, options={"ftol": 1e-13})
    return Polyline.through(knots, np.cumsum(found.x))


def _shrunk(log_odds: Polyline, scores: Floats, good: Mask, weights: Floats, terms: int) -> Polyline:
    """Fitted rows overstate a score's power. Keep 1 - terms / chi-squared of it, and the mean probability."""
    odds = log_odds(scores)
    flat = np.log(weights[good].sum() / weights[~good].sum())
    chi_squared = 2 * weights @ (np.logaddexp(0, flat) - np.logaddexp(0, odds) + good * (odds - flat))
    kept = max(LEAST_KEPT, 1 - terms / max(chi_squared, 1e-9))
    shift = brentq(lambda shift: weights @ (expit(shift + kept * odds) - expit(odds)), -100, 100)
    return Polyline.through(np.array(log_odds.knots), shift + kept * np.array(log_odds.values))


def _between_ties(scores: Floats, counts: Indices) -> Indices:
    """The nearest counts of top rows that part no equal scores."""
    steps = np.flatnonzero(-np.diff(scores) > 1e-9 * np.abs(scores[1:]) + 1e-12) + 1
    edges = np.concatenate([[0], steps, [len(scores)]])
    return edges[np.searchsorted((edges[:-1] + edges[1:]) / 2, counts)]


def _cutoffs(scores: Floats, ends: Indices) -> tuple[float, ...]:
    return tuple(((scores[ends[:-1] - 1] + scores[ends[:-1]]) / 2).tolist())
