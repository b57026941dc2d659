"""Reading a workbook's Settings and Variables sheets."""

from collections.abc import Callable, Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

from xlsxwriter.utility import xl_rowcol_to_cell

from ratingopt.dataset.column import UNCALCULATED, uncalculated_error
from ratingopt.dataset.formula_parser import bracketed, name_and_value
from ratingopt.dataset.standard_ratios import ITEMS, item_named
from ratingopt.errors import InputError
from ratingopt.runtime.cell_text import name_key, nearest, plain, text_of
from ratingopt.settings import DESCRIPTIONS, Settings
from ratingopt.tables.files.formats import WORKBOOKS, read_sheets
from ratingopt.tables.files.sheet import Sheet
from ratingopt.tables.master_scale import has_master_headings, has_master_name, master_scale_on

# A change that an earlier release would misread raises this. Every earlier format must still open.
VERSION = 2
FORMAT_LABEL = "template format"
DATA, SETTINGS, VARIABLES = "Data", "Settings", "Variables"
SETTINGS_HEADINGS = ("Setting", "Value", "Default", "Note")
NAME_HEADING = "Column"
AUTO = "auto"
# Headings of the Variables sheet under which anything may be typed.
GROUP_HEADING, CODES_HEADING, FORMULA_HEADING = "One of", "Blank codes", "Formula"
ITEM_HEADING = "Item"
OTHER_HEADINGS = (GROUP_HEADING, CODES_HEADING, ITEM_HEADING, FORMULA_HEADING)

# For each heading of the Variables sheet, the words that may stand under it and the setting behind each.
MARKS: dict[str, dict[str, str]] = {}
for _name, _description in DESCRIPTIONS.items():
    if _description.mark:
        MARKS.setdefault(_description.mark[0], {})[_description.mark[1]] = _name
_SINGLE = [name for name, each in DESCRIPTIONS.items() if each.mark and not each.repeats]


def _key(label: object) -> str:
    """Return a key that is the same for "Max variables" and "--max-variables"."""
    return name_key(label).replace("-", "")


_NAMES = {_key(label): name for name, each in DESCRIPTIONS.items() for label in (name, each.short or name)}


def _has_setup_name(name: str) -> bool:
    return plain(name) in (plain(SETTINGS), plain(VARIABLES))


def is_setup_sheet(sheet: Sheet) -> bool:
    """Return whether `sheet` is a template's Settings, Variables or Master scale sheet.

    People have sheets of their own under these names, which are left alone.
    """
    if has_master_name(sheet.name):
        return has_master_headings(sheet)
    if not _has_setup_name(sheet.name):
        return False
    rows = [row for row in sheet.rows if row and text_of(row[0])]
    if plain(sheet.name) == plain(VARIABLES):
        return any(_is_variables_header(row) for row in rows)
    labels = [_key(row[0]) for row in rows if any(map(text_of, row[1:2])) and _key(row[0]) != "setting"]
    return _key(FORMAT_LABEL) in labels or 2 * sum(label in _NAMES for label in labels) > len(labels)


def settings_for(
    path: Path,
    options: Mapping[str, Any],
    only: Collection[str] = DESCRIPTIONS,
    defaults: Mapping[str, Any] | None = None,
) -> Settings:
    """The file's own settings, or `only` some of them, with `options` over them and `defaults` under them."""
    own = {name: value for name, value in _settings_in(path).items() if name in only}
    if "master_scale" in only and "master_scale" not in options and path.suffix.lower() in WORKBOOKS:
        for sheet in filter(has_master_headings, read_sheets(path, has_master_name, None)):
            if master := master_scale_on(sheet, path.name):
                own["master_scale"] = master
    return Settings(**dict(defaults or {}) | _overridden(own, options))


def _settings_in(path: Path) -> dict[str, Any]:
    if path.suffix.lower() not in WORKBOOKS:
        return {}
    sheets = read_sheets(path, _has_setup_name, None)
    found: dict[str, Any] = {}
    for sheet in sorted(filter(is_setup_sheet, sheets), key=lambda each: plain(each.name)):
        entries = _read_settings(sheet) if plain(sheet.name) == plain(SETTINGS) else _read_variables(sheet)
        for name, value, where in entries:
            if DESCRIPTIONS[name].repeats:
                found[name] = (*found.get(name, ()), value)
            elif found.setdefault(name, value) != value:
                raise InputError(
                    f"'{value}' in {where} sets {name}, which is already '{found[name]}'. Keep one."
                )
    return found


def _overridden(sheet: dict[str, Any], options: Mapping[str, Any]) -> dict[str, Any]:
    """An option replaces the sheet's value. For a column, it replaces only that column's entry."""
    kept = dict(sheet)
    if "good" in options:
        kept = {name: value for name, value in kept.items() if name not in ("cutoff", "grades")}
    if options.keys() & {"cutoff", "grades"}:
        kept.pop("good", None)
    if options.get("classifier") in ("linear", "quadratic"):
        kept.pop("inside", None)
    # The target, firm, date or weight that an option displaces must not turn into a variable.
    displaced = [kept.pop(name) for name in _SINGLE if name in kept and name in options]
    kept["exclude"] = (*kept.get("exclude", ()), *displaced)
    regrouped = {name_key(column) for group in options.get("one_of", ()) for column in group}
    if regrouped:
        groups = (tuple(c for c in group if name_key(c) not in regrouped) for group in kept.get("one_of", ()))
        kept["one_of"] = tuple(group for group in groups if len(group) > 1)
    for words in MARKS.values():
        overriding = (*words.values(), "exclude")  # an excluded column loses its direction too
        given = {name_key(column) for name in overriding for column in _as_tuple(options.get(name))}
        for name in kept.keys() & set(words.values()):
            columns = tuple(column for column in _as_tuple(kept.pop(name)) if name_key(column) not in given)
            if columns:
                kept[name] = columns if DESCRIPTIONS[name].repeats else columns[0]
    kept["derive"] = _not_given(kept, options, "derive", lambda name, _: {name_key(name)})
    kept["item"] = _not_given(
        kept, options, "item", lambda item, column: {(item_named(item),), name_key(column)}
    )
    added = {
        name: kept.get(name, ()) + value for name, value in options.items() if DESCRIPTIONS[name].repeats
    }
    return kept | dict(options) | added


def _not_given(
    sheet: Mapping[str, Any], options: Mapping[str, Any], name: str, keys: Callable[[str, str], set[object]]
) -> tuple[str, ...]:
    """The sheet's NAME=VALUE entries that share none of their `keys` with an option's."""
    given = {key for entry in options.get(name, ()) for key in keys(*name_and_value(entry))}
    return tuple(entry for entry in sheet.get(name, ()) if given.isdisjoint(keys(*name_and_value(entry))))


def marks_of(settings: Settings) -> dict[tuple[str, str], str]:
    """The word that the Variables sheet has for a column under a heading. An excluded firm stays the firm."""
    marks: dict[tuple[str, str], str] = {}
    for heading, words in MARKS.items():
        for word, name in words.items():
            for column in _as_tuple(getattr(settings, name)):
                marks.setdefault((column, heading), word)
    for number, group in enumerate(settings.one_of, start=1):
        marks |= {(column, GROUP_HEADING): f"Group {number}" for column in group}
    for column, _, codes in (entry.rpartition("=") for entry in settings.blank):
        if column:
            marks[column, CODES_HEADING] = "; ".join(
                filter(None, (marks.get((column, CODES_HEADING)), codes))
            )
    marks |= {(name, FORMULA_HEADING): text for name, text in map(name_and_value, settings.derive)}
    items = map(name_and_value, settings.item)
    return marks | {(column, ITEM_HEADING): item_named(item) or item for item, column in items}


def _as_tuple(value: str | tuple[str, ...] | None) -> tuple[str, ...]:
    return (value,) if isinstance(value, str) else value or ()


def _text(sheet: Sheet, row: int, column: int) -> tuple[str, str]:
    """A cell's text, and where it is."""
    where = f"cell {xl_rowcol_to_cell(row, column)} of sheet {sheet.name}"
    cell = sheet.rows[row][column]
    if cell == UNCALCULATED:
        raise uncalculated_error(where)
    return text_of(cell), where


def _read_settings(sheet: Sheet) -> Iterator[tuple[str, object, str]]:
    cells = [(text_of(row[0]), *_text(sheet, index, 1)) for index, row in enumerate(sheet.rows)]
    for label, text, where in cells:
        if _key(label) == _key(FORMAT_LABEL) and text not in map(str, range(1, VERSION + 1)):
            raise InputError(f"The template has format '{text}', in {where}. Upgrade ratingopt to open it.")
    for label, text, where in cells:
        if not text or _key(label) in (_key(FORMAT_LABEL), _key(SETTINGS_HEADINGS[0])):
            continue
        if not (name := _NAMES.get(_key(label))):
            closest = nearest(label, DESCRIPTIONS).replace("_", " ")
            raise InputError(f"'{label}', beside {where}, is not a setting. The nearest is '{closest}'.")
        description = DESCRIPTIONS[name]
        if name == "master_scale":
            raise InputError(f"'{label}', beside {where}, belongs on a sheet of that name.")
        if description.several:
            raise InputError(f"'{label}', beside {where}, belongs on the {VARIABLES} sheet.")
        if "yes" in description.choices:
            text = {"true": "yes", "false": "no"}.get(text.lower(), text)
        try:
            yield name, description.read(text), where
        except ValueError as wanted:
            raise InputError(f"'{text}' in {where} ({label}) is not {wanted}.") from None


def _is_variables_header(row: list[object]) -> bool:
    return _key(row[0]) in (_key(NAME_HEADING), "variable", "name") and "role" in map(_key, row)


def _read_variables(sheet: Sheet) -> Iterator[tuple[str, object, str]]:
    top = next(index for index, row in enumerate(sheet.rows) if _is_variables_header(row))
    marks = {_key(heading): words for heading, words in MARKS.items()}
    groups: dict[str, list[str]] = {}
    for column, heading in enumerate(map(_key, sheet.rows[top])):
        if heading not in (*marks, *map(_key, OTHER_HEADINGS)):
            continue
        words = marks.get(heading, {})
        spellings = {name: name for name in words.values()} | words  # "id" as well as "firm"
        for row in range(top + 1, len(sheet.rows)):
            word, where = _text(sheet, row, column)
            if plain(word) in ("", AUTO):
                continue
            if words and plain(word) not in spellings:
                raise InputError(f"'{word}' in {where} is not one of {', '.join([AUTO, *words])}.")
            if not (name := _text(sheet, row, 0)[0]):
                raise InputError(f"'{word}' in {where} has no column's name beside it.")
            if words:
                yield spellings[plain(word)], name, where
            elif heading == _key(CODES_HEADING):
                yield "blank", f"{name}={word}", where
            elif heading == _key(FORMULA_HEADING):
                yield "derive", f"{bracketed(name)}={word}", where
            elif heading == _key(ITEM_HEADING):
                if not item_named(word):
                    raise InputError(f"'{word}' in {where} is not one of the items: {', '.join(ITEMS)}.")
                yield "item", f"{word}={name}", where
            else:
                groups.setdefault(name_key(word), []).append(name)
    yield from (("one_of", tuple(group), sheet.name) for group in groups.values())
