"""The sheets behind a review's verdict: Validation, Agreement and Segments."""

import numpy as np
from xlsxwriter import Workbook

from ratingopt.report import parts, segment_tables
from ratingopt.report.benchmarks import write_benchmarks
from ratingopt.report.review.facts import fitted_rows_note
from ratingopt.report.review.review import Review
from ratingopt.validation.metrics import curves, measures
from ratingopt.workbook import charts
from ratingopt.workbook.chart_data import ChartData
from ratingopt.workbook.page import Field, Page

WIDTHS = (28, *[13] * 7)
NO_ROWS = "Not measured: no new row has both an outcome and a grade."


def write_validation(page: Page, review: Review, points: ChartData) -> None:
    """Write the ranking and the grades of `review` on `page`, with chart data in `points`."""
    scored, model, (_, good, scores, _, weights) = review.scored, review.scored.model, review.tested
    page.title("Validation")
    page.paragraph(
        f"{len(good):,} of the {len(scored.scores):,} rows are tested, {(~good).sum():,} of them bad. "
        f"Good means that {model.good_means}. {fitted_rows_note(scored) or ''}"
    )
    page.section("How well it ranks")
    if review.auc:
        figures = [
            *parts.interval_fields("AUC", [review.auc]),
            *parts.measure_fields([measures(good, scores, weights)]),
        ]
        page.table([Field("Tested on", ["These firms"]), *figures])
        if review.initial_auc:
            page.write(["Unseen firms of the fit", *review.initial_auc], ["text", *["measure"] * 3])
        page.paragraph(parts.MEASURES_NOTE)
        lines, share = (
            {"These firms": curves(good, scores, weights)},
            float(np.average(good, weights=weights)),
        )
        charts.arrange(
            page, parts.power_charts(page, lines, share, points), 2, charts.pixels(WIDTHS), rows=17
        )
    else:
        page.paragraph("Not measured: that takes both good and bad firms that the model was not fitted on.")
    write_benchmarks(page, review.benchmarks)
    page.section("By grade")
    if not len(review.graded.rows):
        page.paragraph(NO_ROWS)
        return
    defaults = not model.schema.is_ratings
    page.table([Field("Grade", model.scale.names, "label"), *parts.tally_fields(review.by_grade, defaults)])
    if defaults:
        page.paragraph(parts.JEFFREYS_NOTE)


def write_agreement(book: Workbook, review: Review) -> None:
    """Add the Agreement sheet to `book`, with the grades of `review` against the given ratings."""
    model, (rows, *_, weights) = review.scored.model, review.graded
    given, levels = review.outcomes.levels[rows], review.scored.grades[rows]
    page = Page(book, "Agreement", parts.matrix_widths(len(np.union1d(given, levels))))
    page.sheet.set_landscape()
    page.title("Agreement")
    page.row += 1
    if not len(rows):
        page.paragraph(NO_ROWS)
        return
    final = {"The model with overrides": review.scored.final[rows]} if review.scored.has_overrides else {}
    parts.write_agreement_table(page, model, given, {"The model": levels} | final, weights)
    page.section("Rows by given rating and by the model's grade")
    parts.write_confusion(page, model, given, levels)


def write_segments(book: Workbook, review: Review) -> None:
    """Add the Segments sheet of `review` to `book`."""
    page = Page(book, "Segments", segment_tables.WIDTHS)
    page.sheet.set_landscape()
    page.title("Segments")
    segment_tables.write_segment_tables(page, review.segments, review.outcomes.is_ratings)
