"""From scikit-learn's arguments to the Settings and the Dataset that the command line has."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ratingopt.arrays import Floats, Indices, Mask
from ratingopt.dataset.column import column_of
from ratingopt.dataset.ratings import GRADES, UNRATED, read_rating
from ratingopt.dataset.target import Target
from ratingopt.errors import InputError
from ratingopt.settings import DESCRIPTIONS, Settings
from ratingopt.settings.master_scale import MasterScale
from ratingopt.tables.master_scale import master_scale_from_frame, read_master_scale

# Whole weights up to this say how often a row repeats. Larger ones are amounts, whose unit must not matter.
MOST_REPEATS = 100


def column_names(given: Any, names: list[str], labels: Sequence[Any] = ()) -> tuple[str, ...]:
    """Return the names of the columns that are `given` by name or position, alone or in a list.

    `names` are those of all the columns, and `labels` are a DataFrame's own.
    """
    listed = _as_list(given)
    for each in listed:
        if isinstance(each, Integral) and each in labels and labels.index(each) != each:
            raise InputError(f"Column {each} could be a name or a position. Use X.rename(columns=str).")
    if beyond := [each for each in listed if isinstance(each, Integral) and not 0 <= int(each) < len(names)]:
        raise InputError(f"X has no column at position {beyond[0]}.")
    return tuple(names[int(each)] if isinstance(each, Integral) else each for each in listed)


def settings_from(
    parameters: Mapping[str, Any], names: list[str], labels: list[Any], by_grades: bool
) -> Settings:
    """The estimator's parameters as Settings, for a table with these `names` and its own `labels`."""
    columns = partial(column_names, names=names, labels=labels)
    given = {name: value for name, value in parameters.items() if name in DESCRIPTIONS and name != "good"}
    given |= {name: columns(given[name]) for name in given if DESCRIPTIONS[name].mark}
    blank = given["blank"] if isinstance(given["blank"], Mapping) else {None: given["blank"]}
    given["blank"] = tuple(
        "=".join([*columns(column), str(code)]) for column, codes in blank.items() for code in _as_list(codes)
    )
    given["derive"] = _pairs(given["derive"], str)
    given["item"] = _pairs(given["item"], lambda column: columns(column)[0])
    given["one_of"] = tuple(map(columns, _as_list(given["one_of"])))
    given["q"] = None if given["q"] == "auto" else given["q"]
    if not isinstance(given["max_variables"], Integral):
        raise InputError(f"max_variables must be a whole number, not {given['max_variables']!r}.")
    given["master_scale"] = _master_scale(given["master_scale"])
    for name in ("central_tendency", "pd_floor"):
        if isinstance(given[name], str):
            with suppress(ValueError):
                given[name] = DESCRIPTIONS[name].read(given[name])
    for name in ("q", "gap", "time_limit", "central_tendency", "pd_floor"):
        if not (isinstance(given[name], Real) or given[name] is getattr(Settings, name)):
            raise InputError(f"{name} must be a number, not {given[name]!r}.")
    given["max_variables"] = int(given["max_variables"])
    state = parameters["random_state"]
    seed = int(state.randint(2**31)) if isinstance(state, np.random.RandomState) else state or 0
    return Settings(
        **given, seed=seed, jobs=parameters["n_jobs"] or 1, pairs="grades" if by_grades else "cutoff"
    )


def target_from(y: Any, good: Mask, name: str, weights: Floats | None, grades: Any) -> Target:
    """Return the Target of the labels `y`, of which `good` marks the creditworthy ones.

    `name` is the target's name, and `weights` and `grades` are each row's, or None.
    """
    if weights is not None and ((weights % 1).any() or weights.max() > MOST_REPEATS):
        weights = weights / weights[weights > 0].mean()
    values = tuple(str(y[side][0]) for side in (good, ~good))
    target = Target(column_of(y, name), np.where(good, 0, 1), values, 0, is_ratings=False, weights=weights)
    if len(np.unique(good[target.rated])) < 2:
        raise InputError("Only one class has rows with a weight above zero.")
    if grades is None:
        return target
    column = column_of(grades, "grade")
    levels, scale = _levels(list(column.cells))
    if levels[good].max() >= levels[~good].min():
        raise InputError(
            "Every good row's grade must be better than every bad row's. Lower numbers are better."
        )
    worst_good = int(levels[good].max())
    return replace(target, column=column, levels=levels, grades=scale, worst_good=worst_good, is_ratings=True)


def _master_scale(given: Any) -> MasterScale:
    if isinstance(given, pd.DataFrame):
        return master_scale_from_frame(given)
    if given is not None and not isinstance(given, str | Path):
        raise InputError(f"master_scale must be a DataFrame or the path of a file, not {given!r}.")
    return () if given is None else read_master_scale(Path(given))


def _pairs(given: Any, text: Callable[[Any], str]) -> tuple[str, ...]:
    """Return NAME=VALUE entries, from a mapping, a list of such entries or a single one."""
    if isinstance(given, Mapping):
        return tuple(f"{name}={text(value)}" for name, value in given.items())
    return tuple(map(str, _as_list(given)))


def _as_list(given: Any) -> list[Any]:
    return [] if given is None else [given] if np.isscalar(given) else list(given)


def _levels(cells: list[Any]) -> tuple[Indices, tuple[str, ...]]:
    if not any(isinstance(cell, str) for cell in cells):
        scale, levels = np.unique(cells, return_inverse=True)
        return levels, tuple(map(str, scale))
    indices = {cell: read_rating(cell) for cell in dict.fromkeys(cells)}
    if wrong := [cell for cell, index in indices.items() if index in (None, UNRATED)]:
        raise InputError(f"grades must all be numbers, or all be agency ratings, unlike '{wrong[0]}'.")
    return np.array([indices[cell] for cell in cells]), GRADES
