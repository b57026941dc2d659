"""The derived candidates of a table that is to be fitted."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import pandas as pd

from ratingopt.arrays import Floats
from ratingopt.dataset.column import Check, Column
from ratingopt.dataset.column_spec import ColumnSpec
from ratingopt.dataset.constraints import Constraints
from ratingopt.dataset.derivation import Derivation
from ratingopt.dataset.firms import Firms
from ratingopt.dataset.formula import evaluate, with_limits
from ratingopt.dataset.formula_parser import formula_error
from ratingopt.dataset.history import AVERAGE, History, Past, histories_of
from ratingopt.dataset.standard_ratios import SIZES
from ratingopt.dataset.target import Target
from ratingopt.errors import InputError, option
from ratingopt.tables.derived.computing import derivation_checks
from ratingopt.tables.derived.definitions import Definitions
from ratingopt.tables.roles import kinds
from ratingopt.tables.roles.candidates import AN_ITEM, EXCLUDED, why_forbidden, why_unusable
from ratingopt.tables.roles.identity import Identity
from ratingopt.tables.roles.named import NamedColumns
from ratingopt.tables.values.numbers import Numbers
from ratingopt.tables.variables import read_variables


@dataclass(frozen=True, eq=False)
class Derived:
    """What formulas, items and histories do to a table's candidates."""

    derivation: Derivation
    numbers: dict[Column, Numbers]  # of the new candidates
    left_out: dict[Column, str]  # the amounts that now enter through ratios, and derived variables of no use
    directions: dict[str, int]
    inputs: pd.DataFrame
    percent: frozenset[str]  # the inputs that were written with a percent sign
    checks: list[Check]
    past: Past | None

    def specs(self, read: Mapping[Column, ColumnSpec]) -> dict[Column, ColumnSpec]:
        """Return the specs of all candidates, given those of the ones that are `read` from the table."""
        kept = {column: spec for column, spec in read.items() if column not in self.left_out}
        return kept | dict.fromkeys(self.numbers, ColumnSpec())

    def constraints(self, named: NamedColumns, specs: Mapping[Column, ColumnSpec]) -> Constraints:
        """Return the constraints that are `named`, with the known direction of any other candidate.

        `specs` holds the candidates.
        """
        stated = named.constraints(specs, [column for column, spec in specs.items() if spec.is_text])
        known = {
            each.name: self.directions.get(each.name) for each in specs if not stated.direction(each.name)
        }
        rising, falling = ([name for name, way in known.items() if way == sign] for sign in (1, -1))
        inputs = [column.name for column in named.fixed if column.name in self.inputs and column not in specs]
        return replace(
            stated,
            increasing=(*stated.increasing, *rising),
            decreasing=(*stated.decreasing, *falling),
            fixed=(*stated.fixed, *inputs),
        )

    def rows(self, firms: Firms) -> Firms:
        """The rows with their inputs, and with what there is to say of the derived variables."""
        checks = [*self.checks, *derivation_checks(self.derivation, self.inputs, firms.lines, self.past)]
        return replace(
            firms,
            inputs=self.inputs,
            percent=firms.percent | self.percent,
            short_history=self.past.short if self.past else None,
            checks=[*firms.checks, *checks],
            notes=[*firms.notes, *(str(check) for check in checks if check.warns)],
        )


def refuse_roles(definitions: Definitions, named: NamedColumns, target: Column | None) -> None:
    """Raise InputError if a derived variable has a role, or a formula reads what the model is judged by.

    `named` and `target` give the roles, and `definitions` the formulas.
    """
    roles = {"id": [named.firm], "date": [named.date], "weight": [named.weight]}
    for setting, columns in (
        roles | {"benchmark": [*named.benchmarks], "category": [*named.categories]}
    ).items():
        for column in filter(None, columns):
            if column.name in definitions.columns:
                raise InputError(
                    f"{option(setting)} needs a column of the table, but '{column.name}' is derived."
                )
    barred = {target: "the target", named.weight: "the weight"} | dict.fromkeys(
        named.benchmarks, "a benchmark"
    )
    for column in definitions.inputs:
        if column in barred:
            raise _unfit_input(definitions, column, barred[column])


def refuse_leaks(
    definitions: Definitions, judged: Mapping[Column, Numbers], named: NamedColumns, target: Target
) -> None:
    """Raise InputError if a formula in `definitions` reads a column that may not be a variable."""
    for column in definitions.inputs:
        if column not in named.required and (reason := why_forbidden(judged[column], target)):
            raise _unfit_input(definitions, column, reason, f" If that is wrong, {option('require')} it.")


def _unfit_input(definitions: Definitions, column: Column, reason: str, remedy: str = "") -> InputError:
    name = next(name for name, formula in definitions.formulas.items() if column.name in formula.inputs)
    return formula_error(name, f"cannot use column '{column.name}' ({reason}).{remedy}")


def derive(
    definitions: Definitions,
    numbers: Mapping[Column, Numbers],
    specs: Mapping[Column, ColumnSpec],
    named: NamedColumns,
    target: Target,
    who: Identity | None = None,
) -> Derived:
    """Compute the variables in `definitions`, and return what they do to the table's candidates.

    `numbers` has every column without its codes, and `specs` those that are candidates as they stand.
    """
    inputs = definitions.inputs
    for column in inputs:
        if numbers[column].is_text or column in named.categories:
            raise _unfit_input(definitions, column, "text, not numbers")
    values = {column.name: numbers[column].values for column in inputs}
    formulas = {
        name: replace(each, tree=with_limits(each.tree, values))
        for name, each in definitions.formulas.items()
    }
    made = {name: evaluate(formula.tree, values) for name, formula in formulas.items()}
    new, left_out = _screened(made, definitions, named, target)

    mapped = set(definitions.items.values())
    amounts = {column for item, column in definitions.items.items() if item not in SIZES}
    wanted = (*named.required, *named.increasing, *named.decreasing)
    left_out |= {each: AN_ITEM for each in (*specs, *new) if each.name in amounts and each not in wanted}
    stated = named.constraints([*specs, *new], ())
    directions = (
        definitions.directions | dict.fromkeys(stated.increasing, 1) | dict.fromkeys(stated.decreasing, -1)
    )

    past, histories = _past(who, definitions.years) if definitions.years else None, dict[str, History]()
    if past:
        read = {column: numbers[column] for column, spec in specs.items() if not spec.is_text}
        ratios = {each.name: one.values for each, one in (read | new).items() if each.name not in mapped}
        histories, figures = _histories(ratios, past, directions, stated.negative_worst)
        directions |= {
            name: directions.get(each.ratio, 0) if each.statistic == AVERAGE else -1
            for name, each in histories.items()
        }
        more, useless = _screened(figures, definitions, named, target)
        new, left_out = new | more, left_out | useless
        inputs += [each for each in read if each not in inputs and each.name in ratios]
        _refuse_absent(definitions, wanted, {*formulas, *histories})

    new = {column: each for column, each in new.items() if column not in left_out}
    how = {column.name: ColumnSpec(named.codes[column]) for column in inputs}
    frame, checks = read_variables({column.name: (numbers[column], how[column.name]) for column in inputs})
    # A candidate's own cells are checked with the other variables.
    checked = {column.name for column in specs if column not in left_out}
    firm, date = (column.name if column and past else None for column in (who and who.firm, who and who.date))
    return Derived(
        Derivation(formulas, histories, how, firm, date).only([column.name for column in new]),
        new,
        left_out,
        directions,
        frame,
        frozenset(column.name for column in inputs if numbers[column].percentages),
        [check for check in checks if check.column not in checked],
        past,
    )


def _screened(
    made: Mapping[str, Floats], definitions: Definitions, named: NamedColumns, target: Target
) -> tuple[dict[Column, Numbers], dict[Column, str]]:
    """The variables that are candidates, and the reason for each of the others."""
    kept, left_out = {}, {}
    for name, values in made.items():
        column = definitions.columns[name]
        read = Numbers(column, values, [], [], [])
        judged = kinds.among(read, target.rated)
        reason = EXCLUDED if column in named.excluded else why_unusable(judged, ColumnSpec())
        if reason and column in named.required:
            raise InputError(f"{option('require')} '{name}' cannot be a variable: it is {reason}.")
        if reason := reason or (column not in named.required and why_forbidden(judged, target)) or None:
            left_out[column] = reason
        else:
            kept[column] = read
    return kept, left_out


def _histories(
    ratios: Mapping[str, Floats], past: Past, directions: Mapping[str, int], negative_worst: Collection[str]
) -> tuple[dict[str, History], dict[str, Floats]]:
    """Each history and its values. A ratio whose negatives are worst falls, unless it is known to rise."""
    pairs = [
        pair
        for name, ratio in ratios.items()
        for pair in histories_of(name, ratio, past, (directions.get(name) or -1) * (name in negative_worst))
    ]
    return {each.name: each for each, _ in pairs}, {each.name: values for each, values in pairs}


def _past(who: Identity | None, years: int) -> Past:
    if not (who and who.firm and who.dates is not None):
        missing = f"{option('date')}" if who and who.firm else f"{option('id')} and {option('date')}"
        raise InputError(f"{option('history')} needs each row's firm and date. Give {missing}.")
    past = Past(who.firm.labels, who.dates, years)
    if past.alone.all():
        raise InputError(
            f"With {option('history')} {years}, no row has an earlier date of the same '{who.firm.name}' in "
            f"its window. Give more years, or name the firm's column with {option('id')}."
        )
    return past


def _refuse_absent(definitions: Definitions, wanted: Collection[Column], made: Collection[str]) -> None:
    for column in wanted:
        if column.name in definitions.columns and column.name not in made:
            raise InputError(f"There is no '{column.name}': only a candidate ratio that moves has a history.")
