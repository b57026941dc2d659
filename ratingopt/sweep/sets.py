"""The analyst's own named sets of variables."""

from collections.abc import Sequence
from typing import NamedTuple

from ratingopt.dataset.dataset import Dataset
from ratingopt.errors import InputError
from ratingopt.runtime.cell_text import name_key, nearest


class VariableSet(NamedTuple):
    """A named set of columns, all of which its model must use."""

    name: str
    columns: tuple[str, ...]  # by the table's own names


def read_sets(entries: Sequence[Sequence[str]], dataset: Dataset) -> list[VariableSet]:
    """Return the sets of columns of `dataset` in `entries`, each of which is a name and then columns.

    Every set also gets the required columns.
    """
    sets: dict[str, VariableSet] = {}
    for name, *typed in entries:
        if not typed:
            raise InputError(
                f"--set '{name}' needs a name and then its columns, as in --set Lean Margin Debt."
            )
        if name_key(name) in sets:
            raise InputError(f"Two sets are named '{name}'. The first word after --set is the set's name.")
        columns = tuple(
            dict.fromkeys([*(_candidate(each, dataset) for each in typed), *dataset.constraints.required])
        )
        for group in dataset.constraints.one_of:
            if len(both := [each for each in group if each in columns]) > 1:
                raise InputError(f"The set '{name}' has {' and '.join(both)}, but --one-of allows only one.")
        sets[name_key(name)] = VariableSet(name, columns)
    if named := [each.name for each in sets.values() if name_key(each.name) in map(name_key, dataset.specs)]:
        raise InputError(
            f"--set starts with the set's own name, but '{named[0]}' is a column. Put a name first."
        )
    return list(sets.values())


def _candidate(typed: str, dataset: Dataset) -> str:
    matches = (
        [typed]
        if typed in dataset.specs
        else [each for each in dataset.specs if name_key(each) == name_key(typed)]
    )
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise InputError(f"--set '{typed}' matches several columns: {', '.join(matches)}.")
    for column, reason in dataset.left_out.items():
        if name_key(column.name) == name_key(typed):
            raise InputError(f"--set names '{column.name}', which is not a variable ({reason}).")
    raise InputError(
        f"--set '{typed}' matches no candidate. The nearest is '{nearest(typed, dataset.specs)}'."
    )
