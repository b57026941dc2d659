"""The whole procedure, run without some rows and then tested on them, beside its challengers."""

from dataclasses import dataclass, replace

import numpy as np

from ratingopt.arrays import Flags, Floats, Indices
from ratingopt.errors import ZeroModelError
from ratingopt.model.rating_model import RatingModel
from ratingopt.optimize.kernel import Solution
from ratingopt.optimize.local import swaps
from ratingopt.optimize.local.stepwise import sketch
from ratingopt.optimize.problem import Problem
from ratingopt.settings import Settings
from ratingopt.validation.candidates import Candidate, allowed, first_scaling, viable
from ratingopt.validation.folds import Split
from ratingopt.validation.metrics import area_under_curve
from ratingopt.validation.sample import Sample
from ratingopt.validation.training import Training
from ratingopt.validation.tuning import Merits, best

TRAINING_ROWS = 10_000  # of each class, at most
# The numbers of variables to try, up to half as many again as S.
SIZES = (1, 2, 3, 4, 5, 6, 8, 10, 12, 15, 20, 30, 50)


@dataclass(frozen=True, eq=False)
class Holdout:
    rows: Indices  # of the sample: those tested
    good: Flags
    levels: Indices
    weights: Floats
    groups: Indices
    model: RatingModel
    scores: Floats
    rivals: dict[str, Floats]  # each challenger's scores
    auc_by_size: dict[int, float]


def linear_only(settings: Settings) -> Settings:
    return replace(settings, classifier="linear", inside="auto")


def hold_out(sample: Sample, split: Split, merits: Merits, settings: Settings, with_sizes: bool) -> Holdout:
    """`merits` must come from the training rows alone."""
    training, test = Training(sample.take(split.train), settings, TRAINING_ROWS), sample.take(split.test)
    candidate, solution = _fit(training, merits, settings)
    model = training.model(solution.coefficients, candidate)
    by_size = {}
    if with_sizes:
        path = _path(training.posed(candidate), solution, settings.max_variables)
        x = training.encoding(candidate.scaling).table(test)
        for size in sorted(path):
            by_size[size] = area_under_curve(test.good, path[size].coefficients.scores(x), test.weights)
    return Holdout(
        np.flatnonzero(split.test),
        test.good,
        test.levels,
        test.weights,
        test.groups,
        model,
        model.scores(test.ratios),
        _rivals(training, test, merits),
        by_size,
    )


def _fit(training: Training, merits: Merits, settings: Settings) -> tuple[Candidate, Solution]:
    """The best candidate and its model."""
    try:
        candidate = best(viable(training.problem, settings), merits)
    except ZeroModelError:
        return allowed(settings)[0], Solution()  # it ties every firm, for an AUC of one half
    problem, size = training.posed(candidate), settings.max_variables
    return candidate, swaps.descend(problem, sketch(problem, Solution(), size), size)


def _rivals(training: Training, test: Sample, merits: Merits) -> dict[str, Floats]:
    from ratingopt.validation import challengers  # scikit-learn takes a second to load

    settings, kept = training.settings, training.kept
    encoding = training.encoding(first_scaling(settings))
    known, x = encoding.table(kept), encoding.table(test)
    rivals = {challengers.LOGISTIC: challengers.logistic_scores(known, kept.good, x, kept.weights)}
    if settings.classifier != "linear":
        rivals[challengers.LINEAR] = _fit(training, merits, linear_only(settings))[1].coefficients.scores(x)
    raw, new = encoding.unscaled(kept, known), encoding.unscaled(test, x)
    rivals[challengers.BOOSTING] = challengers.boosting_scores(
        raw, kept.good, new, settings.seed, kept.weights
    )
    return rivals


def _path(problem: Problem, fitted: Solution, cap: int) -> dict[int, Solution]:
    """Quick models with fewer and with more variables, each made from its neighbour."""
    cap, required = min(cap, len(problem.variables)), len(problem.rules.required)
    most = min(max(cap + 3, cap * 3 // 2), len(problem.variables))
    path = {cap: fitted}
    for sizes in (
        [each for each in SIZES[::-1] if required <= each < cap],
        [each for each in SIZES if cap < each <= most],
    ):
        solution = fitted
        for size in sizes:
            path[size] = solution = sketch(problem, solution, size)
    return path
