"""Choosing the settings left on auto by cross-validation, with a quick selection in place of HA."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ratingopt.arrays import Floats, Mask
from ratingopt.model.classifier import Shape
from ratingopt.model.score import Score
from ratingopt.optimize.kernel import Solution
from ratingopt.optimize.local.stepwise import sketch
from ratingopt.runtime.parallel import in_parallel
from ratingopt.settings import Settings
from ratingopt.training.candidates import Candidate
from ratingopt.training.sample import Sample
from ratingopt.training.trainer import Training
from ratingopt.validation.folds import Split, make_folds, rare_firms
from ratingopt.validation.metrics import grade_auc

TUNING_FOLDS = 5
CALIBRATION_FOLDS = 3  # where there is nothing to choose
# With this many firms of each class, a score does as well on fitted firms as on others.
AMPLE_FIRMS = 2_000
TRAINING_ROWS = 2_500  # of each class that a trial trains on, at most
# A candidate is clearly better if it leads by this much AUC, and by so many standard errors over the folds.
LEAST_LEAD, CLEAR = 0.002, 1.5

Merits = dict[Candidate, Floats]  # the AUC on held-out firms, in each fold


class Comparison(NamedTuple):
    """How the candidates did on held-out firms. It is empty if no folds were run."""

    merits: Merits
    scores: dict[Candidate, Floats]  # of each row, from the fold that held it out; NaN if none did

    def held_out(self, candidate: Candidate, rows: int) -> Floats:
        """Return the held-out scores of `candidate`, or `rows` NaNs if it was not tried."""
        return self.scores[candidate].astype(float) if candidate in self.scores else np.full(rows, np.nan)


class Choice(NamedTuple):
    """The candidate that the final fit uses, and the comparison that it won."""

    candidate: Candidate
    comparison: Comparison


def choose(training: Training) -> Choice:
    """Return the candidate that cross-validation on the rows of `training` favours.

    The folds are the same for every seed, so that the seed cannot change the choice.
    """
    settings, sample = training.settings, training.sample
    options = training.viable(settings)
    count = TUNING_FOLDS if len(options) > 1 else CALIBRATION_FOLDS * needs_held_out_scores(sample)
    splits = make_folds(sample.good, sample.groups, count, 0) if count else []
    (comparison,) = compare(sample, [splits], options, settings, "Choosing the settings")
    return Choice(best(options, comparison.merits, settings), comparison)


def needs_held_out_scores(sample: Sample) -> bool:
    """Return whether default probabilities would be too bold if learnt from fitted scores of `sample`."""
    return not sample.schema.is_ratings and rare_firms(sample.good, sample.groups) < AMPLE_FIRMS


def best(options: Sequence[Candidate], merits: Merits, settings: Settings) -> Candidate:
    """Return the first, and so the simplest, of `options` that the leader in `merits` does not clearly beat.

    If `settings` ask for turning shapes, only the options that turn compete, where there are any.
    """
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
) -> list[Comparison]:
    """Return a comparison of `options` for each list of splits of `sample` in `plans`.

    Splits that train on the same rows share fits. `task` names the work in the progress display.

    A merit is the AUC on the pairs that are fitted or, without `all_grades`, on good against bad.
    """
    ample = any(plans) and len(options) > 1 and rare_firms(sample.good, sample.groups) >= AMPLE_FIRMS
    if ample:  # a part of such a table tells the candidates apart, and no probability needs their scores
        part = np.zeros(len(sample.levels), bool)
        part[sample.drawn(TRAINING_ROWS)] = True
        plans = [[Split(train & part, test & part) for train, test in splits] for splits in plans]
        plans = [[split for split in splits if split.has_both_classes(sample.good)] for splits in plans]
    shared: dict[bytes, list[tuple[int, Split]]] = {}
    for plan, splits in enumerate(plans):
        for split in splits:
            shared.setdefault(split.train.tobytes(), []).append((plan, split))

    def trial(members: list[tuple[int, Split]]) -> list[dict[Candidate, Floats]]:
        return _trial(sample, members[0][1].train, [split.test for _, split in members], options, settings)

    levels = sample.levels if all_grades and settings.all_grades else np.where(sample.good, 0, 1)
    found = [
        Comparison(
            {option: np.zeros(len(splits)) for option in options if splits},
            {option: np.full(len(levels), np.nan, np.float32) for option in options if splits},
        )
        for splits in plans
    ]
    trials = in_parallel(trial, shared.values(), settings.jobs, task) if shared else []
    for members, results in zip(shared.values(), trials, strict=True):
        for (plan, split), by_option in zip(members, results, strict=True):
            fold = [each is split for each in plans[plan]].index(True)
            for option, scores in by_option.items():
                found[plan].scores[option][split.test] = scores
                found[plan].merits[option][fold] = grade_auc(
                    levels[split.test], scores, sample.weights[split.test]
                )
    return [each._replace(scores={}) for each in found] if ample else found


def _trial(
    sample: Sample, train: Mask, tests: list[Mask], options: list[Candidate], settings: Settings
) -> list[dict[Candidate, Floats]]:
    """Return every candidate's scores for each test set."""
    training = Training(sample.take(train), settings, TRAINING_ROWS)
    fitted = {each: each._replace(turning=each.turning and training.shaping.has_turns) for each in options}
    scores: dict[Candidate, Score] = {}
    previous: dict[tuple[Shape, bool], Solution] = {}  # with turns, the problem holds other variables
    for option in dict.fromkeys(fitted.values()):
        key = option.shape, option.turning
        start = previous.get(key) or previous.get((Shape.LINEAR, option.turning)) or Solution()
        previous[key] = sketch(training.build_problem(option), start, settings.max_variables)
        scores[option] = training.score(previous[key].coefficients, option)
    return [{each: test.scores(scores[fitted[each]]) for each in options} for test in map(sample.take, tests)]
