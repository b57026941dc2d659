"""Finding the table in a file, and its columns by name."""

from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from pathlib import Path

from xlsxwriter.utility import xl_col_to_name

from ratingopt.dataset.column import UNCALCULATED, Check, Column, uncalculated_error
from ratingopt.errors import InputError
from ratingopt.runtime.cell_text import name_key, nearest
from ratingopt.settings import Settings
from ratingopt.tables.files.formats import read_sheets
from ratingopt.tables.files.sheet import HEADER_SEARCH, Sheet
from ratingopt.tables.layout.body import filled_height, read_body
from ratingopt.tables.layout.header import Header, find_header
from ratingopt.tables.template.reading import is_setup_sheet


@dataclass(frozen=True)
class Table:
    """A table's named columns, with its source and the checks made in finding it."""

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
        """Return the one column that matches `name`, or raise an InputError that names the `option`."""
        matches = self.matches(name)
        if len(matches) == 1:
            return matches[0]
        if matches:
            raise InputError(f"{option} '{name}' matches several columns: {quoted(matches)}.")
        closest = nearest(name, [column.name for column in self.columns])
        remedy = " If its letters are wrong, give --encoding." * bool(self.separator and not name.isascii())
        raise InputError(f"{option} '{name}' matches no column. The nearest name is '{closest}'.{remedy}")


def quoted(columns: Collection[Column]) -> str:
    """Return the names of `columns` in quotes, with commas between them."""
    return ", ".join(f"'{column.name}'" for column in columns)


def read_table(
    path: Path, settings: Settings, suits: Callable[[Table], bool], expected: Collection[str] = ()
) -> Table:
    """Find and return the table in the file at `path`, read under `settings`.

    Of several sheets, the data is on the one that `suits` the caller. `expected` are known headings.
    """
    sheets = [
        each for each in read_sheets(path, settings.sheet, settings.encoding) if not is_setup_sheet(each)
    ]
    found = [(sheet, header) for sheet in sheets if (header := find_header(sheet, expected))]
    if not found:
        hidden = "".join(
            f" Sheet {each.name!r} is hidden; --sheet reads it." for each in sheets if each.hidden
        )
        raise InputError(
            f"{path.name} holds no table: a row of headings with rows of numbers under it.{hidden}"
        )
    chosen, table = (
        (found[0][0].name, _table(path, *found[0], expected))
        if len(found) == 1
        else _choose(path, found, suits, expected)
    )
    headed, checks = [sheet.name for sheet, _ in found], []
    for sheet in (each for each in sheets if each.name != chosen):
        figures = _figures_at_top(sheet)
        if sheet.name not in headed and figures > max(_figures_at_top(each) for each, _ in found):
            raise InputError(
                f"Sheet {sheet.name!r} has more figures than sheet {chosen!r}, but its headings are blank or "
                f"missing. Give its columns headings, or choose with --sheet."
            )
        if sheet.hidden or sheet.columns:
            kind = "A hidden sheet" if sheet.hidden else "Another sheet"
            kind = "A table on another sheet" if sheet.name in headed else kind
            warns = sheet.hidden or sheet.name in headed or figures > HEADER_SEARCH / 10
            checks.append(Check(sheet.name, "", kind, "Not read; --sheet chooses", warns=warns))
    return replace(table, checks=[*checks, *table.checks])


def _figures_at_top(sheet: Sheet) -> int:
    return sum(isinstance(cell, float) for row in sheet.top(HEADER_SEARCH) for cell in row)


def _choose(
    path: Path, found: list[tuple[Sheet, Header]], suits: Callable[[Table], bool], expected: Collection[str]
) -> tuple[str, Table]:
    """The name of the sheet that holds the data, and its table."""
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
    return names[0], tables[names[0]]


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
        doubtful = not sheet.encoding.lower().startswith(("utf", "ascii"))
        checks.insert(
            0, Check("the file", "", form, "If letters look wrong, give --encoding", warns=doubtful)
        )

    columns = []
    for index, (heading, cells) in enumerate(zip(header.headings, body.columns, strict=False)):
        if heading or filled_height(cells):
            letter, aside = xl_col_to_name(index), index >= body.width
            unique = heading and (everywhere if aside else repeats)[heading] == 1
            name = heading if unique else f"{heading} (column {letter})".strip()
            columns.append(Column(name, heading, letter, cells, body.lines, aside))
            if heading and not unique and not aside:
                checks.append(
                    Check(f"{letter}{header.row + 1}", name, "A repeated heading", "Its letter is added")
                )
    source = f"{path.name}, sheet {sheet.name}" if sheet.name else path.name
    return Table(source, columns, sheet.separator, checks)
