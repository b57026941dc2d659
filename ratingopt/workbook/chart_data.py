"""The points behind the charts, on a hidden sheet."""

from collections.abc import Sequence

from xlsxwriter import Workbook

from ratingopt.arrays import Floats
from ratingopt.workbook.charts import Series
from ratingopt.workbook.page import Block, Field, Page

SHEET = "Chart data"


class ChartData:
    def __init__(self, book: Workbook) -> None:
        self._page = Page(book, SHEET)
        self._page.sheet.hide()

    def table(self, x: Sequence[str], *columns: Floats) -> Block:
        """Several columns of figures over the same labels."""
        return self._page.table([Field("x", x), *(Field("y", each, "number") for each in columns)])

    def series(self, name: str, x: Floats | Sequence[str], y: Floats, faint: bool = False) -> Series:
        block = self._page.table([Field("x", x, "number"), Field(name, y, "number")])
        return Series(name, block.column(0), block.column(1), faint)
