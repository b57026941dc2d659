"""Which way each variable moves the score."""

from itertools import compress

import numpy as np

from ratingopt.arrays import Floats
from ratingopt.fitting import Fit
from ratingopt.model.score import Curve
from ratingopt.report.wording import figure

TIED = 0.01  # of the range of a variable's effects
MOST_NAMED = 2


def rising_shares(fit: Fit) -> Floats:
    """Of the fitted rows whose score a variable would move, the share that it would raise. NaN if none."""
    model, ratios = fit.model, fit.sample.ratios
    signs = model.signs(model.scaled(ratios)) * ~model.blank(ratios)
    moved = np.abs(signs).sum(axis=0)
    return (signs > 0).sum(axis=0) / np.where(moved > 0, moved, np.nan)


def turning(fit: Fit) -> list[str]:
    """The variables in which higher is better for some firms and worse for others."""
    model, ratios = fit.model, fit.sample.ratios
    return [
        name
        for name, text, share in zip(model.variables, model.is_text, rising_shares(fit), strict=True)
        if not text and (0 < share < 1 or model.curve(name, ratios).turn is not None)
    ]


def effect(fit: Fit, name: str) -> str:
    """For a firm that is otherwise typical."""
    model, place = fit.model, fit.model.variables.index(name)
    levels, effects = model.readings[place].levels, model.effects[place]
    words = []
    if levels and np.ptp(effects.levels):
        words.append(extremes(levels, np.array(effects.levels)))
    if model.b[place] or model.B[place].any():
        words.append(_direction(model.curve(name, fit.sample.ratios)))
    if effects.blank:
        words.append(f"A blank is {'good' if effects.blank > 0 else 'bad'}")
    return ". ".join(words) or "No effect"


def extremes(levels: tuple[str, ...], effects: Floats) -> str:
    """The best and the worst level. The penalty often ties several, and then none of them is singled out."""
    ends = []
    for word, end in (("best", effects.max()), ("worst", effects.min())):
        tied = list(compress(levels, np.abs(effects - end) <= TIED * np.ptp(effects)))
        if len(tied) <= MOST_NAMED:
            ends.append(f"{' and '.join(tied)} {'is' if len(tied) == 1 else 'are'} {word}")
    return "; ".join(ends) or "Some levels are better than others"


def _direction(curve: Curve) -> str:
    if np.ptp(curve.effects) == 0:
        return "Matters only together with others"
    if curve.turn is None:
        return "Higher is better" if curve.effects[-1] > curve.effects[0] else "Lower is better"
    peak = curve.effects[curve.values == curve.turn][0] > curve.effects[[0, -1]].mean()
    return f"{'Best' if peak else 'Worst'} near {figure(curve.turn)}"
