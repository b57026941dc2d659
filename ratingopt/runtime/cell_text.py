"""What one cell says: nothing, a number or text."""

import difflib
import math
import re
import unicodedata
from collections.abc import Iterable

BLANKS = frozenset(
    {"", "-", "--", "---", "\u30fc", "\u2015", ".", "..", "...", "?"}
    | {"nan", "none", "null", "missing", "<na>"}
    | {"na", "n.a.", "n.a", "n/a", "nm", "n.m.", "n.m", "n/m", "n.d.", "n/d", "n.s.", "k.a.", "н/д"}
    | {"#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!", "#spill!", "#calc!"}
    | {"#n/a n/a", "#n/a field not applicable", "#n/a invalid security", "#н/д", "#дел/0!", "#nv"}
)
# NFKC leaves these dashes, and the invisible marks, as they are.
_PLAIN = str.maketrans(dict.fromkeys("\u2212\u2010\u2013\u2014", "-") | dict.fromkeys("\u200b\u200e\ufeff"))
_SIGNED = re.compile(r"[-+][\d.,]*")
_CURRENCY = re.compile(r"[$\u20ac\u00a3\u00a5\u20b9\u20a9\u20bd]")
_NUMBER = re.compile(
    r"(?P<open>\()?\s*(?P<sign>[-+\u25b3\u25b2])?\s*(?P<digits>[\d.,][\d.,' \u2019]*)"
    r"(?P<power>e[-+]?\d{1,4})?\s*(?P<unit>[%x\u00d7倍])?(?P<close>(?(open)\)|-?))(?P<percent>%)?"
)
_DIGITS = {
    mark: re.compile(
        rf"(?P<whole>[1-9]\d{{0,2}}(?P<group>[{group}' \u2019])(?:\d{{2,3}}(?P=group))*\d{{3}}|\d*)"
        rf"(?:[{point}](?P<fraction>\d*))?"
    )
    for mark, point, group in (("point", ".", ","), ("comma", ",", "."))
}


def text_of(cell: object) -> str:
    """The cell as its owner sees it."""
    if isinstance(cell, float):
        return "" if math.isnan(cell) else str(int(cell) if cell.is_integer() and abs(cell) < 1e15 else cell)
    return str(cell).strip().strip("\x00\x1a")  # old programs end a file with these


def csv_text(cell: object) -> str:
    """The cell for a CSV file. A leading apostrophe stops a spreadsheet running text as a formula."""
    text = "" if cell is None else text_of(cell)
    runs = isinstance(cell, str) and text.startswith(tuple("=+-@")) and not _SIGNED.fullmatch(text)
    return f"'{text}" if runs else text


def plain(cell: object) -> str:
    """The cell's text in one spelling: half-width, lower case, single spaces."""
    text = text_of(cell)
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_PLAIN)
    return " ".join(text.casefold().split())


def is_blank(cell: object) -> bool:
    """Return whether `cell` is empty, or is a usual way to write a blank, such as n/a."""
    return plain(cell) in BLANKS


def name_key(name: object) -> str:
    """Return a key for `name` that ignores case, spaces and underscores."""
    return plain(name).replace(" ", "").replace("_", "")


def nearest(name: str, names: Iterable[str]) -> str:
    """Return the one of `names` that is spelt most like `name`."""
    by_key = {name_key(each): each for each in names}
    return by_key[difflib.get_close_matches(name_key(name), by_key, n=1, cutoff=0)[0]]


def number(cell: object, decimal: str) -> float | None:
    """The cell's number under a decimal mark, "point" or "comma"; None if it holds none."""
    if isinstance(cell, int | float):
        return float(cell)
    text = _CURRENCY.sub("", plain(cell)).strip()
    if text in ("true", "false"):
        return float(text == "true")
    parts = _NUMBER.fullmatch(text)
    digits = parts and _DIGITS[decimal].fullmatch(parts["digits"].strip())
    if not parts or not digits or not (digits["whole"] or digits["fraction"]):
        return None
    # Moving the exponent reads 12.3% as exactly the number that 0.123 is.
    power = int((parts["power"] or "e0")[1:]) - (2 if "%" in (parts["unit"], parts["percent"]) else 0)
    whole = re.sub(r"\D", "", digits["whole"])
    value = float(f"0{whole}.{digits['fraction'] or 0}e{power}")
    if not math.isfinite(value):
        return None
    return -value if parts["close"] or parts["sign"] not in (None, "+") else value
