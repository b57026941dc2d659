"""Writing cells. Text is always written as text, so that none can become a formula or a link."""

import datetime
import heapq
import io
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import xlsxwriter
from xlsxwriter.utility import quote_sheetname, xl_range_abs

from ratingopt.runtime.cell_text import text_of
from ratingopt.workbook.styles import (
    CONSTANTS,
    HEADINGS,
    LINE_HEIGHT,
    STYLES,
    WRAPPED,
    figures,
    line_count,
    significant,
    text_width,
)

OPTIONS = {
    "in_memory": True,  # users' data reaches no temporary folder
    "default_format_properties": {"font_name": "Calibri", "font_size": 11, "valign": "top"},
    "remove_timezone": True,  # which a cell cannot hold
}


class Field(NamedTuple):
    """One column of a table. None and NaN leave a cell empty."""

    heading: str
    cells: Sequence[object] | np.ndarray[Any, Any]
    style: str = "text"

    @property
    def values(self) -> Sequence[object]:
        return self.cells.tolist() if isinstance(self.cells, np.ndarray) else self.cells

    @property
    def width(self) -> float:
        """Enough for the cells, and for the heading on two lines."""
        cells = set(self.values) if self.style in ("text", "prose") else ()
        texts = heapq.nlargest(50, map(text_of, cells), key=len)
        heading = max(text_width(self.heading) / 2 + 2, *map(text_width, self.heading.split() or [""]))
        return min(72, max(11, heading + 5, 2 + max(map(text_width, texts), default=0)))


@dataclass(frozen=True)
class Block:
    """Where a table's cells lie, without its headings, for charts and formulas."""

    sheet: str
    top: int
    height: int

    def column(self, index: int) -> str:
        return self.cells(0, index, self.height - 1, index)

    def cells(self, row: int, column: int, last_row: int, last_column: int) -> str:
        area = xl_range_abs(self.top + row, column, self.top + last_row, last_column)
        return f"{quote_sheetname(self.sheet)}!{area}"


def stored(cell: object, style: str) -> tuple[str | float | datetime.date | None, str]:
    """What a sheet holds for this cell, and in which style."""
    if isinstance(cell, datetime.date):
        return cell, "date"
    if isinstance(cell, bool) or not isinstance(cell, int | float):
        return None if cell is None else str(cell) or None, style
    if not math.isfinite(cell):
        return None, style
    if style == "text" and cell % 1 == 0:
        return (cell, "code") if abs(cell) < 1e15 else (str(cell), style)  # a sheet keeps 15 digits
    return cell, style


def workbook_bytes(write: Callable[[xlsxwriter.Workbook], None]) -> bytes:
    """An .xlsx file."""
    output = io.BytesIO()
    with xlsxwriter.Workbook(output, OPTIONS) as book:
        write(book)
    return output.getvalue()


class Page:
    """A sheet that is written from top to bottom."""

    def __init__(self, book: xlsxwriter.Workbook, name: str, widths: Sequence[float] = ()) -> None:
        self.book = book
        self.sheet = book.add_worksheet(name)
        self.row = 0
        self.formats = {name: book.add_format(style) for name, style in STYLES.items()}
        self._widths = widths
        self._lines: dict[int, int] = {}  # of the rows that wrap
        for column, width in enumerate(widths):
            self.sheet.set_column(column, column, width)
        self.sheet.set_paper(9)  # A4
        self.sheet.fit_to_pages(1, 0)
        self.sheet.set_margins(0.5, 0.5, 0.6, 0.7)
        self.sheet.set_footer("&L&A&RPage &P")

    def title(self, text: str) -> None:
        """Starts a page that is to be read rather than filtered."""
        self.sheet.hide_gridlines(2)
        self.write([text], "title")

    def section(self, title: str) -> None:
        self.row += 1
        self.write([title], "section")

    def write(self, cells: Iterable[object], styles: str | Sequence[str]) -> None:
        """One row, in one style or in a style for each cell."""
        for column, cell in enumerate(cells):
            self._cell(self.row, column, cell, styles if isinstance(styles, str) else styles[column])
        self.row += 1

    def paragraph(self, text: str, style: str = "note", label: str | None = None, span: int = 0) -> None:
        """Wrapped text over `span` columns, or all. A label takes the first of them."""
        first, last = int(label is not None), (span or len(self._widths)) - 1
        if first < last:
            self.sheet.merge_range(self.row, first, self.row, last, "", self.formats[style])
        self._cell(self.row, 0, label, "label")
        self._cell(self.row, first, text, style, last)
        self.row += 1

    def table(self, fields: Sequence[Field]) -> Block:
        headings = [HEADINGS.get(STYLES[field.style].get("align"), "heading") for field in fields]
        self.write([field.heading for field in fields], headings)
        (height,) = {len(field.cells) for field in fields}
        for column, field in enumerate(fields):
            self._column(column, field)
        self.row += height
        return Block(self.sheet.name, self.row - height, height)

    def _column(self, column: int, field: Field) -> None:
        """Long tables spend their time here, so their two usual kinds of cell go straight to the sheet."""
        write_number, write_string = self.sheet.write_number, self.sheet.write_string
        cell_format, plain = self.formats[field.style], field.style == "text"
        fixed = "num_format" in STYLES[field.style]
        for row, cell in enumerate(field.values, self.row):
            if plain and type(cell) is str and cell:
                write_string(row, column, cell)  # a cell with no format is the quickest to write
            elif fixed and type(cell) is float and math.isfinite(cell):
                write_number(row, column, cell, cell_format)
            else:
                self._cell(row, column, cell, field.style)

    def _cell(self, row: int, column: int, cell: object, style: str, last_column: int = 0) -> None:
        value, style = stored(cell, style)
        cell_format = self.formats[style]
        if isinstance(value, str):
            self.sheet.write_string(row, column, value, cell_format)
            if style in WRAPPED and (width := sum(self._widths[column : max(column, last_column) + 1])):
                self._make_room(row, line_count(value, width - 3 * (style == "number heading")))
        elif isinstance(value, datetime.date):
            self.sheet.write_datetime(row, column, value, cell_format)
        elif value is not None:
            if style in CONSTANTS:
                cell_format = self.book.add_format(STYLES[style] | figures(significant(value)))
            self.sheet.write_number(row, column, value, cell_format)
        elif "bg_color" in STYLES[style]:
            self.sheet.write_blank(row, column, None, cell_format)

    def _make_room(self, row: int, lines: int) -> None:
        """Spreadsheets do not all grow a row to fit its wrapped text."""
        if lines > self._lines.get(row, 1):
            self._lines[row] = lines
            self.sheet.set_row(row, min(400, LINE_HEIGHT * lines))


def write_listing(book: xlsxwriter.Workbook, name: str, fields: Sequence[Field], frozen: int = 0) -> Page:
    """A sheet that is one long table, with filters. Its headings and `frozen` columns stay in view."""
    page = Page(book, name, [field.width for field in fields])
    page.table(fields)
    page.sheet.freeze_panes(1, frozen)
    page.sheet.repeat_rows(0)
    page.sheet.set_landscape()
    page.sheet.autofilter(0, 0, page.row - 1, len(fields) - 1)
    return page
