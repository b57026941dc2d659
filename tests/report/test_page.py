import datetime
import io

import openpyxl

from ratingopt.workbook.page import Field, workbook_bytes, write_listing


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
