"""How cells look, and how much room their text takes."""

import math
import unicodedata

NAVY = "#1F3864"
HEADING = {"bold": True, "font_color": "white", "bg_color": NAVY, "text_wrap": True}
# The General format, which fits its digits to the column only if it is not padded.
ANY_SIZE: dict[str, object] = {"align": "right", "indent": 1}


def _figures(number_format: str) -> dict[str, object]:
    """Padded to stay clear of the next column. LibreOffice does not always honour an indent."""
    return {"align": "right", "num_format": ";".join(f"{part}_0_0" for part in number_format.split(";"))}


STYLES: dict[str, dict[str, object]] = {
    "title": {"bold": True, "font_size": 15, "font_color": NAVY},
    "section": {"bold": True, "font_size": 12, "font_color": NAVY},
    "heading": HEADING,
    "number heading": HEADING | {"align": "right", "indent": 2},  # clear of a filter's button
    "label": {"bold": True},
    "band": {"bold": True, "bg_color": "#DDE3F0"},
    "number band": {"bg_color": "#DDE3F0"} | ANY_SIZE,
    "text": {"align": "left"},
    "prose": {"text_wrap": True, "align": "left"},
    "note": {"text_wrap": True, "align": "left", "font_color": "#595959"},
    "warning": {"text_wrap": True, "align": "left", "font_color": "#9C3A00"},
    "fact": {"num_format": "0.000", "align": "left"},
    "count": {"num_format": "#,##0", "align": "left"},
    "whole": _figures("#,##0"),
    "cell": {"num_format": "#,##0", "align": "center"},
    "share cell": {"num_format": "0%", "align": "center"},
    "centred heading": HEADING | {"align": "center"},
    "gap": _figures("+0;-0;0"),
    "score": _figures("0.0000;-0.0000;0"),
    "measure": _figures("0.000"),
    "change": _figures("+0.000;-0.000;0"),
    "number": ANY_SIZE,
    "share": _figures("0%"),
    "rate": _figures("0.00%"),
    "input": {"font_color": "#0000C0", "bg_color": "#FFF9E5", "border": 1, "border_color": "#E0D8B8"},
    "date": {"num_format": "yyyy-mm-dd", "align": "left"},
}
LINE_HEIGHT = 15  # points
HEADINGS: dict[object, str] = {"right": "number heading", "center": "centred heading"}  # by alignment
WRAPPED = {name for name, style in STYLES.items() if "text_wrap" in style}


def text_width(text: str) -> int:
    return len(text) + sum(unicodedata.east_asian_width(letter) in "WF" for letter in text)


def line_count(text: str, width: float) -> int:
    """How many lines the text wraps into."""
    lines, used = 0, width
    for length in map(text_width, text.split()):
        if used + 1 + length <= width:
            used += 1 + length
        else:
            lines, used = lines + math.ceil(length / width), length % width or width
    return max(1, lines)
