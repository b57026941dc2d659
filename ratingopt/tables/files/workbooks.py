"""Reading workbooks with calamine. What it does not tell comes from `xlsx.py`, `xls.py` and `ods.py`."""

import zipfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import cast

from python_calamine import CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from ratingopt.dataset.column import UNCALCULATED
from ratingopt.errors import InputError
from ratingopt.tables.files import ods, xls, xlsx
from ratingopt.tables.files.sheet import Extras, Sheet, check_bytes, check_size

Chooser = Callable[[str], bool]

FORMATS = {".xlsx": xlsx, ".xlsm": xlsx, ".xls": xls, ".ods": ods}


def read_workbook(path: Path, wanted: str | Chooser | None) -> list[Sheet]:
    """Return the sheets of the workbook at `path` that are `wanted`.

    That is a sheet's name, a function that picks names, or None for all, with hidden ones left empty.
    """
    kind = FORMATS[path.suffix.lower()]
    with path.open("rb") as file:
        # An .xls file may hold a zipped theme. A workbook with a password is not zipped.
        if kind is not xls and zipfile.is_zipfile(file):
            check_bytes(sum(member.file_size for member in zipfile.ZipFile(file).infolist()), path.name)
    with CalamineWorkbook.from_path(path) as book:
        names = _chosen(book, wanted)
        sheets = [_read_sheet(book, name, kind.read_extras(path, name)) for name in names]
        hidden = [each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Hidden]
    return sheets + [replace(Sheet.of(name, [], 0), hidden=True) for name in hidden if wanted is None]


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


def _read_sheet(book: CalamineWorkbook, name: str, extras: Extras) -> Sheet:
    sheet = book.get_sheet_by_name(name, load_merged_cells=extras.merged is None)
    # calamine ends a sheet at its last value, and so before a formula that has none.
    indices = [sheet.end or (-1, -1), *extras.uncalculated]
    height, width = (max(each) + 1 for each in zip(*indices, strict=True))
    check_size(height, width, name)
    rows = cast(list[list[object]], sheet.to_python(skip_empty_area=False, preserve_errors=True))
    rows += ([] for _ in range(height - len(rows)))
    for cells in rows:
        cells += [""] * (width - len(cells))
        if CellError in map(type, cells):
            cells[:] = [cell.value if isinstance(cell, CellError) else cell for cell in cells]
    for row, column in extras.uncalculated:
        rows[row][column] = UNCALCULATED
    # A cell merged down a column, as a firm's name often is, belongs to each of its rows.
    for (top, left), (bottom, right) in sheet.merged_cell_ranges if extras.merged is None else extras.merged:
        if left == right < width:
            for cells in rows[top + 1 : bottom + 1]:
                cells[left] = rows[top][left]
    return Sheet.of(name, rows, height)
