"""The whole procedure, run without some rows and then tested on them, beside its challengers."""

from dataclasses import dataclass, replace

import numpy as np

from ratingopt.arrays import Floats, Indices, Mask
from ratingopt.dataset.constraints import Constraints
from ratingopt.errors import ZeroModelError
from ratingopt.model.rating_model import RatingModel
from ratingopt.optimize.kernel import Solution
from ratingopt.optimize.local import swaps
from ratingopt.optimize.local.stepwise import SKETCHY, shrink, sketch
from ratingopt.optimize.problem import Problem
from ratingopt.settings import Settings
from ratingopt.training.candidates import Candidate, allowed, first_scaling
from ratingopt.training.sample import Sample
from ratingopt.training.shaping import Shaping
from ratingopt.training.trainer import Training
from ratingopt.training.tuning import Comparison, Merits, best
from ratingopt.validation.folds import Split
from ratingopt.validation.metrics import area_under_curve

TRAINING_ROWS = 10_000  # of each class, at most
# The numbers of variables to try, up to half as many again as S.
SIZES = (1, 2, 3, 4, 5, 6, 8, 10, 12, 15, 20, 30, 50)


@dataclass(frozen=True, eq=False)
class Holdout:
    """The model that was fitted without some rows, with its scores and its challengers' on those rows."""

    rows: Indices  # of the sample: those tested
    good: Mask
    levels: Indices
    weights: Floats
    groups: Indices
    model: RatingModel
    scores: Floats
    rivals: dict[str, Floats]  # each challenger's scores
    auc_by_size: dict[int, float]


def linear_only(settings: Settings) -> Settings:
    """Return a copy of `settings` that allows only the linear classifier."""
    shapes = "free" if settings.free_shapes else settings.shapes
    return replace(settings, classifier="linear", inside="auto", shapes=shapes)


def hold_out(
    sample: Sample, split: Split, inner: Comparison, settings: Settings, with_sizes: bool
) -> Holdout:
    """Fit on the training rows of `split`, and return the scores of its test rows of `sample`.

    `inner` compares the candidates, and must come from the training rows alone. With `with_sizes`, the AUC is
    also measured for other numbers of variables.
    """
    training, test = Training(sample.take(split.train), settings, TRAINING_ROWS), sample.take(split.test)
    candidate, solution = _fit(training, inner.merits, settings)
    held_out = inner.held_out(candidate, len(split.train))[split.train]
    model = training.model(solution.coefficients, candidate, held_out)
    by_size = {}
    if with_sizes:
        width = len(sample.specs)
        path = _path(training.build_problem(candidate), solution, min(settings.max_variables, width), width)
        for size in sorted(path):
            scores = test.scores(training.score(path[size].coefficients, candidate))
            by_size[size] = area_under_curve(test.good, scores, test.weights)
    return Holdout(
        np.flatnonzero(split.test),
        test.good,
        test.levels,
        test.weights,
        test.groups,
        model,
        test.scores(model.score),
        _rivals(training, test, inner.merits, model),
        by_size,
    )


def _fit(training: Training, merits: Merits, settings: Settings) -> tuple[Candidate, Solution]:
    """Return the best candidate and its model."""
    try:
        candidate = best(training.viable(settings), merits, settings)
    except ZeroModelError:
        return allowed(settings)[0], Solution()  # it ties every firm, for an AUC of one half
    problem, size = training.build_problem(candidate), settings.max_variables
    return candidate, swaps.descend(problem, sketch(problem, Solution(), size), size)


def _rivals(training: Training, test: Sample, merits: Merits, model: RatingModel) -> dict[str, Floats]:
    from ratingopt.validation import challengers  # scikit-learn takes a second to load

    settings, kept = training.settings, training.kept
    # The challengers are bound by no direction, and may make what they like of a blank.
    free = replace(settings, shapes="free", missing="free")
    encoding = Shaping(replace(kept, constraints=Constraints()), free).encoding(first_scaling(free), False)
    known, x = encoding.table(kept), encoding.table(test)
    rivals = {challengers.LOGISTIC: challengers.logistic_scores(known, kept.good, x, kept.weights)}
    if settings.classifier != "linear":
        linear = model.score
        if model.shape.curved:
            candidate, solution = _fit(training, merits, linear_only(settings))
            linear = training.score(solution.coefficients, candidate)
        rivals[challengers.LINEAR] = test.scores(linear)
    raw, new = encoding.unscaled(kept, known), encoding.unscaled(test, x)
    rivals[challengers.BOOSTING] = challengers.boosting_scores(
        raw, kept.good, new, settings.seed, kept.weights
    )
    return rivals


def _path(problem: Problem, fitted: Solution, cap: int, width: int) -> dict[int, Solution]:
    """Quick models under caps below and above the fitted one, each made from its neighbour."""
    most = min(max(cap + 3, cap * 3 // 2), width)
    shown = sorted({cap, *(each for each in SIZES if len(problem.rules.required) <= each <= most)})
    path = {}
    for sizes in ([each for each in shown[::-1] if each <= cap], [each for each in shown if each > cap]):
        solution = fitted
        for size in sizes:
            if size < cap:
                solution = shrink(problem, solution, size, SKETCHY)
            elif cap < min(size, len(problem.variables)):
                solution = sketch(problem, solution, size)
            path[size] = solution
    return path
