"""What calamine does not tell of an .xls sheet: the formulas that were never calculated.

A formula must have a value in this format, so programs that cannot calculate store a blank or a zero.
"""

import struct
from collections.abc import Iterator
from pathlib import Path

from ratingopt.tables.files.sheet import Extras

# Kinds of record. Excel and LibreOffice both write _CALCULATED_BY.
_FORMULA, _END, _SHEET, _CALCULATED_BY = 0x06, 0x0A, 0x85, 0x1C1
_PLACEHOLDERS = (bytes(8), b"\x03\0\0\0\0\0\xff\xff")


def read_extras(path: Path, name: str) -> Extras:
    """Return the uncalculated formulas of sheet `name` in the .xls file at `path`."""
    import olefile

    with olefile.OleFileIO(path) as file:
        # Excel 95 and earlier have a stream of another name.
        stream = file.openstream("Workbook").read() if file.exists("Workbook") else b""
    about = list(_records(stream, 0))
    starts = [
        int.from_bytes(data[:4], "little") for kind, data in about if kind == _SHEET and _name(data) == name
    ]
    if not starts or _CALCULATED_BY in dict(about):
        return Extras([])
    formulas = [data for kind, data in _records(stream, starts[0]) if kind == _FORMULA]
    if any(data[6:14] not in _PLACEHOLDERS for data in formulas):
        return Extras([])
    return Extras([struct.unpack_from("<HH", data) for data in formulas])


def _records(stream: bytes, index: int) -> Iterator[tuple[int, bytes]]:
    while index + 4 <= len(stream):
        kind, size = struct.unpack_from("<HH", stream, index)
        if kind == _END:
            return
        yield kind, stream[index + 4 : index + 4 + size]
        index += 4 + size


def _name(sheet: bytes) -> str:
    return sheet[8:].decode("utf-16-le" if sheet[7] & 1 else "latin-1")
