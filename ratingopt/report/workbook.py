"""Putting the sheets together."""

import io

from xlsxwriter import Workbook

from ratingopt.fitting import Fit
from ratingopt.model import saved
from ratingopt.report.checks import write_checks
from ratingopt.report.model import write_model
from ratingopt.report.page import Page
from ratingopt.report.ratings import write_ratings
from ratingopt.report.summary import write_summary


def build_report(fit: Fit) -> bytes:
    """The .xlsx file. It is built in memory, so that users' data reaches no temporary folder."""
    output = io.BytesIO()
    with Workbook(output, {"in_memory": True}) as book:
        write_summary(book, fit)
        write_ratings(book, fit)
        write_model(book, fit)
        write_checks(book, fit.dataset, fit.dataset.target)
        store = Page(book, saved.SHEET)
        store.sheet.hide()
        for line in saved.to_json(fit.model).splitlines():
            store.write([line.strip()], "text")
    return output.getvalue()
