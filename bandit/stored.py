"""Writing and opening the versioned JSON documents in which policies and campaigns are saved."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from ratingopt.errors import InputError

Stored = TypeVar("Stored")
Document = dict[str, Any]


def dump(document: Document, kind: str, version: int, compact: bool = False) -> str:
    """Return `document` as JSON, headed by its `kind` and `version`, and without spaces if `compact`."""
    return json.dumps(
        {"format": kind, "version": version, **document},
        allow_nan=False,
        separators=(",", ":") if compact else None,
        default=lambda number: number.item(),  # NumPy's scalars
    )


def parse(text: str | bytes, kind: str, version: int, build: Callable[[Document], Stored]) -> Stored:
    """Build an object from a document of this `kind`, whose version may be up to `version`."""
    try:
        document = json.loads(text)
        if document["format"] != kind or not document["version"] >= 1:
            raise KeyError("format")
        if document["version"] <= version:
            return build(document)
    except (ValueError, LookupError, TypeError, OverflowError) as error:
        raise InputError(f"This is not a saved {kind}, or it is damaged.") from error
    raise InputError(f"The {kind} has format {document['version']}. Upgrade ratingopt to open it.")


def read(path: str | Path, from_json: Callable[[bytes], Stored]) -> Stored:
    """Apply `from_json` to a file, and name the file in any error."""
    try:
        return from_json(Path(path).read_bytes())
    except OSError as error:
        raise InputError(f"{path} cannot be opened: {error.strerror}.") from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
