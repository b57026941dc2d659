"""The points behind the charts, on a hidden sheet."""

from collections.abc import Sequence

from xlsxwriter import Workbook

from ratingopt.arrays import Floats
from ratingopt.workbook.charts import Series
from ratingopt.workbook.page import Block, Field, Page

SHEET = "Chart data"


class ChartData:
    """A hidden sheet in `book` that holds the points which its charts draw."""

    def __init__(self, book: Workbook) -> None:
        self._page = Page(book, SHEET)
        self._page.sheet.hide()

    def table(self, x: Sequence[str], *columns: Floats) -> Block:
        """Write `columns` of figures beside the labels `x`, and return where they lie."""
        return self._page.table([Field("x", x), *(Field("y", each, "number") for each in columns)])

    def series(self, name: str, x: Floats | Sequence[str], y: Floats, faint: bool = False) -> Series:
        """Write the points `x` and `y`, and return them as the series `name`, in grey if `faint`."""
        block = self._page.table([Field("x", x, "number"), Field(name, y, "number")])
        return Series(name, block.column(0), block.column(1), faint)
