"""The look of the template's sheets, and how rows are put on them."""

from collections.abc import Iterable, Sequence
from typing import Any

from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, Cell
from openpyxl.styles import Font, PatternFill
from openpyxl.worksheet.properties import PageSetupProperties
from openpyxl.worksheet.worksheet import Worksheet

NAVY, INPUT = "1F3864", PatternFill("solid", fgColor="FFF9E5")
KEY = PatternFill("solid", fgColor="EDEDED")  # a box of its own, which is not about the rows beside it
FONT = "Calibri"


def start_sheet(sheet: Worksheet, headings: Sequence[str], widths: Sequence[float]) -> None:
    """Write the headings, and set the columns' widths and the printed page."""
    for cell, width in zip(append_row(sheet, headings), widths, strict=True):
        if cell.value:
            cell.font, cell.fill = (
                Font(FONT, 11, bold=True, color="FFFFFF"),
                PatternFill("solid", fgColor=NAVY),
            )
        sheet.column_dimensions[cell.column_letter].width = width
    sheet.freeze_panes = "A2"
    sheet.sheet_properties.pageSetUpPr = PageSetupProperties(fitToPage=True)
    sheet.page_setup.orientation, sheet.page_setup.fitToHeight = "landscape", 0


def append_row(sheet: Worksheet, values: Iterable[Any]) -> list[Cell]:
    """Add `values` to `sheet` as a row, and return its cells.

    Text is marked as text, or openpyxl would make a formula of =A1 and an error of #N/A.
    """
    cells = []
    for value in values:
        is_text = isinstance(value, str)
        cell = Cell(sheet, 1, 1, (ILLEGAL_CHARACTERS_RE.sub("", value) or None) if is_text else value)
        if is_text and cell.value:
            cell.data_type = "s"
        cells.append(cell)
    sheet.append(cells)
    return cells
