"""The S&P letter scale, as people type it."""

import re

from ratingopt.tables.cells import BLANKS, plain

_NOTCHED = [letters + notch for letters in ("AA", "A", "BBB", "BB", "B", "CCC") for notch in ("+", "", "-")]
GRADES = ("AAA", *_NOTCHED, "CC", "C", "D")  # best first
UNRATED = -1

_PLACES = (
    {grade.lower(): place for place, grade in enumerate(GRADES)}
    | dict.fromkeys(("sd", "rd", "ld"), GRADES.index("D"))
    | dict.fromkeys(("nr", "n.r.", "wr", "wd", "notrated", "unrated"), UNRATED)
)
# A watch mark has a sign of its own, so it must go before the notch is read.
_MARKS = re.compile(r"\*[-+]?|/(stable|positive|negative|developing|watch\w*)$|\((sf|exp)\)")


def read_rating(cell: object) -> int | None:
    """The grade's place in GRADES, UNRATED for a blank or a withdrawn rating, or None if unknown."""
    text = plain(cell)
    if text in BLANKS:
        return UNRATED
    text = _MARKS.sub("", text.replace(" ", "").replace("\u30fc", "-"))
    return _PLACES.get(re.sub(r"(u|pi)$", "", text))
