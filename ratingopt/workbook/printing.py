"""Breaking a sheet into printed pages of A4, so that no chart and no short table is cut in two."""

from itertools import pairwise

from xlsxwriter.worksheet import Worksheet

from ratingopt.workbook.charts import pixels
from ratingopt.workbook.page import Page

# In points, within the margins, as (width, height).
PORTRAIT, LANDSCAPE = (523, 748), (769, 501)
POINTS_TO_A_PIXEL = 0.75
FULL = 0.97  # of a page's height; programs differ a little in how tall they make a row
SMALLEST = 0.68  # the scale down to which a sheet is shrunk, if it then takes one page


def paginate(page: Page, most: int | None = None, end: int | None = None) -> int:
    """Set the page breaks of a finished sheet, and give its number of pages.

    Parameters
    ----------
    page : The sheet.
    most : The most pages to print. The footer then says that the workbook holds more.
    end : The first row that is not printed, if it comes before the last.
    """
    sheet, end = page.sheet, end or page.row
    width, height = PORTRAIT if sheet.orientation else LANDSCAPE
    room = FULL * height * max(1.0, pixels(page.widths) * POINTS_TO_A_PIXEL / width)
    breaks = _breaks(page, end, room) if page.height(0, end) > max(room, height / SMALLEST) else []
    if most and len(breaks) >= most:
        breaks, end = breaks[: most - 1], breaks[most - 1]
    if end < page.row:
        sheet.set_footer("&L&A&CThe workbook holds the rest of this sheet&RPage &P")
    sheet.print_area(0, 0, end - 1, len(page.widths) - 1)
    sheet.set_h_pagebreaks(breaks)
    sheet.fit_to_pages(1, 0 if breaks else 1)
    return 1 + len(breaks)


def leave_unprinted(sheet: Worksheet, row: int) -> None:
    """Print only one cell, in an empty `row`. A workbook has no other way to leave out a visible sheet."""
    sheet.print_area(row, 0, row, 0)
    sheet.set_footer("&L&A&CTo print this sheet, clear its print area")


def _breaks(page: Page, end: int, room: float) -> list[int]:
    breaks, top = [], 0
    for start, stop in pairwise(sorted({0, end, *(row for row in page.starts if row < end)})):
        # A part that is longer than a page starts where it is, unless little room is left there.
        moves = page.height(start, stop) <= room or page.height(top, start) > 0.8 * room
        if page.height(top, stop) > room and moves and start > top:
            breaks.append(top := start)
        for row in range(start, stop):
            if page.height(top, row + 1) > room and row > top:
                breaks.append(top := row)
    return breaks
