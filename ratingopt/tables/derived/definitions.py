"""What the settings ask to be derived from a table, checked against its columns before any is read."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from graphlib import CycleError, TopologicalSorter

import numpy as np

from ratingopt.dataset.column import Column
from ratingopt.dataset.formula import Formula, Input, Node, rebuilt
from ratingopt.dataset.formula_parser import checked_size, formula_error, name_and_value, parse
from ratingopt.dataset.history import AVERAGE, VOLATILITY, history_name
from ratingopt.dataset.standard_ratios import ITEMS, SIZES, allowed_ratios, item_named
from ratingopt.errors import InputError, option
from ratingopt.runtime.cell_text import name_key, nearest
from ratingopt.settings import Settings
from ratingopt.tables.layout.table import Table

MOST_FORMULAS = 500


@dataclass(frozen=True)
class Definitions:
    """Derived variables by name. Each has a column without cells, so that other settings can name it."""

    table: Table  # with those columns after its own
    columns: dict[str, Column]
    formulas: dict[str, Formula]  # without their limits as yet
    items: dict[str, str]  # the column or the formula of each statement item
    directions: dict[str, int]  # of the standard ratios and of the sizes
    years: int

    @property
    def inputs(self) -> list[Column]:
        """The table's own columns that a formula reads."""
        names = {name for formula in self.formulas.values() for name in formula.inputs}
        return [column for column in self.table.columns if column.name in names]


def define(table: Table, settings: Settings) -> Definitions:
    """Return what `settings` ask to be derived from `table`. A wrong formula or item raises InputError."""
    if settings.history and settings.missing != "cautious":
        needs = f"{option('history')} needs {option('missing')} cautious"
        raise InputError(f"{needs}, so that a short history never helps a firm.")
    own = table.columns
    texts = _texts(table, settings.derive)
    items = _items(_with_columns(table, texts), settings.item)
    directions = {column: 1 for item, column in items.items() if item in SIZES}
    for ratio in allowed_ratios(items):
        if name_key(ratio.name) not in map(name_key, texts):  # the analyst's own formula comes first
            name = ratio.name + " (standard)" * bool(table.matches(ratio.name))
            texts[name], directions[name] = ratio.formula, ratio.direction
    extended = _with_columns(table, texts)
    formulas = _formulas(texts, extended)
    if settings.history:
        names = [
            history_name(column.name, statistic, settings.history)
            for column in extended.columns
            for statistic in (AVERAGE, VOLATILITY)
        ]
        if taken := set(names).intersection(column.name for column in extended.columns):
            raise InputError(f"{option('history')} makes '{min(taken)}', but that name is taken. Rename it.")
        extended = _with_columns(extended, names)
    columns = {column.name: column for column in extended.columns[len(own) :]}
    return Definitions(extended, columns, formulas, items, directions, settings.history)


def _with_columns(table: Table, names: Iterable[str]) -> Table:
    lines = table.columns[0].lines
    cells = np.broadcast_to(np.array(""), len(lines))
    return replace(table, columns=[*table.columns, *(Column(name, name, "", cells, lines) for name in names)])


def _halves(entry: str, setting: str, example: str) -> tuple[str, str]:
    name, value = name_and_value(entry)
    if not (name and value):
        raise InputError(f"{option(setting)} '{' '.join(entry[:80].split())}' must have the form {example}.")
    return name, value


def _texts(table: Table, entries: tuple[str, ...]) -> dict[str, str]:
    if len(entries) > MOST_FORMULAS:
        raise InputError(f"There are {len(entries):,} formulas, and the most is {MOST_FORMULAS}.")
    texts: dict[str, str] = {}
    for entry in dict.fromkeys(entries):
        name, text = _halves(entry, "derive", "NAME=FORMULA, as in Gearing=[Total debt]/[Equity]")
        if table.matches(name):
            raise formula_error(name, "needs another name, because the table has a column of that name.")
        if name_key(name) in map(name_key, texts):
            raise formula_error(name, "is given twice. Keep one.")
        texts[name] = text.removeprefix("=").strip()  # as it is typed in Excel
    return texts


def _items(table: Table, entries: tuple[str, ...]) -> dict[str, str]:
    items: dict[str, str] = {}
    for entry in entries:
        name, heading = _halves(entry, "item", "ITEM=COLUMN, as in total assets=Tot Assets")
        if not (item := item_named(name)):
            raise InputError(f"{option('item')} '{name}' is not one of the items: {', '.join(ITEMS)}.")
        column = table.column(heading, option("item")).name
        if items.setdefault(item, column) != column:
            raise InputError(f"The item '{item}' is both '{items[item]}' and '{column}'. Keep one.")
        if len(both := [each for each in items if items[each] == column]) > 1:
            raise InputError(f"Column '{column}' is both the item '{both[0]}' and '{both[1]}'. Keep one.")
    return items


def _formulas(texts: Mapping[str, str], table: Table) -> dict[str, Formula]:
    """Each on the table's own columns, with any other formula that it names written out."""
    parsed = {
        name: Formula(name, text, _resolved(name, parse(name, text), table)) for name, text in texts.items()
    }
    trees: dict[str, Node] = {}
    try:
        order = list(TopologicalSorter({name: each.inputs for name, each in parsed.items()}).static_order())
    except CycleError as error:
        cycle = error.args[1][::-1]
        raise formula_error(cycle[0], f"depends on itself, in the cycle {' -> '.join(cycle)}.") from None
    for name in filter(parsed.__contains__, order):
        if not parsed[name].inputs:
            raise formula_error(name, "names no column.")
        tree = rebuilt(
            parsed[name].tree, lambda node: trees.get(node.name, node) if isinstance(node, Input) else node
        )
        trees[name] = checked_size(name, tree)
    return {name: replace(formula, tree=trees[name]) for name, formula in parsed.items()}


def _resolved(name: str, tree: Node, table: Table) -> Node:
    """Return `tree` with each column's name spelt as the table spells it."""

    def resolve(node: Node) -> Node:
        if not isinstance(node, Input):
            return node
        if not table.matches(node.name):
            closest = nearest(node.name, [column.name for column in table.columns if column.name != name])
            raise formula_error(name, f"names '{node.name}', which is no column. The nearest is '{closest}'.")
        return Input(table.column(node.name, f"In the formula of '{name}',").name)

    return rebuilt(tree, resolve)
