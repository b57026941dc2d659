"""Which existing files a command may replace, and the command to suggest next."""

import csv
import zipfile
from contextlib import suppress
from pathlib import Path
from xml.etree import ElementTree

from ratingopt.errors import InputError


def check_replaceable_scores(path: Path) -> None:
    """Refuse an existing file at `path`, unless `score` wrote it and nobody has saved it since."""
    if not path.is_file() or not path.stat().st_size:
        return
    if not (_is_scores_text(path) if path.suffix.lower() == ".csv" else _is_scores_workbook(path)):
        raise InputError(f"{path} exists and may hold your work. Choose another -o, or delete it first.")


def _is_scores_text(path: Path) -> bool:
    with suppress(OSError, UnicodeError, csv.Error), path.open(encoding="utf-8", newline="") as file:
        return file.read(1) == "\ufeff" and {"score", "Grade", "Reason 1"} <= set(next(csv.reader(file), ()))
    return False


def _is_scores_workbook(path: Path) -> bool:
    with (
        suppress(OSError, KeyError, zipfile.BadZipFile, ElementTree.ParseError),
        zipfile.ZipFile(path) as book,
    ):
        sheets, core = (
            ElementTree.fromstring(book.read(each)) for each in ("xl/workbook.xml", "docProps/core.xml")
        )
        names = [sheet.get("name") for sheet in sheets.iterfind("{*}sheets/{*}sheet")]
        unsaved = core.findtext("{*}created") == core.findtext("{*}modified")
        return (
            unsaved
            and (names[:1] == ["Scores"] or names[:2] == ["Review", "Scores"])
            and "Drift" in names
            and "Data checks" in names
        )
    return False


def solve_command(path: Path) -> str:
    """Return the command that solves the table at `path`.

    Double quotes keep a path with spaces together in every shell.
    """
    return f'python -m ratingopt solve "{path}"' if " " in str(path) else f"python -m ratingopt solve {path}"
