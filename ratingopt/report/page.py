"""Writing cells. Text is always written as text, so that none can become a formula or a link."""

import datetime
import io
import math
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import xlsxwriter
from xlsxwriter.utility import quote_sheetname, xl_range_abs

NAVY = "#1F3864"
HEADING = {"bold": True, "font_color": "white", "bg_color": NAVY, "text_wrap": True}
# The General format, which fits its digits to the column only if it is not padded.
ANY_SIZE: dict[str, object] = {"align": "right", "indent": 1}


def _figures(number_format: str) -> dict[str, object]:
    """Padded to stay clear of the next column. LibreOffice does not always honour an indent."""
    return {"align": "right", "num_format": ";".join(f"{part}_0_0" for part in number_format.split(";"))}


STYLES: dict[str, dict[str, object]] = {
    "title": {"bold": True, "font_size": 15, "font_color": NAVY},
    "section": {"bold": True, "font_size": 12, "font_color": NAVY},
    "heading": HEADING,
    "number heading": HEADING | {"align": "right", "indent": 2},  # clear of a filter's button
    "label": {"bold": True},
    "band": {"bold": True, "bg_color": "#DDE3F0"},
    "number band": {"bg_color": "#DDE3F0"} | ANY_SIZE,
    "text": {"align": "left"},
    "prose": {"text_wrap": True, "align": "left"},
    "note": {"text_wrap": True, "align": "left", "font_color": "#595959"},
    "warning": {"text_wrap": True, "align": "left", "font_color": "#9C3A00"},
    "fact": {"num_format": "0.000", "align": "left"},
    "count": {"num_format": "#,##0", "align": "left"},
    "whole": _figures("#,##0"),
    "cell": {"num_format": "#,##0", "align": "center"},
    "share cell": {"num_format": "0%", "align": "center"},
    "centred heading": HEADING | {"align": "center"},
    "gap": _figures("+0;-0;0"),
    "score": _figures("0.0000;-0.0000;0"),
    "measure": _figures("0.000"),
    "change": _figures("+0.000;-0.000;0"),
    "number": ANY_SIZE,
    "share": _figures("0%"),
    "rate": _figures("0.00%"),
    "input": {"font_color": "#0000C0", "bg_color": "#FFF9E5", "border": 1, "border_color": "#E0D8B8"},
    "date": {"num_format": "yyyy-mm-dd", "align": "left"},
}
LINE_HEIGHT = 15  # points
HEADINGS: dict[object, str] = {"right": "number heading", "center": "centred heading"}  # by alignment
WRAPPED = {name for name, style in STYLES.items() if "text_wrap" in style}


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
        texts = [cell for cell in self.cells[:500] if isinstance(cell, str)]
        heading = max(text_width(self.heading) / 2 + 2, *map(text_width, self.heading.split() or [""]))
        return min(48, max(11, heading + 5, 2 + max(map(text_width, texts), default=0)))


@dataclass(frozen=True)
class Block:
    """Where a table's cells lie, without its headings, for charts and formulas."""

    sheet: str
    top: int
    height: int

    def column(self, place: int) -> str:
        return self.cells(0, place, self.height - 1, place)

    def cells(self, row: int, column: int, last_row: int, last_column: int) -> str:
        area = xl_range_abs(self.top + row, column, self.top + last_row, last_column)
        return f"{quote_sheetname(self.sheet)}!{area}"


def workbook_bytes(write: Callable[[xlsxwriter.Workbook], None]) -> bytes:
    """An .xlsx file. It is built in memory, so that users' data reaches no temporary folder."""
    output = io.BytesIO()
    with xlsxwriter.Workbook(output, {"in_memory": True}) as book:
        write(book)
    return output.getvalue()


def text_width(text: str) -> int:
    return len(text) + sum(unicodedata.east_asian_width(letter) in "WF" for letter in text)


class Page:
    """A sheet that is written from top to bottom."""

    def __init__(self, book: xlsxwriter.Workbook, name: str, widths: Sequence[float] = ()) -> None:
        self.book = book
        self.sheet = book.add_worksheet(name)
        self.row = 0
        self.formats = {name: book.add_format(style | {"valign": "top"}) for name, style in STYLES.items()}
        self._widths = widths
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
        lines = 1
        for column, cell in enumerate(cells):
            style = styles if isinstance(styles, str) else styles[column]
            self._cell(column, cell, style)
            if style in WRAPPED and column < len(self._widths):
                lines = max(lines, _lines(str(cell), self._widths[column] - 3 * (style == "number heading")))
        self._end_row(lines)

    def paragraph(self, text: str, style: str = "note", label: str | None = None, span: int = 0) -> None:
        """Wrapped text over `span` columns, or all. A label takes the first of them."""
        first, last = int(label is not None), (span or len(self._widths)) - 1
        if first < last:
            self.sheet.merge_range(self.row, first, self.row, last, "", self.formats[style])
        self._cell(0, label, "label")
        self._cell(first, text, style)
        self._end_row(_lines(text, sum(self._widths[first : last + 1])))

    def table(self, fields: Sequence[Field]) -> Block:
        styles = [field.style for field in fields]
        headings = [HEADINGS.get(STYLES[style].get("align"), "heading") for style in styles]
        self.write([field.heading for field in fields], headings)
        top = self.row
        for row in zip(*(field.values for field in fields), strict=True):
            self.write(row, styles)
        return Block(self.sheet.name, top, self.row - top)

    def _cell(self, column: int, cell: object, style: str) -> None:
        if isinstance(cell, int | float) and not isinstance(cell, bool):
            if math.isfinite(cell):
                self.sheet.write_number(self.row, column, cell, self.formats[style])
        elif isinstance(cell, datetime.date):
            self.sheet.write_datetime(self.row, column, cell, self.formats["date"])
        elif cell is not None and cell != "":
            self.sheet.write_string(self.row, column, str(cell), self.formats[style])
        elif "bg_color" in STYLES[style]:
            self.sheet.write_blank(self.row, column, None, self.formats[style])

    def _end_row(self, lines: int) -> None:
        if lines > 1:  # spreadsheets do not all grow a row to fit its wrapped text
            self.sheet.set_row(self.row, min(400, LINE_HEIGHT * lines))
        self.row += 1


def write_listing(book: xlsxwriter.Workbook, name: str, fields: Sequence[Field], frozen: int = 0) -> Page:
    """A sheet that is one long table, with filters. Its headings and `frozen` columns stay in view."""
    page = Page(book, name, [field.width for field in fields])
    page.table(fields)
    page.sheet.freeze_panes(1, frozen)
    page.sheet.repeat_rows(0)
    page.sheet.set_landscape()
    page.sheet.autofilter(0, 0, page.row - 1, len(fields) - 1)
    return page


def _lines(text: str, width: float) -> int:
    """How many lines the text wraps into."""
    lines, used = 0, width
    for length in map(text_width, text.split()):
        if used + 1 + length <= width:
            used += 1 + length
        else:
            lines, used = lines + math.ceil(length / width), length % width or width
    return max(1, lines)
