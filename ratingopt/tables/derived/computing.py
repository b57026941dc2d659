"""A fitted model's derived variables, for the rows of a new table."""

import warnings
from collections.abc import Collection

import pandas as pd

from ratingopt.dataset.column import column_of
from ratingopt.dataset.derivation import Derivation
from ratingopt.dataset.history import Past
from ratingopt.errors import InputError
from ratingopt.tables.roles.identity import identify


def with_derived(
    table: pd.DataFrame, derivation: Derivation, variables: Collection[str], past: Past | None = None
) -> pd.DataFrame:
    """The table with a column for each derived variable.

    A formula is computed afresh if the table has its inputs, so that no stale figure is scored. A history
    that the table holds is kept, because it may rest on rows that are not there.
    """
    fresh = [name for name in derivation.formulas if all(each in table for each in derivation.sources(name))]
    due = [name for name in variables if name in derivation and (name in fresh or name not in table)]
    if not due:
        return table
    sources = dict.fromkeys(column for name in due for column in derivation.sources(name))
    if missing := [name for name in sources if name not in table]:
        raise InputError(f"The model needs these columns: {', '.join(missing)}.")
    columns = {name: derivation.specs[name].numbers(table[name]) for name in sources}
    if not past and not derivation.histories.keys().isdisjoint(due):
        past = _past_of(table, derivation)
    derived = pd.DataFrame({name: derivation.values(name, columns, past) for name in due}, table.index)
    return pd.concat([table.drop(columns=due, errors="ignore"), derived], axis=1)


def _past_of(table: pd.DataFrame, derivation: Derivation) -> Past:
    names = derivation.firm, derivation.date
    firm, date = (column_of(table[name], name) if name and name in table else None for name in names)
    who = identify(firm, date, "auto")
    if who.firm and who.dates is not None:
        return Past(who.firm.labels, who.dates, derivation.years)
    problem = f"Without the firms in '{names[0]}' and the dates in '{names[1]}', no row has a history."
    warnings.warn(problem, UserWarning, stacklevel=2)
    return Past.none(len(table))
