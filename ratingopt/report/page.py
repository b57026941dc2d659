"""Writing cells. Text is always written as text, so that none can become a formula or a link."""

import datetime
import math
from collections.abc import Iterable, Sequence

import xlsxwriter

# The indent keeps figures clear of the next column, and headings clear of a filter's button.
RIGHT = {"align": "right", "indent": 2}
STYLES: dict[str, dict[str, object]] = {
    "title": {"bold": True, "font_size": 15, "font_color": "#1F3864"},
    "section": {"bold": True, "font_size": 12, "font_color": "#1F3864"},
    "heading": {"bold": True, "font_color": "white", "bg_color": "#1F3864", "text_wrap": True},
    "number heading": {
        "bold": True,
        "font_color": "white",
        "bg_color": "#1F3864",
        "text_wrap": True,
        **RIGHT,
    },
    "label": {"bold": True},
    "text": {"align": "left"},
    "prose": {"text_wrap": True, "align": "left"},
    "fact": {"num_format": "0.000", "align": "left"},
    "count": {"num_format": "#,##0", "align": "left"},
    "whole": {"num_format": "0", **RIGHT},
    "score": {"num_format": "0.0000;-0.0000;0", **RIGHT},
    "share": {"num_format": "0%", **RIGHT},
    "date": {"num_format": "yyyy-mm-dd", "align": "left"},
}
LINE_HEIGHT = 15  # points


class Page:
    """A sheet that is written from top to bottom."""

    def __init__(self, book: xlsxwriter.Workbook, name: str, widths: Sequence[float] = ()) -> None:
        self.sheet = book.add_worksheet(name)
        self.row = 0
        self._widths = widths
        self._formats = {name: book.add_format(style | {"valign": "top"}) for name, style in STYLES.items()}
        for column, width in enumerate(widths):
            self.sheet.set_column(column, column, width)
        self.sheet.set_paper(9)  # A4
        self.sheet.fit_to_pages(1, 0)

    def write(self, cells: Iterable[object], styles: str | Sequence[str]) -> None:
        """One row, in one style or in a style for each cell."""
        for column, cell in enumerate(cells):
            style = styles if isinstance(styles, str) else styles[column]
            if isinstance(cell, int | float) and not isinstance(cell, bool):
                if math.isfinite(cell):
                    self.sheet.write_number(self.row, column, cell, self._formats[style])
            elif isinstance(cell, datetime.date):
                self.sheet.write_datetime(self.row, column, cell, self._formats["date"])
            elif cell is not None:
                self._write_text(column, str(cell), style)
        self.row += 1

    def section(self, title: str) -> None:
        self.row += 1
        self.write([title], "section")

    def _write_text(self, column: int, text: str, style: str) -> None:
        if style == "prose":
            # Spreadsheets do not all grow a row to fit its wrapped text.
            self.sheet.set_row(self.row, LINE_HEIGHT * max(1, math.ceil(len(text) / self._widths[column])))
        self.sheet.write_string(self.row, column, text, self._formats[style])
