"""The Excel report of a fit that has been made."""

from dataclasses import replace
from pathlib import Path

from ratingopt.dataset.dataset import Dataset
from ratingopt.errors import InputError
from ratingopt.report.fit.document import build_report
from ratingopt.runtime.writing import check_outputs, check_replaceable_report, write_outputs
from ratingopt.settings import Settings
from ratingopt.training.pipeline import FinalFit, fit


def write_report(path: Path, dataset: Dataset, settings: Settings, folds: int, fitted: FinalFit) -> None:
    """Validate the model `fitted` to `dataset` in so many `folds`, and write its report to `path`."""
    if path.suffix.lower() != ".xlsx":
        raise InputError(f"The report is a workbook, so its name must end in .xlsx, unlike {path}.")
    check_outputs([path])
    check_replaceable_report(path)
    write_outputs({path: build_report(fit(dataset, replace(settings, folds=folds), fitted))})
