"""Putting the sheets together."""

from xlsxwriter import Workbook

from ratingopt.model import saved
from ratingopt.report.checks import write_checks
from ratingopt.report.fit import run_record, scale, selection, summary, validation
from ratingopt.report.fit.agreement import agreement_widths, write_agreement
from ratingopt.report.fit.calculator import calculator_headings, write_calculator
from ratingopt.report.fit.model import model_widths, write_model
from ratingopt.report.fit.ratings import write_ratings
from ratingopt.training.pipeline import ValidatedFit
from ratingopt.workbook.chart_data import ChartData
from ratingopt.workbook.page import Page, workbook_bytes


def build_report(fit: ValidatedFit) -> bytes:
    return workbook_bytes(lambda book: _write(book, fit))


def _write(book: Workbook, fit: ValidatedFit) -> None:
    # Sheets stand in the order in which they are made, and some point at later ones.
    summary.write_summary(Page(book, "Summary", summary.WIDTHS), fit)
    write_ratings(book, fit)
    model = Page(book, "Model", model_widths(fit.model))
    calculator = Page(book, "Calculator", [heading.width for heading in calculator_headings(fit.model)])
    tests = Page(book, "Validation", validation.WIDTHS)
    write_checks(book, fit.dataset, fit.dataset.target)
    write_agreement(Page(book, "Agreement", agreement_widths(fit)), fit)
    selection.write_selection(Page(book, "Selection", selection.WIDTHS), fit)
    grades, cutoffs = scale.write_scale(Page(book, "Scale", scale.WIDTHS), fit)
    run_record.write_run_record(book, fit)
    points = ChartData(book)
    write_calculator(calculator, fit, write_model(model, fit, points), grades, cutoffs)
    validation.write_validation(tests, fit, points)

    store = Page(book, saved.SHEET)
    store.sheet.hide()
    for line in saved.to_json(fit.model).splitlines():
        store.write([line.strip()], "text")
