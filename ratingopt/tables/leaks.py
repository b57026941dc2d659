"""Columns that only say again what the target says. A model built on one would predict nothing."""

import numpy as np
import pandas as pd

from ratingopt.arrays import Flags, Floats, Indices
from ratingopt.tables import headings
from ratingopt.tables.numbers import Numbers
from ratingopt.tables.target import Target, holds_ratings

# A restatement that was kept by hand has a few slips.
AGREEMENT = 0.95
# A column with more values than this is a measurement, not a scale.
MOST_GRADES = 30
# With fewer rows of a class, a real ratio may well part the classes.
FEWEST_TO_JUDGE = 10


def is_second_rating(read: Numbers) -> bool:
    if read.is_text:
        return holds_ratings(read.column)
    named = not headings.RATING.isdisjoint(headings.words_of(read.column.heading))
    return named and 2 < read.distinct <= MOST_GRADES


def restates(read: Numbers, target: Target) -> bool:
    """`read` has numbers in the rated rows only."""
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


def parts_classes(values: Floats, good: Flags) -> bool:
    """Whether one threshold tells every good row from every bad one."""
    known = ~np.isnan(values)
    ours, theirs = values[known & good], values[known & ~good]
    return _can_judge(good[known]) and bool(ours.min() > theirs.max() or ours.max() < theirs.min())


def _can_judge(good: Flags) -> bool:
    return bool(FEWEST_TO_JUDGE <= np.count_nonzero(good) <= len(good) - FEWEST_TO_JUDGE)


def _marks_one_class(flags: Flags, good: Flags, is_ratings: bool) -> bool:
    goods, bads = (np.count_nonzero(flags & side) / np.count_nonzero(side) for side in (good, ~good))
    # Not every default ends in a loss or a recovery, but no sound firm has one.
    after_default = not is_ratings and goods <= 0.001 and bads >= 0.5
    return bool(after_default or (min(goods, bads) <= 0.01 and max(goods, bads) >= AGREEMENT))


def _fixed_by(levels: Indices, values: Floats, good: Flags) -> bool:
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
