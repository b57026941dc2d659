"""The command line's fit as a scikit-learn classifier."""

import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, check_X_y, validate_data

from ratingopt.arrays import Floats
from ratingopt.dataset.column import column_of
from ratingopt.dataset.dataset import Dataset
from ratingopt.errors import InputError, naming_parameters
from ratingopt.estimator.arguments import column_names, settings_from, target_from
from ratingopt.estimator.metric import checked_weights
from ratingopt.estimator.odds import class_scale, margins
from ratingopt.settings import Settings
from ratingopt.tables.frames import dataset_from_frame, read_frame
from ratingopt.training.pipeline import fit_model
from ratingopt.training.sample import Sample

RARE = 1 / 3  # of the rows


class BAUCClassifier(ClassifierMixin, BaseEstimator):
    """A score b'x + x'Bx on at most `max_variables` scaled columns, fitted by maximising buffered AUC.

    The parameters are the options of `solve`, and docs/python.md says more of them. Columns are given by name
    or by position, alone or in a list.

    Parameters
    ----------
    max_variables : The most variables that the score may use.
    q : Zero or a negative number, or "auto". Further from zero is more cautious.
    classifier : The form of the score: "auto", "linear", "quadratic" or "ellipsoidal".
    inside : The class inside the ellipsoid: "auto", "good" or "bad".
    scaling : How ratios are scaled: "robust", "ranks", "asinh", "yeo-johnson" or "none".
    shapes : The shapes that effects may take: "auto", "monotone", "turning" or "free".
    missing : With "cautious", a blank never helps a firm. With "free", it may have either effect.
    good : The creditworthy label, by default `classes_[1]`. Directions and the report speak of that label,
        while a higher `decision_function` always means `classes_[1]`.
    increasing, decreasing : Columns in which a higher value must never lower, or never raise, the score.
    negative_worst : Ratios whose negative values are their worst.
    fixed : Inputs that a firm cannot move, so that no advice asks for it.
    require : Columns that the score must use.
    one_of : Groups of columns. The score may use at most one column of each group.
    category : Columns whose values are labels, even if they are numbers.
    blank : Codes that mean a blank, as a list for every column or as a mapping by column.
    derive : A mapping from the name of each computed candidate to its formula.
    item : A mapping from each statement item to its column, from which standard ratios are made.
    accept_units : Columns to score although they look to be in other units than in `fit`, or True for all.
    central_tendency : The long-run default rate, as in 0.02 or "2%". By default it is the table's.
    pd_floor : The least default probability.
    master_scale : A table of grades and their default probabilities, as a DataFrame or a file's path.
    method : The optimiser: "ha" or "local", which are heuristics, or "exact" or "cpa", which seek a proof.
    polish : Whether a swap search follows HA's three steps.
    solver : The solver for the cvxpy steps: "free" or "mosek".
    gap : The relative gap within which a model is called optimal.
    time_limit : The seconds allowed to "exact" and "cpa".
    random_state : The seed of the report's validation folds. None counts as 0.
    n_jobs : The number of threads. None is one, and -1 is one for each core.

    Attributes
    ----------
    classes_ : The two labels, in sorted order.
    variables_ : The names of the chosen columns.
    model_ : The RatingModel, which rates firms as a saved model does.
    result_ : The objective, its bound and the status.
    """

    def __init__(
        self,
        max_variables: int = 10,
        *,
        q: float | str = "auto",
        classifier: str = "auto",
        inside: str = "auto",
        scaling: str = "robust",
        shapes: str = "auto",
        missing: str = "cautious",
        good: Any = None,
        increasing: Any = None,
        decreasing: Any = None,
        negative_worst: Any = None,
        fixed: Any = None,
        require: Any = None,
        one_of: Any = None,
        category: Any = None,
        blank: Any = None,
        derive: Any = None,
        item: Any = None,
        accept_units: Any = None,
        central_tendency: float | str | None = None,
        pd_floor: float | str = 0.0003,
        master_scale: Any = None,
        method: str = "ha",
        polish: bool = True,
        solver: str = "free",
        gap: float = 0.001,
        time_limit: float = 600,
        random_state: int | np.random.RandomState | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.max_variables, self.q, self.classifier, self.inside = max_variables, q, classifier, inside
        self.scaling, self.good, self.category, self.blank = scaling, good, category, blank
        self.increasing, self.decreasing, self.require, self.one_of = increasing, decreasing, require, one_of
        self.shapes, self.missing, self.negative_worst = shapes, missing, negative_worst
        self.accept_units, self.fixed = accept_units, fixed
        self.central_tendency, self.pd_floor, self.master_scale = central_tendency, pd_floor, master_scale
        self.derive, self.item = derive, item
        self.method, self.polish, self.solver, self.gap = method, polish, solver, gap
        self.time_limit, self.random_state, self.n_jobs = time_limit, random_state, n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, grades: Any = None) -> Self:
        """Choose the variables, fit the score and its probabilities, and return the estimator.

        Parameters
        ----------
        X : An array or a DataFrame, every column of which is a candidate. It may hold blanks and text.
        y : Each row's label, of two classes.
        sample_weight : Each row's weight. Whole weights up to 100 act as repeated rows, and others count only
            in proportion.
        groups : Each row's firm. The folds that choose "auto" settings keep a firm on one side.
        grades : Each row's agency rating, or a number with the lowest the best. All pairs of different grades
            are then fitted.
        """
        frame = self._frame(X, reset=True)
        self.classes_ = np.unique(_labels(y, len(frame)))
        with naming_parameters():
            names = list(frame.columns), list(getattr(X, "columns", ()))
            self._settings = settings_from(self.get_params(), *names, grades is not None)
            self._good = self._good_label()
            dataset = self._dataset(frame, y, sample_weight, groups, grades)
            _warn(dataset.rows.notes)
            sample = Sample.from_dataset(dataset)
            self._settings = self._safe_for_blanks(sample)
            self._fitted, self._rows_hash = fit_model(sample, self._settings), dataset.rows.sha256
        self.model_, self.result_ = self._fitted.model.for_table(dataset), self._fitted.result
        self.variables_ = list(self.model_.variables)
        self._scale = class_scale(self._fitted, sample)
        return self

    def decision_function(self, X: Any) -> Floats:
        """Return each row's score, less that at which the odds are even.

        A higher value means `classes_[1]`, so the sign is turned if `good` is `classes_[0]`.

        Parameters
        ----------
        X : The rows to score, with the columns that `fit` had.
        """
        scores = self._scores(X)
        return self._sign * margins(self._scale, scores)

    def predict_proba(self, X: Any) -> Floats:
        """Return each row's probabilities, with a column for each of `classes_`.

        Without `grades`, the bad label's column is the default probability that the `score` command gives.

        Parameters
        ----------
        X : The rows to score, with the columns that `fit` had.
        """
        scores = self._scores(X)
        bad = self._scale.probabilities(scores)
        return np.column_stack([bad, 1 - bad][:: self._sign])

    def predict(self, X: Any) -> Any:
        """Return each row's label, which is `classes_[1]` where `decision_function` is positive.

        Parameters
        ----------
        X : The rows to classify, with the columns that `fit` had.
        """
        second = self.decision_function(X) > 0
        return self.classes_[second.astype(int)]

    def write_report(
        self,
        path: str | Path,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        groups: Any = None,
        grades: Any = None,
        folds: int = 5,
    ) -> None:
        """Validate the fitted model, and write its Excel report.

        Parameters
        ----------
        path : The workbook to write, whose name must end in .xlsx.
        X, y, sample_weight, groups, grades : The same data that `fit` had, since the estimator keeps no rows.
        folds : The number of validation folds. With 0, the validation is skipped.
        """
        from ratingopt.estimator.report import write_report

        frame = self._frame(X, reset=False)
        with naming_parameters():
            dataset = self._dataset(frame, y, sample_weight, groups, grades)
            if dataset.rows.sha256 != self._rows_hash:
                raise InputError("The report needs the same X, y, weights, groups and grades that `fit` had.")
            write_report(Path(path), dataset, self._settings, folds, self._fitted)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class, tags.input_tags.allow_nan = False, True
        return tags

    @property
    def _sign(self) -> int:
        return 1 if self._good == self.classes_[1] else -1

    def _safe_for_blanks(self, sample: Sample) -> Settings:
        """If a rare `classes_[1]` really marks a default, caution towards it would reward every blank."""
        if self.good is not None or sample.schema.is_ratings or sample.good.mean() > RARE:
            return self._settings
        if self._settings.central_tendency or self._settings.master_scale:
            raise InputError(
                f"Class {self._good} is rare and may be the bad one. Give `good`, so that central_tendency "
                "and master_scale apply to the right class."
            )
        if self._settings.missing == "cautious" and np.isnan(sample.values).any():
            _warn([f"Class {self._good} is rare and may be the bad one, so blanks are free. Give `good`."])
        return replace(self._settings, missing="free")

    def _good_label(self) -> Any:
        if self.good is not None and self.good not in self.classes_.tolist():
            raise InputError(f"good={self.good!r} is not in y, which holds {self.classes_.tolist()}.")
        return self.classes_[1] if self.good is None else self.good

    def _frame(self, X: Any, reset: bool) -> pd.DataFrame:
        """Return `X` as a DataFrame with the column names that the model knows."""
        if not reset:
            check_is_fitted(self)
        as_it_is = isinstance(X, pd.DataFrame) and X.size > 0
        X = validate_data(
            self, X, reset=reset, skip_check_array=as_it_is, ensure_all_finite=False, dtype=float
        )
        names = getattr(self, "feature_names_in_", [f"x{index}" for index in range(self.n_features_in_)])
        return pd.DataFrame(X).set_axis(list(names), axis=1).reset_index(drop=True)

    def _dataset(self, frame: pd.DataFrame, y: Any, sample_weight: Any, groups: Any, grades: Any) -> Dataset:
        check_consistent_length(frame, groups, grades)
        labels, weights = _labels(y, len(frame)), checked_weights(sample_weight, len(frame))
        target = target_from(
            labels, labels == self._good, str(getattr(y, "name", None) or "y"), weights, grades
        )
        firm = None if groups is None else column_of(groups, str(getattr(groups, "name", None) or "Firm"))
        return dataset_from_frame(frame, target, firm, self._settings)

    def _scores(self, X: Any) -> Floats:
        frame, model = self._frame(X, reset=False), self.model_
        with naming_parameters():
            ratios, notes = read_frame(frame, model.inputs)
            names = list(frame.columns)
            every = [*names, *model.source_magnitudes]
            model.check_units(
                ratios,
                accepted=every if self.accept_units is True else column_names(self.accept_units, names),
            )
        _warn(notes)
        return model.scores(ratios)


def _labels(y: Any, rows: int) -> Any:
    labels = check_X_y(np.zeros((rows, 1)), y, estimator=BAUCClassifier.__name__)[1]
    check_classification_targets(labels)
    if (count := len(np.unique(labels))) > 2:
        raise InputError(
            f"Only binary classification is supported, but y has {count} classes. "
            "For ratings, let y say which are good, and pass them as `grades`."
        )
    if count < 2:
        raise InputError("y has only one class.")
    return labels


def _warn(notes: list[str]) -> None:
    for note in notes:
        warnings.warn(note, UserWarning, stacklevel=3)
