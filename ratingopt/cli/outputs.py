"""Which existing files a command may replace, and the command to suggest next."""

import csv
import zipfile
from contextlib import suppress
from pathlib import Path
from xml.etree import ElementTree

from ratingopt.errors import InputError
from ratingopt.runtime.writing import sheet_names


def check_replaceable_scores(path: Path) -> None:
    """Refuse an existing file at `path`, unless `score` wrote it and nobody has saved it since."""
    if not path.is_file() or not path.stat().st_size:
        return
    if not (_is_scores_text(path) if path.suffix.lower() == ".csv" else _is_scores_workbook(path)):
        raise InputError(f"{path} exists and may hold your work. Choose another -o, or delete it first.")


def check_replaceable_model(path: Path) -> None:
    """Refuse an existing file at `path`, unless it is an earlier model."""
    if path.is_file() and path.stat().st_size:
        with path.open("rb") as file:
            if b'"ratingopt model"' not in file.read(200):
                raise InputError(
                    f"{path} is not an earlier model, and may hold your work. Choose another name."
                )


def _is_scores_text(path: Path) -> bool:
    with suppress(OSError, UnicodeError, csv.Error), path.open(encoding="utf-8", newline="") as file:
        return file.read(1) == "\ufeff" and {"score", "Grade", "Reason 1"} <= set(next(csv.reader(file), ()))
    return False


def _is_scores_workbook(path: Path) -> bool:
    with (
        suppress(OSError, KeyError, zipfile.BadZipFile, ElementTree.ParseError),
        zipfile.ZipFile(path) as book,
    ):
        core, names = ElementTree.fromstring(book.read("docProps/core.xml")), sheet_names(path)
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
