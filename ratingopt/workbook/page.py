"""Writing cells. Text is always written as text, so that none can become a formula or a link."""

import datetime
import io
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import xlsxwriter
from xlsxwriter.utility import quote_sheetname, xl_range_abs

from ratingopt.workbook.cells import Field as Field
from ratingopt.workbook.cells import stored as stored
from ratingopt.workbook.long_sheet import LongSheet
from ratingopt.workbook.styles import (
    CONSTANTS,
    HEADINGS,
    INDENTS,
    LINE_HEIGHT,
    STYLES,
    WRAPPED,
    figures,
    line_count,
    significant,
)

LONG = 200  # rows, from which a listing is written in bulk
OPTIONS = {
    "in_memory": True,  # users' data reaches no temporary folder
    "default_format_properties": {"font_name": "Calibri", "font_size": 11, "valign": "top"},
    "remove_timezone": True,  # which a cell cannot hold
}


@dataclass(frozen=True)
class Block:
    """Where a table's cells lie, without its headings, for charts and formulas."""

    sheet: str
    top: int
    height: int

    def column(self, index: int) -> str:
        """Return the absolute range of the table's column at `index`."""
        return self.cells(0, index, self.height - 1, index)

    def cells(self, row: int, column: int, last_row: int, last_column: int) -> str:
        """Return the absolute range from `row` and `column` to `last_row` and `last_column`, inclusive.

        Rows count from the table's first row under its headings.
        """
        area = xl_range_abs(self.top + row, column, self.top + last_row, last_column)
        return f"{quote_sheetname(self.sheet)}!{area}"


def workbook_bytes(write: Callable[[xlsxwriter.Workbook], None]) -> bytes:
    """Return the content of an .xlsx file whose sheets the function `write` adds."""
    output = io.BytesIO()
    with xlsxwriter.Workbook(output, OPTIONS) as book:
        write(book)
    return output.getvalue()


class Page:
    """A new sheet of `book`, called `name`, that is written from top to bottom.

    `widths` are those of its columns. If `long`, the sheet is a `LongSheet`.
    """

    def __init__(
        self, book: xlsxwriter.Workbook, name: str, widths: Sequence[float] = (), long: bool = False
    ) -> None:
        self.book = book
        self.sheet = book.add_worksheet(name, LongSheet if long else None)
        self.row = 0
        self.formats = {name: book.add_format(style) for name, style in STYLES.items()}
        self.widths = widths
        self.starts: list[int] = []  # the rows before which a printed page may end
        self.sections: dict[str, int] = {}  # the row of each
        self._heights: dict[int, float] = {}  # in points, of the rows that are not one line high
        for column, width in enumerate(widths):
            self.sheet.set_column(column, column, width)
        self.sheet.set_paper(9)  # A4
        self.sheet.fit_to_pages(1, 0)
        self.sheet.set_margins(0.5, 0.5, 0.6, 0.7)
        self.sheet.set_footer("&L&A&RPage &P")

    def title(self, text: str) -> None:
        """Write `text` as the title and hide the gridlines, for a page that is read rather than filtered."""
        self.sheet.hide_gridlines(2)
        self.set_height(self.row, 24)
        self.write([text], "title")

    def section(self, title: str) -> None:
        """Start a section headed `title` after an empty row. A printed page may start there."""
        self.row += 1
        self.starts.append(self.row)
        self.sections[title] = self.row
        self.set_height(self.row, 18)
        self.write([title], "section")

    def link(self, row: int, column: int, text: str, sheet: str, to_row: int = 0) -> None:
        """Make the cell at `row` and `column` show `text` and link to `to_row` of this book's `sheet`."""
        target = f"internal:{quote_sheetname(sheet)}!A{to_row + 1}"
        # XlsxWriter does not escape control characters in a link's own text, as it does in a cell's.
        self.sheet.write_url(row, column, target, string="".join(filter(str.isprintable, text))[:255])
        self._cell(row, column, text, "link")

    def height(self, start: int, stop: int) -> float:
        """Return the height in points of the rows from `start` up to, but without, `stop`."""
        return sum(self._heights.get(row, LINE_HEIGHT) for row in range(start, stop))

    def set_height(self, row: int, points: float) -> None:
        """Make `row` at least `points` tall. Spreadsheets do not all grow a row to fit wrapped text."""
        if points > self._heights.get(row, LINE_HEIGHT):
            self._heights[row] = min(400, points)
            self.sheet.set_row(row, self._heights[row])

    def write(self, cells: Iterable[object], styles: str | Sequence[str]) -> None:
        """Write `cells` as the next row. `styles` is one style, or a style for each cell."""
        for column, cell in enumerate(cells):
            self._cell(self.row, column, cell, styles if isinstance(styles, str) else styles[column])
        self.row += 1

    def paragraph(
        self, text: str, style: str = "note", label: str | None = None, span: int = 0, indent: int = 0
    ) -> None:
        """Write `text` as the next row, wrapped in `style` over the first `span` columns, or all.

        A `label` takes the first column, and `indent` more stay empty.
        """
        first, last = int(label is not None) + indent, (span or len(self.widths)) - 1
        self._cell(self.row, 0, label, "label")
        self._merged(self.row, first, last, text, style)
        self.row += 1

    def table(self, fields: Sequence[Field]) -> Block:
        """Write `fields` as headings with rows under them, and return where those rows lie."""
        (height,) = {len(field.cells) for field in fields}
        column, self.row = 0, self.row + 1
        for field in fields:
            heading = HEADINGS.get(STYLES[field.style].get("align"), "heading")
            last = column + field.span - 1
            self._merged(self.row - 1, column, last, field.heading, heading)
            for row, cell in enumerate(field.values, self.row):
                self._merged(row, column, last, cell, field.style)
            column = last + 1
        self.row += height
        return Block(self.sheet.name, self.row - height, height)

    def _merged(self, row: int, first: int, last: int, cell: object, style: str) -> None:
        if first < last:
            self.sheet.merge_range(row, first, row, last, "", self.formats[style])
        self._cell(row, first, cell, style, last)

    def _cell(self, row: int, column: int, cell: object, style: str, last_column: int = 0) -> None:
        value, style = stored(cell, style)
        cell_format = self.formats[style]
        if isinstance(value, str):
            self.sheet.write_string(row, column, value, cell_format)
            if style in WRAPPED and (width := sum(self.widths[column : max(column, last_column) + 1])):
                self.set_height(row, LINE_HEIGHT * line_count(value, width - INDENTS.get(style, 0)))
        elif isinstance(value, datetime.date):
            self.sheet.write_datetime(row, column, value, cell_format)
        elif value is not None:
            if style in CONSTANTS:
                cell_format = self.book.add_format(STYLES[style] | figures(significant(value)))
            self.sheet.write_number(row, column, value, cell_format)
        elif "bg_color" in STYLES[style]:
            self.sheet.write_blank(row, column, None, cell_format)


def write_listing(book: xlsxwriter.Workbook, name: str, fields: Sequence[Field], frozen: int = 0) -> Page:
    """Add `fields` to `book` as one long table with filters, on the sheet `name`, and return its page.

    Its headings and its first `frozen` columns stay in view.
    """
    height = len(fields[0].cells)
    long = height > LONG and not any(field.style in (*WRAPPED, *CONSTANTS) for field in fields)
    page = Page(book, name, [field.width for field in fields], long)
    page.table([field._replace(cells=[]) for field in fields] if long else fields)
    if long:
        page.sheet.hold(fields, page.formats)
        page.row += height
    page.sheet.freeze_panes(1, frozen)
    page.sheet.repeat_rows(0)
    page.sheet.set_landscape()
    page.sheet.autofilter(0, 0, page.row - 1, len(fields) - 1)
    return page
