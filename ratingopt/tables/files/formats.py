"""From a file to sheets of cells."""

import gzip
import hashlib
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from xml.etree.ElementTree import ParseError

from python_calamine import CalamineError, PasswordError

from ratingopt.errors import InputError
from ratingopt.tables.files.frame_files import READERS, read_frame_file
from ratingopt.tables.files.sheet import LIMIT, Sheet, check_bytes
from ratingopt.tables.files.text_files import TEXT_FILES, read_text_file
from ratingopt.tables.files.workbooks import FORMATS, Chooser, read_workbook

WORKBOOKS = tuple(FORMATS)
DAMAGE = (
    CalamineError,
    zipfile.BadZipFile,
    gzip.BadGzipFile,
    zlib.error,
    ParseError,
    EOFError,
    NotImplementedError,
    UnicodeError,
)


def read_sheets(path: Path, sheet: str | Chooser | None, encoding: str | None) -> list[Sheet]:
    """The sheet of that name, those that a function picks by name, or all, with hidden ones left empty."""
    suffix = path.suffix.lower()
    with _one_line_errors(path):
        if not path.is_file():
            raise InputError(f"There is no file {path}.")
        if suffix not in (*WORKBOOKS, *TEXT_FILES, *READERS, ".zip", ".gz"):
            raise InputError(f"{path.name} is not a type of file that can be read. Save it as .xlsx or .csv.")
        if not path.stat().st_size:
            raise InputError(f"{path.name} is empty.")
        check_bytes(path.stat().st_size, path.name)
        if suffix in READERS:
            return [read_frame_file(path, encoding)]
        return read_workbook(path, sheet) if suffix in WORKBOOKS else [read_text_file(path, encoding)]


def sha256_of(path: Path) -> str:
    """Return the SHA-256 hash of the file at `path`, in hexadecimal."""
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
        if str(error).startswith("Cell limit"):  # calamine's own, for .ods
            raise InputError(f"{path.name} has a sheet that is too large. {LIMIT}") from error
        raise InputError(damaged) from error
    except OSError as error:
        remedy = " If it is open in Excel, close it." * isinstance(error, PermissionError)
        raise InputError(f"{path} cannot be opened: {error.strerror or error}.{remedy}") from error
    except BaseException as error:
        # calamine panics on some damaged files, and the class of that exception cannot be imported.
        if type(error).__name__ == "PanicException":
            raise InputError(damaged) from error
        raise
