"""What one cell says: nothing, a number, a date or text."""

import datetime
import math
import re
import unicodedata

BLANKS = frozenset(
    {
        "",
        "-",
        "--",
        "---",
        ".",
        "..",
        "?",
        "na",
        "n.a.",
        "n.a",
        "n/a",
        "nan",
        "nm",
        "n.m.",
        "n/m",
        "none",
        "null",
    }
    | {"#n/a", "#n/a n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!", "<na>"}
)
# NFKC leaves these dashes, and the invisible marks, as they are.
_PLAIN = str.maketrans(dict.fromkeys("\u2212\u2010\u2013\u2014", "-") | dict.fromkeys("\u200b\u200e\ufeff"))
_SIGNED = re.compile(r"[-+][\d.,]*")
_CURRENCY = re.compile(r"[$\u20ac\u00a3\u00a5\u20b9]")
_NUMBER = re.compile(
    r"(?P<open>\()?\s*(?P<sign>[-+\u25b3\u25b2])?\s*(?P<digits>[\d.,][\d.,' \u2019]*)(?P<power>e[-+]?\d+)?"
    r"\s*(?P<unit>[%x])?(?P<close>(?(open)\)|-?))(?P<percent>%)?"
)
_DIGITS = {
    mark: re.compile(
        rf"(?P<whole>[1-9]\d{{0,2}}(?:[{group}' \u2019]\d{{2,3}})*[{group}' \u2019]\d{{3}}|\d*)"
        rf"(?:[{point}](?P<fraction>\d*))?"
    )
    for mark, point, group in (("point", ".", ","), ("comma", ",", "."))
}
_DATE = re.compile(
    r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/. ](\d\d?|[a-z]{3,9})[-/. ](\d\d|\d{4}))([ t]\d\d?:.*)?"
)


def text_of(cell: object) -> str:
    """The cell as its owner sees it."""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e15:
        return str(int(cell))
    return str(cell).strip()


def csv_text(cell: object) -> str:
    """The cell for a CSV file. A leading apostrophe stops a spreadsheet running text as a formula."""
    text = "" if cell is None else text_of(cell)
    runs = isinstance(cell, str) and text.startswith(tuple("=+-@")) and not _SIGNED.fullmatch(text)
    return f"'{text}" if runs else text


def plain(cell: object) -> str:
    """The cell's text in one spelling: half-width, lower case, single spaces."""
    return " ".join(unicodedata.normalize("NFKC", text_of(cell)).translate(_PLAIN).casefold().split())


def is_blank(cell: object) -> bool:
    return plain(cell) in BLANKS


def is_date(cell: object) -> bool:
    return isinstance(cell, datetime.date) or bool(_DATE.fullmatch(plain(cell)))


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


def is_value(cell: object) -> bool:
    """Whether the cell looks like data and not like a heading."""
    return number(cell, "point") is not None or number(cell, "comma") is not None or is_date(cell)
