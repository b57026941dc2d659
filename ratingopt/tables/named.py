"""The columns that the settings name, with their clashes refused."""

from dataclasses import dataclass
from itertools import combinations

from ratingopt.errors import InputError
from ratingopt.settings import Settings
from ratingopt.tables.column import Column
from ratingopt.tables.table import Table


@dataclass(frozen=True)
class Named:
    firm: Column | None
    date: Column | None
    excluded: list[Column]
    required: list[Column]

    @property
    def taken(self) -> list[Column]:
        """An excluded column is not among these: it may still be found to be the firm or the date."""
        return [column for column in (self.firm, self.date, *self.required) if column]


def named_columns(table: Table, settings: Settings, target: Column) -> Named:
    def columns(option: str, *names: str | None) -> list[Column]:
        return list(dict.fromkeys(table.column(name, option) for name in names if name))

    firm, date = columns("--id", settings.id), columns("--date", settings.date)
    excluded, required = columns("--exclude", *settings.exclude), columns("--require", *settings.require)
    uses = {"the target": [target], "--id": firm, "--date": date, "--require": required}
    for first, second in [*combinations(uses, 2), ("--require", "--exclude")]:
        for column in uses[first]:
            if column in uses.get(second, excluded):
                raise InputError(f"Column '{column.name}' cannot be both {first} and {second}.")
    if len(required) > settings.max_variables:
        raise InputError(f"--require names {len(required)} columns, but -S is {settings.max_variables}.")
    return Named(firm[0] if firm else None, date[0] if date else None, excluded, required)
