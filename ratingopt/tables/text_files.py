"""Reading a CSV file, zipped or not."""

import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, filterfalse, islice
from pathlib import Path, PurePosixPath
from typing import IO

import chardet
from python_calamine import PasswordError

from ratingopt.errors import InputError
from ratingopt.tables.sheet import HEADER_SEARCH, MOST_ROWS, Sheet, check_bytes, check_size, size_fits

TEXT_FILES = (".csv", ".tsv", ".txt")
# Commas come last and lose ties, because they may be decimal commas.
SEPARATORS = "\t;|,"
# Those in which Excel saves.
ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp932", "cp949", "gb18030", "big5hkscs"),
    *(f"cp{page}" for page in range(1250, 1258)),
)
PIECE = 50_000_000  # bytes


def read_text_file(path: Path, encoding: str | None) -> Sheet:
    with path.open("rb") as file:
        content = _unzipped(file, path.name) if path.suffix.lower() == ".zip" else _read_within_limit(file)
    try:
        encoding = (
            encoding or chardet.detect(_lettered(content), include_encodings=ENCODINGS)["encoding"] or ""
        )
        height = sum(1 for _ in _lines(content, encoding))
    except (UnicodeError, LookupError) as error:
        raise InputError(f"{path.name} is not {encoding or 'readable'} text. Name its --encoding.") from error
    top = _lines(content, encoding).read(100_000)
    separator = max(SEPARATORS, key=lambda each: _commonest_width(top, each)[1])
    check_size(height, _commonest_width(top, separator)[0])
    # Strict, or a quote left open would swallow the rows after it.
    rows = _split(_lines(content, encoding), separator, strict=True)
    return Sheet.of("", rows, height, encoding, separator)


def _lettered(content: bytes) -> bytes:
    """The cells that say anything of the encoding. Among all the figures, a guess would overlook them."""
    lines = filterfalse(bytes.isascii, io.BytesIO(content))
    cells = filterfalse(bytes.isascii, chain.from_iterable(re.split(rb"[\t\r\n,;]", line) for line in lines))
    return b" ".join(islice(cells, 2000)) or content


def _unzipped(file: IO[bytes], name: str) -> bytes:
    with zipfile.ZipFile(file) as archive:
        paths = {member: PurePosixPath(member.filename) for member in archive.infolist()}
        # macOS packs a hidden twin beside each file.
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


def _read_within_limit(file: IO[bytes]) -> bytes:
    """A long file is refused before it is held in memory."""
    if len(first := file.read(PIECE)) < PIECE:
        return first
    lines = 0
    for piece in chain([first], iter(lambda: file.read(PIECE), b"")):
        lines += 0 if b"\0" in piece else piece.count(b"\n")  # in UTF-16, letters hold that byte too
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
