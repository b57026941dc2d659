"""The whole fit: choose the settings left on auto, validate, and find the model."""

import time
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ratingopt.arrays import Floats
from ratingopt.dataset.dataset import Dataset
from ratingopt.errors import InputError, SolverError, ZeroModelError, option
from ratingopt.model.grading import check_scale_settings
from ratingopt.model.rating_model import RatingModel
from ratingopt.optimize.methods import fit_problem, solvers_ready
from ratingopt.optimize.problem import Problem, usual_size
from ratingopt.optimize.result import Result
from ratingopt.settings import Settings
from ratingopt.training.candidates import Candidate, workable_q
from ratingopt.training.evidence import Evidence
from ratingopt.training.nested import Validation, validate
from ratingopt.training.sample import Sample
from ratingopt.training.trainer import Training
from ratingopt.training.tuning import Choice, Merits, choose
from ratingopt.validation.benchmarks import BenchmarkResult, ScoredRows, compare_benchmark
from ratingopt.validation.metrics import Measures, measures

# Beyond this, the squares span more digits than the solvers can resolve.
WILDEST = 10_000


@dataclass(frozen=True, eq=False)
class FinalFit:
    """The model that was fitted on all rated rows, and how it was found."""

    model: RatingModel
    candidate: Candidate  # as given or chosen
    merits: Merits  # of the candidates that the tuning compared
    held_out: Floats  # each row's score from the tuning fold that held it out, or NaN
    pool: tuple[str, ...]  # the candidates that the problem held: all, or those that passed the screen
    evidence: dict[str, Evidence]  # of each candidate variable that had to keep a direction
    result: Result
    seconds: float  # of the final fit alone


@dataclass(frozen=True, eq=False)
class ValidatedFit:
    """The final fit with its table, its settings and its validation, from which a report is written."""

    final: FinalFit
    dataset: Dataset
    sample: Sample  # its rated rows
    settings: Settings
    scores: Floats  # of every row of the table
    measures: Measures  # on the fitted rows
    validation: Validation | None

    @property
    def model(self) -> RatingModel:
        """The final model."""
        return self.final.model

    @cached_property
    def benchmarks(self) -> list[BenchmarkResult]:
        """The comparison of each benchmark with the folds' models, on the firms that those never saw."""
        rated = np.flatnonzero(self.dataset.target.rated)
        holdouts = self.validation.folds.holdouts if self.validation else []
        tests = [
            ScoredRows(rated[each.rows], each.good, each.scores, each.groups, each.weights)
            for each in holdouts
        ]
        return [
            found
            for each in self.dataset.benchmarks
            if (found := compare_benchmark(each, tests, self.settings.seed))
        ]

    @property
    def fitted_scores(self) -> Floats:
        """The final model's scores of the rated rows."""
        return self.scores[self.dataset.target.rated]


def fit_model(sample: Sample, settings: Settings) -> FinalFit:
    """Fit a model to `sample` as `settings` say, and return it without validating it."""
    with solvers_ready(settings):
        training = _prepare(sample, settings)
        return _final_fit(training, choose(training))


def fit(dataset: Dataset, settings: Settings, fitted: FinalFit | None = None) -> ValidatedFit:
    """Fit a model to `dataset` as `settings` say, and return it with its validation.

    `fitted` spares the final fit, if `fit_model` has made it from the same rows.
    """
    sample, rated = Sample.from_dataset(dataset), dataset.target.rated
    dates = None if dataset.rows.dates is None else dataset.rows.dates[rated]
    with solvers_ready(settings):
        training = _prepare(sample, settings)
        choice = fitted or choose(training)
        # First, so that a final fit that is interrupted leaves only the report to write.
        validation = validate(sample, dates, settings) if settings.folds else None
        fitted = _final_fit(training, choice) if isinstance(choice, Choice) else choice
        fitted = replace(fitted, model=fitted.model.for_table(dataset))
        if validation and (baseline := fitted.model.baseline):
            baseline = replace(baseline, auc=validation.folds.auc)
            fitted = replace(fitted, model=replace(fitted.model, baseline=baseline))
        scores = fitted.model.scores(dataset.ratios)
    return ValidatedFit(
        final=fitted,
        dataset=dataset,
        sample=sample,
        settings=settings,
        scores=scores,
        measures=measures(sample.good, scores[rated], sample.weights),
        validation=validation,
    )


def _prepare(sample: Sample, settings: Settings) -> Training:
    check_scale_settings(sample.schema, sample.levels, settings)
    training = Training(sample, settings)
    if settings.classifier != "linear" and settings.scaling in ("yeo-johnson", "none"):
        table = training.encoding(settings.scaling).table(sample)
        for name, column in zip(sample.specs, table.T, strict=False):
            if np.abs(column).max() > WILDEST * usual_size(column):
                raise InputError(
                    f"Column '{name}' has values over {WILDEST:,} times its usual size, too wild to square. "
                    f"Use {option('scaling')} robust or {option('classifier')} linear, or leave it out."
                )
    return training


def _final_fit(training: Training, choice: Choice) -> FinalFit:
    candidate = choice.candidate
    # The restarts are the same for every seed, so that a firm's grade cannot depend on it.
    problem, settings = (
        training.build_problem(candidate),
        replace(training.settings, seed=0),
    )
    started = time.perf_counter()
    result = fit_problem(problem, settings)
    seconds = time.perf_counter() - started
    _refuse_zero_model(problem, result, settings)
    merits, held_out = (
        choice.comparison.merits,
        choice.comparison.held_out(candidate, len(training.sample.levels)),
    )
    model = training.model(result.coefficients, candidate, held_out)
    pool = tuple(each.name for each in training.encoding(candidate.scaling, candidate.turning).variables)
    return FinalFit(model, candidate, merits, held_out, pool, training.shaping.evidence, result, seconds)


def _refuse_zero_model(problem: Problem, result: Result, settings: Settings) -> None:
    if result.coefficients.norm:
        return
    gap = problem.widest_gap(settings.max_variables)
    if -problem.q < 0.9 * gap and gap >= 1e-9:
        raise SolverError(f"The fit found no model, although there is one. Try {option('scaling')} robust.")
    raise ZeroModelError(
        f"At q = {problem.q:g} the best score is zero for every firm, which is no model. "
        f"Try {option('q')}={workable_q(gap, problem.rules):g}, or {option('q')} auto."
    )
