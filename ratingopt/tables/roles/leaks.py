"""Columns that only say again what the target says. A model built on one would predict nothing."""

import numpy as np
import pandas as pd

from ratingopt.arrays import Floats, Indices, Mask
from ratingopt.dataset.target import Target
from ratingopt.tables.roles import headings
from ratingopt.tables.roles.target import holds_agency_symbols
from ratingopt.tables.values.numbers import Numbers

# A restatement that was kept by hand has a few slips.
AGREEMENT = 0.95
# A column with more values than this is a measurement, not a scale.
MOST_GRADES = 30
# A second rating reaches this AUC alone. A grade for the management does not.
RATING_AUC = 0.85
# With fewer rows of a class, a real ratio may well part the classes.
FEWEST_TO_JUDGE = 10


def is_second_rating(read: Numbers, target: Target) -> bool:
    """Return whether the column `read` is another rating beside `target`.

    It is if it holds agency symbols, or a short scale that is called a rating and ranks firms as the target
    does.
    """
    if read.is_text and holds_agency_symbols(read.column):
        return True
    if headings.RATING.isdisjoint(headings.words_of(read.column.heading)):
        return False
    values = pd.Series(
        np.where(read.column.labels < 0, np.nan, read.column.labels) if read.is_text else read.values
    )
    known = target.rated & values.notna().to_numpy()
    values, good = values[known], target.good[known]
    # Averages of several agencies' notches have more values than the scale.
    if not _can_judge(good) or not 2 < values.round().nunique() <= MOST_GRADES:
        return False
    if read.is_text:
        values = pd.Series(good, values.index).groupby(values).transform("mean")
    ranks = values.rank().to_numpy()
    return bool(0.5 + abs(ranks[good].mean() - ranks[~good].mean()) / len(ranks) >= RATING_AUC)


def restates(read: Numbers, target: Target) -> bool:
    """Return whether the column `read`, which has numbers in rated rows only, merely restates `target`."""
    values = read.values
    if read.is_text:
        values = pd.factorize(np.array(read.column.cells, object))[0].astype(float)
    values, good = values[target.rated], target.good[target.rated]
    known = ~np.isnan(values)
    # As a loss is, which is blank or zero for every firm that did not fail.
    marks = (known, known & (values != 0)) if _can_judge(good) else ()
    if any(_marks_one_class(flags, good, target.is_ratings) for flags in marks):
        return True
    if not read.is_text and read.distinct > MOST_GRADES:
        return False
    values, levels, good = values[known], target.levels[target.rated][known], good[known]
    distinct = len(np.unique(values))
    if not 1 < distinct <= min(MOST_GRADES, len(values) / 3) or good.all() or not good.any():
        return False
    # The second is the scale that a two-valued target was cut from.
    return _fixed_by(levels, values, good) or (not read.is_text and parts_classes(values, good))


def parts_classes(values: Floats, good: Mask) -> bool:
    """Whether one threshold tells every good row from every bad one."""
    known = ~np.isnan(values)
    ours, theirs = values[known & good], values[known & ~good]
    return _can_judge(good[known]) and bool(ours.min() > theirs.max() or ours.max() < theirs.min())


def _can_judge(good: Mask) -> bool:
    return bool(FEWEST_TO_JUDGE <= np.count_nonzero(good) <= len(good) - FEWEST_TO_JUDGE)


def _marks_one_class(flags: Mask, good: Mask, is_ratings: bool) -> bool:
    goods, bads = (np.count_nonzero(flags & side) / np.count_nonzero(side) for side in (good, ~good))
    # Not every default ends in a loss or a recovery, but no sound firm has one.
    by_chance = np.mean(~good) ** np.count_nonzero(flags & ~good)
    after_default = not is_ratings and bads >= max(0.1, 500 * goods) and by_chance < 1e-4
    return bool(after_default or (min(goods, bads) <= 0.01 and max(goods, bads) >= AGREEMENT))


def _fixed_by(levels: Indices, values: Floats, good: Mask) -> bool:
    """Whether each level of the target has a value of its own, as with an investment-grade flag."""
    kinds = np.unique(levels)
    usual = np.empty(len(values))
    for kind in kinds:
        seen, counts = np.unique(values[levels == kind], return_counts=True)
        usual[levels == kind] = seen[counts.argmax()]
    # Judged value by value, or a flag that is nearly always 0 would agree with anything.
    agreed = pd.Series(values == usual)
    shares = pd.concat([agreed.groupby(good).mean(), agreed.groupby(values == np.median(values)).mean()])
    return bool(len(values) >= 3 * len(kinds) and np.ptp(usual) > 0 and shares.min() >= AGREEMENT)
