"""The Excel report of a fit that has been made."""

from dataclasses import replace
from pathlib import Path

from ratingopt.cli.outputs import check_outputs, write_outputs
from ratingopt.errors import InputError
from ratingopt.fitting import Fitted, fit
from ratingopt.report.workbook import build_report
from ratingopt.settings import Settings
from ratingopt.tables.dataset import Dataset


def write_report(path: Path, dataset: Dataset, settings: Settings, folds: int, fitted: Fitted) -> None:
    if path.suffix.lower() != ".xlsx":
        raise InputError(f"The report is a workbook, so its name must end in .xlsx, unlike {path}.")
    check_outputs([path])
    write_outputs({path: build_report(fit(dataset, replace(settings, folds=folds), fitted))})
