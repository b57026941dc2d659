"""Reading a CSV file, packed or not."""

import csv
import gzip
import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path, PurePosixPath
from typing import IO

import chardet
from python_calamine import PasswordError

from ratingopt.dataset.column import sample_of
from ratingopt.errors import InputError
from ratingopt.runtime.cell_text import is_blank, number, text_of
from ratingopt.tables.files.sheet import HEADER_SEARCH, MOST_ROWS, Sheet, check_bytes, check_size, size_fits
from ratingopt.tables.values.decimals import MARKS

TEXT_FILES = (".csv", ".tsv", ".txt")
# Commas come last and lose ties, because they may be decimal commas.
SEPARATORS = "\t;|,"
# Those in which Excel saves.
ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp932", "cp949", "gb18030", "big5hkscs"),
    *(f"cp{page}" for page in (874, *range(1250, 1259))),
)
_SIGNED = re.compile(r"[-(]?(?P<sign>[^\x00-\x7f][^\d\s-]?) ?-?(?P<digits>\d[\d.,]*)[%)]?")
PIECE = 50_000_000  # bytes


def read_text_file(path: Path, encoding: str | None) -> Sheet:
    """Read the text file at `path`, packed or not, as a sheet.

    Its separator is detected, and so is its `encoding` if that is None.
    """
    with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
        content = _unzipped(file, path.name) if path.suffix.lower() == ".zip" else _read_within_limit(file)
    guessed = not encoding
    try:
        encoding = encoding or (
            chardet.detect(content, max_bytes=len(content) + 1, include_encodings=ENCODINGS)["encoding"] or ""
        )
        height = sum(1 for _ in _lines(content, encoding))
    except (UnicodeError, LookupError) as error:
        raise InputError(f"{path.name} is not {encoding or 'readable'} text. Name its --encoding.") from error
    top = _lines(content, encoding).read(100_000)
    separator = max(SEPARATORS, key=lambda each: _commonest_width(top, each)[1])
    check_size(height, _commonest_width(top, separator)[0])
    # Strict, or a quote left open would swallow the rows after it.
    rows = _split(_lines(content, encoding), separator, strict=True)
    sheet = Sheet.of("", rows, height, encoding, separator)
    if guessed and not encoding.lower().startswith(("utf", "ascii")):
        _refuse_garbled_signs(sheet, path.name)
    return sheet


def _refuse_garbled_signs(sheet: Sheet, name: str) -> None:
    """In the wrong encoding a currency or minus sign becomes letters, and its number would be lost."""
    for column in sheet.columns:
        cells = [text_of(cell) for cell in sample_of(column[1:], 2000) if not is_blank(cell)]
        others = [cell for cell in cells if all(number(cell, mark) is None for mark in MARKS)]
        signed = [found for cell in others if (found := _SIGNED.fullmatch(cell))]
        if not signed or len(others) - len(signed) > len(cells) / 10:
            continue
        # A word and a whole number in every cell is a name, as Bond 12 is.
        has_figures = len(others) < len(cells) or any(not found["digits"].isdecimal() for found in signed)
        if has_figures or len(signed[0]["sign"].encode(sheet.encoding)) == 1:
            raise InputError(
                f"{name} was taken for {sheet.encoding} text, in which '{signed[0][0]}' is no number. "
                "Name the file's --encoding, such as cp1252 or cp932."
            )


def _unzipped(file: IO[bytes] | gzip.GzipFile, name: str) -> bytes:
    with zipfile.ZipFile(file) as archive:
        paths = {member: PurePosixPath(member.filename) for member in archive.infolist()}
        # macOS packs a hidden file beside each file.
        tables = [
            each for each, path in paths.items() if path.suffix.lower() in TEXT_FILES and path.name[0] != "."
        ]
        if len(tables) != 1:
            raise InputError(f"{name} holds {len(tables)} text tables, not one. Unpack the one to read.")
        if tables[0].flag_bits & 1:
            raise PasswordError
        check_bytes(tables[0].file_size, name)
        with archive.open(tables[0]) as member:
            return _read_within_limit(member)


def _read_within_limit(file: IO[bytes] | gzip.GzipFile) -> bytes:
    """A long file is refused before it is held in memory."""
    if len(first := file.read(PIECE)) < PIECE:
        return first
    lines = size = 0
    for piece in chain([first], iter(lambda: file.read(PIECE), b"")):
        lines += 0 if b"\0" in piece else piece.count(b"\n")  # in UTF-16, letters hold that byte too
        check_bytes(size := size + len(piece), "The file")
        if not size_fits(lines, 1):
            raise InputError(f"The table has over {MOST_ROWS:,} rows, which is the limit.")
    file.seek(0)
    return file.read()


def _lines(content: bytes, encoding: str) -> IO[str]:
    text = io.TextIOWrapper(io.BytesIO(content), encoding, newline="")
    if text.read(1) != "\ufeff":  # which --encoding utf-8 leaves in
        text.seek(0)
    return text


def _commonest_width(top: str, separator: str) -> tuple[int, int]:
    """The width that most of the first rows split into, and how many do."""
    rows = islice(_split(io.StringIO(top, newline=""), separator, strict=False), HEADER_SEARCH)
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return widths.most_common(1)[0] if widths else (1, 0)


def _split(lines: Iterable[str], separator: str, strict: bool) -> Iterator[list[str]]:
    reader, line = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict), 0
    try:
        for row in reader:
            yield row
            line = reader.line_num
    except csv.Error as error:
        raise InputError(
            f"Line {line + 1} cannot be split into cells ({error}). Is a quote left open, or misplaced?"
        ) from error
