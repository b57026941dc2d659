"""The input workbook: Data, Settings and Variables. `setup_sheets.py` reads the last two."""

import io
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from xlsxwriter import Workbook
from xlsxwriter.utility import xl_col_to_name
from xlsxwriter.worksheet import Worksheet

from ratingopt.settings import DESCRIPTIONS, Settings, shown_default
from ratingopt.tables import setup_sheets as setup
from ratingopt.tables.cells import name_key
from ratingopt.tables.column import Column
from ratingopt.tables.dataset import Dataset, dataset_from, find_table
from ratingopt.tables.ratings import GRADES
from ratingopt.tables.sheet import MOST_COLUMNS

EXAMPLE_HEADINGS = ("Firm", "Date", "Rating", "Operating margin", "Debt to assets", "Interest cover")
DATA_HINT = "One row for each firm and date. Type under these headings, or paste your own table over them."
NAVY = "#1F3864"
HEADING = {"bold": True, "font_color": "white", "bg_color": NAVY}
TEXT = {"num_format": "@"}  # or Excel makes a date of 1-10, and drops the zeros of 006840
INPUT = TEXT | {"bg_color": "#FFF9E5"}
NOTE_WIDTH = 72


def build_template(source: Path | None = None, settings: Settings | None = None) -> bytes:
    """Empty, or filled with the table in `source` and with the settings."""
    settings = settings or Settings()
    columns: dict[str, Sequence[object]] = dict.fromkeys(EXAMPLE_HEADINGS, ())
    reasons = {}
    if source:
        table = find_table(source, settings)
        dataset = dataset_from(source, table, settings)
        kept = [column for column in table.columns if not column.aside or column.name in dataset.ratios]
        columns = {column.name: _cells(column, dataset) for column in kept}
        settings = _with_roles_found(settings, dataset)
        reasons = {each.name: f"Left out: {reason}" for each, reason in dataset.left_out.items()}
    everywhere = tuple(codes for codes in settings.blank if "=" not in codes)
    output = io.BytesIO()
    # In memory, so that users' data reaches no temporary folder.
    with Workbook(output, {"in_memory": True, "default_date_format": "yyyy-mm-dd"}) as book:
        _write_data(book, columns)
        _write_settings(book, replace(settings, sheet=None, blank=everywhere))
        _write_variables(book, {name: reasons.get(name, "") for name in columns}, settings)
    return output.getvalue()


def _cells(column: Column, dataset: Dataset) -> list[object]:
    """A variable's figures become real numbers. Everything else stays as it was written."""
    column.require_calculated()
    if column.name not in dataset.ratios or dataset.readings[column.name].is_text:
        return column.cells
    values = dataset.ratios[column.name].to_numpy()
    cells, blank = values.astype(object), np.isnan(values)
    cells[blank] = column.array[blank]
    return list(cells)


def _with_roles_found(settings: Settings, dataset: Dataset) -> Settings:
    layout = dataset.layout
    return replace(settings, target=layout.target, id=layout.firm, date=layout.date)


def _write_data(book: Workbook, columns: Mapping[str, Sequence[object]]) -> None:
    sheet = _start(book, setup.DATA, list(columns), [max(14, min(30, len(name) + 4)) for name in columns])
    for row, cells in enumerate(zip(*columns.values(), strict=True), start=1):
        for column, cell in enumerate(cells):
            (sheet.write_number if type(cell) is float else sheet.write)(row, column, cell)
    if not any(columns.values()):
        sheet.set_column(0, 0, 14, book.add_format(TEXT))
        sheet.data_validation("A2", {"validate": "any", "input_message": DATA_HINT})


def _write_settings(book: Workbook, settings: Settings) -> None:
    sheet = _start(book, setup.SETTINGS, setup.SETTINGS_HEADINGS, (18, 22, 12, NOTE_WIDTH))
    styles = ({"bold": True, "font_color": NAVY}, INPUT, {"text_wrap": True}, {"font_color": "#808080"})
    title, typed, wrapped, grey = map(book.add_format, styles)
    row, group = 1, None
    for name, description in DESCRIPTIONS.items():
        if description.mark or description.several or name == "encoding":  # a workbook has no encoding
            continue
        if description.group != group:
            group = description.group
            sheet.write(row, 0, _sentence(group), title)
            row += 1
        value = getattr(settings, name)
        sheet.write_row(row, 0, [name.replace("_", " "), None, shown_default(name)])
        sheet.write(row, 1, None if value == getattr(Settings, name) else _typed(value), typed)
        sheet.write(row, 3, _sentence(description.note), wrapped)
        if description.choices:
            _drop_down(sheet, row, row, 1, list(description.choices))
        elif name == "cutoff":
            _drop_down(sheet, row, row, 1, list(GRADES[:-1]), strict=False)
        row += 1
    sheet.write(
        row + 1, 0, "A blank value keeps the default. Columns get their roles on the Variables sheet."
    )
    sheet.write_row(row + 2, 0, [setup.FORMAT_LABEL, str(setup.VERSION), None, "Leave this as it is"], grey)


def _write_variables(book: Workbook, notes: Mapping[str, str], settings: Settings) -> None:
    marks = [*setup.MARKS, setup.GROUP_HEADING, setup.CODES_HEADING]
    headings = [setup.NAME_HEADING, *marks, "Note", "", "Key", ""]
    sheet = _start(book, setup.VARIABLES, headings, [34, *[14] * len(marks), 30, 3, 12, NOTE_WIDTH])
    marked, typed = setup.marks_of(settings), book.add_format(INPUT)
    listed = set(map(name_key, notes))
    others = [name for name in dict.fromkeys(name for name, _ in marked) if name_key(name) not in listed]
    chosen = {(name_key(name), heading): word for (name, heading), word in reversed(marked.items())}
    for row, name in enumerate((*notes, *others), start=1):
        words = [chosen.get((name_key(name), each), setup.AUTO * (each in setup.MARKS)) for each in marks]
        sheet.write(row, 0, name)
        sheet.write_row(row, 1, words, typed)
        sheet.write(row, len(marks) + 1, notes.get(name))
    key = [(setup.AUTO, "A candidate variable, unless it is found to be the target, firm, date or a code")]
    for column, names in enumerate(setup.MARKS.values(), start=1):
        _drop_down(sheet, 1, MOST_COLUMNS, column, [setup.AUTO, *names])
        key += [(word, _sentence(DESCRIPTIONS[name].note)) for word, name in names.items()]
    key += [
        (setup.GROUP_HEADING, "Give near-substitutes the same label. The score uses at most one of them"),
        (setup.CODES_HEADING, "Values that mean a blank in this column, as in -9; -8"),
        ("", "A column that is not listed is on auto"),
    ]
    for row, entry in enumerate(key, start=1):
        sheet.write_row(row, headings.index("Key"), entry)
    data_headings = f"={setup.DATA}!$A$1:${xl_col_to_name(MOST_COLUMNS - 1)}$1"
    _drop_down(sheet, 1, MOST_COLUMNS, 0, data_headings, strict=False)


def _start(book: Workbook, name: str, headings: Sequence[str], widths: Sequence[float]) -> Worksheet:
    sheet, style = book.add_worksheet(name), book.add_format(HEADING)
    sheet.add_write_handler(str, _write_text)
    for column, (heading, width) in enumerate(zip(headings, widths, strict=True)):
        sheet.write(0, column, heading, style if heading else None)
        sheet.set_column(column, column, width)
    sheet.freeze_panes(1, 0)
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)
    return sheet


def _write_text(sheet: Worksheet, row: int, column: int, text: str, style: object = None) -> object:
    """Or XlsxWriter would make a formula of =A1, and a link of an address."""
    return (sheet.write_string if text else sheet.write_blank)(row, column, text, style)


def _drop_down(
    sheet: Worksheet, top: int, bottom: int, column: int, source: list[str] | str, strict: bool = True
) -> None:
    sheet.data_validation(
        top, column, bottom, column, {"validate": "list", "source": source, "show_error": strict}
    )


def _typed(value: object) -> str:
    if isinstance(value, tuple):
        return "; ".join(value)
    return ("no", "yes")[value] if isinstance(value, bool) else str(value)


def _sentence(note: str) -> str:
    return note[0].upper() + note[1:]
