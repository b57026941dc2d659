"""A user's table, read by ratingopt's reader, and the roles of its columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bandit.arrays import Floats, Indices
from bandit.tables.encoding import FEWEST_ROWS, encode, features_of
from ratingopt.errors import InputError
from ratingopt.runtime.cell_text import csv_text, number, plain, text_of
from ratingopt.tables.plain import (
    Column,
    Numbers,
    Table,
    holds_codes,
    holds_days,
    levels_of,
    quoted,
    read_file,
    read_frame,
)

USUAL_NAMES = {
    "--arm": ("arm", "action"),
    "--reward": ("reward", "click"),
    "--propensity": ("propensity", "propensity score", "pscore", "action prob", "probability", "prob"),
}
ASSIGNMENT = "assignment"  # the column in which a campaign names each row that it assigns
ANSWERS = {"yes": 1, "y": 1, "no": 0, "n": 0, "pending": np.nan}
MOST_ARMS = 200
NUMBERS, LABELS = "numbers", "labels"  # the kinds of context column


@dataclass
class Contexts:
    """A table's contexts as numbers, with the column behind each feature and the columns left out."""

    values: Floats
    sources: list[str]  # each feature's column
    left_out: list[str]

    @classmethod
    def of(cls, frame: pd.DataFrame, candidates: Sequence[str]) -> "Contexts":
        """Return the encoded contexts of `frame`. Any of `candidates` with no feature is left out."""
        features = features_of(frame)
        sources = [feature.column for feature in features]
        return cls(encode(frame, features), sources, [name for name in candidates if name not in sources])


@dataclass
class Source:
    """A table with its columns read as numbers, its warnings, and the columns that have a role so far."""

    table: Table
    numbers: dict[Column, Numbers]
    warnings: list[str]
    taken: list[Column] = field(default_factory=list)  # columns that have a role, and so are not context

    @classmethod
    def read(cls, path: Path, names: Sequence[str], has_header: bool = True, **reading: Any) -> "Source":
        """Read the table at `path`, whose first row holds headings if `has_header`.

        `names` are headings that the table may have, and `reading` is as for `read_file`.
        """
        table, numbers = read_file(path, names, has_header, **reading)
        return cls(table, numbers, [str(check) for check in table.checks if check.warns])

    @classmethod
    def of_frame(cls, frame: pd.DataFrame) -> "Source":
        """Return the DataFrame `frame` as a source."""
        return cls(*read_frame(frame), [])

    @property
    def rows(self) -> int:
        """The number of rows in the table."""
        return len(self.table.columns[0].lines)

    def find(self, option: str, name: str | None) -> Column | None:
        """Take and return the column `name` for the role `option`, or else one with a usual name, or None."""
        if name is None:
            found = [each for usual in USUAL_NAMES[option] for each in self.table.matches(usual)]
            found = [column for column in found if column not in self.taken]
            if len(found) > 1:
                raise InputError(f"Say which of {quoted(found)} is meant, with {option}.")
        else:
            found = [self.table.column(name, option)]
            if found[0] in self.taken:
                raise InputError(f"{option} '{name}' already has another role.")
        for column in found:
            column.require_calculated()
        self.taken += found
        return found[0] if found else None

    def require(self, option: str, name: str | None) -> Column:
        """Return the column that `find` gives for `option` and `name`, or raise InputError."""
        if column := self.find(option, name):
            return column
        raise InputError(f"Name a column with {option}. The first are {quoted(self.table.columns[:12])}.")

    def arm_names(self, column: Column) -> list[str]:
        """Return each row's arm in `column`, spelt as it first is.

        "None", the usual name of a control group, is an arm.
        """
        keys = self.labels(column)
        for index in np.flatnonzero(keys == "")[:1]:
            raise InputError(f"{column.quote(index)} is blank. Every row needs one.")
        codes = pd.factorize(keys)[0]
        names = [text_of(column.array[index]) for index in np.unique(codes, return_index=True)[1]]
        return [names[code] for code in codes.tolist()]

    def arms(self, column: Column) -> tuple[list[str], Indices]:
        """Return the names of the arms in `column`, and each row's index among them."""
        codes, names = pd.factorize(np.array(self.arm_names(column), object))
        check_arm_count(len(names), f"Column '{column.name}'")
        values = self.numbers[column].values[np.unique(codes, return_index=True)[1]]
        order = np.lexsort((np.array(list(map(label_key, names))), values))  # 2 before 10, and words last
        return names[order].tolist(), np.argsort(order)[codes]

    def rewards(self, column: Column) -> Floats:
        """Return the rewards in `column` as 0 or 1, with NaN for one that is pending."""
        read = self.numbers[column]
        values = read.values.copy()
        for index in [*read.strays, *read.blanks]:
            text = plain(column.array[index])
            values[index] = ANSWERS.get(
                text, np.nan if text in ("", "na", "n/a", "nan", "null", "#n/a") else -1
            )
        for index in np.flatnonzero((values != 0) & (values != 1) & ~np.isnan(values))[:1]:
            raise InputError(f"A reward must be 0 or 1, or blank if pending, unlike {column.quote(index)}.")
        return values

    def propensities(self, column: Column) -> Floats:
        """Return the propensities in `column`, each of which must be above 0 and at most 1."""
        values = self.numbers[column].as_variable()[0]
        for index in np.flatnonzero(~((values > 0) & (values <= 1)))[:1]:
            raise InputError(f"A propensity must be above 0 and at most 1, unlike {column.quote(index)}.")
        return values

    def labels(self, column: Column) -> Any:
        """Return the `label_key` of each cell of `column`, or "" for a blank."""
        levels = levels_of(self.numbers[column])
        return np.array([*map(label_key, levels.categories), ""], object)[levels.codes]

    def candidates(self, exclude: Sequence[str]) -> list[Column]:
        """Return the columns that have no role and are not in `exclude`."""
        skipped = self.taken + [self.table.column(name, "--exclude") for name in exclude]
        return [column for column in self.table.columns if column not in skipped and not column.aside]

    def kinds(self, exclude: Sequence[str]) -> dict[str, str]:
        """Return whether each context column that is not in `exclude` holds NUMBERS or LABELS.

        Dates, identifiers and blank columns are left out.
        """
        kinds = {}
        for column in self.candidates(exclude):
            read = self.numbers[column]
            column.require_calculated()
            if len(read.blanks) == self.rows or holds_days(read):
                continue
            if not (read.is_text or not len(read.known) or holds_codes(read)):
                kinds[column.name] = NUMBERS
            elif not _identifies_rows(column):
                kinds[column.name] = LABELS
        return kinds

    def frame(self, kinds: Mapping[str, str]) -> pd.DataFrame:
        """Return the context columns in `kinds`, with NaN for a blank number and "" for a blank label."""
        columns = {}
        for name, kind in kinds.items():
            column = self.context_column(name)
            read = self.numbers[column]
            if kind == LABELS:
                columns[name] = self.labels(column)
            elif read.is_text:
                raise InputError(f"Earlier tables had numbers, unlike {column.quote(read.strays[0])}.")
            else:
                columns[name], checks = read.as_variable()
                self.warnings += [str(check) for check in checks if check.warns]
        return pd.DataFrame(columns, index=range(self.rows))

    def context_column(self, name: str) -> Column:
        """Return the context column `name`, even under a CSV's guarding mark, or raise InputError."""
        guarded = csv_text(name)
        if not (self.table.matches(name) or self.table.matches(guarded)):
            raise InputError(f"{self.table.source} has no column '{name}', which is part of the context.")
        return self.table.column(name if self.table.matches(name) else guarded, "The context's")

    def contexts(self, exclude: Sequence[str]) -> Contexts:
        """Return as numbers every column that has no other role and is not in `exclude`."""
        return Contexts.of(self.frame(self.kinds(exclude)), [each.name for each in self.candidates(exclude)])


def label_key(cell: object) -> str:
    """Return a key for the label in `cell`.

    It is the same however the label is cased or spaced, as 10% or 0.1, and with a CSV's guarding mark.
    """
    text = plain(cell).removeprefix("'")
    value = number(text, "point")
    return text_of(value) if value is not None and abs(value) < 1e15 else text.removesuffix(".") or text


def check_arm_count(count: int, holder: str) -> None:
    """Raise InputError, naming the `holder` of the arms, unless `count` is from 2 to `MOST_ARMS`."""
    if not 2 <= count <= MOST_ARMS:
        raise InputError(
            f"{holder} must hold from 2 to {MOST_ARMS} different values, one for each arm. "
            f"It holds {count:,}."
        )


def _identifies_rows(column: Column) -> bool:
    """Most rows have a label of their own, and no label is common enough to learn from."""
    counts = pd.Series(column.array, dtype=object).value_counts()
    commonest = max((count for cell, count in counts.head(5).items() if text_of(cell)), default=0)
    return commonest < FEWEST_ROWS and len(counts) > max(len(column.array) / 2, 2 * FEWEST_ROWS)
