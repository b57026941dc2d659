"""The template's Master scale sheet."""

from openpyxl import Workbook

from ratingopt.settings.master_scale import MasterScale
from ratingopt.tables.master_scale import GRADE, PD, SHEET, UPPER
from ratingopt.tables.template.cells import INPUT, KEY, append_row, start_sheet

ROWS = 25  # that are ready to fill in; more may follow
NOTES = (
    "Optional. List your grades, best first, each with its default probability (PD).",
    "Write a probability with its percent sign, as in 2%, or as a fraction, as in 0.02.",
    "Upper PD is the highest probability in the grade. Give it for all grades or for none.",
    "A model of defaults takes its grades from this sheet.",
    "A model of ratings takes each rating's probability from it.",
)


def write_master_sheet(book: Workbook, master: MasterScale) -> None:
    """Add the sheet, filled with the scale's grades or ready for them."""
    sheet = book.create_sheet(SHEET)
    start_sheet(sheet, (GRADE, PD, UPPER, "", "Key"), (14, 14, 14, 3, 80))
    for grade in (*master, *[(None, None, None)] * (ROWS - len(master))):
        # In a cell that is formatted as a percentage, Excel would make 0.02% of a typed 0.02.
        for cell, style in zip(append_row(sheet, grade), ("@", "General", "General"), strict=True):
            cell.fill, cell.number_format = INPUT, style
    for line, note in enumerate(NOTES, start=2):
        sheet.cell(line, 5, note).fill = KEY
