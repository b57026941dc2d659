"""Reading workbooks with calamine, and from their XML the two things that it does not tell.

It shows a formula that was never calculated as a blank or a zero, and it lays out a whole sheet in
memory before anyone can ask how large that is.
"""

import re
import zipfile
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path, PurePosixPath
from typing import cast
from xml.etree import ElementTree

from python_calamine import CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum
from xlsxwriter.utility import xl_cell_to_rowcol

from ratingopt.errors import InputError
from ratingopt.tables.sheet import UNCALCULATED, Sheet, check_bytes, check_size, size_fits

Chooser = Callable[[str], bool]

_DIMENSION = re.compile(rb'dimension ref="[A-Z]+\d+:([A-Z]+\d+)"')
_FILLED_CELL = re.compile(rb'c r="([A-Z]+)(\d+)"[^>/]*><(?!/)')
_FORMULA = re.compile(
    rb'c r="(?P<address>[A-Z]+\d+)"(?P<attributes>[^>/]*)>\s*<(?:\w+:)?f\b[^>]*?(?:/>|>[^<]*<[^>]*>)\s*'
    rb"(?:<(?:\w+:)?v\b[^>/]*>(?P<value>[^<]*))?"
)
_ODS_FORMULA_WITHOUT_VALUE = re.compile(rb"<table:table-cell (?![^>]*value-type)[^>]*table:formula[^>]*/>")
_REMEDY = "Open the workbook in Excel or LibreOffice, recalculate it and save it."


def uncalculated_error(where: str) -> InputError:
    return InputError(f"The formula in {where} was never calculated. {_REMEDY}")


def read_workbook(path: Path, wanted: str | Chooser | None) -> list[Sheet]:
    with ExitStack() as stack:
        suffix = path.suffix.lower()
        archive = (
            stack.enter_context(zipfile.ZipFile(path))
            if suffix != ".xls" and zipfile.is_zipfile(path)
            else None
        )
        if archive:
            check_bytes(sum(member.file_size for member in archive.infolist()), path.name)
        book = stack.enter_context(CalamineWorkbook.from_path(path))
        names = _chosen(book, wanted)
        if archive and suffix != ".ods":
            return [_read_xlsx_sheet(book, archive, name) for name in names]
        if archive and names and _ODS_FORMULA_WITHOUT_VALUE.search(archive.read("content.xml")):
            raise uncalculated_error(f"a cell of {path.name}")
        return [_read_sheet(book, name, merged=suffix == ".xls") for name in names]


def _chosen(book: CalamineWorkbook, wanted: str | Chooser | None) -> list[str]:
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if wanted is None:
        return [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    if callable(wanted):
        return [sheet.name for sheet in sheets if wanted(sheet.name)]
    names = [sheet.name for sheet in sheets if sheet.name.casefold().split() == wanted.casefold().split()]
    if not names:
        raise InputError(f"There is no sheet '{wanted}'. The sheets: {', '.join(book.sheet_names)}.")
    return names


def _read_sheet(book: CalamineWorkbook, name: str, merged: bool) -> Sheet:
    sheet = book.get_sheet_by_name(name, load_merged_cells=merged)
    last_row, last_column = sheet.end or (0, 0)
    check_size(last_row + 1, last_column + 1, name)
    rows = cast(list[list[object]], sheet.to_python(skip_empty_area=False, preserve_errors=True))
    for row in rows:
        if CellError in map(type, row):
            row[:] = [cell.value if isinstance(cell, CellError) else cell for cell in row]
    # A cell merged down a column, as a firm's name often is, belongs to each of its rows.
    for (top, left), (bottom, right) in sheet.merged_cell_ranges if merged else ():
        if left == right <= last_column:
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
    return Sheet(name, rows)


def _read_xlsx_sheet(book: CalamineWorkbook, archive: zipfile.ZipFile, name: str) -> Sheet:
    part, awaits_calculation = _find_part(archive, name)
    xml = archive.read(part) if part else b""
    _check_extent(xml, name)
    uncalculated = _uncalculated(xml, awaits_calculation)
    merged = b"mergeCell " in xml
    del xml
    sheet = _read_sheet(book, name, merged)
    if uncalculated:
        height, width = (max(places) + 1 for places in zip(*uncalculated, strict=True))
        sheet.rows.extend([] for _ in range(height - len(sheet.rows)))
        for cells in sheet.rows:
            cells.extend([""] * (width - len(cells)))
        for row, column in uncalculated:
            sheet.rows[row][column] = UNCALCULATED
    return sheet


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
    """The stated dimension counts cells that are only formatted, so it can acquit but not convict."""
    if stated := _DIMENSION.search(xml, 0, 5000):
        row, column = xl_cell_to_rowcol(stated[1].decode())
        if size_fits(row + 1, column + 1):
            return
    letters, last_row = {b"A"}, b"1"
    for cell in _FILLED_CELL.finditer(xml):
        letters.add(cell[1])
        last_row = cell[2]
    check_size(int(last_row), 1 + max(xl_cell_to_rowcol(f"{each.decode()}1")[1] for each in letters), name)


def _uncalculated(xml: bytes, awaits_calculation: bool) -> list[tuple[int, int]]:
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
