"""What calamine does not tell of an .ods sheet: its merged cells, and formulas with no value."""

import io
import re
import zipfile
from itertools import product
from pathlib import Path
from xml.etree.ElementTree import Element, iterparse

from ratingopt.tables.files.sheet import Extras, Position, check_size

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_VALUE_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"
_WORTH_A_LOOK = re.compile(rb'number-rows-spanned="(?!1")|:formula=')


def read_extras(path: Path, name: str) -> Extras:
    """Return the uncalculated formulas and downward merges of sheet `name` in the .ods file at `path`."""
    with zipfile.ZipFile(path) as archive:
        xml = archive.read("content.xml")
    uncalculated: list[Position] = []
    merged: list[tuple[Position, Position]] = []
    row, inside = 0, False
    for event, element in iterparse(io.BytesIO(xml), ("start", "end")) if _WORTH_A_LOOK.search(xml) else ():
        if element.tag == f"{_TABLE}table":
            inside = event == "start" and element.get(f"{_TABLE}name") == name
        elif element.tag == f"{_TABLE}table-row" and event == "end":
            column, bottom = 0, row + _count(element, "rows-repeated") * inside
            for cell in element if inside else ():
                right = column + _count(cell, "columns-repeated")
                if f"{_TABLE}formula" in cell.attrib and _VALUE_TYPE not in cell.attrib and not len(cell):
                    check_size(bottom, right, name)
                    uncalculated += product(range(row, bottom), range(column, right))
                if (height := _count(cell, "rows-spanned")) > 1 and _count(cell, "columns-spanned") == 1:
                    merged += (((row, each), (row + height - 1, each)) for each in range(column, right))
                column = right
            row = bottom
            element.clear()
    return Extras(uncalculated, merged)


def _count(element: Element, what: str) -> int:
    return int(element.get(f"{_TABLE}number-{what}", 1))
