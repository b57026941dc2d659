"""The statement items that ratingopt knows, and the ratios that analysts make of them."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from ratingopt.dataset.formula_parser import bracketed
from ratingopt.runtime.cell_text import name_key

ITEMS = (
    *("total assets", "equity", "total liabilities", "total debt", "short-term debt", "long-term debt"),
    *("cash", "current assets", "current liabilities", "working capital", "inventory", "receivables"),
    *("retained earnings", "market value", "sales", "previous sales", "EBITDA", "EBIT", "depreciation"),
    *("interest", "net income", "operating cash flow", "free cash flow"),
)
OTHER_NAMES = {
    "assets": "total assets",
    "liabilities": "total liabilities",
    "debt": "total debt",
    "total equity": "equity",
    "revenue": "sales",
    "stock": "inventory",
    "interest expense": "interest",
    "market cap": "market value",
    "net profit": "net income",
}
SIZES = ("total assets", "sales", "equity", "market value")  # higher is better
# What stands in for an item that has no column of its own.
IDENTITIES = {
    "equity": "{total assets} - {total liabilities}",
    "total liabilities": "{total assets} - {equity}",
    "total debt": "{short-term debt} + {long-term debt}",
    "working capital": "{current assets} - {current liabilities}",
    "EBITDA": "{EBIT} + abs({depreciation})",
    "EBIT": "{EBITDA} - abs({depreciation})",
}
_ITEM = re.compile(r"\{(.+?)\}")


class StandardRatio(NamedTuple):
    """A ratio that analysts commonly use, with its direction and its formula."""

    name: str
    direction: int  # 1 if higher is better, -1 if it is worse, and 0 if the data must say
    formula: str


# No firm has zero assets, so such a figure is missing. Costs are typed with either sign. A margin stops at
# 100%, so that a profit on no sales is not the best margin of all.
_ASSETS = "positive({total assets})"
RATIOS = tuple(
    StandardRatio(*each)
    for each in (
        ("Return on assets", 1, "{net income} / " + _ASSETS),
        ("EBIT to assets", 1, "{EBIT} / " + _ASSETS),
        ("EBITDA to assets", 1, "{EBITDA} / " + _ASSETS),
        ("Net margin", 1, "min({net income}, {sales}) / {sales}"),
        ("EBIT margin", 1, "min({EBIT}, {sales}) / {sales}"),
        ("EBITDA margin", 1, "min({EBITDA}, {sales}) / {sales}"),
        ("Retained earnings to assets", 1, "{retained earnings} / " + _ASSETS),
        ("Equity to assets", 1, "{equity} / " + _ASSETS),
        ("Market value to liabilities", 1, "{market value} / positive({total liabilities})"),
        ("Debt to assets", -1, "{total debt} / " + _ASSETS),
        ("Liabilities to assets", -1, "{total liabilities} / " + _ASSETS),
        ("Debt to equity", -1, "{total debt} / {equity}"),
        ("Debt to EBITDA", -1, "{total debt} / {EBITDA}"),
        ("Net debt to EBITDA", -1, "max({total debt} - {cash}, 0) / {EBITDA}"),
        ("EBIT to interest", 1, "{EBIT} / abs({interest})"),
        ("EBITDA to interest", 1, "{EBITDA} / abs({interest})"),
        ("Operating cash flow to debt", 1, "{operating cash flow} / {total debt}"),
        ("Free cash flow to debt", 1, "{free cash flow} / {total debt}"),
        ("Cash to assets", 1, "{cash} / " + _ASSETS),
        ("Working capital to assets", 1, "{working capital} / " + _ASSETS),
        ("Current ratio", 1, "{current assets} / positive({current liabilities})"),
        ("Quick ratio", 1, "({current assets} - {inventory}) / positive({current liabilities})"),
        ("Sales to assets", 0, "{sales} / " + _ASSETS),
        ("Inventory to sales", 0, "{inventory} / positive({sales})"),
        ("Receivables to sales", 0, "{receivables} / positive({sales})"),
        ("Sales growth", 0, "{sales} / positive({previous sales}) - 1"),
    )
)


def item_named(name: str) -> str | None:
    """The statement item of that name, however it is cased, spaced or hyphenated."""
    names = {item: item for item in ITEMS} | OTHER_NAMES
    known = {name_key(each).replace("-", ""): item for each, item in names.items()}
    return known.get(name_key(name).replace("-", ""))


def allowed_ratios(columns: Mapping[str, str]) -> list[StandardRatio]:
    """The ratios that these items allow, with formulas on their columns. `columns` has each item's name."""

    def written(formula: str, terms: Mapping[str, str]) -> str | None:
        known = all(item in terms for item in _ITEM.findall(formula))
        return _ITEM.sub(lambda item: terms[item[1]], formula) if known else None

    given = {item: bracketed(column) for item, column in columns.items()}
    terms = {item: f"({text})" for item, each in IDENTITIES.items() if (text := written(each, given))} | given
    ratios = [each._replace(formula=text) for each in RATIOS if (text := written(each.formula, terms))]
    # If one of the two is the rest of the assets, their ratios to the assets say the same.
    repeat = "Equity to assets" if "equity" not in given else "Liabilities to assets"
    return [each for each in ratios if each.name != repeat or {"equity", "total liabilities"} <= set(given)]
