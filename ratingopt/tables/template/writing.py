"""Writing the input workbook: its Data, Settings and Variables sheets."""

import io
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from openpyxl import Workbook
from openpyxl.styles import Alignment, Font
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.worksheet import Worksheet

from ratingopt.arrays import Floats
from ratingopt.dataset.column import Column
from ratingopt.dataset.dataset import Dataset
from ratingopt.dataset.formula_parser import name_and_value
from ratingopt.dataset.ratings import GRADES
from ratingopt.dataset.standard_ratios import ITEMS
from ratingopt.runtime.cell_text import name_key
from ratingopt.settings import DESCRIPTIONS, Settings, shown_default
from ratingopt.tables.derived.guessing import guess_items
from ratingopt.tables.files.sheet import MOST_COLUMNS
from ratingopt.tables.layout.table import Table
from ratingopt.tables.reader import dataset_from, find_table
from ratingopt.tables.template import reading as setup
from ratingopt.tables.template.cells import FONT, INPUT, KEY, NAVY, append_row, start_sheet
from ratingopt.tables.template.master_sheet import write_master_sheet
from ratingopt.tables.values.numbers import read_numbers

EXAMPLE_HEADINGS = ("Firm", "Date", "Rating", "Operating margin", "Debt to assets", "Interest cover")
DATA_HINT = "One row for each firm and date. Type under these headings, or paste your own table over them."
ITEM_GUESSED = "The item is a guess: check it"
LEARNT_HEADING = "Learnt"
NOTE_WIDTH = 72
# A workbook has no encoding, and the master scale has a sheet of its own.
NOT_ON_SETTINGS = ("encoding", "master_scale")
ON_VARIABLES = ("derive", "item")  # and those that have a mark


def build_template(
    source: Path | None = None,
    settings: Settings | None = None,
    describe: Callable[[Dataset], Mapping[str, str]] | None = None,
) -> bytes:
    """Return the bytes of a template: empty, or filled with the table in `source` and with `settings`.

    `describe` says, for each candidate of that table, which direction its data supports.
    """
    settings = settings or Settings()
    book = Workbook()
    book.remove(book.worksheets[0])
    data, options, variables = (
        book.create_sheet(name) for name in (setup.DATA, setup.SETTINGS, setup.VARIABLES)
    )
    if source:
        table = find_table(source, settings)
        dataset = dataset_from(source, table, settings)
        own = [name_and_value(entry)[0] for entry in settings.derive]
        if items := {} if settings.item or own else guess_items(dataset.ratios):
            guessed = tuple(f"{item}={column}" for item, column in items.items())
            settings = replace(settings, item=guessed)
            dataset = dataset_from(source, table, settings)
        columns = [
            column for column in table.columns if not column.aside or column.name in dataset.rows.table
        ]
        figures = _figures(table, dataset, settings)
        cells = [_cells(column, figures.get(column.name)) for column in columns]
        _write_data(data, [column.name for column in columns], cells)
        settings = _with_roles_found(settings, dataset)
        reasons = {each.name: f"Left out: {reason}" for each, reason in dataset.left_out.items()}
        notes = {column.name: reasons.get(column.name, "") for column in columns}
        notes |= dict.fromkeys(items.values(), ITEM_GUESSED)
        standard = dataset.derivation.formulas.items()
        notes |= {name: each.text for name, each in standard if name not in own}
        learnt = describe(dataset) if describe else {}
    else:
        _write_data(data, EXAMPLE_HEADINGS, [])
        notes, learnt = dict.fromkeys(EXAMPLE_HEADINGS, ""), {}
    _write_variables(variables, notes, learnt, settings)
    everywhere = tuple(codes for codes in settings.blank if "=" not in codes)
    _write_settings(options, replace(settings, sheet=None, blank=everywhere))
    write_master_sheet(book, settings.master_scale)
    output = io.BytesIO()
    book.save(output)
    return output.getvalue()


def _figures(table: Table, dataset: Dataset, settings: Settings) -> dict[str, Floats]:
    """Return the variables, their inputs and the weight as numbers, which leave no decimal mark in doubt."""
    numbers = dataset.rows.table.select_dtypes("number")
    figures = {str(name): each.to_numpy() for name, each in numbers.items()}
    if dataset.weight:
        others = [column for column in table.columns if column is not dataset.target.column]
        figures[dataset.weight.name] = read_numbers(others, settings.decimal, table.separator)[
            dataset.weight
        ].values
    return figures


def _cells(column: Column, values: Floats | None) -> Sequence[object]:
    """Whatever has no value stays as it was written."""
    column.require_calculated()
    if values is None:
        return column.cells
    cells, blank = values.astype(object), np.isnan(values)
    cells[blank] = column.array[blank]
    return list(cells)


def _with_roles_found(settings: Settings, dataset: Dataset) -> Settings:
    schema = dataset.schema
    return replace(settings, target=schema.target, id=schema.firm, date=schema.date)


def _write_data(sheet: Worksheet, headings: Sequence[str], columns: list[Sequence[object]]) -> None:
    start_sheet(sheet, headings, [max(14, min(30, len(heading) + 4)) for heading in headings])
    for row in zip(*columns, strict=True):
        append_row(sheet, row)
    if not columns:
        sheet.column_dimensions["A"].number_format = "@"  # keeps the zeros of a code such as 006840
        sheet.add_data_validation(DataValidation(sqref="A2", prompt=DATA_HINT, showInputMessage=True))


def _write_settings(sheet: Worksheet, settings: Settings) -> None:
    start_sheet(sheet, setup.SETTINGS_HEADINGS, (18, 22, 12, NOTE_WIDTH))
    group = None
    for name, description in DESCRIPTIONS.items():
        if description.mark or description.several or name in (*NOT_ON_SETTINGS, *ON_VARIABLES):
            continue
        if description.group != group:
            group = description.group
            append_row(sheet, [_sentence(group)])[0].font = Font(FONT, 11, bold=True, color=NAVY)
        value = getattr(settings, name)
        typed = None if value == getattr(Settings, name) else _typed(value)
        cells = append_row(
            sheet, [name.replace("_", " "), typed, shown_default(name), _sentence(description.note)]
        )
        cells[1].fill, cells[1].number_format = INPUT, "@"  # or Excel makes a date of 1-10
        cells[3].alignment = Alignment(wrap_text=True)
        if description.choices:
            _drop_down(sheet, cells[1].coordinate, description.choices)
        elif name == "cutoff":
            _drop_down(sheet, cells[1].coordinate, GRADES[:-1], strict=False)
    append_row(sheet, [None])
    append_row(sheet, ["A blank value keeps the default. Columns get their roles on the Variables sheet."])
    for cell in append_row(sheet, [setup.FORMAT_LABEL, str(setup.VERSION), None, "Leave this as it is"]):
        cell.font = Font(FONT, 11, color="808080")


def _write_variables(
    sheet: Worksheet, notes: Mapping[str, str], learnt: Mapping[str, str], settings: Settings
) -> None:
    marks = list(dict.fromkeys(["Role", "Direction", setup.GROUP_HEADING, setup.CODES_HEADING, *setup.MARKS]))
    marks += [setup.ITEM_HEADING, setup.FORMULA_HEADING]
    widths = [max(34, min(NOTE_WIDTH, max(map(len, notes)) + 4)), *[14] * (len(marks) - 2), 20, 34]
    start_sheet(
        sheet,
        [setup.NAME_HEADING, *marks, LEARNT_HEADING, "Note", "", "Key", ""],
        [*widths, 36, 30, 3, 12, NOTE_WIDTH],
    )
    marked, blank = setup.marks_of(settings), {each: setup.AUTO * (each in setup.MARKS) for each in marks}
    listed = set(map(name_key, notes))
    others = [name for name in dict.fromkeys(name for name, _ in marked) if name_key(name) not in listed]
    chosen = {(name_key(name), heading): word for (name, heading), word in reversed(marked.items())}
    rows = [
        [
            name,
            *(chosen.get((name_key(name), each), blank[each]) for each in marks),
            learnt.get(name),
            notes.get(name),
        ]
        for name in (*notes, *others)
    ]
    # A cell holds one role, and these two go together.
    for name in settings.category:
        if chosen[name_key(name), "Role"] != "category":
            rows.append([name, *(blank | {"Role": "category"}).values(), None, "A second role"])
    for row in rows:
        for cell in append_row(sheet, row)[1:-2]:
            cell.fill, cell.number_format = INPUT, "@"
    key = [(setup.AUTO, "A candidate variable, unless it is found to be the target, firm, date or a code")]
    for heading, words in setup.MARKS.items():
        letter = get_column_letter(2 + marks.index(heading))
        _drop_down(sheet, f"{letter}2:{letter}{MOST_COLUMNS + 1}", [setup.AUTO, *words])
        key += [(word, _sentence(DESCRIPTIONS[name].note)) for word, name in words.items()]
    _list_items(sheet, get_column_letter(2 + marks.index(setup.ITEM_HEADING)), len(marks) + 8)
    key += [
        (setup.GROUP_HEADING, "Give near-substitutes the same label. The score uses at most one of them"),
        (setup.CODES_HEADING, "Values that mean a blank in this column, as in -9; -8"),
        (setup.ITEM_HEADING, "The statement item that the column holds. Standard ratios are made of these"),
        (setup.FORMULA_HEADING, "On a new row, beside a new name, as in [Total debt] / [Equity]"),
        (LEARNT_HEADING, "What the column's own data shows. It is not read: overrule it under Direction"),
        ("", "A column that is not listed is on auto"),
    ]
    for line, (word, meaning) in enumerate(key, start=2):
        for column, text in enumerate((word, meaning), start=len(marks) + 5):
            sheet.cell(line, column, text).fill = KEY
    headings = f"{setup.DATA}!$A$1:${get_column_letter(MOST_COLUMNS)}$1"
    sheet.add_data_validation(DataValidation(type="list", formula1=headings, sqref=f"A2:A{MOST_COLUMNS + 1}"))


def _list_items(sheet: Worksheet, letter: str, column: int) -> None:
    """The items are too many for a drop-down's own text, so they stand in a hidden column."""
    for line, item in enumerate(ITEMS, start=2):
        sheet.cell(line, column, item)
    hidden = get_column_letter(column)
    sheet.column_dimensions[hidden].hidden = True
    choices, cells = f"${hidden}$2:${hidden}${len(ITEMS) + 1}", f"{letter}2:{letter}{MOST_COLUMNS + 1}"
    sheet.add_data_validation(
        DataValidation(type="list", formula1=choices, sqref=cells, allow_blank=True, showErrorMessage=True)
    )


def _drop_down(sheet: Worksheet, cells: str, choices: Sequence[str], strict: bool = True) -> None:
    listed = f'"{",".join(choices)}"'
    rule = DataValidation(
        type="list", formula1=listed, sqref=cells, allow_blank=True, showErrorMessage=strict
    )
    sheet.add_data_validation(rule)


def _typed(value: object) -> str:
    if isinstance(value, tuple):
        return "; ".join(value)
    return ("no", "yes")[value] if isinstance(value, bool) else str(value)


def _sentence(note: str) -> str:
    return note[0].upper() + note[1:]
