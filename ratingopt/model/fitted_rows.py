"""Recognising the rows that a model was fitted on, from short hashes of its variables' values.

Equal values do not prove that two rows are one. A row is distinctive if its values are so rare that another
firm would hardly have them, and a match with it always counts. Matches with the other, common rows count only
if a table has far more of them than a table of new firms would.
"""

import base64
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ratingopt.arrays import Floats, Mask
from ratingopt.model.score import Score, read_values
from ratingopt.tables.derived.computing import with_derived

HASH_BYTES = 5
MOST_HASHES = 200_000
LINE = 4000  # characters of saved text, which must fit a cell
# Ratios go together, so only a row's rarest few values are multiplied as if they were independent.
RAREST = 3
DISTINCTIVE = 0.01  # other firms, at most, that a table of the fitted size would have with the row's values
ODDS = 10  # times those of a match by chance, so that at most a tenth of the matches are new firms
SIGNIFICANCE = 0.05

Hashes = NDArray[np.uint64]


class Common(NamedTuple):
    """Fitted rows whose values a new firm may have too."""

    hashes: Hashes
    odds: float  # that a new firm matches one of these, against its matching no fitted row

    def has_copies(self, hashes: Hashes, unmatched: Mask) -> bool:
        """Whether a table's odds of such a match are clearly over ODDS times those by chance."""
        from scipy.special import bdtrc

        matches, others = hashes[np.isin(hashes, self.hashes)], hashes[unmatched]
        # By row and by distinct row, because many new firms may share one set of values.
        sizes = np.array([[len(each), len(np.unique(each))] for each in (matches, others)])
        least = ODDS * self.odds / (1 + ODDS * self.odds)
        return bool(len(matches) and (bdtrc(sizes[0] - 1, sizes.sum(axis=0), least) < SIGNIFICANCE).all())


@dataclass(frozen=True, eq=False)
class FittedRows:
    """The hashes of a model's fitted rows."""

    distinctive: Hashes
    common: tuple[Common, ...]  # those that occurred once, and those that occurred more often
    share: float = 1.0  # of the fitted rows, that are remembered

    @classmethod
    def of(cls, values: Floats) -> "FittedRows":
        """Return the hashes of the fitted rows' `values`, which come from `own_values`."""
        hashes, firsts, counts = np.unique(row_hashes(values), return_index=True, return_counts=True)
        shares = np.sort([_shares(column)[firsts] for column in values.T], axis=0)
        # A row that repeats more than the usual one, as a row of blanks does, is common whatever its values.
        rare = (len(hashes) * shares[:RAREST].prod(axis=0) < DISTINCTIVE) & (counts <= np.median(counts))
        kept = np.arange(len(hashes)) < MOST_HASHES  # the lowest hashes are a random sample
        # Good and Turing's estimate: each fitted row stands to the others as a new firm would.
        alone = np.count_nonzero(rare | (counts == 1)) + 1
        common = tuple(
            Common(hashes[~rare & kept & own], float((counts[~rare & with_one_more].sum() + 1) / alone))
            for own, with_one_more in ((counts == 1, counts == 2), (counts > 1, counts > 2))
        )
        return cls(hashes[rare & kept], common, float(kept.mean()))

    def recognise(self, values: Floats) -> Mask:
        """The rows of `values` that were fitted."""
        hashes = row_hashes(values)
        found, matched = np.isin(hashes, self.distinctive), self.matches(values)
        if matched.all() and found.mean() > 0.5:
            return matched
        for each in self.common:
            found |= np.isin(hashes, each.hashes) & each.has_copies(hashes, ~matched)
        return found

    def matches(self, values: Floats) -> Mask:
        """The rows that have the values of a fitted one, whether or not by chance."""
        return np.isin(
            row_hashes(values), np.concatenate([self.distinctive, *(each.hashes for each in self.common)])
        )

    def saved(self) -> dict[str, Any]:
        """Return the hashes as a dictionary that JSON can hold."""
        common = [{"hashes": _lines(hashes), "odds": odds} for hashes, odds in self.common]
        return {"distinctive": _lines(self.distinctive), "common": common, "share": self.share}

    @classmethod
    def restored(cls, saved: dict[str, Any]) -> "FittedRows":
        """Rebuild the hashes from the dictionary `saved`."""
        common = tuple(Common(_hashes(each["hashes"]), float(each["odds"])) for each in saved["common"])
        return cls(_hashes(saved["distinctive"]), common, float(saved["share"]))


def own_values(score: Score, ratios: pd.DataFrame) -> Floats:
    """The values that identify each row: its variables, with a ratio in place of its history.

    A history changes with the other rows that a table holds. A ratio that the table cannot give is blank.
    """
    derivation, specs = score.derivation, {}
    for name, spec in zip(score.variables, score.specs, strict=True):
        own = derivation.histories[name].ratio if name in derivation.histories else name
        specs[own] = derivation.specs.get(own, spec)
    given = [name for name in specs if name in ratios or set(derivation.sources(name)) <= set(ratios)]
    return read_values(with_derived(ratios, derivation, given).reindex(columns=list(specs)), specs)


def row_hashes(values: Floats) -> Hashes:
    """SplitMix64's mixer over each row's values. Single precision forgives the digits that a file drops."""
    with np.errstate(over="ignore"):
        singles = values.astype(np.float32) + np.float32(0)  # the sum has no negative zero
    hashes = np.zeros(len(values), np.uint64)
    for bits in np.where(np.isnan(singles), np.uint32(0xFFFFFFFF), singles.view(np.uint32)).T:
        hashes = (hashes ^ bits) + np.uint64(0x9E3779B97F4A7C15)
        hashes = (hashes ^ hashes >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
        hashes = (hashes ^ hashes >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
        hashes ^= hashes >> np.uint64(31)
    return hashes >> np.uint64(64 - 8 * HASH_BYTES)


def _shares(column: Floats) -> Floats:
    """For each row, the share of rows that have its value."""
    _, indices, counts = np.unique(column, return_inverse=True, return_counts=True)
    return counts[indices] / len(column)


def _lines(hashes: Hashes) -> list[str]:
    packed = hashes.astype("<u8").view(np.uint8).reshape(-1, 8)[:, :HASH_BYTES]
    text = base64.b64encode(packed.tobytes()).decode()
    return [text[start : start + LINE] for start in range(0, len(text), LINE)]


def _hashes(lines: list[str]) -> Hashes:
    packed = np.frombuffer(base64.b64decode("".join(lines), validate=True), np.uint8).reshape(-1, HASH_BYTES)
    return np.pad(packed, ((0, 0), (0, 8 - HASH_BYTES))).view("<u8").ravel()
