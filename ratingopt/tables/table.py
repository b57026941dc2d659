"""Finding the table in a file, and its columns by name."""

from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from pathlib import Path

from xlsxwriter.utility import xl_col_to_name

from ratingopt.errors import InputError
from ratingopt.settings import Settings
from ratingopt.tables.body import filled_height, read_body
from ratingopt.tables.cells import name_key, nearest
from ratingopt.tables.column import Check, Column
from ratingopt.tables.files import read_sheets
from ratingopt.tables.header import Header, find_header
from ratingopt.tables.setup_sheets import is_setup_sheet
from ratingopt.tables.sheet import UNCALCULATED, Sheet, uncalculated_error


@dataclass(frozen=True)
class Table:
    source: str
    columns: list[Column]
    separator: str  # of a text file
    checks: list[Check]

    def matches(self, name: str) -> list[Column]:
        """The columns of that name or, failing any, of that name but for case and spacing."""
        key = name_key(name)
        return (
            [column for column in self.columns if column.name == name]
            or [column for column in self.columns if name_key(column.name) == key]
            or [column for column in self.columns if name_key(column.heading) == key]
        )

    def column(self, name: str, option: str) -> Column:
        matches = self.matches(name)
        if len(matches) == 1:
            return matches[0]
        if matches:
            raise InputError(f"{option} '{name}' matches several columns: {quoted(matches)}.")
        closest = nearest(name, [column.name for column in self.columns])
        raise InputError(f"{option} '{name}' matches no column. The nearest name is '{closest}'.")


def quoted(columns: Collection[Column]) -> str:
    return ", ".join(f"'{column.name}'" for column in columns)


def read_table(
    path: Path, settings: Settings, suits: Callable[[Table], bool], expected: Collection[str] = ()
) -> Table:
    """Of several sheets, the data is on the one that `suits` the caller. `expected` are known headings."""
    sheets = read_sheets(path, settings.sheet, settings.encoding)
    found = [
        (sheet, header)
        for sheet in sheets
        if not is_setup_sheet(sheet) and (header := find_header(sheet, expected))
    ]
    if len(found) == 1:
        return _table(path, *found[0], expected)
    if not found:
        raise InputError(f"{path.name} holds no table: a row of headings with rows of numbers under it.")

    tables, refusals = {}, {}
    for sheet, header in found:
        try:
            tables[sheet.name] = _table(path, sheet, header, expected)
        except InputError as refusal:
            refusals[sheet.name] = refusal
    numbers = {sheet.name: len(header.numeric) for sheet, header in found}
    # A sheet that could not be read may be the data, so it stays in the running.
    suited = [name for name in numbers if name in refusals or suits(tables[name])] or list(numbers)
    # A key to the ratings, or a count of them, has a column or two of numbers.
    names = [
        name for name in suited if numbers[name] > 2 or numbers[name] == max(map(numbers.__getitem__, suited))
    ]
    if len(names) > 1:
        raise InputError(
            f"Several sheets hold a table: {', '.join(map(repr, names))}. Choose one with --sheet."
        )
    if names[0] in refusals:
        raise refusals[names[0]]
    table, others = tables[names[0]], [name for name in numbers if name != names[0]]
    passed = Check(
        ", ".join(others), "", "A table on another sheet", "Not read; --sheet chooses", len(others), True
    )
    return replace(table, checks=[passed, *table.checks])


def _table(path: Path, sheet: Sheet, header: Header, expected: Collection[str]) -> Table:
    if UNCALCULATED in (names := sheet.row(header.row)):
        raise uncalculated_error(f"cell {xl_col_to_name(names.index(UNCALCULATED))}{header.row + 1}")
    unlabelled = {name_key(heading) for heading in header.headings if heading} <= set(map(name_key, expected))
    body = read_body(sheet, header, unlabelled)
    if not body.lines:
        raise InputError(f"{path.name} has headings in row {header.row + 1}, but no rows under them.")
    repeats, everywhere = Counter(header.headings[: body.width]), Counter(header.headings)
    checks = [Check(f"row {header.row + 1}", "", "The header", "Gives the columns their names"), *body.checks]
    if sheet.encoding:
        form = f"Text in {sheet.encoding}, with {sheet.separator!r} between cells"
        checks.insert(0, Check("the file", "", form, "If letters look wrong, give --encoding"))

    columns = []
    for place, (heading, cells) in enumerate(zip(header.headings, body.columns, strict=False)):
        if heading or filled_height(cells):
            letter, aside = xl_col_to_name(place), place >= body.width
            unique = heading and (everywhere if aside else repeats)[heading] == 1
            name = heading if unique else f"{heading} (column {letter})".strip()
            columns.append(Column(name, heading, letter, cells, body.lines, aside))
            if heading and not unique and not aside:
                checks.append(
                    Check(f"{letter}{header.row + 1}", name, "A repeated heading", "Its letter is added")
                )
    source = f"{path.name}, sheet {sheet.name}" if sheet.name else path.name
    return Table(source, columns, sheet.separator, checks)
