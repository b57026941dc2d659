"""Choosing among candidates by cross-validation, and measuring that whole procedure on unseen firms.

Scaling and selection are learnt afresh on each training set, with the kernel's quick selection in
place of HA.
"""

import logging
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from joblib import Parallel, delayed
from sklearn.metrics import auc, roc_curve

from ratingopt.arrays import Flags, Floats, Indices
from ratingopt.errors import InputError
from ratingopt.model.classifier import Shape
from ratingopt.model.scaling import fit_scalings, scale
from ratingopt.optimize.kernel import Solution
from ratingopt.optimize.problem import Problem, sample_rows
from ratingopt.optimize.stepwise import sketch
from ratingopt.settings import Settings
from ratingopt.validation.candidates import Candidate
from ratingopt.validation.folds import deal

log = logging.getLogger(__name__)

TUNING_FOLDS = 5
# Each fold trains on at most this many firms of each class. It is tested on all of its own.
TRAINING_FIRMS = 2_500


@dataclass(frozen=True)
class Validation:
    auc: float  # the mean over folds
    folds: int


class CrossValidation:
    def __init__(
        self, x: Floats, good: Flags, groups: Indices, candidates: list[Candidate], settings: Settings
    ) -> None:
        self._x, self._good, self._groups = x, good, groups
        self._candidates, self._settings = candidates, settings
        # By the number of folds and the folds held out: each held-out fold's AUC for each candidate.
        self._aucs: dict[tuple[int, frozenset[int]], dict[int, Floats]] = {}

    def choose(self) -> Candidate:
        """The candidate with the best mean AUC on held-out firms."""
        if len(self._candidates) == 1:
            return self._candidates[0]
        folds = deal(self._good, self._groups, TUNING_FOLDS, self._settings.seed)
        singles = [frozenset({fold}) for fold in range(folds.max() + 1)]
        tested = self._test(folds, singles, "Choosing the classifier and q")
        aucs = [row for held in singles for row in tested[held].values()]
        if not aucs:
            raise InputError(
                "Too few different firms of each class to choose settings by cross-validation. "
                "Give them, as in --classifier linear --q=-0.1."
            )
        return self._candidates[_best(aucs)]

    def validate(self) -> Validation | None:
        """Nested: each fold is scored with a candidate that was chosen without it.

        The model that holds out folds i and j serves as i's inner fit for j, and as j's for i.
        """
        wanted, choosing = self._settings.folds, len(self._candidates) > 1
        # Choosing needs two inner folds, so two outer ones are cut in halves.
        parts = deal(self._good, self._groups, 4 if wanted == 2 and choosing else wanted, self._settings.seed)
        every = range(parts.max() + 1)
        count = min(wanted, len(every))
        outers = [frozenset(every[fold::count]) for fold in range(count)]
        inners = {outer: [part for part in every if choosing and part not in outer] for outer in outers}
        nested = [outer | {part} for outer in outers for part in inners[outer]]
        tested = self._test(parts, outers + nested, "Validating")

        aucs = []
        for outer in outers:
            inner = [row for part in inners[outer] if (row := tested[outer | {part}].get(part)) is not None]
            if tested[outer] and (inner or not choosing):
                aucs.append(np.mean([row[_best(inner) if choosing else 0] for row in tested[outer].values()]))
        return Validation(float(np.mean(aucs)), len(aucs)) if len(aucs) >= 2 else None

    def _test(
        self, folds: Indices, holdouts: Iterable[frozenset[int]], task: str
    ) -> dict[frozenset[int], dict[int, Floats]]:
        count = int(folds.max()) + 1
        due = [held for held in dict.fromkeys(holdouts) if (count, held) not in self._aucs]
        run = Parallel(self._settings.jobs, prefer="threads", return_as="generator")
        jobs = (
            delayed(_trial)(self._x, self._good, folds, held, self._candidates, self._settings)
            for held in due
        )
        log.info("%s", task)
        for done, aucs in enumerate(run(jobs), start=1):
            self._aucs[count, due[done - 1]] = aucs
            log.info("%s: %d of %d", task, done, len(due))
        return {held: aucs for (size, held), aucs in self._aucs.items() if size == count}


def area_under_curve(good: Flags, scores: Floats) -> float:
    """AUC, with a tie as one half."""
    false_rate, true_rate, _ = roc_curve(good, scores, drop_intermediate=False)
    return float(auc(false_rate, true_rate))


def _best(aucs: list[Floats]) -> int:
    return int(np.argmax(np.mean(aucs, axis=0)))


def _trial(
    x: Floats,
    good: Flags,
    folds: Indices,
    held: frozenset[int],
    candidates: list[Candidate],
    settings: Settings,
) -> dict[int, Floats]:
    """Fit every candidate without the held folds. A fold, or a training set, with one class gives nothing."""
    train = np.flatnonzero(~np.isin(folds, list(held)))
    train = train[sample_rows(good[train], TRAINING_FIRMS, settings.seed)]
    if len(set(good[train])) < 2:
        return {}
    scalings = fit_scalings(x[train], settings.scaling)
    problem = Problem.build(scale(x[train], scalings), good[train], *candidates[0])
    models = []
    previous: dict[Shape, Solution] = {}
    for shape, q in candidates:
        start = previous.get(shape, Solution())
        previous[shape] = sketch(replace(problem, shape=shape, q=q), start, settings.max_variables)
        models.append(previous[shape].coefficients)

    aucs = {}
    for fold in sorted(held):
        test = folds == fold
        if len(set(good[test])) == 2:
            scaled = scale(x[test], scalings)
            aucs[fold] = np.array([area_under_curve(good[test], model.scores(scaled)) for model in models])
    return aucs
