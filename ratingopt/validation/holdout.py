"""The whole procedure, run without some rows and then tested on them, beside its challengers."""

from dataclasses import dataclass, replace

import numpy as np

from ratingopt.arrays import Flags, Floats, Indices
from ratingopt.errors import ZeroModelError
from ratingopt.model.rating_model import RatingModel
from ratingopt.optimize import swaps
from ratingopt.optimize.kernel import Solution
from ratingopt.optimize.problem import Problem
from ratingopt.optimize.stepwise import sketch
from ratingopt.settings import Settings
from ratingopt.validation.candidates import Candidate, allowed, viable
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
    from ratingopt.validation import challengers  # scikit-learn takes a second to load

    train, test = sample.take(split.train), sample.take(split.test)
    training = Training.of(train, settings, TRAINING_ROWS)
    x = training.scaled(test.ratios)
    own, candidate, solution = _fit(training, merits, settings)
    model = own.model(solution.coefficients, candidate)

    kept = train.thinned(TRAINING_ROWS, settings.seed)
    known = training.scaled(kept.ratios)
    rivals = {challengers.LOGISTIC: challengers.logistic_scores(known, kept.good, x, kept.weights)}
    if settings.classifier != "linear":
        rivals[challengers.LINEAR] = _fit(training, merits, linear_only(settings))[2].coefficients.scores(x)
    raw, new = (training.encoding.unscaled(*each) for each in ((kept.ratios, known), (test.ratios, x)))
    rivals[challengers.BOOSTING] = challengers.boosting_scores(
        raw, kept.good, new, settings.seed, kept.weights
    )

    problem, own_x, required = own.posed(candidate), own.scaled(test.ratios), len(sample.knowledge.required)
    path = _path(problem, solution, settings.max_variables, required) if with_sizes else {}
    by_size = {
        size: area_under_curve(test.good, path[size].coefficients.scores(own_x), test.weights)
        for size in sorted(path)
    }
    rows = np.flatnonzero(split.test)
    return Holdout(
        rows,
        test.good,
        test.levels,
        test.weights,
        test.groups,
        model,
        model.scores(test.ratios),
        rivals,
        by_size,
    )


def _fit(training: Training, merits: Merits, settings: Settings) -> tuple[Training, Candidate, Solution]:
    """The best candidate's model, and the training rows under its scaling."""
    try:
        candidate = best(viable(training.problem, settings), merits)
    except ZeroModelError:
        return training, allowed(settings)[0], Solution()  # it ties every firm, for an AUC of one half
    training = training.under(candidate.scaling)
    problem, size = training.posed(candidate), settings.max_variables
    return training, candidate, swaps.descend(problem, sketch(problem, Solution(), size), size)


def _path(problem: Problem, fitted: Solution, cap: int, required: int) -> dict[int, Solution]:
    """Quick models with fewer and with more variables, each made from its neighbour."""
    cap = min(cap, len(problem.variables))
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
