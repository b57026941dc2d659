"""Choosing the settings left on auto by cross-validation, with a quick selection in place of HA."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ratingopt.arrays import Floats, Mask
from ratingopt.model.classifier import Shape
from ratingopt.optimize.kernel import Solution
from ratingopt.optimize.local.stepwise import sketch
from ratingopt.runtime.parallel import in_parallel
from ratingopt.settings import Settings
from ratingopt.training.candidates import Candidate
from ratingopt.training.sample import Sample
from ratingopt.training.trainer import Training
from ratingopt.validation.folds import Split, make_folds
from ratingopt.validation.metrics import grade_auc

TUNING_FOLDS = 5
# Rows of each class that a trial trains on, and is tested on, at most.
TRAINING_ROWS = 2_500
TEST_ROWS = 10_000
# A candidate is clearly better if it leads by this much AUC, and by so many standard errors over the folds.
LEAST_LEAD, CLEAR = 0.002, 1.5

Merits = dict[Candidate, Floats]  # the AUC on held-out firms, in each fold


class Choice(NamedTuple):
    candidate: Candidate
    merits: Merits  # empty if there was nothing to compare, or too few firms to do it


def choose(training: Training) -> Choice:
    """The folds are the same for every seed, so that the seed cannot change the choice."""
    settings, sample = training.settings, training.sample
    options = training.viable(settings)
    splits = make_folds(sample.good, sample.groups, TUNING_FOLDS, 0) if len(options) > 1 else []
    merits = compare(sample, [splits], options, settings, "Choosing the settings")[0] if splits else {}
    return Choice(best(options, merits, settings), merits)


def best(options: Sequence[Candidate], merits: Merits, settings: Settings) -> Candidate:
    """The first, which is the simplest, of those that the leader does not clearly beat."""
    if settings.shapes == "turning":
        options = [option for option in options if option.turning] or options
    tried = [option for option in options if option in merits]
    if not tried:
        return options[0]
    leader = max(tried, key=lambda option: float(merits[option].mean()))
    return next(option for option in tried if not _is_clear(merits[leader] - merits[option]))


def _is_clear(leads: Floats) -> bool:
    error = leads.std(ddof=1) / np.sqrt(len(leads)) if len(leads) > 1 else np.inf
    return bool(leads.mean() > max(LEAST_LEAD, CLEAR * error))


def compare(
    sample: Sample,
    plans: Sequence[list[Split]],
    options: list[Candidate],
    settings: Settings,
    task: str,
    all_grades: bool = True,
) -> list[Merits]:
    """The candidates' merits in each list of splits. Splits that train on the same rows share fits.

    A merit is the AUC on the pairs that are fitted or, without `all_grades`, on good against bad.
    """
    shared: dict[bytes, list[tuple[int, Split]]] = {}
    for plan, splits in enumerate(plans):
        for split in splits:
            shared.setdefault(split.train.tobytes(), []).append((plan, split))

    def trial(members: list[tuple[int, Split]]) -> list[Floats]:
        train, tests = members[0][1].train, [split.test for _, split in members]
        return _trial(sample, train, tests, options, settings, all_grades and settings.all_grades)

    aucs: list[list[Floats]] = [[] for _ in plans]
    for members, rows in zip(
        shared.values(), in_parallel(trial, shared.values(), settings.jobs, task), strict=True
    ):
        for (plan, _), row in zip(members, rows, strict=True):
            aucs[plan].append(row)
    return [dict(zip(options, np.transpose(rows), strict=True)) if rows else {} for rows in aucs]


def _trial(
    sample: Sample,
    train: Mask,
    tests: list[Mask],
    options: list[Candidate],
    settings: Settings,
    all_grades: bool,
) -> list[Floats]:
    """For each test set, every candidate's AUC."""
    training = Training(sample.take(train), settings, TRAINING_ROWS)
    options = [each._replace(turning=each.turning and training.shaping.has_turns) for each in options]
    solutions: dict[Candidate, Solution] = {}
    previous: dict[Shape, Solution] = {}
    for option in dict.fromkeys(options):
        start = previous.get(option.shape) or previous.get(Shape.LINEAR) or Solution()
        solution = sketch(training.build_problem(option), start, training.size(option))
        solutions[option] = previous[option.shape] = solution
    aucs = []
    for rows in tests:
        test = sample.take(rows).merged(TEST_ROWS)
        keys = {(option.scaling, option.turning) for option in options}
        tables = {key: training.encoding(*key).table(test) for key in keys}
        scores = (solutions[each].coefficients.scores(tables[each.scaling, each.turning]) for each in options)
        levels = test.levels if all_grades else np.where(test.good, 0, 1)
        aucs.append(np.array([grade_auc(levels, each, test.weights) for each in scores]))
    return aucs
