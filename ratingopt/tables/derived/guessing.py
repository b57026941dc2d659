"""Guessing which columns are statement items. The analyst confirms each guess before it is used."""

import re

import numpy as np
import pandas as pd

from ratingopt.dataset.likeness import spread
from ratingopt.dataset.standard_ratios import allowed_ratios
from ratingopt.runtime.cell_text import name_key
from ratingopt.tables.derived.definitions import Definitions
from ratingopt.tables.roles.headings import words_of

FEWEST_ITEMS = 3
SAMPLE = 300  # rows
# Amounts rise and fall with a firm's size, over several powers of ten.
SIZE_CORRELATION, LOG_DEVIATION, LEAST_MEDIAN = 0.7, 1.0, 5
# The usual headings of each item, best first, without the words in _FILLERS.
HEADINGS = {
    "total assets": "assets|bilanzsumme|actif|activo|総資産|总资产|자산총계",
    "equity": "stockholders equity|shareholders equity|equity|net worth|shareholders funds|book equity|"
    "common ordinary equity|eigenkapital|純資産|자본총계",
    "total liabilities": "liabilities|liab|負債合計|总负债|부채총계",
    "total debt": "debt|borrowings|financial debt|有利子負債",
    "short-term debt": "short term debt|debt in current liabilities|short term borrowings",
    "long-term debt": "long term debt|long term borrowings",
    "cash": "cash short term investments|cash cash equivalents|cash equivalents|cash",
    "current assets": "current assets|curr assets|umlaufvermögen|流動資産",
    "current liabilities": "current liabilities|curr liab|current liabilities provisions|流動負債",
    "working capital": "working capital|net working capital",
    "inventory": "inventories|inventory|vorräte",
    "receivables": "receivables|accounts receivable|trade receivables|debtors",
    "retained earnings": "retained earnings|retained profits|cumulative retained profits",
    "market value": "market value|market cap|market capitalisation|market capitalization",
    "sales": "sales|revenue|revenues|net sales|sales turnover|turnover|umsatz|売上高|营业收入|매출액",
    "previous sales": "previous sales|prior sales|sales prev|revenue prev",
    "EBITDA": "ebitda|pbdita|operating income before depreciation",
    "EBIT": "ebit|operating income after depreciation|operating income|operating profit|営業利益",
    "depreciation": "depreciation amortization|depreciation amortisation|depreciation",
    "interest": "interest expense|interest related expense|interest paid|finance costs|interest",
    "net income": "net income|net profit|profit after tax|ni profit|jahresüberschuss|当期純利益|净利润",
    "operating cash flow": "operating cash flow|cash flow from operations|cash from operations|cfo",
    "free cash flow": "free cash flow|fcf",
}
_FILLERS = frozenset({"total", "tot", "and", "s", "quarterly", "annual", "lf", "ttm", "ltm", "usd", "eur"})
_THIS_PERIOD = re.compile(r"\bT12M\b|_curr$", re.IGNORECASE)


def guess_items(ratios: pd.DataFrame) -> dict[str, str]:
    """The column of each item, by its heading. Empty unless they allow a ratio, and there are several."""
    by_words: dict[str, list[str]] = {}
    for name in map(str, ratios.select_dtypes("number")):
        words = [word for word in words_of(_THIS_PERIOD.sub("", name)) if word not in _FILLERS]
        if "%" not in name:
            by_words.setdefault("".join(words), []).append(name)
    items = {}
    for item, headings in HEADINGS.items():
        if names := [name for each in headings.split("|") for name in by_words.get(name_key(each), ())]:
            items[item] = names[0]
    # On some balance sheets "total liabilities" is the whole side, with the equity in it.
    if {"total assets", "total liabilities"} <= set(items):
        assets, liabilities = ratios[items["total assets"]], ratios[items["total liabilities"]]
        if np.isclose(assets, liabilities, rtol=1e-3).mean() > 0.5:
            del items["total liabilities"]
    return items if len(items) >= FEWEST_ITEMS and allowed_ratios(items) else {}


def item_notes(definitions: Definitions, ratios: pd.DataFrame) -> list[str]:
    """The standard ratios that the items gave or, for a table of amounts without items, how to get them."""
    if definitions.items:
        made = [name for name in definitions.directions if name not in definitions.items.values()]
        return [f"Standard ratios: {', '.join(made) or 'none, since these items make no ratio'}."]
    if definitions.formulas or not ((items := guess_items(ratios)) or _mostly_amounts(ratios)):
        return []
    item, column = next(iter(items.items()), ("total assets", "COLUMN"))
    return [
        "The table looks like statement amounts, in which a firm's size can pass for its health. To fit on "
        f'standard ratios, name the items, as in --item "{item}={column}", or check them on the workbook '
        "that `template --from` makes."
    ]


def _mostly_amounts(ratios: pd.DataFrame) -> bool:
    """Return whether the figures look like amounts, whatever the headings say."""
    sizes = ratios.iloc[spread(len(ratios), SAMPLE)].select_dtypes("number").abs()
    logs = pd.DataFrame(np.log(sizes.where(sizes > 0)))
    wide = logs.loc[:, (logs.std() > LOG_DEVIATION) & (logs.median() > np.log(LEAST_MEDIAN))]
    if wide.shape[1] <= max(FEWEST_ITEMS, sizes.shape[1] / 2):
        return False
    size = (wide - wide.median()).median(axis=1)
    with np.errstate(invalid="ignore", divide="ignore"):
        together = (wide.corrwith(size) > SIZE_CORRELATION).sum()
    return bool(together > max(FEWEST_ITEMS, sizes.shape[1] / 2))
