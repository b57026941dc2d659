"""Writing files so that nothing is lost and nothing is left half-written."""

import glob
import os
import secrets
import time
import zipfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from xml.etree import ElementTree

from ratingopt.errors import InputError, RatingOptError
from ratingopt.runtime.folders import try_writing_in

STALE_SECONDS = 600  # a younger part may belong to a run that is still writing


def check_outputs(outputs: Sequence[Path], *sources: Path) -> None:
    """Raise InputError if one of the `outputs` cannot be written, is repeated, or is among the `sources`.

    This finds a bad path before the fit, and not after it.
    """
    if len({path.resolve() for path in outputs}) < len(outputs):
        raise InputError("The report and the model need different paths.")
    for path in outputs:
        try:
            if path.exists() and any(source.exists() and path.samefile(source) for source in sources):
                raise InputError(f"{path} is the input, which is never changed. Choose another path.")
            if path.exists() and not path.is_file():
                raise InputError(f"{path} is not an ordinary file. Choose another path.")
            if path.exists() and not os.access(path, os.W_OK):
                raise InputError(f"{path} is read-only. Choose another path.")
            try_writing_in(path.resolve().parent)
        except OSError as error:
            raise InputError(f"{path} cannot be written: {error.strerror}.") from error


def report_path(source: Path, given: Path | None, ending: str) -> Path:
    """Return the report's path: the one `given`, or else one beside `source` whose name has this `ending`.

    The source must exist.
    """
    if not source.is_file():
        raise InputError(f"There is no file {source}.")
    return workbook_path(given or source.with_name(f"{source.stem}-{ending}.xlsx"))


def workbook_path(report: Path) -> Path:
    """Return the path `report`, or raise InputError if it does not end in .xlsx."""
    if report.suffix.lower() != ".xlsx":
        raise InputError(f"The report is a workbook, so -o must end in .xlsx, unlike {report}.")
    return report


def check_new_workbook(path: Path, what: str) -> None:
    """Raise InputError unless `path` is a new .xlsx file that can be written.

    `what` names the workbook in the message.
    """
    if path.suffix.lower() != ".xlsx":
        raise InputError(f"The {what} is a workbook, so its name must end in .xlsx, unlike {path}.")
    check_outputs([path])
    if path.exists():
        raise InputError(f"{path} exists and may hold your work. Choose another name, or delete it first.")


def sheet_names(path: Path) -> list[str | None]:
    """Return the names of the sheets in the .xlsx file at `path`, or none if it is no such file."""
    with (
        suppress(OSError, KeyError, zipfile.BadZipFile, ElementTree.ParseError),
        zipfile.ZipFile(path) as book,
    ):
        sheets = ElementTree.fromstring(book.read("xl/workbook.xml"))
        return [sheet.get("name") for sheet in sheets.iterfind("{*}sheets/{*}sheet")]
    return []


def check_replaceable_report(path: Path) -> None:
    """Refuse a workbook at `path` that is no earlier report, since every report has a run record."""
    if (names := sheet_names(path)) and "Run record" not in names:
        raise InputError(f"{path} is not an earlier report, and may hold your work. Choose another name.")


def write_outputs(contents: Mapping[Path, bytes]) -> None:
    """Write each of the `contents` to its path. All are complete on disk before any takes its name."""
    targets = {path.resolve(): content for path, content in contents.items()}
    drafts = {path: path.with_stem(f"{path.stem}-{secrets.token_hex(3)}") for path in targets}
    partial = {path: draft.with_name(f".{draft.name}.part") for path, draft in drafts.items()}
    try:
        for path, content in targets.items():
            _clear_parts_left_by_kills(path)
            with partial[path].open("xb") as file:
                if path.exists():
                    partial[path].chmod(path.stat().st_mode)  # a private report stays private
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
        locked = []
        for path in targets:
            try:
                partial[path].replace(path)
            except PermissionError:
                partial[path].replace(drafts[path])
                locked.append(f"{path} is locked, perhaps by Excel. The new one is {drafts[path].name}.")
        if locked:
            raise RatingOptError(" ".join(locked))
    except OSError as error:
        raise RatingOptError(f"The results could not be written: {error.strerror}.") from error
    finally:
        for file_path in partial.values():
            with suppress(OSError):  # on Windows, a virus scanner may still hold it
                file_path.unlink()


def _clear_parts_left_by_kills(path: Path) -> None:
    pattern = f".{glob.escape(path.stem)}-{'[0-9a-f]' * 6}{glob.escape(path.suffix)}.part"
    with suppress(OSError):
        for part in path.parent.glob(pattern):
            if time.time() - part.stat().st_mtime > STALE_SECONDS:
                part.unlink()
