"""A fitted model's derived variables, for the rows of a new table."""

import warnings
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ratingopt.arrays import Days
from ratingopt.dataset.column import Check, Column, column_of
from ratingopt.dataset.derivation import Derivation
from ratingopt.dataset.firms import Firms
from ratingopt.dataset.formula import Logarithm, Quotient, evaluate, out_of_domain, walk
from ratingopt.dataset.history import Past
from ratingopt.errors import InputError
from ratingopt.tables.roles.identity import identify

_RULES: dict[type[Quotient | Logarithm], tuple[str, str]] = {
    Quotient: ("A zero or negative denominator", "Counted as one just above zero"),
    Logarithm: ("The logarithm of zero or of a negative figure", "Counted as the lowest in the fit"),
}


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


def with_derived_rows(firms: Firms, derivation: Derivation) -> Firms:
    """Rows that were read for their inputs, with the derived variables and what there is to say of them."""
    past = None
    if derivation.histories:
        past = _past(firms.firm, firms.dates, derivation.years) or Past.none(len(firms.lines))
    checks = derivation_checks(derivation, firms.ratios, firms.lines, past)
    return replace(
        firms,
        ratios=with_derived(firms.ratios, derivation, [*derivation.formulas, *derivation.histories], past),
        short_history=past.short if past else None,
        checks=[*firms.checks, *checks],
        notes=[*firms.notes, *(str(check) for check in checks if check.warns)],
    )


def derivation_checks(
    derivation: Derivation, inputs: pd.DataFrame, lines: Sequence[int], past: Past | None
) -> list[Check]:
    """The rows that fall under a formula's rule for zeros and negatives, and those with a short history."""
    checks, numbers = [], np.array(lines if derivation.specs else ())
    for name, formula in derivation.formulas.items():
        columns = {column: inputs[column].to_numpy() for column in formula.inputs}
        known = ~np.isnan(evaluate(formula.tree, columns))
        for kind, (problem, action) in _RULES.items():
            rows = np.zeros(len(numbers), bool)
            for node in walk(formula.tree):
                if isinstance(node, kind):
                    rows |= out_of_domain(node, columns) & known
            if rows.any():
                # So many point to a column whose sign is turned, or to a zero that stands for a blank.
                warns = bool(2 * rows.sum() > known.sum())
                checks.append(
                    replace(Check.of_rows(numbers[rows].tolist(), problem, action, warns), column=name)
                )
    if past and past.short.any():
        action = "Their volatility is no better than the typical firm's"
        checks.append(Check.of_rows(numbers[past.short].tolist(), "A short history", action, warns=True))
    return checks


def _past(firm: Column | None, dates: Days | None, years: int) -> Past | None:
    return Past(firm.labels, dates, years) if firm and dates is not None else None


def _past_of(table: pd.DataFrame, derivation: Derivation) -> Past:
    names = derivation.firm, derivation.date
    firm, date = (column_of(table[name], name) if name and name in table else None for name in names)
    who = identify(firm, date, "auto")
    if past := _past(who.firm, who.dates, derivation.years):
        return past
    problem = f"Without the firms in '{names[0]}' and the dates in '{names[1]}', no row has a history."
    warnings.warn(problem, UserWarning, stacklevel=2)
    return Past.none(len(table))
