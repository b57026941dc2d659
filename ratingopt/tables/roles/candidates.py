"""Which columns are candidate variables, and why the others are not."""

from itertools import compress

import numpy as np

from ratingopt.arrays import Indices, Mask
from ratingopt.dataset.column_spec import ColumnSpec
from ratingopt.dataset.target import Target
from ratingopt.errors import InputError, option
from ratingopt.tables.roles import headings, kinds, leaks, texts
from ratingopt.tables.roles.identity import Identity
from ratingopt.tables.roles.named import NamedColumns
from ratingopt.tables.values.numbers import Numbers

EXCLUDED = "excluded"
AN_ITEM = "a statement item"
# Every other reason for leaving a column out is a guess.
CERTAIN = frozenset({EXCLUDED, AN_ITEM, "a benchmark", "empty", "constant", "no heading"})


def spec_for(read: Numbers, named: NamedColumns, rated: Mask) -> ColumnSpec:
    """Return how the column `read` is to be read as a variable, with the codes and categories in `named`.

    Levels come from the `rated` rows, so one that only other rows have is unseen.
    """
    column = read.column
    if read.is_text or column in named.categories:
        return ColumnSpec.of_text(list(compress(column.cells, rated)), named.codes[column])
    return ColumnSpec(named.codes[column])


def why_left_out(
    read: Numbers, spec: ColumnSpec, target: Target, named: NamedColumns, who: Identity, groups: Indices
) -> str | None:
    """The reason why a column is no candidate, or None. `groups` numbers the firm or the run of each row."""
    column = read.column
    if column in named.excluded:
        return EXCLUDED
    if column in named.benchmarks:
        return "a benchmark"
    if read.strays and column.heading and not column.aside:
        column.require_calculated()
    unusable = why_unusable(read, spec)
    for flag, columns in ((option("require"), named.required), (option("category"), named.categories)):
        if column in columns:
            if unusable:
                raise InputError(f"{flag} '{column.name}' cannot be a variable: it is {unusable}.")
            return None
    reason = _reason(read, spec, target, who, groups, unusable)
    if reason and column in (*named.increasing, *named.decreasing):
        remedy = "" if unusable or spec.is_text else f" Add {option('require')} to use it all the same."
        raise InputError(f"Column '{column.name}' has a direction, but is not a variable ({reason}).{remedy}")
    return reason


def why_forbidden(read: Numbers, target: Target) -> str | None:
    """The reason why no model may rest on this column, or None."""
    if headings.PERSONAL.intersection(headings.words_of(read.column.heading)) and _is_short_list(read):
        return "a personal trait"
    if leaks.restates(read, target):
        return "restates the target"
    if leaks.is_second_rating(read, target):
        return "a second rating"
    return None


def _is_short_list(read: Numbers) -> bool:
    """Return whether the column holds words or a few codes, as a trait does and a pay gap does not."""
    return read.is_text or (read.is_whole and read.distinct <= leaks.MOST_GRADES)


def why_unusable(read: Numbers, spec: ColumnSpec) -> str | None:
    """Return "empty" or "constant" if the column `read` is so under its `spec`, and otherwise None."""
    if spec.levels is not None:
        return "empty" if not spec.levels else "constant" if len(set(read.column.keys)) == 1 else None
    return "empty" if not len(read.known) else "constant" if np.ptp(read.known) == 0 else None


def _reason(
    read: Numbers, spec: ColumnSpec, target: Target, who: Identity, groups: Indices, unusable: str | None
) -> str | None:
    if read.column.aside:
        return "a table beside the data"
    if kinds.holds_dates(read):
        return "dates"
    if unusable:
        return unusable
    if kinds.holds_calendar(read, who):
        return "dates"
    if reason := why_forbidden(read, target):
        return reason
    if spec.is_text and (reason := texts.why_no_variable(read.column, spec, target, groups)):
        return reason
    if not spec.is_text and kinds.holds_codes(read, who.owners):
        return "a code or row number"
    return None if read.column.heading else "no heading"
