"""Which rows are good and which are bad."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from ratingopt.arrays import Flags, Indices
from ratingopt.errors import InputError
from ratingopt.settings import Settings
from ratingopt.tables.cells import is_blank, number, plain, text_of
from ratingopt.tables.ratings import GRADES, UNRATED, read_rating
from ratingopt.tables.table import Column, Table

DEFAULT_CUTOFF = "BBB-"


@dataclass(frozen=True, eq=False)
class Target:
    column: Column
    levels: Indices  # each row's place in `grades`; UNRATED where it has none
    grades: tuple[str, ...]  # the whole scale, best first; or the good value and the bad one
    worst_good: int
    is_ratings: bool  # and not two-valued

    @property
    def meaning(self) -> str:
        """Of "good"."""
        return f"{self.column.name} is {self.grades[self.worst_good]}{' or better' * self.is_ratings}"

    @property
    def rated(self) -> Flags:
        return self.levels != UNRATED

    @property
    def good(self) -> Flags:
        return self.rated & (self.levels <= self.worst_good)


def read_target(table: Table, settings: Settings) -> Target:
    column = table.column(settings.target, "--target") if settings.target else _find(table, settings)
    if settings.good is None and _holds_ratings(column):
        return _from_ratings(column, settings.cutoff or DEFAULT_CUTOFF)
    return _from_two_values(column, settings.good)


def read_outcomes(column: Column, grades: tuple[str, ...], worst_good: int, is_ratings: bool) -> Target:
    """A new table's outcomes on a model's scale. A cell that is not on it counts as unrated."""
    known = {_key(grade): place for place, grade in enumerate(grades)}
    places = map(read_rating, column.cells) if grades == GRADES else map(known.get, map(_key, column.cells))
    levels = np.array([UNRATED if place is None else place for place in places])
    return Target(column, levels, grades, worst_good, is_ratings)


def _find(table: Table, settings: Settings) -> Column:
    excluded = [table.column(name, "--exclude") for name in settings.exclude]
    found = [column for column in table.columns if column not in excluded and _holds_ratings(column)]
    if len(found) > 1:
        names = ", ".join(f"'{column.name}'" for column in found)
        raise InputError(f"Several columns hold ratings: {names}. Choose one with --target.")
    if not found:
        raise InputError(
            "No column holds ratings such as AA or BBB-. "
            "Name a column with two values with --target, and its good value with --good."
        )
    return found[0]


def _holds_ratings(column: Column) -> bool:
    if all(isinstance(cell, float) for cell in column.cells[:50]):
        return False
    stride = 1 + len(column.cells) // 300
    places = [place for place in map(read_rating, column.cells[::stride]) if place != UNRATED]
    return 2 * places.count(None) < len(places)


def _from_ratings(column: Column, cutoff: str) -> Target:
    worst_good = read_rating(cutoff)
    if worst_good is None or worst_good == UNRATED:
        raise InputError(f"--cutoff '{cutoff}' is not a rating. Give one such as BBB- or A.")
    levels = list(map(cache(read_rating), column.cells))
    if None in levels:
        raise InputError(f"{column.quote(levels.index(None))} is not a rating from AAA to D, or NR.")
    return Target(column, np.array(levels), GRADES, worst_good, is_ratings=True)


def _from_two_values(column: Column, good: str | None) -> Target:
    keys = list(map(cache(_key), column.cells))
    places = {key: place for place, key in reversed(list(enumerate(keys))) if key is not None}
    firsts = sorted(places.values())
    shown = " and ".join(f"'{text_of(column.cells[place])}'" for place in firsts[:2])
    if len(places) > 2:
        rarest = min(firsts[:3], key=lambda place: keys.count(keys[place]))
        raise InputError(
            f"The target must hold two values, or ratings from AAA to D without --good. "
            f"It has {len(places)} values, such as {column.quote(rarest)}."
        )
    if len(places) < 2:
        raise InputError(f"Column '{column.name}' has only one class ({shown or 'blank'}). A fit needs two.")
    if good is None:
        raise InputError(f"Column '{column.name}' holds {shown}. Say which is good with --good.")
    good_key = _key(good)
    if good_key is None or good_key not in places:
        raise InputError(f"--good '{good}' is not in column '{column.name}', which holds {shown}.")
    levels = np.array([UNRATED if key is None else int(key != good_key) for key in keys])
    values = tuple(text_of(column.cells[places[key]]) for key in sorted(places, key=lambda k: k != good_key))
    return Target(column, levels, values, 0, is_ratings=False)


def _key(cell: object) -> float | str | None:
    """Equal for 1 and 1.0, and for Yes and yes. None for a blank."""
    if is_blank(cell):
        return None
    value = number(plain(cell).replace(",", "."), "point")
    return plain(cell) if value is None else value
