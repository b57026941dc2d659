"""The columns that the settings name, with their clashes refused."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from itertools import combinations, product

from ratingopt.dataset.column import Column
from ratingopt.dataset.constraints import Constraints
from ratingopt.errors import InputError, option
from ratingopt.settings import Settings
from ratingopt.tables.layout.table import Table, quoted


@dataclass(frozen=True)
class NamedColumns:
    """The columns of a table to which the settings give a role or a constraint."""

    firm: Column | None
    date: Column | None
    weight: Column | None
    excluded: list[Column]
    required: list[Column]
    categories: list[Column]
    increasing: list[Column]
    decreasing: list[Column]
    negative_worst: list[Column]
    one_of: list[list[Column]]
    codes: dict[Column, tuple[str, ...]]  # for every column
    benchmarks: list[Column] = field(default_factory=list)
    fixed: list[Column] = field(default_factory=list)

    @property
    def taken(self) -> list[Column]:
        """The columns that were given a role, or named as variables or benchmarks.

        An excluded column is not among these: it may still be found to be the firm or the date.
        """
        variables = (*self.required, *self.categories, *self.increasing, *self.decreasing, *self.benchmarks)
        return [column for column in (self.firm, self.date, self.weight, *variables) if column]

    def constraints(self, candidates: Collection[Column], texts: Collection[Column]) -> Constraints:
        """Return the constraints on the `candidates`. A direction on one of the `texts` raises InputError."""
        directed = self.increasing, self.decreasing, self.negative_worst
        for flag, columns in zip(
            (option("increasing"), option("decreasing"), option("negative_worst")), directed, strict=True
        ):
            for column in columns:
                if column in texts:
                    raise InputError(f"{flag} '{column.name}' is text, which has no direction.")

        def names(columns: Iterable[Column]) -> tuple[str, ...]:
            return tuple(column.name for column in columns if column in candidates)

        groups = tuple(group for group in map(names, self.one_of) if len(group) > 1)
        increasing, decreasing, negative_worst = map(names, directed)
        return Constraints(
            names(self.required), increasing, decreasing, groups, negative_worst, names(self.fixed)
        )


def named_columns(table: Table, settings: Settings, target: Column | None) -> NamedColumns:
    """Find the columns that `settings` name in `table`.

    Roles that clash with each other or with the `target` raise InputError.
    """

    def columns(flag: str, *names: str | None) -> list[Column]:
        return list(dict.fromkeys(table.column(name, flag) for name in names if name))

    roles = {
        option(name): columns(option(name), getattr(settings, name)) for name in ("id", "date", "weight")
    }
    benchmarks = columns(option("benchmark"), *settings.benchmark)
    uses = {
        option(name): columns(option(name), *getattr(settings, name))
        for name in ("exclude", "require", "category", "increasing", "decreasing")
    }
    groups = [columns(option("one_of"), *group) for group in settings.one_of]
    grouped = [column for group in groups for column in group]
    others = {"the target": [target] if target else [], option("benchmark"): benchmarks}
    _refuse_clashes(others | roles, uses | {option("one_of"): grouped})
    required = uses[option("require")]
    if len(required) > settings.max_variables:
        counts = f"{len(required)} columns, but {option('max_variables')} is {settings.max_variables}"
        raise InputError(f"{option('require')} names {counts}: {quoted(required)}.")
    for group in groups:
        if len(group) < 2:
            raise InputError(
                f"{option('one_of')} needs two columns or more, but one group has only {quoted(group)}."
            )
        if len(both := [column for column in group if column in required]) > 1:
            raise InputError(
                f"{option('require')} names {quoted(both)}, but {option('one_of')} allows only one of them."
            )
    if twice := [column for column in grouped if grouped.count(column) > 1]:
        raise InputError(
            f"Column '{twice[0].name}' stands in two groups of {option('one_of')}. Join them, or choose."
        )
    firm, date, weight = (each[0] if each else None for each in roles.values())
    excluded, _, categories, increasing, decreasing = uses.values()
    codes = _codes(table, settings.blank)
    directed = increasing, decreasing, columns(option("negative_worst"), *settings.negative_worst)
    fixed = columns(option("fixed"), *settings.fixed)
    return NamedColumns(
        firm, date, weight, excluded, required, categories, *directed, groups, codes, benchmarks, fixed
    )


def _refuse_clashes(roles: dict[str, list[Column]], uses: dict[str, list[Column]]) -> None:
    wanted = (option("require"), option("category"), option("increasing"), option("decreasing"))
    clashes = [
        *combinations(roles, 2),
        *product(roles, (*wanted, option("one_of"))),
        *product(wanted, [option("exclude")]),
        *combinations(wanted[1:], 2),
    ]
    every = roles | uses
    for first, second in clashes:
        for column in every[first]:
            if column in every[second]:
                raise InputError(f"Column '{column.name}' cannot be both {first} and {second}.")


def _codes(table: Table, entries: Iterable[str]) -> dict[Column, tuple[str, ...]]:
    codes: dict[Column, tuple[str, ...]] = dict.fromkeys(table.columns, ())
    for entry in entries:
        name, _, listed = entry.rpartition("=")
        found = [code.strip() for code in re.split("[;,]", listed) if code.strip()]
        if not found or re.search(r"\d,\d", listed):
            raise InputError(
                f"{option('blank')} '{entry}' must give codes with semicolons between them, "
                "as in -9; -8 or Age=999.9."
            )
        for column in [table.column(name, option("blank"))] if name else table.columns:
            codes[column] = tuple(dict.fromkeys([*codes[column], *found]))
    return codes
