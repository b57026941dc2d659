"""The columns of a table, and what a sheet holds for each of their cells."""

import datetime
import heapq
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ratingopt.runtime.cell_text import text_of
from ratingopt.workbook.styles import text_width

MOST_MEASURED = 5_000  # cells, spread over a column, that set its width


class Field(NamedTuple):
    """One column of a table. None and NaN leave a cell empty."""

    heading: str
    cells: Sequence[object] | np.ndarray[Any, Any]
    style: str = "text"
    span: int = 1  # the sheet's columns that it takes

    @property
    def values(self) -> Sequence[object]:
        """The cells, with an array turned into a list of Python values."""
        return self.cells.tolist() if isinstance(self.cells, np.ndarray) else self.cells

    @property
    def width(self) -> float:
        """The column width that holds the cells, and the heading on two lines."""
        spread = self.cells[:: 1 + len(self.cells) // MOST_MEASURED]
        cells = set(self._replace(cells=spread).values) if self.style in ("text", "prose") else ()
        texts = heapq.nlargest(50, map(text_of, cells), key=len)
        heading = max(text_width(self.heading) / 2 + 2, *map(text_width, self.heading.split() or [""]))
        return min(72, max(11, heading + 5, 2 + max(map(text_width, texts), default=0)))


def stored(cell: object, style: str) -> tuple[str | float | datetime.date | None, str]:
    """Return the value that a sheet holds for `cell`, and its style, which is usually `style`."""
    if isinstance(cell, datetime.date):
        return cell, "date"
    if isinstance(cell, bool) or not isinstance(cell, int | float):
        return None if cell is None else str(cell) or None, style
    if not math.isfinite(cell):
        return None, style
    if style == "text" and cell % 1 == 0:
        return (cell, "code") if abs(cell) < 1e15 else (str(cell), style)  # a sheet keeps 15 digits
    return cell, style
