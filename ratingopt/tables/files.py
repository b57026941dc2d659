"""From a file to sheets of cells."""

import csv
import hashlib
import io
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import cast
from xml.etree.ElementTree import ParseError

import charset_normalizer
from python_calamine import CalamineError, PasswordError

from ratingopt.errors import InputError
from ratingopt.tables.sheet import HEADER_SEARCH, Sheet, check_bytes, check_size, read_within_limit
from ratingopt.tables.workbooks import Chooser, read_workbook

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
TEXT_FILES = (".csv", ".tsv", ".txt")
# Commas come last and lose ties, because they may be decimal commas.
SEPARATORS = "\t;|,"
DAMAGE = (
    CalamineError,
    zipfile.BadZipFile,
    zlib.error,
    ParseError,
    EOFError,
    NotImplementedError,
    UnicodeError,
)


def read_sheets(path: Path, sheet: str | Chooser | None, encoding: str | None) -> list[Sheet]:
    """The sheet of that name, those that a function picks by name, or every visible one."""
    suffix = path.suffix.lower()
    with _one_line_errors(path):
        if not path.is_file():
            raise InputError(f"There is no file {path}.")
        if suffix not in (*WORKBOOKS, *TEXT_FILES, ".zip"):
            raise InputError(f"{path.name} is not a type of file that can be read. Save it as .xlsx or .csv.")
        if not path.stat().st_size:
            raise InputError(f"{path.name} is empty.")
        check_bytes(path.stat().st_size, path.name)
        if suffix in WORKBOOKS:
            return read_workbook(path, sheet)
        if suffix == ".zip":
            return [_read_text(_unzipped(path), path.name, encoding)]
        with path.open("rb") as file:
            return [_read_text(read_within_limit(file), path.name, encoding)]


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def _one_line_errors(path: Path) -> Iterator[None]:
    damaged = f"{path.name} is damaged, or is not really a {path.suffix} file. Open it and save it afresh."
    try:
        yield
    except PasswordError as error:
        raise InputError(f"{path.name} is password-protected. Save a copy without the password.") from error
    except DAMAGE as error:
        raise InputError(damaged) from error
    except OSError as error:
        raise InputError(f"{path} cannot be opened: {error.strerror or error}.") from error
    except csv.Error as error:
        raise InputError(f"{path.name} is not a readable table ({error}). Is a quote left open?") from error
    except BaseException as error:
        # calamine panics on some damaged files, and the class of that exception cannot be imported.
        if type(error).__name__ == "PanicException":
            raise InputError(damaged) from error
        raise


def _unzipped(path: Path) -> bytes:
    with zipfile.ZipFile(path) as archive:
        names = {member: PurePosixPath(member.filename) for member in archive.infolist()}
        # macOS packs a hidden twin beside each file.
        tables = [
            each for each, name in names.items() if name.suffix.lower() in TEXT_FILES and name.name[0] != "."
        ]
        if len(tables) != 1:
            raise InputError(f"{path.name} holds {len(tables)} text tables, not one. Unpack the one to read.")
        if tables[0].flag_bits & 1:
            raise PasswordError
        check_bytes(tables[0].file_size, path.name)
        with archive.open(tables[0]) as file:
            return read_within_limit(file)


def _read_text(content: bytes, name: str, encoding: str | None) -> Sheet:
    try:
        encoding = encoding or charset_normalizer.detect(content, should_rename_legacy=True)["encoding"] or ""
        text = content.decode(encoding).removeprefix("\ufeff")
    except (UnicodeError, LookupError) as error:
        raise InputError(f"{name} is not {encoding or 'readable'} text. Name its --encoding.") from error

    def commonest_width(separator: str) -> tuple[int, int]:
        """The width that most of the first rows split into, and how many do."""
        first_rows = islice(_split(text[:100_000], separator, strict=False), HEADER_SEARCH)
        widths = Counter(len(row) for row in first_rows if len(row) > 1)
        return widths.most_common(1)[0] if widths else (1, 0)

    separator = max(SEPARATORS, key=lambda each: commonest_width(each)[1])
    check_size(max(text.count("\n"), text.count("\r")), commonest_width(separator)[0])
    # Strict, or a quote left open would swallow the rows after it.
    rows = cast(list[list[object]], list(_split(text, separator, strict=True)))
    return Sheet("", rows, encoding, separator)


def _split(text: str, separator: str, strict: bool) -> Iterator[list[str]]:
    lines = io.StringIO(text, newline="")
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
