"""What the analyst asked of the model, and what came of it, in words."""

from collections.abc import Iterator

import numpy as np

from ratingopt.arrays import Floats
from ratingopt.fitting import Fit
from ratingopt.report.wording import direction
from ratingopt.validation.metrics import grade_auc

WEIGHTS, GRADE_PAIRS = "Weights", "All pairs of grades"


def demands(fit: Fit) -> Iterator[tuple[str, str]]:
    """A label and a sentence for each."""
    model, knowledge = fit.model, fit.model.knowledge

    def listed(names: tuple[str, ...]) -> str:
        return ", ".join(name + " (not chosen)" * (name not in model.variables) for name in names)

    if knowledge.increasing:
        yield "Higher never lowers the score", f"{listed(knowledge.increasing)}."
    if knowledge.decreasing:
        yield "Higher never raises the score", f"{listed(knowledge.decreasing)}."
    if knowledge.required:
        yield "Required", f"{listed(knowledge.required)}."
    for group in knowledge.one_of:
        yield "At most one of", f"{listed(group)}."
    if fit.settings.blank:
        yield "Codes for a blank", f"{'; '.join(fit.settings.blank)}."
    if model.layout.weight:
        yield WEIGHTS, f"Rows count by {model.layout.weight} in the fit, the grades and every rate and AUC."
    if model.pairs == "grades":
        fitted, unseen = grade_aucs(fit)
        tested = "" if unseen is None else f", and {unseen:.1%} of unseen ones"
        yield GRADE_PAIRS, f"The better grade scores higher in {fitted:.1%} of pairs of fitted firms{tested}."


def grade_aucs(fit: Fit) -> tuple[float, float | None]:
    """On fitted and on unseen firms."""
    fitted = grade_auc(fit.sample.levels, fit.fitted_scores, fit.sample.weights)
    return fitted, fit.validation.folds.grade_auc if fit.validation else None


def warnings(fit: Fit) -> Iterator[str]:
    model = fit.model
    if idle := [name for name, size in zip(model.variables, model.sizes, strict=True) if size == 0]:
        yield (
            f"Required, but without effect on any score: {', '.join(idle)}. At q = {model.q:g} the data give "
            "no reason for one. A q nearer zero may."
        )
    if fit.dataset.target.moved:
        yield (
            f"No cut-off parted these firms, so good here means that {model.good_means}. "
            "That sets the AUC and the folds; the fit compares all grades."
        )


def rule(fit: Fit, name: str) -> str:
    knowledge = fit.model.knowledge
    marks = {
        "required": knowledge.required,
        "increasing": knowledge.increasing,
        "decreasing": knowledge.decreasing,
        "one of a group": [member for group in knowledge.one_of for member in group],
    }
    return ", ".join(word for word, names in marks.items() if name in names).capitalize()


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
        words.append(
            f"{levels[np.argmax(effects.levels)]} is best, {levels[np.argmin(effects.levels)]} worst"
        )
    if model.b[place] or model.B[place].any():
        words.append(direction(model.curve(name, fit.sample.ratios)))
    if effects.blank:
        words.append(f"A blank is {'good' if effects.blank > 0 else 'bad'}")
    return ". ".join(words) or "No effect"
