"""What `score` writes: one line for each row of the new table, in its order. Imports no solver."""

import csv
import io
from functools import lru_cache

import numpy as np
from xlsxwriter import Workbook

from ratingopt.arrays import Indices
from ratingopt.dataset.target import Target
from ratingopt.report import parts, rows
from ratingopt.report.checks import write_checks
from ratingopt.report.review.monitoring import FAR_SHIFTED, SHIFTED, Scored, verdict
from ratingopt.runtime.cell_text import csv_text
from ratingopt.validation.backtests import Tally
from ratingopt.validation.metrics import curves
from ratingopt.workbook import charts
from ratingopt.workbook.chart_data import ChartData
from ratingopt.workbook.page import Field, Page, workbook_bytes


def build_scored(scored: Scored, suffix: str) -> bytes:
    """The file's content, for the suffix .xlsx or .csv."""
    model, firms = scored.model, scored.firms
    fields = [
        Field("score", scored.scores, "score"),
        *rows.grade_fields(model, firms.ratios, scored.outcomes),
        *rows.reason_fields(model, firms.ratios),
    ]
    if suffix == ".csv" or rows.contributions_fit(model, firms.ratios):
        fields += rows.contribution_fields(model, firms.ratios)
    fields = rows.labelled(fields, firms, scored.outcomes)
    if suffix != ".csv":
        return workbook_bytes(lambda book: _write_book(book, scored, fields))
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(csv_text(field.heading) for field in fields)
    writer.writerows(zip(*map(_csv_cells, fields), strict=True))
    return text.getvalue().encode("utf-8-sig")  # Excel needs the mark to see UTF-8


def _csv_cells(field: Field) -> list[object]:
    if field.style == "gap":
        return [None if np.isnan(gap) else int(gap) for gap in np.asarray(field.cells).tolist()]
    if field.style == "rate":
        return [None if np.isnan(rate) else rate for rate in np.asarray(field.cells).tolist()]
    once_each = lru_cache(maxsize=None, typed=True)(csv_text)
    return list(map(once_each, field.values) if field.style == "text" else field.values)


def _write_book(book: Workbook, scored: Scored, fields: list[Field]) -> None:
    rows.write_rows(book, "Scores", fields, scored.firms)
    _write_drift(book, scored)
    if scored.moves is not None:
        _write_migration(book, scored.model.scale.names, scored.moves)
    if scored.outcomes:
        _write_validation(book, scored, scored.outcomes)
    write_checks(book, scored.firms, scored.outcomes)


def _write_drift(book: Workbook, scored: Scored) -> None:
    psi, chance, then, now = np.array(scored.drift).T
    clipped = scored.model.score.clipped(scored.firms.ratios).mean(axis=0)
    names = Field("Of", ["The score", *scored.model.variables], "prose")
    page = Page(book, "Drift", [names.width, 11, 20, *[14] * 4])
    page.title("Drift")
    page.paragraph(
        "The population stability index (PSI) compares these rows with the fitted ones, over the fitted "
        "deciles and a bin for blanks. An empty bin counts as half a row. "
        f"From {SHIFTED} is a shift, and from {FAR_SHIFTED} a far one, "
        "unless chance alone could give as much with so few rows."
    )
    page.row += 1
    page.table(
        [
            names,
            Field("PSI", psi, "measure"),
            Field("Verdict", [verdict(each).capitalize() for each in scored.drift]),
            Field("Chance gives up to", chance, "measure"),
            Field("Blank when fitted", [None, *then[1:]], "share"),
            Field("Blank now", [None, *now[1:]], "share"),
            Field("Clipped now", [None, *clipped], "share"),
        ]
    )


def _write_migration(book: Workbook, names: tuple[str, ...], moves: Indices) -> None:
    page = Page(book, "Migration", parts.matrix_widths(len(names)))
    page.sheet.set_landscape()
    page.title("Migration")
    totals = moves.sum(axis=1)
    up, down = np.tril(moves, -1).sum(), np.triu(moves, 1).sum()
    page.paragraph(
        "How the model's grade moves from each of a firm's dates to its next, however far apart they are. "
        f"Of {totals.sum():,} steps, {up:,} go up, {down:,} go down and {np.trace(moves):,} keep their grade."
    )
    corner = "From (down), to (across)"
    page.section("Shares")
    parts.write_matrix(page, corner, names, moves / np.maximum(totals, 1)[:, None], "share cell", totals)
    page.section("Counts")
    parts.write_matrix(page, corner, names, moves, "cell", totals)


def _write_validation(book: Workbook, scored: Scored, outcomes: Target) -> None:
    model, scale, accuracy = scored.model, scored.model.scale, scored.accuracy
    rated, weights = outcomes.rated, outcomes.rated_weights
    given, good, scores = outcomes.levels[rated], outcomes.good[rated], scored.scores[rated]
    defaults = not model.schema.is_ratings
    widths = [28, *[13] * 7]
    page = Page(book, "Validation", widths)
    page.title("Validation")
    page.paragraph(
        f"{len(good):,} of the {len(scored.scores):,} rows have an outcome, and {(~good).sum():,} are bad. "
        f"Good means that {model.good_means}. Firms that the model was fitted to flatter these figures."
        + " Rates and AUCs go by the rows' weights."
        * (weights is not None)
    )
    if not defaults:
        levels = scale.levels(scores, outcomes.grades)
        agreement = Page(book, "Agreement", parts.matrix_widths(len(np.union1d(given, levels))))
        agreement.sheet.set_landscape()
        agreement.title("Agreement")
        agreement.row += 1
        parts.write_agreement_table(agreement, model, given, {"The model": levels}, weights)
        agreement.section("Rows by given rating and by the model's grade")
        parts.write_confusion(agreement, model, given, levels)

    page.section("How well it ranks")
    if accuracy:
        figures = [*parts.interval_fields("AUC", [accuracy.auc]), *parts.measure_fields([accuracy.measures])]
        page.table([Field("Tested on", ["These firms"]), *figures])
        page.paragraph(parts.MEASURES_NOTE)
        share = float(np.average(good, weights=weights))
        pictures = parts.power_charts(
            page, {"These firms": curves(good, scores, weights)}, share, ChartData(book)
        )
        charts.arrange(page, pictures, 2, charts.pixels(widths), rows=17)
    else:
        page.paragraph("Not measured: that takes both good and bad firms.")
    page.section("By grade")
    tally = Tally.of(scale.indices(scores), good, scale.probabilities(scores), len(scale.names), weights)
    page.table([Field("Grade", scale.names, "label"), *parts.tally_fields(tally, defaults)])
    if defaults:
        page.paragraph(parts.JEFFREYS_NOTE)
