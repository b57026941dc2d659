"""What calamine does not tell of an .xlsx sheet.

It shows a formula that was never calculated as a blank or a zero, and it lays out a whole sheet in
memory before anyone can ask how large that is.
"""

import re
import zipfile
from pathlib import Path, PurePosixPath
from xml.etree import ElementTree

from xlsxwriter.utility import xl_cell_to_rowcol

from ratingopt.tables.files.sheet import Extras, Position, check_size, size_fits

_DIMENSION = re.compile(rb'dimension ref="[A-Z]+\d+:([A-Z]+\d+)"')
_FILLED_CELL = re.compile(rb'c r="([A-Z]+)(\d+)"[^>/]*><(?!/)')
_FORMULA = re.compile(
    rb'c r="(?P<address>[A-Z]+\d+)"(?P<attributes>[^>/]*)>\s*<(?:\w+:)?f\b[^>]*?(?:/>|>[^<]*<[^>]*>)\s*'
    rb"(?:<(?:\w+:)?v\b[^>/]*>(?P<value>[^<]*))?"
)


def read_extras(path: Path, name: str) -> Extras:
    """Return the uncalculated formulas of sheet `name` in the .xlsx file at `path`.

    A sheet beyond the limits raises InputError.
    """
    with zipfile.ZipFile(path) as archive:
        part, awaits_calculation = _find_part(archive, name)
        xml = archive.read(part) if part else b""
    _check_extent(xml, name)
    # calamine reads the sheet a second time to find merged cells.
    return Extras(_uncalculated(xml, awaits_calculation), None if b"mergeCell " in xml else [])


def _find_part(archive: zipfile.ZipFile, name: str) -> tuple[str | None, bool]:
    """The sheet's file in the archive, and whether the workbook asks to be calculated when it is opened."""
    parts = {PurePosixPath(part).name.lower(): part for part in archive.namelist()}
    if not parts.keys() >= {"workbook.xml", "workbook.xml.rels"}:
        raise zipfile.BadZipFile
    book, links = (ElementTree.fromstring(archive.read(parts[f"workbook.xml{end}"])) for end in ("", ".rels"))
    targets = {link.get("Id"): PurePosixPath(link.get("Target", "")).name.lower() for link in links}
    found = [
        parts.get(targets.get(value, ""))
        for sheet in book.iterfind(".//{*}sheet")
        for key, value in sheet.items()
        if sheet.get("name") == name and key.endswith("}id")
    ]
    awaits = any(each.get("fullCalcOnLoad") in ("1", "true") for each in book.iterfind("{*}calcPr"))
    return found[0] if found else None, awaits


def _check_extent(xml: bytes, name: str) -> None:
    """Refuse a sheet that is too large.

    Its stated dimension counts cells that are only formatted, so that alone is no reason to refuse it.
    """
    if stated := _DIMENSION.search(xml, 0, 5000):
        row, column = xl_cell_to_rowcol(stated[1].decode())
        if size_fits(row + 1, column + 1):
            return
    letters, last_row = {b"A"}, b"1"
    for cell in _FILLED_CELL.finditer(xml):
        letters.add(cell[1])
        last_row = cell[2]
    check_size(int(last_row), 1 + max(xl_cell_to_rowcol(f"{each.decode()}1")[1] for each in letters), name)


def _uncalculated(xml: bytes, awaits_calculation: bool) -> list[Position]:
    if b"f>" not in xml:
        return []
    formulas = [(each["address"], each["attributes"], each["value"]) for each in _FORMULA.finditer(xml)]
    # XlsxWriter, and so pandas, stores 0 for every formula and leaves the rest to Excel.
    placeholders = awaits_calculation and all(value in (None, b"", b"0") for _, _, value in formulas)
    return [
        xl_cell_to_rowcol(address.decode())
        for address, attributes, value in formulas
        # A formula that gave empty text has the type "str".
        if (placeholders or not value) and b't="str"' not in attributes
    ]
