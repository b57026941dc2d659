"""Finished cells on disk, a line of JSON to each, so that a sweep can go on where it stopped."""

import hashlib
import json
import os
from collections import defaultdict
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path

from ratingopt import __version__
from ratingopt.errors import RatingOptError
from ratingopt.settings import Settings
from ratingopt.sweep.outcome import CellResult

VERSION = 1


class Journal:
    """The finished cells in the file at `path`, for the table whose hash is `table_hash`.

    Lines are only ever added. One from another table, other settings or another release never matches.
    """

    def __init__(self, path: Path, table_hash: str) -> None:
        self._path, self._table_hash = path, table_hash
        self._entries: dict[str, list[tuple[float, CellResult]]] = defaultdict(list)
        for line in path.read_bytes().splitlines() if path.exists() else []:
            with suppress(ValueError, KeyError, TypeError):  # a kill may have cut it short
                entry = json.loads(line)
                if entry["format"] == VERSION:
                    outcome = CellResult(**entry["outcome"])
                    outcome = replace(
                        outcome, variables=tuple(outcome.variables), auc_folds=tuple(outcome.auc_folds)
                    )
                    self._entries[entry["key"]].append((float(entry["time_limit"]), outcome))

    def find(self, settings: Settings) -> CellResult | None:
        """Return a stored outcome for `settings` that also holds under their time limit, or None."""
        for limit, outcome in self._entries[self._key(settings)]:
            in_time = outcome.status != "time_limit" and (outcome.fit_seconds or 0) < settings.time_limit
            if settings.method == "ha" or limit == settings.time_limit or in_time:
                return outcome
        return None

    def add(self, settings: Settings, outcome: CellResult) -> None:
        """Append the `outcome` of the cell with `settings` to the file, and flush it to disk."""
        entry = {
            "format": VERSION,
            "key": self._key(settings),
            "time_limit": settings.time_limit,
            "outcome": asdict(outcome),
        }
        try:
            with self._path.open("ab") as file:
                file.write(b"\n" + json.dumps(entry).encode())  # clear of a line that was cut short
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise RatingOptError(f"{self._path} could not be written: {error.strerror}.") from error

    def _key(self, settings: Settings) -> str:
        """Return a key made of every setting, so that none is forgotten. `find` judges the time limit."""
        described = [__version__, self._table_hash, asdict(settings) | {"time_limit": None}]
        return hashlib.sha256(json.dumps(described, default=repr).encode()).hexdigest()
