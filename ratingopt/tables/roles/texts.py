"""Which text columns may be variables unasked. A sector may; a name, an opinion or an outcome may not."""

import re

import numpy as np

from ratingopt.arrays import Indices, Mask
from ratingopt.dataset.column import Column
from ratingopt.dataset.column_spec import ColumnSpec
from ratingopt.dataset.groups import FEWEST_FIRMS, firms_by_kind
from ratingopt.dataset.ratings import OUTLOOK
from ratingopt.dataset.target import Target
from ratingopt.runtime.cell_text import plain
from ratingopt.tables.roles import headings
from ratingopt.tables.roles.leaks import AGREEMENT, FEWEST_TO_JUDGE
from ratingopt.tables.values.numbers import UNIT

MOST_LEVELS = 60
# No sector or country tells this share of each class from the other.
TELLING = 0.9

_OPINION = re.compile(
    rf"{OUTLOOK}|(?:up|down)graded?|affirmed|(?:non-?|sub-?)?investment-?grade|speculative.*|junk|high-?yield"
    r"|(?:non-?)?performing|default(?:ed)?|bankrupt|insolvent|liquidat(?:ed|ion)|(?:charged|written)-?off"
    r"|s&p.*|standard(?:&|and)poor.*|moody.*|fitch.*|dbrs.*|egan-?jones.*|r&i|jcr|kbra|a\.?m\.?best"
    r"|(?:in)?active|closed|delisted|dissolved|train(?:ing)?|test|validation|holdout"
)


def why_no_variable(column: Column, spec: ColumnSpec, target: Target, firms: Indices) -> str | None:
    """Return the reason why the text `column` is no candidate, or None.

    `spec` has its levels, and `firms` numbers the firm of each row.
    """
    words, levels = headings.words_of(column.heading), spec.levels or ()
    if len(levels) > MOST_LEVELS or (headings.names_firms(words) and len(levels) > 2):
        return "text"
    if 2 * sum(bool(UNIT.fullmatch(plain(level))) for level in levels) > len(levels):
        return "text"  # amounts in mixed units
    opinions = sum(bool(_OPINION.fullmatch(plain(level).replace(" ", ""))) for level in levels)
    if 2 * opinions >= len(levels) > 0 or headings.SOURCE.intersection(words):
        return "text about the rating or outcome"
    indices = spec.text(column.cells).codes[target.rated].astype(np.int64) + 1  # 0 is a blank
    common = firms_by_kind(indices, firms[target.rated]) >= FEWEST_FIRMS
    if not common[1:].any() or (common.sum() < 2 and np.sum(~common[indices]) < FEWEST_FIRMS):
        return "text"
    return "restates the target" if _tells(indices, target.good[target.rated], target.is_ratings) else None


def _tells(indices: Indices, good: Mask, is_ratings: bool) -> bool:
    goods, bads = (np.bincount(indices[side], minlength=indices.max() + 1) for side in (good, ~good))
    safer = goods / goods.sum() > bads / bads.sum()
    if min(goods[safer].sum() / goods.sum(), bads[~safer].sum() / bads.sum()) >= TELLING:
        return True
    # As "In receivership" is, whatever the other failed firms are called.
    doomed = (bads >= FEWEST_TO_JUDGE) & (bads >= AGREEMENT * (goods + bads))
    return bool(not is_ratings and good.mean() > 0.5 and doomed.any())
