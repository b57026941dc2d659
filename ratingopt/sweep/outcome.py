"""Fitting one cell, as `solve` would."""

import time
from dataclasses import dataclass, replace
from statistics import fmean

from ratingopt.errors import RatingOptError, SolverError, ZeroModelError
from ratingopt.optimize.methods import solvers_ready
from ratingopt.settings import Settings
from ratingopt.training.candidates import Candidate
from ratingopt.training.pipeline import fit_model
from ratingopt.training.sample import Sample
from ratingopt.training.tuning import compare
from ratingopt.validation.folds import make_folds
from ratingopt.validation.metrics import area_under_curve

# Beside the statuses of a fit.
ZERO, FAILED, UNFINISHED = "zero_model", "failed", "unfinished"


@dataclass(frozen=True)
class CellResult:
    """The outcome of one cell. The fields' names are keys of the JSON, as in `solve`."""

    status: str
    objective: float | None = None
    bound: float | None = None
    gap: float | None = None
    nodes: int | None = None
    fit_seconds: float | None = None
    auc_train: float | None = None
    auc_validation: float | None = None
    variables: tuple[str, ...] = ()
    note: str | None = None
    auc_folds: tuple[float, ...] = ()

    @property
    def finished(self) -> bool:
        """Whether the cell needs no further run.

        A failure is tried again, since its cause may have been the machine's.
        """
        return self.status not in (FAILED, UNFINISHED, "interrupted")


def fit_cell(sample: Sample, settings: Settings) -> CellResult:
    """Fit `sample` with one cell's `settings`, and return the outcome. An error becomes a failed one."""
    try:
        with solvers_ready(settings):
            return _fit(sample, settings)
    except RatingOptError as error:
        return CellResult(FAILED, note=str(error))
    except Exception as error:
        return CellResult(FAILED, note=f"{type(error).__name__}: {error}")


def _fit(sample: Sample, settings: Settings) -> CellResult:
    # A named set comes as the required columns, which the sample holds by the table's own names.
    required = dict.fromkeys(
        [*sample.constraints.required, *filter(sample.specs.__contains__, settings.require)]
    )
    sample = replace(sample, constraints=replace(sample.constraints, required=tuple(required)))
    started = time.perf_counter()
    try:
        fitted = fit_model(sample, settings)
    except ZeroModelError as error:
        return CellResult(ZERO, fit_seconds=time.perf_counter() - started, note=str(error))
    except SolverError:
        seconds = time.perf_counter() - started
        if settings.method in ("ha", "local") or seconds < settings.time_limit:
            raise
        return CellResult("time_limit", fit_seconds=seconds, note="No model was found in the time allowed.")
    result = fitted.result
    # CPA may stop far from the optimum, and the folds then say nothing of its model.
    abandoned = settings.method == "cpa" and result.status == "time_limit"
    folds = () if abandoned else _aucs_on_unseen(sample, settings, fitted.candidate)
    return CellResult(
        result.status,
        result.objective,
        result.bound,
        result.gap,
        result.nodes,
        fitted.seconds,
        float(area_under_curve(sample.good, fitted.model.scores(sample.ratios), sample.weights)),
        fmean(folds) if folds else None,
        fitted.model.variables,
        auc_folds=folds,
    )


def _aucs_on_unseen(sample: Sample, settings: Settings, candidate: Candidate) -> tuple[float, ...]:
    """Return the AUC in each fold. The folds use the quick selection, whatever the method."""
    splits = make_folds(sample.good, sample.groups, settings.folds, settings.seed) if settings.folds else []
    if not splits:
        return ()
    (comparison,) = compare(sample, [splits], [candidate], settings, "Validating", all_grades=False)
    return tuple(comparison.merits[candidate].tolist())
