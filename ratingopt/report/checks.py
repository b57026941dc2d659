"""The Data checks sheet: what became of every row, column and rating text, and of each odd cell."""

from collections import Counter

from xlsxwriter import Workbook

from ratingopt.dataset.dataset import Dataset
from ratingopt.dataset.firms import Firms
from ratingopt.dataset.ratings import UNRATED
from ratingopt.dataset.target import Target
from ratingopt.runtime.cell_text import text_of
from ratingopt.workbook.page import Page

WIDTHS = (44, 30, 46, 40, 11)
STYLES = ("prose", "prose", "prose", "prose", "whole")


def write_checks(book: Workbook, table: Dataset | Firms, target: Target | None) -> Page:
    """Add the Data checks sheet to `book`, and return its page.

    `table` is the table of a fit or a new one, and `target` has its outcomes, if any.
    """
    dataset, firms = (table, table.rows) if isinstance(table, Dataset) else (None, table)
    page = Page(book, "Data checks", WIDTHS)
    page.sheet.set_landscape()
    page.title("Data checks")
    page.write([firms.source], "text")

    def write_table(title: str, headings: list[str], rows: list[list[object]]) -> None:
        if rows:
            page.section(title)
            page.write(headings, ["heading"] * 4 + ["number heading"])
            for row in rows:
                page.write(row, STYLES)

    page.section("Rows")
    page.write(["Rows read", len(firms.lines)], ["label", "count"])
    if dataset:
        used = len(dataset.good)
        page.write(["Used in the fit", used], ["label", "count"])
        page.write(
            ["Left out", len(firms.lines) - used, "Not fitted, but scored"], ["label", "count", "text"]
        )

    checks = sorted(firms.checks, key=lambda check: not check.warns)
    write_table(
        "Cells and rows",
        ["Cell", "Column", "Problem", "Action", "Count"],
        [[check.where, check.column, check.problem, check.action, check.count] for check in checks],
    )
    if dataset:
        write_table(
            "Columns that are not variables", ["Cell", "Column", "Reason", "Action", ""], _columns(dataset)
        )
    if target:
        title = f"How each {'rating' if target.is_ratings else 'outcome'} was read"
        write_table(title, ["First cell", "Text", "Read as", "Class", "Rows"], _readings(target))
    return page


def _columns(dataset: Dataset) -> list[list[object]]:
    roles = (
        (dataset.target.column, "The target", f"Good means that {dataset.target.meaning}"),
        (dataset.rows.firm, "The firm", "Validation keeps each firm on one side"),
        (dataset.rows.date, "The date", "Puts the rows in order of time"),
        (dataset.weight, "The weight", "Says how much each row counts"),
    )
    left_out = [(column, reason.capitalize(), "Left out") for column, reason in dataset.left_out.items()]
    return [[f"column {each.letter}", each.name, *words] for each, *words in (*roles, *left_out) if each]


def _readings(target: Target) -> list[list[object]]:
    texts = list(map(text_of, target.column.cells))
    counts = Counter(texts)
    firsts = {text: index for index, text in reversed(list(enumerate(texts)))}
    rows: list[list[object]] = []
    # The remainder puts UNRATED last.
    for text, index in sorted(firsts.items(), key=lambda each: (target.levels[each[1]] % 1000, each[0])):
        level = target.levels[index]
        kind = "good" if level <= target.worst_good else "bad"
        spec = ["unrated", "none"] if level == UNRATED else [target.grades[level], kind]
        rows.append([target.column.address(index), text or "(empty)", *spec, counts[text]])
    return rows
