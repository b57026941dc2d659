"""Finding the target column, and reading its ratings or outcomes."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache

import numpy as np

from ratingopt.arrays import Floats
from ratingopt.dataset.column import Column
from ratingopt.dataset.ratings import (
    GRADES,
    UNRATED,
    is_unrated,
    national_marker,
    read_rating,
    without_marker,
)
from ratingopt.dataset.target import Target
from ratingopt.errors import InputError
from ratingopt.runtime.cell_text import number, plain, text_of
from ratingopt.settings import Settings
from ratingopt.tables.layout.table import Table, quoted
from ratingopt.tables.values.numbers import ordinary_numbers

DEFAULT_CUTOFF = "BBB-"
FEWEST_OF_A_CLASS = 2

# From a cell to its index on a scale, UNRATED, or None if it is not on the scale.
Reader = Callable[[object], int | None]


def read_target(table: Table, settings: Settings) -> Target:
    """Return the target of `table`, from the column that `settings` name or else from its ratings."""
    column = table.column(settings.target, "--target") if settings.target else _find(table, settings)
    column.require_calculated()
    if settings.grades or (settings.good is None and holds_ratings(column)):
        # The worst grade stands in until `with_both_classes` finds the middle one.
        cutoff = settings.cutoff or (settings.grades[-1] if settings.grades and settings.all_grades else None)
        return _from_ratings(column, settings.grades or GRADES, cutoff)
    return _from_two_values(column, settings.good)


def with_both_classes(target: Target) -> Target:
    """Return `target`, with its cut-off moved amid the grades if a class has too few rows.

    A fit to all pairs of grades needs no cut-off, but the report's AUC and its folds do.
    """
    levels, good = target.levels[target.rated], int(target.good.sum())
    given, counts = np.unique(levels, return_counts=True)
    if not target.is_ratings or len(given) < 2 or min(good, len(levels) - good) >= FEWEST_OF_A_CLASS:
        return target
    middle = np.abs(counts.cumsum()[:-1] - len(levels) / 2).argmin()
    return replace(target, worst_good=int(given[middle]), moved=True)


def possible_targets(table: Table, settings: Settings) -> list[Column]:
    """Return the columns of `table` that match the target in `settings`, or else that hold ratings."""
    if settings.target:
        return table.matches(settings.target)
    taken = [
        column
        for name in (*settings.exclude, *settings.category, *settings.benchmark, settings.id)
        if name
        for column in table.matches(name)
    ]
    found = [
        each for each in table.columns if each not in taken and holds_ratings(each, settings.grades or GRADES)
    ]
    # A country that is always CA, or a key at the side, is no rival to a column of ratings.
    found = [each for each in found if not each.aside and len(set(each.keys) - {""}) > 1] or found
    return list(filter(holds_agency_symbols, found)) or found


def holds_ratings(column: Column, grades: tuple[str, ...] = GRADES) -> bool:
    """Whether most of the cells that are not blank are grades of that scale."""
    if (
        grades == GRADES
        and np.mean(~np.isnan(ordinary_numbers(np.array(column.sample(), object), "point"))) > 0.5
    ):
        return False  # a quick answer for the many columns of figures
    # The few rated rows may all lie between those of the sample.
    cells = [cell for cell in column.sample() if not is_unrated(cell)] or list(set(column.cells))
    levels = [level for level in map(_exact_reader(grades, cells), cells) if level != UNRATED]
    return 2 * levels.count(None) < len(levels)


def holds_agency_symbols(column: Column) -> bool:
    """Return whether `column` holds agency ratings beyond doubt.

    Single letters may as well be a status, or a grade for the management.
    """
    texts = {plain(cell) for cell in set(column.sample(1000)) if not is_unrated(cell)}
    read = _exact_reader(GRADES, texts)
    symbols = [text for text in texts if read(text) is not None]
    return 2 * len(symbols) > len(texts) and max(map(len, symbols)) > 1


def read_levels(column: Column, grades: tuple[str, ...], between: bool = True) -> list[int | None]:
    """Each cell's index in `grades`, UNRATED, or None if it is not on the scale.

    With `between`, a number between two grades of a numeric scale takes the worse one. So "13 or better"
    leaves out 12.67.
    """
    cells = set(column.cells)
    exact, steps = _exact_reader(grades, cells), _steps(grades) if between else None
    levels = {cell: exact(cell) for cell in cells}
    values = {cell: key for cell in cells if levels[cell] is None and isinstance(key := _key(cell), float)}
    if steps is not None:
        # A measured figure may overshoot its scale a little. Among whole grades that is a slip or a code.
        slack = np.ptp(steps) / 4 * any(value % 1 for value in values.values())
        for cell, value in values.items():
            inside = float(np.clip(value, steps.min(), steps.max()))
            levels[cell] = _step_of(inside, steps) if abs(value - inside) <= slack else None
    return [levels[cell] for cell in column.cells]


def _exact_reader(grades: tuple[str, ...], cells: Iterable[object]) -> Reader:
    if grades == GRADES:
        marker = national_marker(cells)
        return cache(lambda cell: read_rating(without_marker(cell, marker)))
    levels = {_key(grade): level for level, grade in enumerate(grades)}
    if len(levels) < len(grades):
        raise InputError(f"--grades lists a grade twice: {', '.join(grades)}.")
    return cache(lambda cell: levels.get(_key(cell), UNRATED if is_unrated(cell) else None))


def _steps(grades: tuple[str, ...]) -> Floats | None:
    """The grades as numbers, if they are numbers that only rise or only fall."""
    keys = list(map(_key, grades))
    if not all(isinstance(key, float) for key in keys):
        return None
    steps = np.array(keys)
    return steps if len(set(np.sign(np.diff(steps)))) == 1 else None


def _step_of(value: float, steps: Floats) -> int | None:
    """The index of the best step that the value reaches; None beyond the ends."""
    value = round(value, 9)  # an average may miss a whole number in its last digit
    if not steps.min() <= value <= steps.max():
        return None
    return int(np.count_nonzero(steps > value if steps[0] > steps[-1] else steps < value))


def _with_cutoff(grades: tuple[str, ...], cutoff: str | None) -> tuple[str, ...]:
    """A cut-off between two grades of a numeric scale becomes a grade of its own."""
    steps, value = _steps(grades), _key(cutoff)
    if steps is None or not isinstance(value, float) or value in steps:
        return grades
    index = _step_of(value, steps)
    return grades if index is None else (*grades[:index], text_of(value), *grades[index:])


def _find(table: Table, settings: Settings) -> Column:
    found = possible_targets(table, settings)
    if len(found) > 1:
        raise InputError(f"Several columns hold ratings: {quoted(found)}. Choose one with --target.")
    if not found:
        for column in table.columns:
            column.require_calculated()
        raise InputError(
            f"No column holds ratings such as {' or '.join(settings.grades[:2] or ('AA', 'Baa3'))}. "
            "Name the column with --target. Add --good if it has two values, or --grades for your own scale."
        )
    return found[0]


def _from_ratings(column: Column, grades: tuple[str, ...], cutoff: str | None) -> Target:
    grades = _with_cutoff(grades, cutoff)
    scale = "a long-term rating from AAA to D" if grades == GRADES else f"one of --grades {','.join(grades)}"
    given = cutoff or DEFAULT_CUTOFF
    worst_good = _exact_reader(grades, [])(given)
    if worst_good is None:  # it may carry the column's national marker
        worst_good = _exact_reader(grades, [given, *column.sample()])(given)
    if worst_good is None or worst_good == UNRATED:
        problem = f"--cutoff '{cutoff}' is not {scale}" if cutoff else "Your own scale needs a --cutoff"
        raise InputError(f"{problem}. Give the lowest grade that is good.")
    levels = read_levels(column, grades)
    if None in levels:
        remedy = "Correct it, or write NR" + ". For a scale of your own, give --grades" * (grades == GRADES)
        raise InputError(f"{column.quote(levels.index(None))} is not {scale}. {remedy}.")
    return Target(column, np.array(levels), grades, worst_good, is_ratings=True)


def _from_two_values(column: Column, good: str | None) -> Target:
    key_of = {cell: None if is_unrated(cell) else _key(cell) for cell in set(column.cells)}
    keys = [key_of[cell] for cell in column.cells]
    counts = Counter(key for key in keys if key is not None)
    if len(counts) > 2:
        rarest = keys.index(min(counts, key=counts.__getitem__))
        raise InputError(
            f"The target has {len(counts):,} values, such as {column.quote(rarest)}. It must hold two, with "
            "--good; or agency ratings; or your own scale, with --grades and --cutoff. "
            "For numbers, --grades takes the best and the worst, as in --grades 100..0 --cutoff 62.5."
        )
    values = {key: text_of(column.cells[keys.index(key)]) for key in counts}
    shown = " and ".join(f"'{value}'" for value in values.values())
    if len(values) < 2:
        raise InputError(
            f"Column '{column.name}' has only one class ({shown or 'blank'}). "
            "A fit needs two, and a blank counts as unrated."
        )
    if good is None:
        raise InputError(f"Column '{column.name}' holds {shown}. Say which is good with --good.")
    if (good_key := _key(good)) not in values:
        raise InputError(f"--good '{good}' is not in column '{column.name}', which holds {shown}.")
    levels = np.array([UNRATED if key is None else int(key != good_key) for key in keys])
    grades = (values.pop(good_key), *values.values())
    return Target(column, levels, grades, 0, is_ratings=False)


def _key(cell: object) -> float | str:
    """Return one key for 1 and 1.0, or for Yes and yes. A grade such as 2- is not the number -2."""
    text = plain(cell).replace(" ", "").removesuffix(".")
    value = None if text.endswith("-") else number(text.replace(",", "."), "point")
    return text if value is None else value
