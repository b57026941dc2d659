"""How cells look, and how much room their text takes."""

import math
import unicodedata
from functools import lru_cache

from xlsxwriter.utility import cell_autofit_width

NAVY = "#1F3864"
HEADING = {"bold": True, "font_color": "white", "bg_color": NAVY, "text_wrap": True}
HEADING |= {"left": 2, "right": 2, "border_color": "white"}  # so that neighbours do not run together


def figures(number_format: str) -> dict[str, object]:
    """Return a right-aligned style for `number_format`, padded to stay clear of the next column.

    The padding is in the format, because LibreOffice does not always honour an indent.
    """
    return {"align": "right", "num_format": ";".join(f"{part}_0_0" for part in number_format.split(";"))}


def significant(value: float) -> str:
    """Return a number format that shows about five digits of `value`."""
    if not 1e-4 <= abs(value) < 1e7:
        return "0.000E+00" if value else "0"
    decimals = len(f"{value:.5g}".partition(".")[2]) if abs(value) < 1e4 else 0
    return f"#,##0.{'0' * decimals}".rstrip(".")


INPUT = {"font_color": "#0000C0", "bg_color": "#FFF9E5", "border": 1, "border_color": "#E0D8B8"}
VERDICT = {"bold": True, "font_size": 13, "align": "left", "valign": "vcenter"}
STYLES: dict[str, dict[str, object]] = {
    "title": {"bold": True, "font_size": 15, "font_color": NAVY},
    "section": {"bold": True, "font_size": 12, "font_color": NAVY},
    "heading": HEADING,
    "number heading": HEADING | {"align": "right", "indent": 2},  # clear of a filter's button
    "label": {"bold": True},
    "band": {"bold": True, "text_wrap": True, "bg_color": "#DDE3F0"},
    "number band": {"bg_color": "#DDE3F0"},
    "constant": {"align": "right"},
    "text": {"align": "left"},
    "prose": {"text_wrap": True, "align": "left"},
    "centred prose": {"text_wrap": True, "align": "center"},
    "note": {"text_wrap": True, "align": "left", "font_color": "#595959"},
    "warning": {"text_wrap": True, "align": "left", "font_color": "#9C3A00"},
    "link": {"text_wrap": True, "align": "left", "font_color": "#0563C1", "underline": 1},
    "passed": VERDICT | {"font_color": "#1E5631", "bg_color": "#E2F0D9"},
    "doubted": VERDICT | {"font_color": "#7F4F00", "bg_color": "#FFF2CC"},
    "failed": VERDICT | {"font_color": "#9C0006", "bg_color": "#FBE0DD"},
    "measure cell": {"num_format": "0.000", "align": "center"},
    "correlation": {"num_format": "0.00", "align": "center"},
    "ratio": figures("0.0"),
    "code": {"num_format": "0", "align": "left"},  # General would show a registry number as 1.2E+12
    "count": {"num_format": "#,##0", "align": "left"},
    "whole": figures("#,##0"),
    "cell": {"num_format": "#,##0", "align": "center"},
    "share cell": {"num_format": "0%", "align": "center"},
    "centred heading": HEADING | {"align": "center"},
    "gap": figures("+0;-0;0"),
    "score": figures("0.0000;-0.0000;0"),
    "measure": figures("0.000"),
    "change": figures("+0.000;-0.000;0"),
    "number": {"align": "right", "indent": 1},  # General, which fits its digits to the column only unpadded
    "share": figures("0%"),
    "rate": figures("0.00%"),
    "rate gap": figures("+0.00%;-0.00%;0.00%"),
    "notches": figures("+0.00;-0.00;0.00"),
    "input": INPUT,
    "text input": INPUT | {"num_format": "@"},
    "date": {"num_format": "yyyy-mm-dd", "align": "left"},
}
DIGIT_PIXELS, CELL_PADDING = 7, 7
CONSTANTS = ("constant", "number band")  # each of their cells has a number format of its own
LINE_HEIGHT = 15  # points
HEADINGS: dict[object, str] = {"right": "number heading", "center": "centred heading"}  # by alignment
INDENTS = {"number heading": 3}  # in digits
WRAPPED = {name for name, style in STYLES.items() if "text_wrap" in style}


@lru_cache(maxsize=10_000)
def text_width(text: str) -> float:
    """Return the width of `text` in digits, as columns are measured.

    It includes a margin for bold type and for screens' differences.
    """
    wide = sum(unicodedata.east_asian_width(letter) in "WF" for letter in text)
    return 1.08 * max(0, cell_autofit_width(text) - CELL_PADDING) / DIGIT_PIXELS + wide


def line_count(text: str, width: float) -> int:
    """Return the number of lines into which `text` wraps in a column of `width`."""
    lines, used, space = 0, width, text_width(" ")
    for length in map(text_width, text.split()):
        if used + space + length <= width:
            used += space + length
        else:
            lines, used = lines + math.ceil(length / width), length % width or width
    return max(1, lines)
