"""What would move a grade: the distance to the next grades, and the least change that earns an upgrade.

A change is measured by the percentiles of the fitted rows that it crosses, added up over its variables. The
search runs on those percentiles, and each move is then cut back until it is only just enough.
"""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from ratingopt.arrays import Floats, Indices, Mask
from ratingopt.errors import InputError, option
from ratingopt.model.cheapest_moves import MOST_MOVES, NO_MOVE, RANKS, Options, cheapest_moves
from ratingopt.model.classifier import Coefficients
from ratingopt.model.rating_model import RatingModel
from ratingopt.model.scaling import Scaling, scale
from ratingopt.model.score import Score
from ratingopt.runtime.cell_text import name_key, nearest

MARGIN = 1e-9  # above a cut-off, so that no rounding loses the grade
DIGITS = 4  # of a value that is asked for
HALVINGS = 14
BLOCK = 500  # firms that are searched together


class Move(NamedTuple):
    """A change in one variable, in its own units."""

    name: str
    now: float
    needed: float

    def __str__(self) -> str:
        return f"{self.name} from {self.now:.10g} to {self.needed:.15g}"


@dataclass(frozen=True, eq=False)
class WhatIf:
    """What would move the grade of each row of a table.

    Attributes
    ----------
    to_upgrade, to_downgrade : How far the score lies from the next cut-off above and below. NaN where there
        is none, or the grade is withheld.
    moves : At most three changes that earn an upgrade together; none if no such changes were found.
    grades : The grade after those changes, or an empty string. One step of a variable may pass over a grade.
    changed : The model's variables with the changes made. The model scores this table as it stands.
    searched : Whether moves were looked for.
    note : Why they could not be, if so.
    """

    to_upgrade: Floats
    to_downgrade: Floats
    moves: list[tuple[Move, ...]]
    grades: list[str]
    changed: pd.DataFrame
    searched: bool
    note: str | None = None

    @property
    def sentences(self) -> list[str]:
        """The moves in words."""
        return [
            f"{grade} with {'; '.join(map(str, moves))}"
            if moves
            else "No upgrade within reach" * bool(self.searched and distance > 0)
            for grade, moves, distance in zip(self.grades, self.moves, self.to_upgrade, strict=True)
        ]


def what_if(
    model: RatingModel, ratios: pd.DataFrame, fixed: Collection[str] = (), search: bool = True
) -> WhatIf:
    """Find each row's distance to the next grades, and a small change that would earn an upgrade.

    Parameters
    ----------
    model : The model that gives the grades.
    ratios : A table that the model can score.
    fixed : Inputs that cannot move, beside those that were marked in the fit. Text and blanks never move.
    search : If False, only the distances are found.

    Returns
    -------
    A WhatIf, with an entry for each row.
    """
    score, values = model.score, model.score.values(ratios)
    scores = np.where(model.withheld(ratios), np.nan, model.scores(ratios))
    cutoffs, indices = np.array([np.nan, *model.scale.cutoffs, np.nan]), model.scale.indices(scores)
    to_upgrade, to_downgrade = cutoffs[indices] - scores, scores - cutoffs[indices + 1]
    movable, new, note = _movable(model, [fixed] if isinstance(fixed, str) else fixed), values.copy(), None
    if search and model.baseline:
        rows = np.flatnonzero(to_upgrade > 0)
        for block in np.split(rows, range(BLOCK, len(rows), BLOCK)) if movable.any() and len(rows) else ():
            new[block] = _upgraded(
                score, model.baseline.percentiles, movable, values[block], to_upgrade[block] + MARGIN
            )
    elif search:
        note = "A model of format 1 remembers no percentiles, so it cannot say what would move a grade."
    columns = zip(model.variables, score.is_text, new.T, strict=True)
    changed = pd.DataFrame(
        {name: ratios[name] if text else each for name, text, each in columns}, ratios.index
    )
    moved = (new != values) & ~np.isnan(values)
    moves: list[tuple[Move, ...]] = [()] * len(values)
    for row, index in np.argwhere(moved).tolist():
        moves[row] += (Move(model.variables[index], float(values[row, index]), float(new[row, index])),)
    grades = (
        np.where(moved.any(axis=1), model.grades(changed), "").tolist() if moved.any() else [""] * len(new)
    )
    return WhatIf(to_upgrade, to_downgrade, moves, grades, changed, search and not note, note)


def _movable(model: RatingModel, fixed: Collection[str]) -> Mask:
    """A column that a derived variable reads cannot move alone. Fixed columns fix their ratios."""
    known = [*model.variables, *model.inputs]
    if unknown := [name for name in fixed if name_key(name) not in map(name_key, known)]:
        raise InputError(
            f"{option('fixed')} '{unknown[0]}' is not an input of the model. "
            f"The nearest is '{nearest(unknown[0], known)}'."
        )
    derivation = model.score.derivation
    read = (column for name in model.variables if name in derivation for column in derivation.sources(name))
    held = {name_key(name) for name in (*fixed, *model.constraints.fixed)}
    held |= {name_key(name) for name in read if name in model.variables}
    return ~model.score.is_text & [
        name_key(name) not in held and not held.issuperset(map(name_key, derivation.sources(name)))
        for name in model.variables
    ]


def _upgraded(
    score: Score, percentiles: tuple[Floats, ...], movable: Mask, values: Floats, needs: Floats
) -> Floats:
    """The firms' values after the least change that raises each score by its need."""
    indices = np.flatnonzero(movable)
    x = scale(values, score.scalings)
    targets = np.array([_targets(percentiles[index], score.scalings[index]) for index in indices])
    scaled = np.array(
        [score.scalings[index].apply(each) for index, each in zip(indices, targets, strict=True)]
    )
    impossible = np.isnan(targets)[:, :, None] | np.isnan(values.T[indices, None])
    options = Options(
        steps=np.where(impossible, np.nan, scaled[:, :, None] - x.T[indices, None]),
        ranks=np.array(
            [_ranks(percentiles[index], score.scalings[index], values[:, index]) for index in indices]
        ),
        slopes=(score.b + 2 * x @ score.B).T[indices],
        needs=needs,
        B=score.B[np.ix_(indices, indices)],
    )
    moves, new = cheapest_moves(options), values.copy()
    for turn in range(MOST_MOVES):
        rows = np.flatnonzero(moves[:, turn] != NO_MOVE)
        new[rows, indices[moves[rows, turn] // RANKS]] = targets.ravel()[moves[rows, turn]]
    _cut_back(score, percentiles, values, new, needs)
    return new


def _ranks(percentiles: Floats, scaling: Scaling, values: Floats) -> Indices:
    """Midranks among the percentiles. Negative values that count as the worst lie beyond the highest."""
    if scaling.negative is not None:
        percentiles, values = (np.where(each < 0, np.inf, each) for each in (percentiles, values))
    rising = np.sort(percentiles)
    return (np.searchsorted(rising, values, "left") + np.searchsorted(rising, values, "right")) // 2


def _targets(percentiles: Floats, scaling: Scaling) -> Floats:
    """Return, for each rank, the value that a firm may be asked for, or NaN."""
    targets = np.full(RANKS, np.nan)
    asked = percentiles if scaling.negative is None else percentiles[percentiles >= 0]
    if len(asked):
        targets[_ranks(percentiles, scaling, asked)] = _rounded(asked, percentiles)
    return targets


def _rounded(values: Floats, percentiles: Floats) -> Floats:
    """To a few digits, within the percentiles, and whole if those are."""
    sizes = np.minimum(np.abs(values), np.ptp(percentiles))
    decimals = DIGITS - 1 - np.floor(np.log10(np.where(sizes > 1e-100, sizes, 1)))
    decimals = decimals if (percentiles % 1).any() else decimals.clip(max=0)
    up, down = 10 ** decimals.clip(min=0), 10 ** -decimals.clip(max=0)
    return np.asarray((np.round(values * up / down) * down / up + 0.0).clip(percentiles[0], percentiles[-1]))


def _cut_back(
    score: Score, percentiles: tuple[Floats, ...], values: Floats, new: Floats, needs: Floats
) -> None:
    """Bisect each move in `new` between the firm's own value, which is too little, and one that is enough."""
    form = Coefficients(np.arange(len(score.b)), score.b, score.B).scores
    goals, x = form(scale(values, score.scalings)) + needs, scale(new, score.scalings)
    # Just past a zero that has an effect of its own, a token amount would earn the whole of that effect.
    moved = (new != values) & ~np.isnan(values) & ~score.apart(values).any(axis=0)
    for index in np.flatnonzero(moved.any(axis=0)).tolist():
        rows, scaling = moved[:, index], score.scalings[index]
        short, enough, trial = (
            values[rows, index].clip(*percentiles[index][[0, -1]]),
            new[rows, index],
            x[rows],
        )
        for _ in range(HALVINGS):
            middle = _rounded((short + enough) / 2, percentiles[index])
            trial[:, index] = scaling.apply(middle)
            holds = form(trial) >= goals[rows]
            short, enough = np.where(holds, short, middle), np.where(holds, middle, enough)
        new[rows, index], x[rows, index] = enough, scaling.apply(enough)
