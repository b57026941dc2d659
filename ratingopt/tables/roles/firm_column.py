"""Finding the column that names the firm: the one whose repeated labels go with alike rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ratingopt.arrays import Floats, Indices
from ratingopt.dataset import likeness
from ratingopt.dataset.column import Column
from ratingopt.dataset.groups import join, leaves_enough
from ratingopt.tables.roles import headings, kinds
from ratingopt.tables.roles.texts import MOST_LEVELS
from ratingopt.tables.values.numbers import Numbers

# A firm's rows are at least this alike. Those of a sector are not.
ALIKE = 0.5
# Of several columns with alike rows, one with less than this share of the best likeness is no firm.
NEAR_BEST = 0.7
FEWEST_LABELS = 10
# Fewer labels than this may be a sector or a scale.
MANY_LABELS = 30
MOST_ROWS = 20_000  # that are compared


@dataclass(frozen=True, eq=False)
class FirmColumn:
    """A column that may name firms, and the evidence for it."""

    read: Numbers
    labels: Indices  # of each row; -1 for a blank
    total: int  # of the rows that are judged, with or without a label
    likeness: float  # of rows with one label; 0 if that is no more than a sector's
    once_a_date: bool  # no label has two rows on one date, as in a panel

    @cached_property
    def counts(self) -> Indices:
        """The number of rows that have each label."""
        return _counts(self.labels)

    @cached_property
    def words(self) -> list[str]:
        """The words of the column's heading."""
        return headings.words_of(self.read.column.heading)

    @property
    def says_firm(self) -> bool:
        """Whether the heading names firms, or ends as "Global Company Key" does."""
        keyed = headings.FIRM.intersection(self.words) and self.words[-1] in headings.LABEL
        return bool(keyed) or headings.names_firms(self.words)

    @property
    def is_headed(self) -> bool:
        """Whether the heading speaks of firms, or is a bare "Name" or "ID"."""
        return self.says_firm or (bool(self.words) and headings.LABEL.issuperset(self.words))

    @cached_property
    def is_label(self) -> bool:
        """Whether it would be no number to fit, even if it were not the firm."""
        keyed = self.says_firm and (self.likeness > 0 or self.once_a_date)
        return self.read.is_text or keyed or kinds.holds_codes(self.read)

    @property
    def is_possible(self) -> bool:
        """Whether its rows or its heading give enough reason to take it for the firm."""
        labels, rows = len(self.counts), self.counts.sum()
        in_runs = np.count_nonzero(np.diff(self.labels[self.labels >= 0])) < labels
        if self.likeness or (self.once_a_date and (self.is_label or in_runs)):
            return True
        if self.read.is_text and headings.names_firms(self.words):
            return labels != 2  # "Client" over yes and no is a flag
        if 2 * rows <= self.total or not self.is_label:
            return False
        if self.read.is_text:
            many = labels >= max(MANY_LABELS, rows / 10) or 2 * labels > rows
            return bool(many and headings.GROUP.isdisjoint(self.words))
        return bool(
            labels == rows or (self.is_headed and labels >= FEWEST_LABELS and not _restarts(self.read))
        )

    def merit(self, best_likeness: float) -> tuple[float, ...]:
        """Return a key that sorts the likeliest firm column highest: by evidence, and then by heading.

        `best_likeness` is the highest among all the possible columns.
        """
        labels, rows = len(self.counts), self.counts.sum()
        alike = self.likeness >= NEAR_BEST * best_likeness > 0
        headed = self.is_headed and (labels >= FEWEST_LABELS or 2 * labels > rows)
        panel = alike or self.once_a_date or (headed and labels < rows)
        return (
            alike,
            panel,
            panel and rows > 0.99 * self.total,
            panel or self.read.is_text or not kinds.counts_rows(self.read),
            headed and "parent" not in self.words,
            self.is_label and headings.GROUP.isdisjoint(self.words),
            panel and self.says_firm,
            rows if panel else 0,
            # The fewest labels keep together a firm that changed its name, or that has several bonds.
            -labels if panel and self.is_label else labels,
        )


def find_firm_columns(
    numbers: Sequence[Numbers], figures: Sequence[Numbers], outcomes: Floats | None = None
) -> list[FirmColumn]:
    """The firm's column among `numbers`, followed by any other labels whose rows are as alike.

    Rows are compared by their `figures` and `outcomes`. A row whose outcome is NaN is not judged.
    """
    dates = [read for read in numbers if kinds.holds_dates(read)]
    rows = _Rows([read for read in figures if read not in dates], outcomes, dates)
    found = [rows.judge(read) for read in numbers if read not in dates and _may_be_labels(read)]
    found = [each for each in found if len(each.counts) and each.is_possible]
    best = max((each.likeness for each in found), default=0.0)
    ranked = sorted(found, key=lambda each: each.merit(best), reverse=True)
    return ranked[:1] + [
        each for each in ranked[1:] if each.is_label and each.likeness >= NEAR_BEST * best > 0
    ]


def joined_firms(firms: Indices, others: Sequence[FirmColumn]) -> tuple[Indices, list[Column]]:
    """The firms joined under each other column that leaves enough of them, and the columns that did so."""
    used = []
    for other in others:
        before = np.where(firms < 0, firms.max() + np.cumsum(firms < 0), firms)
        if pd.Series(before).groupby(other.labels).nunique().drop(-1, errors="ignore").max() < 2:
            continue
        if leaves_enough(joined := join([firms, other.labels]), before):
            firms = np.where((firms >= 0) | (other.labels >= 0), joined, -1)
            used.append(other.read.column)
    return firms, used


@dataclass(eq=False)
class _Rows:
    """A table's rows, ready to be compared."""

    figures: list[Numbers]
    outcomes: Floats | None
    dates: list[Numbers]

    @cached_property
    def _columns(self) -> list[Numbers]:
        figures = [read for read in self.figures if not read.is_text]
        chosen = [figures[index] for index in likeness.telling_columns([read.values for read in figures])]
        return [read for read in chosen if not kinds.holds_codes(read)]

    @cached_property
    def _sample(self) -> Indices:
        return likeness.spread(len(self.figures[0].values) if self.figures else 0, MOST_ROWS)

    @cached_property
    def _ranks(self) -> Floats:
        return likeness.ranked([read.values for read in self._columns], self._sample)

    def judge(self, read: Numbers) -> FirmColumn:
        labels, total = _labels(read), len(read.values)
        if self.outcomes is not None:
            unrated = np.isnan(self.outcomes)
            labels[unrated], total = -1, total - int(unrated.sum())
        counts = _counts(labels)
        # An amount, too, may stay the same for a year or two. A firm's number does so in most rows,
        # and no value of it is much commoner than the rest.
        repeats = counts[counts > 1].sum() > (0 if read.is_text else 0.7 * total)
        peaked = not read.is_text and counts.max(initial=0) > max(5 * total / max(len(counts), 1), total / 30)
        if not repeats or peaked or len(counts) < FEWEST_LABELS / 2:
            return FirmColumn(read, labels, total, 0.0, once_a_date=False)
        near, far = likeness.label_pairs(labels[self._sample])
        alike = self._likeness(read, near, far, len(counts))
        in_panel = not _restarts(read) and any(self._once_a_date(near, far, each) for each in self.dates)
        return FirmColumn(read, labels, total, alike, in_panel)

    def _likeness(self, read: Numbers, near: likeness.Pairs, far: likeness.Pairs, labels: int) -> float:
        def closeness(ranks: Floats) -> Floats:
            return likeness.closeness(likeness.gaps(ranks, near), likeness.gaps(ranks, far))

        found = likeness.likeness(closeness(self._ranks)[[each is not read for each in self._columns]])
        needed = ALIKE if labels >= FEWEST_LABELS else 1.4 * ALIKE
        # Fainter likeness counts among more labels than sectors have, or if a label's rows share an outcome.
        if labels > MOST_LEVELS and headings.GROUP.isdisjoint(headings.words_of(read.column.heading)):
            needed = ALIKE / 2
        if labels >= MANY_LABELS and self.outcomes is not None and ALIKE / 4 < found < needed:
            return found * (closeness(likeness.ranked([self.outcomes], self._sample))[0] >= ALIKE)
        return found * (found >= needed)

    def _once_a_date(self, near: likeness.Pairs, far: likeness.Pairs, date: Numbers) -> bool:
        days = date.column.array[self._sample]
        by_chance = np.count_nonzero(days[far[0]] == days[far[1]])
        return bool(by_chance >= 10 and 20 * np.count_nonzero(days[near[0]] == days[near[1]]) < by_chance)


def _may_be_labels(read: Numbers) -> bool:
    if read.is_text:
        return True
    # Round numbers are amounts, such as a credit limit.
    plain = read.is_whole and read.known.min() >= 0 and np.mean(read.known % 100 == 0) < 0.5
    return bool(plain or (read.is_whole and headings.names_firms(headings.words_of(read.column.heading))))


def _restarts(read: Numbers) -> bool:
    """Return whether the column counts rows, perhaps afresh in each of several stacked tables.

    Under a firm's heading, such a count is the firm's number.
    """
    return kinds.counts_rows(read) and not headings.names_firms(headings.words_of(read.column.heading))


def _labels(read: Numbers) -> Indices:
    """Numbers keep their order. A stand-in for a blank, such as Private among tickers, is a blank."""
    if read.is_text or read.strays:
        labels = read.column.labels.copy()
        labels[read.blanks] = -1
    else:
        labels = pd.factorize(read.values, sort=True)[0]
    counts = np.bincount(labels + 1)[1:]
    if len(counts) > FEWEST_LABELS and counts.max() > 5 * np.sort(counts)[-2]:
        labels[labels == counts.argmax()] = -1
    return labels


def _counts(labels: Indices) -> Indices:
    counts = np.bincount(labels + 1)[1:]
    return counts[counts > 0]
