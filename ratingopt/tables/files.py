"""From a file to rows of cells."""

import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import charset_normalizer
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from ratingopt.errors import InputError

Rows = Sequence[Sequence[object]]

MOST_ROWS = 1_000_000
MOST_COLUMNS = 1_000
HEADER_SEARCH = 200  # rows

WORKBOOKS = (".xlsx", ".xlsm")
TEXT_FILES = (".csv", ".tsv", ".txt")
# Commas come last and lose ties, because they may be decimal commas.
SEPARATORS = "\t;|,"
# A formula with no stored value. One that gave empty text is marked t="str".
UNCALCULATED = re.compile(rb"(?:</f>|<f [^>]*/>)\s*(?:<v\s*/>|<v></v>|</c>)")


@dataclass(frozen=True)
class Sheet:
    name: str
    rows: Rows  # from the first row and column of the file, so that places are addresses
    uncalculated: tuple[tuple[int, int], ...] = ()  # (row, column) of formulas with no value


def read_sheets(path: Path, sheet: str | None, encoding: str | None) -> list[Sheet]:
    """The named sheet, or every visible one. A text file is one sheet with no name."""
    suffix = path.suffix.lower()
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    if suffix not in WORKBOOKS + TEXT_FILES:
        raise InputError(f"{path.name} is not a type of file that can be read. Save it as .xlsx or .csv.")
    try:
        if suffix in WORKBOOKS:
            return _read_workbook(path, sheet)
        return [Sheet("", _split(_decode(path, encoding)))]
    except OSError as error:
        raise InputError(f"{path} cannot be opened: {error.strerror or error}.") from error
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"{path.name} is damaged, password-protected or not a workbook.") from error
    except csv.Error as error:
        raise InputError(f"{path.name} is not a readable table ({error}). Is a quote left open?") from error


def _decode(path: Path, encoding: str | None) -> str:
    found = charset_normalizer.from_bytes(path.read_bytes(), cp_isolation=[encoding] if encoding else None)
    if not found:
        raise InputError(f"{path.name} is not {encoding or 'readable'} text. Name its --encoding.")
    return str(found.best())


def _split(text: str) -> Rows:
    def rows(source: str, separator: str, strict: bool) -> Iterator[list[str]]:
        lines = io.StringIO(source, newline="")
        return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)

    def commonest_width(separator: str) -> tuple[int, int]:
        """The width that most of the first rows split into, and how many do."""
        first_rows = islice(rows(text[:100_000], separator, False), HEADER_SEARCH)
        widths = Counter(len(row) for row in first_rows if len(row) > 1)
        return widths.most_common(1)[0] if widths else (1, 0)

    separator = max(SEPARATORS, key=lambda each: commonest_width(each)[1])
    _check_size(text.count("\n"), commonest_width(separator)[0])
    # Strict, or a quote left open would swallow the rows after it.
    return list(rows(text, separator, True))


def _read_workbook(path: Path, wanted: str | None) -> list[Sheet]:
    with CalamineWorkbook.from_path(path) as book:
        sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        if wanted is None:
            names = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
        else:
            names = [sheet.name for sheet in sheets if sheet.name.casefold() == wanted.casefold()]
            if not names:
                raise InputError(f"There is no sheet '{wanted}'. The sheets: {', '.join(book.sheet_names)}.")
        grids = [_cells(book.get_sheet_by_name(name, load_merged_cells=False)) for name in names]
    with zipfile.ZipFile(path) as archive:
        parts = (name for name in archive.namelist() if name.startswith("xl/worksheets/"))
        suspect = any(UNCALCULATED.search(archive.read(part)) for part in parts)
    return [
        Sheet(name, rows, _uncalculated(path, name) if suspect else ())
        for name, rows in zip(names, grids, strict=True)
    ]


def _cells(sheet: CalamineSheet) -> Rows:
    _check_size(sheet.height, sheet.width)
    return sheet.to_python(skip_empty_area=False)


def _check_size(rows: int, columns: int) -> None:
    if rows > MOST_ROWS + HEADER_SEARCH or columns > MOST_COLUMNS:
        raise InputError(
            f"The table has {rows:,} rows and {columns:,} columns. "
            f"The limit is {MOST_ROWS:,} by {MOST_COLUMNS:,}."
        )


def _uncalculated(path: Path, name: str) -> tuple[tuple[int, int], ...]:
    """calamine shows these cells as blanks. openpyxl tells them apart, but is ten times slower."""
    import openpyxl

    with path.open("rb") as first, path.open("rb") as second:
        formulas = openpyxl.load_workbook(first, read_only=True)[name]
        values = openpyxl.load_workbook(second, read_only=True, data_only=True)[name]
        return tuple(
            (row, column)
            for row, cells in enumerate(zip(formulas.iter_rows(), values.iter_rows(), strict=True))
            for column, (formula, stored) in enumerate(zip(*cells, strict=True))
            if formula.data_type == "f" and stored.value is None and stored.data_type != "str"
        )
