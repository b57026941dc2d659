"""A sheet whose many rows are written column by column, several times quicker than cell by cell."""

import datetime
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from typing import Any

import numpy as np
from xlsxwriter.worksheet import Worksheet

from ratingopt.workbook.cells import Field, stored
from ratingopt.workbook.styles import STYLES

BATCH = 20_000  # rows that are text at one time
LONGEST_TEXT = 32_767
EMPTY = "<c/>"


class LongSheet(Worksheet):
    """A worksheet in which XlsxWriter writes the headings and the frame, and this class the rows.

    It relies on a few of XlsxWriter's own methods, so a test compares its cells with an ordinary sheet's.
    """

    def hold(self, fields: Sequence[Field], formats: Mapping[str, Any]) -> None:
        """Take the cells of `fields` as the rows under the first, with `formats` by style name.

        No style may wrap text or have a format for each cell.
        """
        (self._height,) = {len(field.cells) for field in fields}
        self.dim_rowmax = self._height
        self._columns = [self._writer(field, formats) for field in fields]

    def _writer(self, field: Field, formats: Mapping[str, Any]) -> Callable[[slice], list[str]]:
        @cache
        def opening(style: str) -> str:
            return f'<c s="{formats[style]._get_xf_index()}"'

        def element(value: object, style: str, kind: str = "") -> str:
            return f"{opening(style)}{kind}><v>{value}</v></c>"

        @lru_cache(maxsize=None, typed=True)
        def any_cell(cell: object) -> str:
            value, style = stored(cell, field.style)
            if isinstance(value, str):
                return element(self.str_table._get_shared_string_index(value[:LONGEST_TEXT]), style, ' t="s"')
            if isinstance(value, datetime.date):
                return element(self._convert_date_time(value), style)
            return EMPTY if value is None else element(value, style)

        def numbers(rows: slice) -> list[str]:
            distinct, indices = np.unique(np.asarray(field.cells[rows]), return_inverse=True)
            elements = np.array(list(map(element("%.16G", field.style).__mod__, distinct.tolist())), object)
            elements[~np.isfinite(distinct)] = EMPTY
            return list(elements[indices].tolist())

        cells = field.cells
        if isinstance(cells, range | list) and all(type(each) is int and abs(each) < 1e15 for each in cells):
            return list(map(element("%d", stored(0, field.style)[1]).__mod__, cells)).__getitem__
        if (
            isinstance(cells, np.ndarray)
            and cells.dtype.kind in "fi"
            and STYLES[field.style]["align"] == "right"
        ):
            return numbers
        # Now, because the workbook closes its table of texts before it asks for the rows.
        return list(map(any_cell, field.values)).__getitem__

    def _rows(self) -> Iterator[str]:
        for start in range(0, self._height, BATCH):
            columns = [column(slice(start, start + BATCH)) for column in self._columns]
            rows = enumerate(map("".join, zip(*columns, strict=True)), start + 2)
            yield "".join([f'<row r="{number}">{cells}</row>' for number, cells in rows])

    def _write_rows(self) -> None:
        self.dim_rowmax = 0
        super()._write_rows()
        self.dim_rowmax = self._height
        self.fh.writelines(self._rows())
