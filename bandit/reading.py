"""Users' tables, through ratingopt's reader: a classification table, or a log."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from xlsxwriter.utility import xl_col_to_name

from bandit.arrays import Floats, Indices
from ratingopt.dataset.column import Column
from ratingopt.dataset.column_spec import ColumnSpec
from ratingopt.errors import InputError
from ratingopt.runtime.cell_text import plain, text_of
from ratingopt.settings import Settings
from ratingopt.tables.files.formats import read_sheets
from ratingopt.tables.layout.table import Table, quoted, read_table
from ratingopt.tables.roles.kinds import holds_codes
from ratingopt.tables.values.dates import mostly_days
from ratingopt.tables.values.numbers import Numbers, read_numbers

USUAL_NAMES = {
    "--arm": ("arm", "action"),
    "--reward": ("reward", "click"),
    "--propensity": ("propensity", "propensity score", "pscore", "action prob", "probability", "prob"),
}
ANSWERS = {"yes": 1, "y": 1, "no": 0, "n": 0}
MOST_ARMS = 200
MOST_LABELS = 50  # of one column; the commonest get a feature each
FEWEST_ROWS = 5  # for a label to get one
MOST_VALUES = 100_000_000  # in all the contexts


@dataclass
class Contexts:
    values: Floats
    sources: list[str]  # each feature's column
    left_out: list[str]


@dataclass
class Source:
    table: Table
    numbers: dict[Column, Numbers]
    warnings: list[str]
    taken: list[Column] = field(default_factory=list)  # columns that have a role, and so are not context

    @classmethod
    def read(cls, path: Path, settings: Settings, has_header: bool, names: Sequence[str]) -> "Source":
        """`names` are headings that the table may have."""
        if has_header:
            table = read_table(path, settings, lambda each: any(map(each.matches, names)), names)
        else:
            table = _bare_table(path, settings)
        numbers = read_numbers(table.columns, settings.decimal, table.separator)
        return cls(table, numbers, [str(check) for check in table.checks if check.warns])

    def find(self, option: str, name: str | None) -> Column | None:
        """The column that the option names, or else the one with a usual name."""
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
        if column := self.find(option, name):
            return column
        raise InputError(f"Name a column with {option}. The first are {quoted(self.table.columns[:12])}.")

    def arms(self, column: Column) -> tuple[list[str], Indices]:
        """The arms' names, and each row's index among them."""
        read = self.numbers[column]
        labels = _labels(read)  # "None", the usual name of a control group, is one
        for index in np.flatnonzero(labels < 0)[:1]:
            raise InputError(f"{column.quote(index)} is blank. Every row needs one.")
        firsts = np.unique(labels, return_index=True)[1]
        if not 2 <= len(firsts) <= MOST_ARMS:
            raise InputError(
                f"Column '{column.name}' must hold from 2 to {MOST_ARMS} different values, one for each arm. "
                f"It holds {len(firsts):,}."
            )
        order = np.argsort(read.values[firsts], kind="stable")  # 2 before 10, and words last
        return [text_of(column.cells[index]) for index in firsts[order]], np.argsort(order)[labels]

    def rewards(self, column: Column) -> Indices:
        values = self.numbers[column].values.copy()
        for index in self.numbers[column].strays:
            values[index] = ANSWERS.get(plain(column.cells[index]), np.nan)
        for index in np.flatnonzero((values != 0) & (values != 1))[:1]:
            raise InputError(f"A reward must be 0 or 1, unlike {column.quote(index)}.")
        return values.astype(np.int64)

    def propensities(self, column: Column) -> Floats:
        values = self.numbers[column].as_variable()[0]
        for index in np.flatnonzero(~((values > 0) & (values <= 1)))[:1]:
            raise InputError(f"A propensity must be above 0 and at most 1, unlike {column.quote(index)}.")
        return values

    def contexts(self, exclude: Sequence[str]) -> Contexts:
        """Every column that has no other role, as numbers."""
        skipped = self.taken + [self.table.column(name, "--exclude") for name in exclude]
        rows = len(self.table.columns[0].lines)
        features: list[Floats] = []
        sources, left_out = [], []
        for column in self.table.columns:
            if column not in skipped and not column.aside:
                varied = [each for each in self._features(column) if each.min() < each.max()]
                features += varied
                sources += [column.name] * len(varied)
                left_out += [column.name] * (not varied)
            if rows * len(features) > MOST_VALUES:
                raise InputError(
                    f"The contexts pass {MOST_VALUES:,} values. Leave columns out with --exclude."
                )
        return Contexts(np.array(features, float).reshape(-1, rows).T.copy(), sources, left_out)

    def _features(self, column: Column) -> list[Floats]:
        read = self.numbers[column]
        column.require_calculated()
        if _holds_days(read):
            return []
        if read.is_text or not len(read.known) or holds_codes(read):
            labels = _labels(read) + 1  # a blank is a label too
            counts = np.bincount(labels)
            commonest = np.argsort(-counts, kind="stable")[
                : 1 if np.count_nonzero(counts) == 2 else MOST_LABELS
            ]
            return [labels == label for label in commonest if counts[label] >= FEWEST_ROWS]
        values, checks = read.as_variable()
        self.warnings += [str(check) for check in checks if check.warns]
        blank = np.isnan(values)
        return [np.where(blank, np.median(read.known), values), blank]


def _labels(read: Numbers) -> Indices:
    """A number for each cell's level, or -1 for a blank. 1 and 1.0 are one level."""
    cells = np.array(read.column.cells, object)
    exact = np.abs(read.values) < 1e15  # a float would lose the last digits of a longer code
    cells[exact] = read.values[exact]
    return ColumnSpec.of_text(cells.tolist()).text(cells).codes.astype(np.int64)


def _holds_days(read: Numbers) -> bool:
    """By the cells alone: a column headed Day or Month may well be context. A number must be as 20240331."""
    if not read.is_text and not (read.known > 1e7).all():
        return False
    return mostly_days(read.column)


def _bare_table(path: Path, settings: Settings) -> Table:
    """A table with no header, whose columns go by their letters."""
    sheets = [each for each in read_sheets(path, settings.sheet, settings.encoding) if not each.hidden]
    if len(sheets) != 1:
        raise InputError(f"{path.name} has {len(sheets)} sheets. Choose one with --sheet.")
    rows = {line: row for line, row in enumerate(sheets[0].rows, start=1) if any(map(text_of, row))}
    if all(len(row) == 1 for row in rows.values()):  # parted by spaces, as many public tables are
        rows = {line: list(text_of(row[0]).split()) for line, row in rows.items()}
    if not rows:
        raise InputError(f"{path.name} holds no table.")
    width = len(next(iter(rows.values())))
    for line, row in rows.items():
        if len(row) != width:
            raise InputError(f"Row {line} has {len(row)} cells, but the first row has {width}.")
    letters, lines = map(xl_col_to_name, range(width)), list(rows)
    grid = zip(letters, zip(*rows.values(), strict=True), strict=True)
    columns = [Column(letter, "column", letter, np.array(cells, object), lines) for letter, cells in grid]
    return Table(path.name, columns, sheets[0].separator, [])
