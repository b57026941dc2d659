"""What the analyst asked of the model, and what came of it, in words."""

from collections.abc import Iterator

from ratingopt.training.pipeline import ValidatedFit
from ratingopt.validation.metrics import grade_auc

WEIGHTS, GRADE_PAIRS = "Weights", "All pairs of grades"


def demands(fit: ValidatedFit) -> Iterator[tuple[str, str]]:
    """Yield a label and a sentence for each thing that the analyst asked of `fit`."""
    model, constraints = fit.model, fit.model.constraints

    def listed(names: tuple[str, ...]) -> str:
        return ", ".join(name + " (not chosen)" * (name not in model.variables) for name in names)

    if constraints.increasing:
        yield "Higher never lowers the score", f"{listed(constraints.increasing)}."
    if constraints.decreasing:
        yield "Higher never raises the score", f"{listed(constraints.decreasing)}."
    if constraints.negative_worst:
        yield "Negative values are the worst", f"{listed(constraints.negative_worst)}."
    if constraints.required:
        yield "Required", f"{listed(constraints.required)}."
    for group in constraints.one_of:
        yield "At most one of", f"{listed(group)}."
    if fit.settings.blank:
        yield "Codes for a blank", f"{'; '.join(fit.settings.blank)}."
    if model.schema.weight:
        yield WEIGHTS, f"Rows count by {model.schema.weight} in the fit, the grades and every rate and AUC."
    if model.pairs == "grades" and fit.settings.pairs == "grades":
        fitted, unseen = grade_aucs(fit)
        tested = "" if unseen is None else f", and {unseen:.1%} of unseen ones"
        yield GRADE_PAIRS, f"The better grade scores higher in {fitted:.1%} of pairs of fitted firms{tested}."


def grade_aucs(fit: ValidatedFit) -> tuple[float, float | None]:
    """Return the AUC of `fit` over all pairs of grades, on fitted firms and on unseen ones (or None)."""
    fitted = grade_auc(fit.sample.levels, fit.fitted_scores, fit.sample.weights)
    return fitted, fit.validation.folds.grade_auc if fit.validation else None


def warnings(fit: ValidatedFit) -> Iterator[str]:
    """Yield the warnings of `fit` about idle required variables and a moved cut-off."""
    model = fit.model
    if idle := [name for name, size in zip(model.variables, model.score.sizes, strict=True) if size == 0]:
        yield (
            f"Required, but without effect on any score: {', '.join(idle)}. At q = {model.q:g} the data give "
            "no reason for one. A q nearer zero may."
        )
    if fit.dataset.target.moved:
        yield (
            f"No cut-off parted these firms, so good here means that {model.good_means}. "
            "That sets the AUC and the folds; the fit compares all grades."
        )


def rule(fit: ValidatedFit, name: str) -> str:
    """Return in words the constraints of `fit` on the variable `name`, or "" if there are none."""
    constraints = fit.model.constraints
    marks = {
        "required": constraints.required,
        "increasing": constraints.increasing,
        "decreasing": constraints.decreasing,
        "one of a group": [member for group in constraints.one_of for member in group],
    }
    return ", ".join(word for word, names in marks.items() if name in names).capitalize()
