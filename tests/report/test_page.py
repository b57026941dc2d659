import datetime
import io

import numpy as np
import openpyxl
import pandas as pd

from ratingopt.workbook import long_sheet, page
from ratingopt.workbook.page import Field, Page, workbook_bytes, write_listing
from ratingopt.workbook.printing import paginate


def written(cells, style="text"):
    content = workbook_bytes(lambda book: write_listing(book, "Rows", [Field("Cells", cells, style)]))
    return openpyxl.load_workbook(io.BytesIO(content))["Rows"]["A"][1:]


def test_whatever_python_names_a_firm_by_is_kept():
    noon = datetime.datetime(2024, 3, 1, 12)
    cells = written([2**60 + 1, noon.replace(tzinfo=datetime.UTC), True, 1.5, None, ("a", 1)])
    assert [cell.value for cell in cells] == [str(2**60 + 1), noon, "True", 1.5, None, "('a', 1)"]


def test_constants_show_five_digits_and_hold_them_all():
    formats = {0.0: "0", -0.123456789: "#,##0.00000", 2.5: "#,##0.0", 9999.99: "#,##0", 3e-9: "0.000E+00"}
    cells = written(list(formats), "constant")
    assert {cell.value: cell.number_format.removesuffix("_0_0") for cell in cells} == formats


def test_a_long_listing_holds_what_a_short_one_would(monkeypatch):
    odd = [
        "=1+1",
        " a<b&c ",
        "\x01",
        "006840",
        7,
        7.5,
        True,
        1,
        None,
        "",
        2**60,
        datetime.date(2024, 3, 1),
        "東京",
    ]
    figures = np.array([np.nan, np.inf, -0.0, 1e-300, 1 / 3, -2.5e20, 7, 8, 9, 10, 11, 12, 13])
    fields = [
        Field("Odd", odd * 20),
        Field("Figures", np.tile(figures, 20), "score"),
        Field("Counts", np.arange(260), "whole"),
        Field("Rows", range(260)),
    ]

    def cells():
        content = io.BytesIO(workbook_bytes(lambda book: write_listing(book, "Rows", fields)))
        sheet = openpyxl.load_workbook(content)["Rows"]
        filled = [cell for row in sheet.rows for cell in row if cell.value is not None]
        looks = [(cell.coordinate, cell.value, cell.data_type, cell.number_format) for cell in filled]
        return looks, pd.read_excel(content, engine="calamine").astype(str).to_dict(), sheet.auto_filter.ref

    monkeypatch.setattr(long_sheet, "BATCH", 100)
    in_bulk = cells()
    monkeypatch.setattr(page, "LONG", 1000)
    assert str(in_bulk) == str(cells())


def test_a_link_shows_any_text_and_stays_within_the_workbook():
    text = '=HYPERLINK("https://example.org") <&> \x01'
    content = workbook_bytes(lambda book: Page(book, "Data checks").link(0, 0, text, "Data checks", 4))
    cell = openpyxl.load_workbook(io.BytesIO(content)).active["A1"]
    assert (cell.data_type, cell.value[:-7], cell.hyperlink.location) == ("s", text[:-1], "'Data checks'!A5")


def test_pages_break_before_sections_and_stop_at_the_most():
    counts = []

    def write(book):
        for name, most in (("All", None), ("Some", 2)):
            sheet = Page(book, name, [40])
            for _ in range(3):
                sheet.section("Part")
                sheet.table([Field("Row", range(30))])
            counts.append(paginate(sheet, most))

    book = openpyxl.load_workbook(io.BytesIO(workbook_bytes(write)))
    assert counts == [3, 2]
    assert [each.id for each in book["All"].row_breaks.brk] == [34, 67]
    assert book["Some"].print_area == "'Some'!$A$1:$A$67"
