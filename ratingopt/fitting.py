"""The whole fit: choose the settings left on auto, run HA, and validate."""

import time
from dataclasses import dataclass, replace

from numba.core import event
from threadpoolctl import threadpool_limits

from ratingopt.arrays import Floats
from ratingopt.errors import InputError, SolverError, ZeroModelError
from ratingopt.jit import CompileNotice
from ratingopt.model.classifier import Shape
from ratingopt.model.rating_model import RatingModel
from ratingopt.model.scaling import fit_scalings, scale
from ratingopt.optimize import kernel
from ratingopt.optimize.heuristic import fit_ha, require_solver
from ratingopt.optimize.problem import Problem, usual_size
from ratingopt.optimize.result import Result
from ratingopt.settings import Settings
from ratingopt.tables.dataset import Dataset
from ratingopt.validation.candidates import candidates, workable_q
from ratingopt.validation.folds import group_rows
from ratingopt.validation.tuning import CrossValidation, Validation, area_under_curve

# Beyond this, the squares span more digits than the solvers can resolve.
WILDEST = 10_000


@dataclass(frozen=True, eq=False)
class Fit:
    dataset: Dataset
    settings: Settings
    model: RatingModel
    result: Result
    scores: Floats  # of every row of the table
    auc_train: float
    validation: Validation | None
    seconds: float  # of HA alone


def fit(dataset: Dataset, settings: Settings) -> Fit:
    require_solver(settings.solver)
    with event.install_listener("numba:compile", CompileNotice()):
        kernel.warm_up()
    # One BLAS thread keeps sums in one order on any machine, and is the faster at these sizes.
    with threadpool_limits(1):
        x, good = dataset.x, dataset.good
        scalings = fit_scalings(x, settings.scaling)
        problem = Problem.build(scale(x, scalings), good, Shape.LINEAR, 0.0)
        if settings.classifier != "linear" and settings.scaling != "robust":
            _refuse_wild_values(problem, dataset)
        trials = CrossValidation(
            x, good, group_rows(x, dataset.firms), candidates(problem, settings), settings
        )
        shape, q = trials.choose()
        problem = replace(problem, shape=shape, q=q)

        started = time.perf_counter()
        result = fit_ha(problem, settings)
        seconds = time.perf_counter() - started
        _refuse_zero_model(problem, result, settings)

        chosen, b, B = result.coefficients.variables, result.coefficients.b, result.coefficients.B
        names = tuple(dataset.ratios.columns[chosen])
        model = RatingModel(names, tuple(scalings[p] for p in chosen), b, B, shape, q, dataset.target.meaning)
        scores = model.scores(dataset.ratios)
        validation = trials.validate() if settings.folds else None
    auc_train = area_under_curve(good, scores[dataset.target.rated])
    return Fit(dataset, settings, model, result, scores, auc_train, validation, seconds)


def _refuse_wild_values(problem: Problem, dataset: Dataset) -> None:
    for name, column in zip(dataset.ratios, problem.columns, strict=True):
        if abs(column).max() > WILDEST * usual_size(column):
            raise InputError(
                f"Column '{name}' has values over {WILDEST:,} times its usual size, too wild to square. "
                "Use --scaling robust or --classifier linear, or --exclude it."
            )


def _refuse_zero_model(problem: Problem, result: Result, settings: Settings) -> None:
    if len(result.coefficients.variables):
        return
    gap = problem.widest_gap(settings.max_variables)
    if -problem.q < 0.9 * gap and gap >= 1e-9:
        raise SolverError("The fit found no model, although there is one. Try --scaling robust.")
    raise ZeroModelError(
        f"At q = {problem.q:g} the best score is zero for every firm, which is no model. "
        f"Try --q={workable_q(gap):g}, or --q auto."
    )
