"""Putting the sheets together."""

from xlsxwriter import Workbook

from ratingopt.model import saved
from ratingopt.report import segment_tables
from ratingopt.report.checks import write_checks
from ratingopt.report.fit import contents, factors, run_record, scale, selection, summary, validation
from ratingopt.report.fit.agreement import agreement_widths, write_agreement
from ratingopt.report.fit.calculator import calculator_headings, write_calculator
from ratingopt.report.fit.model import model_widths, write_model
from ratingopt.report.fit.ratings import write_ratings
from ratingopt.report.fit.segments import write_segments
from ratingopt.training.pipeline import ValidatedFit
from ratingopt.workbook.chart_data import ChartData
from ratingopt.workbook.page import Page, workbook_bytes
from ratingopt.workbook.printing import leave_unprinted, paginate

UNPRINTED = (factors.OTHERS, "Notches and caps")  # sections that end a sheet, and serve only for looking up
MOST_PAGES = {"Data checks": 1, "Segments": 3}  # of sheets whose length the table sets


def build_report(fit: ValidatedFit) -> bytes:
    """Return the report of `fit` as the content of an .xlsx file."""
    return workbook_bytes(lambda book: _write(book, fit))


def _write(book: Workbook, fit: ValidatedFit) -> None:
    # Sheets stand, and print, in the order in which they are made. Some point at later ones.
    front, index = Page(book, "Summary", summary.WIDTHS), Page(book, "Contents", contents.WIDTHS)
    checks = write_checks(book, fit.dataset, fit.dataset.target)
    candidates = Page(book, "Factors", factors.factor_widths(fit))
    choices = Page(book, "Selection", selection.WIDTHS)
    model = Page(book, "Model", model_widths(fit.model))
    grading = Page(book, "Scale", scale.WIDTHS)
    tests = Page(book, "Validation", validation.WIDTHS)
    agreement = Page(book, "Agreement", agreement_widths(fit))
    segments = Page(book, "Segments", segment_tables.WIDTHS)
    record = run_record.write_run_record(book, fit)
    calculator = Page(book, "Calculator", [heading.width for heading in calculator_headings(fit.model)])
    bins = factors.write_bins(book, fit)
    write_ratings(book, fit)

    points = ChartData(book)
    summary.write_summary(front, fit, points)
    factors.write_factors(candidates, fit)
    selection.write_selection(choices, fit)
    grades, cutoffs = scale.write_scale(grading, fit)
    write_calculator(calculator, fit, write_model(model, fit, points), grades, cutoffs)
    validation.write_validation(tests, fit, points)
    write_agreement(agreement, fit)
    write_segments(segments, fit)

    first_pages, number = {"Summary": 1, "Contents": 2}, 3
    unprinted = [calculator, bins, *[segments] * (not segments.sections)]
    for page in (checks, candidates, choices, model, grading, tests, agreement, segments, record):
        if page in unprinted:
            continue
        first_pages[page.sheet.name] = number
        end = min((row for title, row in page.sections.items() if title in UNPRINTED), default=None)
        number += paginate(page, MOST_PAGES.get(page.sheet.name), end)
    contents.write_contents(index, fit, first_pages)
    for page in unprinted:
        leave_unprinted(page.sheet, page.row + 1)

    store = Page(book, saved.SHEET)
    store.sheet.hide()
    for line in saved.to_json(fit.model).splitlines():
        store.write([line.strip()], "text")
