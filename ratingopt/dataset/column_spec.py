"""How a variable's cells are read, in a fit and ever after: its special codes and, for text, its levels."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ratingopt.arrays import Floats, Mask
from ratingopt.errors import InputError
from ratingopt.runtime.cell_text import BLANKS, number, plain, text_of

# Among codes as short as EU and APAC, these are North America and New Mexico.
_LIKE_CODES = frozenset({"na", "nm"})
_CODE = re.compile(r"[A-Z]{2,5}")


def _key(cell: object) -> str:
    """Return a level's key, which ignores case, spacing, a final full stop and the .0 of 3.0."""
    text = _whole(plain(cell))
    return text if text in BLANKS else text.removesuffix(".")


def _whole(text: str) -> str:
    return text[:-2] if text.endswith(".0") and text[:-2].isdecimal() else text


@dataclass(frozen=True)
class ColumnSpec:
    """How one variable is read: the codes that stand for a blank and, for text, its levels."""

    codes: tuple[str, ...] = ()  # that stand for a blank
    levels: tuple[str, ...] | None = None  # of a text column

    @classmethod
    def of_text(cls, cells: Sequence[object], codes: tuple[str, ...] = ()) -> "ColumnSpec":
        """Return the spec of a text column with these `cells`, in which `codes` stand for a blank.

        Each level takes its commonest spelling. "None" is an answer, as it is to "Collateral".
        """
        counts = sorted(Counter(cells).items(), key=lambda each: (each[1], text_of(each[0])))
        spellings = {_key(cell): _whole(" ".join(text_of(cell).split())) for cell, _ in counts}
        blanks = cls(codes).blank_words - ({"none"} - set(map(plain, codes)))
        if all(_CODE.fullmatch(text) for key, text in spellings.items() if key not in blanks):
            blanks -= _LIKE_CODES - set(map(plain, codes))
        return cls(codes, tuple(spellings[key] for key in sorted(spellings) if key not in blanks))

    @property
    def is_text(self) -> bool:
        """Whether the column holds levels of text, and not numbers."""
        return self.levels is not None

    @property
    def blank_words(self) -> frozenset[str]:
        """The texts that stand for a blank: the usual ones and the column's own codes."""
        return BLANKS | {spell(code) for code in self.codes for spell in (plain, _key)}

    @property
    def blank_numbers(self) -> list[float]:
        """The column's codes that are numbers."""
        return [value for code in self.codes if (value := number(code, "point")) is not None]

    def is_code(self, values: Floats) -> Mask:
        """Return a mask of the `values` that are codes for a blank.

        In single precision 999.9 is 999.90002. But 99999999 is 100000000, which may be a real figure.
        """
        codes = np.array(self.blank_numbers)
        with np.errstate(over="ignore"):
            singles, rounded = values.astype(np.float32), codes.astype(np.float32)
        if not np.array_equal(singles, values, equal_nan=True):
            rounded = rounded[codes % 1 != 0]
        return np.isin(values, codes) | np.isin(singles, rounded)

    def text(self, cells: Any) -> pd.Categorical:
        """Return the `cells` as levels. Unseen levels come after the known ones, as they are typed."""
        kinds, distinct = pd.factorize(cells if isinstance(cells, pd.Series) else np.array(cells, object))
        names, blanks = {_key(level): level for level in self.levels or ()}, self.blank_words
        # Excel drops the zeros of 05. Where 5 is a level too, they are two.
        known = {key.lstrip("0"): key for key in names if key.isdecimal() and key.strip("0")} | {
            key: key for key in names
        }
        keys = [known.get(key, key) for key in map(_key, distinct)]
        for key, cell in zip(keys, distinct, strict=True):
            if key not in blanks:
                names.setdefault(key, text_of(cell))
        index_of = {key: index for index, key in enumerate(names)}
        indices = np.array([*(index_of.get(key, -1) for key in keys), -1])
        categories: Any = pd.Index(list(names.values()), dtype=object)
        return pd.Categorical.from_codes(indices[kinds], categories)

    def numbers(self, column: "pd.Series[Any]") -> Floats:
        """Return `column` as numbers, with NaN for a blank.

        Text gives its index in `levels`, or the index after them if it is unseen.
        """
        if self.levels is not None:
            indices = self.text(column).codes.astype(float)
            return np.where(indices < 0, np.nan, np.minimum(indices, len(self.levels)))
        try:
            values = column.to_numpy(float, na_value=np.nan)
        except (TypeError, ValueError):
            raise InputError(f"The model needs numbers in column '{column.name}', which has text.") from None
        return np.where(self.is_code(values), np.nan, values) if self.codes else values
