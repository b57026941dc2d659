"""Which way each variable moves the score."""

from itertools import compress

import numpy as np

from ratingopt.arrays import Floats
from ratingopt.model.score import Curve
from ratingopt.report.fit.once import once
from ratingopt.report.wording import figure
from ratingopt.training.pipeline import ValidatedFit

TIED = 0.01  # of the range of a variable's effects
MOST_NAMED = 2


@once
def by_share(fit: ValidatedFit) -> dict[str, float]:
    """Return the model's variables in `fit` with their shares of the score, the largest first."""
    shares = zip(fit.model.variables, fit.model.importances, strict=True)
    return dict(sorted(shares, key=lambda each: -each[1]))


@once
def curves(fit: ValidatedFit) -> dict[str, Curve]:
    """Return the curve of each numeric variable in the model of `fit`, by name."""
    score = fit.model.score
    return {name: score.curve(name, fit.sample.ratios) for name in compress(score.variables, ~score.is_text)}


@once
def rising_shares(fit: ValidatedFit) -> Floats:
    """Return for each variable of `fit` the share of rows in which more of it raises the score.

    Only the fitted rows whose score it would move count. The share is NaN if there are none.
    """
    model, ratios = fit.model, fit.sample.ratios
    signs = model.score.signs(ratios)
    moved = np.abs(signs).sum(axis=0)
    return (signs > 0).sum(axis=0) / np.where(moved > 0, moved, np.nan)


def turning(fit: ValidatedFit) -> list[str]:
    """Return the variables of `fit` in which higher is better for some firms and worse for others."""
    model = fit.model
    return [
        name
        for name, text, share in zip(model.variables, model.score.is_text, rising_shares(fit), strict=True)
        if not text and (0 < share < 1 or curves(fit)[name].turn is not None)
    ]


def directions(fit: ValidatedFit) -> dict[str, str]:
    """Return "increasing", "decreasing" or "turning" for each numeric variable of `fit`."""
    model, turns, found = fit.model, turning(fit), {}
    for name, text, share in zip(model.variables, model.score.is_text, rising_shares(fit), strict=True):
        if not text:
            # One that acts only through its blanks or zeros has no slope to go by.
            rising = (
                share > 0
                if share >= 0
                else name not in fit.final.evidence or fit.final.evidence[name].direction > 0
            )
            found[name] = "turning" if name in turns else "increasing" if rising else "decreasing"
    return found


def sign_off(fit: ValidatedFit) -> list[str]:
    """Return lines that list the directions which `fit` learnt, for the analyst to check."""
    model = fit.model
    learnt = {name: way for name, way in directions(fit).items() if not model.constraints.direction(name)}
    groups = {
        "Higher is better": [name for name, way in learnt.items() if way == "increasing"],
        "Lower is better": [name for name, way in learnt.items() if way == "decreasing"],
        "Turns round": [name for name, way in learnt.items() if way == "turning"],
        "Negative values count as the worst": negative_worst(fit),
        "An exact zero has its own effect": zero_apart(fit),
    }
    return [f"{label}: {', '.join(names)}" for label, names in groups.items() if names]


def negative_worst(fit: ValidatedFit) -> list[str]:
    """Return the variables of `fit` whose negative values count as the worst."""
    return list(
        compress(fit.model.variables, (each.negative is not None for each in fit.model.score.scalings))
    )


def zero_apart(fit: ValidatedFit) -> list[str]:
    """Return the variables of `fit` in which zero has an effect of its own."""
    return list(compress(fit.model.variables, (each.zero is not None for each in fit.model.score.scalings)))


def turn_warnings(fit: ValidatedFit) -> list[str]:
    """Return a warning for each turn that `fit` learnt, or one for all if its shapes are free."""
    names, remedy = turning(fit), "Give it a direction, or use --shapes monotone, to rule that out."
    if names and fit.settings.free_shapes:
        return [
            f"Higher is better for some firms and worse for others in {', '.join(names)}. "
            "The shapes are free; --shapes monotone rules that out."
        ]
    monotone = [float(aucs.mean()) for candidate, aucs in fit.final.merits.items() if not candidate.turning]
    compared = ""
    if monotone and fit.final.candidate in fit.final.merits:
        pairs = "over all pairs of grades " * (fit.model.pairs == "grades")
        compared = (
            f"Cross-validated AUC {pairs}is {fit.final.merits[fit.final.candidate].mean():.3f} with turns, "
            f"and {max(monotone):.3f} for a monotone model. "
        )
    return [
        f"The effect of {name} turns round. {_direction(curves(fit)[name])}. {compared}{remedy}"
        for name in names
    ]


def effect(fit: ValidatedFit, name: str) -> str:
    """Return in words how the variable `name` of `fit` moves the score of an otherwise typical firm."""
    model, index = fit.model, fit.model.variables.index(name)
    levels, effects = model.score.specs[index].levels, model.score.effects[index]
    words = []
    if levels and np.ptp(effects.levels):
        words.append(extremes(levels, np.array(effects.levels)))
    if model.b[index] or model.B[index].any():
        curve = curves(fit)[name]
        if np.ptp(curve.effects) or model.B[index].any():
            words.append(_direction(curve))
    scaling = model.score.scalings[index]
    if scaling.negative is not None:
        words.append("Negative values are the worst")
    if scaling.zero is not None:
        words.append("Zero has its own effect")
    if (blank := model.score.blank_effects[index]) and model.histograms[index].counts[-1]:
        words.append(f"A blank is {'good' if blank > 0 else 'bad'}")
    return ". ".join(words) or "No effect"


def extremes(levels: tuple[str, ...], effects: Floats) -> str:
    """Return in words which of `levels` are best and worst, going by their `effects`.

    The penalty often ties several, and then none of them is singled out.
    """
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
