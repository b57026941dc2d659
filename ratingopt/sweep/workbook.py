"""The sweep's workbook: charts, the methods side by side, and every cell."""

from collections.abc import Iterable
from dataclasses import asdict
from itertools import zip_longest
from typing import Any

from xlsxwriter import Workbook

from ratingopt.report.checks import write_checks
from ratingopt.report.fit.run_record import write_record
from ratingopt.report.wording import has_bound
from ratingopt.sweep.charts import NAMES, accuracy_charts, set_chart, time_chart
from ratingopt.sweep.comparison import Standing, standings
from ratingopt.sweep.facts import best_in_words, in_words, tally, warnings
from ratingopt.sweep.grid import Cell
from ratingopt.sweep.running import Sweep
from ratingopt.workbook import charts
from ratingopt.workbook.chart_data import ChartData
from ratingopt.workbook.page import Block, Field, Page, workbook_bytes, write_listing

SUMMARY_WIDTHS = (22, 108)
SWEPT = ("max_variables", "q", "classifier", "inside", "method")
UNSEEN, FITTED = "AUC, unseen firms", "AUC, fitted firms"


def build_workbook(sweep: Sweep) -> bytes:
    """Return the workbook of `sweep` as the content of an .xlsx file."""
    return workbook_bytes(lambda book: _write(book, sweep))


def _write(book: Workbook, sweep: Sweep) -> None:
    summary = Page(book, "Summary", SUMMARY_WIDTHS)
    if ranked := standings(sweep):
        _write_sets(Page(book, "Sets", [34, *[18] * len(ranked)]), ranked)
    fields = _side_by_side(sweep)
    write_listing(book, "Table", fields, frozen=3)
    write_listing(book, "Cells", _every_cell(sweep), frozen=4)
    write_checks(book, sweep.dataset, sweep.dataset.target)
    shared = {name: value for name, value in asdict(sweep.settings).items() if name not in SWEPT}
    write_record(book, sweep.dataset, shared)

    points = ChartData(book)
    auc = [field.heading for field in fields].index(UNSEEN if sweep.best else FITTED)
    table = Block("Table", 1, len(sweep.problems))
    drawn = (
        [set_chart(summary, ranked, points)]
        if ranked
        else accuracy_charts(summary, sweep, points, table, auc)
    )
    if len(sweep.methods) > 1:
        drawn.append(time_chart(summary, sweep, points))
    _write_summary(summary, sweep, drawn)


def _write_summary(page: Page, sweep: Sweep, drawn: list[Any]) -> None:
    good = sweep.dataset.good
    page.title("Sweep")
    page.paragraph(sweep.dataset.rows.source, "prose", "Table")
    page.paragraph(f"{len(good):,}: {good.sum():,} good, {(~good).sum():,} bad", "prose", "Rows used")
    page.paragraph(tally(sweep), "prose", "Cells")
    if sweep.best:
        page.paragraph(best_in_words(sweep, sweep.best), "prose", "Best")
        page.paragraph(
            f"Run solve with the sweep's other options and {sweep.best.options(sweep.settings)}",
            "prose",
            "For its report",
        )
    for warning in warnings(sweep):
        page.paragraph(warning, "warning", "Warning")
    page.row += 1
    charts.arrange(page, drawn, min(2, len(drawn)), charts.pixels(SUMMARY_WIDTHS))
    page.section("Reading the figures")
    page.paragraph(
        "The objective; lower is better. Compare it only between cells with the same q.", label="f"
    )
    if sweep.best:
        page.paragraph(
            "The mean over folds, each fitted by a quick selection whatever the method. The best of many "
            "cells is flattered by the choice; solve, left to choose, validates its choice too.",
            label=UNSEEN,
        )
    if len(sweep.methods) > 1:
        page.paragraph("How far f lies above the least that any method found.", label="Relative error")
    page.paragraph("Of the fit alone, on one core, while other cells ran beside it.", label="Seconds")


def _naming(cells: list[Cell]) -> list[Field]:
    sets = [cell.variable_set.name if cell.variable_set else None for cell in cells]
    return [
        Field("Classifier", [str(cell.shape) for cell in cells]),
        Field("q", [cell.q for cell in cells], "number"),
        Field("S", [cell.size for cell in cells], "whole"),
        *([Field("Set", sets)] if any(sets) else []),
    ]


def _write_sets(page: Page, ranked: list[Standing]) -> None:
    """A column for each set, best first."""

    def write(label: str, cells: Iterable[object], style: str) -> None:
        page.write([label, *cells], ["prose", *[style] * len(ranked)])

    outcomes, headings = [each.outcome for each in ranked], ["heading", *["centred heading"] * len(ranked)]
    page.title("Sets")
    page.sheet.set_landscape()
    page.paragraph(
        "Each set is fitted with exactly its own variables, and tested on the same folds. A lag is its AUC "
        "less the best set's, and its interval is Student's over the folds. Where a set has several cells, "
        "this is its best."
    )
    page.write(["Set", *(each.name for each in ranked)], headings)
    write(UNSEEN, (each.auc_validation for each in outcomes), "measure cell")
    for index, label in enumerate(("Lag behind the best", "95% from", "95% to")):
        write(label, (each.lag[index] if each.lag else None for each in ranked), "measure cell")
    write("Verdict", (each.verdict.capitalize() for each in ranked), "centred prose")
    write(FITTED, (each.auc_train for each in outcomes), "measure cell")
    write("Classifier", (f"{each.cell.shape}, q = {each.cell.q:g}" for each in ranked), "centred prose")
    for number, aucs in enumerate(zip_longest(*(each.auc_folds for each in outcomes)), start=1):
        write(f"AUC in fold {number}", aucs, "measure cell")
    page.row += 1
    page.write(["Variable", *(each.name for each in ranked)], headings)
    for name in dict.fromkeys(name for each in outcomes for name in each.variables):
        write(name, ("yes" if name in each.variables else None for each in outcomes), "centred prose")


def _side_by_side(sweep: Sweep) -> list[Field]:
    """The paper's Table 1: a row to each problem, and columns for each method."""
    leaders = [sweep.leader(cell) for cell in sweep.problems]
    fields = _naming(sweep.problems)
    if sweep.best:
        fields.append(Field(UNSEEN, [each.auc_validation for each in leaders], "measure"))
    fields.append(Field(FITTED, [each.auc_train for each in leaders], "measure"))
    fields.append(Field("f", [each.objective for each in leaders], "score"))
    for method in sweep.methods:
        cells = [cell._replace(method=method) for cell in sweep.problems]
        outcomes, name = [sweep.outcomes[cell] for cell in cells], NAMES[method]
        fields.append(Field(f"{name} seconds", [each.fit_seconds for each in outcomes], "measure"))
        if len(sweep.methods) > 1:
            fields.append(Field(f"{name} relative error", list(map(sweep.relative_error, cells)), "rate"))
        fields.append(Field(f"{name} status", [in_words(each.status) for each in outcomes]))
    return fields


def _every_cell(sweep: Sweep) -> list[Field]:
    cells, outcomes = list(sweep.outcomes), sweep.outcomes.values()
    bounded = [each if has_bound(each.bound, each.gap) else None for each in outcomes]
    return [
        *_naming(cells),
        Field("Method", [cell.method for cell in cells]),
        Field("Status", [in_words(each.status) for each in outcomes]),
        Field("f", [each.objective for each in outcomes], "score"),
        Field("Lower bound", [each and each.bound for each in bounded], "score"),
        Field("Gap", [each and each.gap for each in bounded], "rate"),
        Field("Nodes", [each.nodes for each in outcomes], "whole"),
        Field("Seconds", [each.fit_seconds for each in outcomes], "measure"),
        Field(UNSEEN, [each.auc_validation for each in outcomes], "measure"),
        Field(FITTED, [each.auc_train for each in outcomes], "measure"),
        Field("Variables used", [len(each.variables) or None for each in outcomes], "whole"),
        Field(
            "Variables, or why none", [each.note or ", ".join(each.variables) for each in outcomes], "prose"
        ),
    ]
