"""Nested validation: each held-out row is scored by a model for which nothing was chosen with it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ratingopt.arrays import Days, Mask
from ratingopt.runtime.parallel import in_parallel
from ratingopt.settings import Settings
from ratingopt.tables.values.dates import day_text
from ratingopt.training.candidates import allowed
from ratingopt.training.holdout import Holdout, hold_out, linear_only
from ratingopt.training.sample import Sample
from ratingopt.training.tuning import TUNING_FOLDS, compare, needs_held_out_scores
from ratingopt.validation.folds import Split, make_folds, split_in_time
from ratingopt.validation.metrics import (
    Estimate,
    Measures,
    Scores,
    auc_intervals,
    grade_auc,
    measures,
)

INNER_FOLDS = TUNING_FOLDS - 1


class Challenger(NamedTuple):
    """The held-out AUC of another kind of model, and its lead over ours."""

    name: str
    auc: Estimate
    lead: Estimate  # its AUC less the model's, on the same folds and the same resamples


@dataclass(frozen=True, eq=False)
class Test:
    """The results of a set of holdouts. Its figures are means over them."""

    holdouts: list[Holdout]
    measures: list[Measures]  # of each holdout
    auc: Estimate
    challengers: list[Challenger]

    @property
    def mean(self) -> Measures:
        """The mean of each measure over the holdouts."""
        return Measures(*np.mean(self.measures, axis=0).tolist())

    @property
    def grade_auc(self) -> float:
        """The mean over the holdouts of the AUC on all pairs of rows with different grades."""
        return float(np.mean([grade_auc(each.levels, each.scores, each.weights) for each in self.holdouts]))


class OutOfTime(NamedTuple):
    """The test of models that were fitted on earlier rows against the later rows of other firms."""

    start: str  # the first date tested
    test: Test


class Validation(NamedTuple):
    """The test on folds of firms and, where the dates allow one, the test out of time."""

    folds: Test
    out_of_time: OutOfTime | None


def validate(sample: Sample, dates: Days | None, settings: Settings) -> Validation | None:
    """Cross-validate the whole procedure that `settings` describe on `sample`.

    With `dates`, one for each row, it is also tested out of time. Returns None if there are too few firms to
    make folds.
    """
    from ratingopt.validation.challengers import quietly  # scikit-learn takes a second to load

    folds = make_folds(sample.good, sample.groups, settings.folds, settings.seed)
    if not folds:
        return None
    periods = None if dates is None else split_in_time(sample.values, sample.good, dates)
    # The same folds, cut in time. A firm's earlier rows would give its later ones away.
    cut = [Split(fold.train & periods.train, fold.test & periods.test) for fold in folds] if periods else []
    later = [split for split in cut if split.has_both_classes(sample.good)]
    splits = [*folds, *later]
    options = list(dict.fromkeys([*allowed(linear_only(settings)), *allowed(settings)]))
    choosing = len(allowed(settings)) > 1 or needs_held_out_scores(sample)
    plans = [_inner(sample, fold.train, folds, settings.seed) if choosing else [] for fold in folds]
    # One choice on the earlier rows serves all folds in time, since it sees none of the rows that they test.
    earlier = _inner(sample, periods.train, folds, settings.seed) if periods and later and choosing else []
    inner = compare(sample, [*plans, earlier], options, settings, "Choosing settings within folds")

    def run(index: int) -> Holdout:
        return hold_out(
            sample, splits[index], inner[min(index, len(folds))], settings, with_sizes=index < len(folds)
        )

    with quietly():
        holdouts = in_parallel(run, range(len(splits)), settings.jobs, "Validating")
    out_of_time = None
    if later and periods and dates is not None:
        out_of_time = OutOfTime(
            day_text(dates[periods.test].min()), _test(holdouts[len(folds) :], settings.seed)
        )
    return Validation(_test(holdouts[: len(folds)], settings.seed), out_of_time)


def _inner(sample: Sample, train: Mask, folds: list[Split], seed: int) -> list[Split]:
    """Return splits within the training rows.

    The other outer folds serve where they can: the fits without folds i and j then do for both.
    """
    others = [Split(train & fold.train, train & fold.test) for fold in folds]
    others = [split for split in others if split.has_both_classes(sample.good)]
    if len(others) >= 2 and len(folds) <= TUNING_FOLDS:
        return others
    return make_folds(sample.good, sample.groups, INNER_FOLDS, seed, among=train)


def _test(holdouts: list[Holdout], seed: int) -> Test:
    tests = [
        Scores(each.good, [each.scores, *each.rivals.values()], each.groups, each.weights)
        for each in holdouts
    ]
    (own, *others), (_, *leads) = auc_intervals(tests, seed)
    challengers = list(map(Challenger, holdouts[0].rivals, others, leads))
    each_measures = [measures(each.good, each.scores, each.weights) for each in holdouts]
    return Test(holdouts, each_measures, own, challengers)
