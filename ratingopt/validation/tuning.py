"""Choosing the classifier and q by cross-validation, with the kernel's quick selection in place of HA."""

from collections.abc import Sequence

import numpy as np

from ratingopt.arrays import Flags, Floats
from ratingopt.errors import InputError
from ratingopt.model.classifier import Shape
from ratingopt.optimize.kernel import Solution
from ratingopt.optimize.local.stepwise import sketch
from ratingopt.runtime.parallel import in_parallel
from ratingopt.settings import Settings
from ratingopt.validation.candidates import Candidate, viable
from ratingopt.validation.folds import Split, deal
from ratingopt.validation.metrics import grade_auc
from ratingopt.validation.sample import Sample
from ratingopt.validation.training import Training

TUNING_FOLDS = 5
# Rows of each class that a trial trains on, and is tested on, at most.
TRAINING_ROWS = 2_500
TEST_ROWS = 10_000

Merits = dict[Candidate, float]  # mean AUC on held-out firms


def choose(training: Training, settings: Settings) -> Candidate:
    options, sample = viable(training.problem, settings), training.sample
    if len(options) == 1:
        return options[0]
    splits = deal(sample.good, sample.groups, TUNING_FOLDS, settings.seed)
    if not splits:
        raise InputError(
            "Too few different firms of each class to choose settings by cross-validation. "
            "Give them, as in --classifier linear --q=-0.1."
        )
    return best(options, compare(sample, [splits], options, settings, "Choosing the classifier and q")[0])


def best(options: Sequence[Candidate], merits: Merits) -> Candidate:
    """The first, which is the simplest, of those with the highest merit."""
    return max(options, key=lambda option: merits.get(option, 0.0))


def compare(
    sample: Sample,
    plans: Sequence[list[Split]],
    options: list[Candidate],
    settings: Settings,
    task: str,
    judged_on: str | None = None,
) -> list[Merits]:
    """The candidates' merits in each list of splits. Splits that train on the same rows share fits.

    A merit is the AUC on the pairs that are fitted, unless `judged_on` names others.
    """
    shared: dict[bytes, list[tuple[int, Split]]] = {}
    for place, splits in enumerate(plans):
        for split in splits:
            shared.setdefault(split.train.tobytes(), []).append((place, split))

    def trial(members: list[tuple[int, Split]]) -> list[Floats]:
        train, tests = members[0][1].train, [split.test for _, split in members]
        return _trial(sample, train, tests, options, settings, judged_on or settings.pairs)

    aucs: list[list[Floats]] = [[] for _ in plans]
    for members, rows in zip(
        shared.values(), in_parallel(trial, shared.values(), settings.jobs, task), strict=True
    ):
        for (place, _), row in zip(members, rows, strict=True):
            aucs[place].append(row)
    return [dict(zip(options, np.mean(rows, axis=0), strict=True)) if rows else {} for rows in aucs]


def _trial(
    sample: Sample, train: Flags, tests: list[Flags], options: list[Candidate], settings: Settings, pairs: str
) -> list[Floats]:
    """For each test set, every candidate's AUC."""
    training = Training(sample.take(train), settings, TRAINING_ROWS)
    scalings = {option.scaling for option in options}
    models = []
    previous: dict[Shape, Solution] = {}
    for option in options:
        start = previous.get(option.shape, Solution())
        previous[option.shape] = sketch(training.posed(option), start, settings.max_variables)
        models.append(previous[option.shape].coefficients)
    aucs = []
    for rows in tests:
        test = sample.take(rows).merged(TEST_ROWS, settings.seed)
        x = {scaling: training.encoding(scaling).table(test) for scaling in scalings}
        scores = (model.scores(x[option.scaling]) for model, option in zip(models, options, strict=True))
        levels = test.levels if pairs == "grades" else np.where(test.good, 0, 1)
        aucs.append(np.array([grade_auc(levels, each, test.weights) for each in scores]))
    return aucs
