"""Long-term ratings of S&P, Fitch, Moody's, R&I, JCR and DBRS as people type them, on one scale."""

import re
from collections.abc import Iterable
from itertools import product

from ratingopt.runtime.cell_text import BLANKS, plain

_NOTCHED = [letters + notch for letters in ("AA", "A", "BBB", "BB", "B", "CCC") for notch in ("+", "", "-")]
GRADES = ("AAA", *_NOTCHED, "CC", "C", "D")  # best first
UNRATED = -1

_MOODYS = {"AA": "aa", "A": "a", "BBB": "baa", "BB": "ba", "B": "b", "CCC": "caa"}
_NOTCHES = {"+": ("+", "(high)", "high", "(h)", "h", "plus"), "-": ("-", "(low)", "low", "(l)", "l", "minus")}
_SPELLINGS = (
    {grade.lower(): grade for grade in GRADES}
    | {
        letters.lower() + typed: letters + notch
        for letters in _MOODYS
        for notch in _NOTCHES
        for typed in _NOTCHES[notch]
    }
    | {letters.lower() + typed: letters for letters in _MOODYS for typed in ("(mid)", "(middle)")}
    | {
        moodys + digit: letters + notch
        for letters, moodys in _MOODYS.items()
        for digit, notch in zip("123", ("+", "", "-"), strict=True)
    }
    | {moodys: letters for letters, moodys in _MOODYS.items()}
    | {"ca": "CC"}
    # Korean agencies write the middle notch as 0.
    | {f"{letters.lower()}0": letters for letters in _MOODYS}
    # The scale has no notches below CCC.
    | {
        letters.lower() + typed: letters
        for letters in ("CC", "C")
        for typed in ("0", *_NOTCHES["+"], *_NOTCHES["-"])
    }
    | dict.fromkeys(("sd", "rd", "ld", "dd", "ddd"), "D")
)
_GRADE_INDICES = {typed: GRADES.index(grade) for typed, grade in _SPELLINGS.items()}
_UNRATED = frozenset({"nr", "n.r.", "n.r", "n/r", "wr", "wd", "notrated", "unrated", "withdrawn"}) | BLANKS

OUTLOOK = (
    r"(?:outlook:?|(?:credit|rating)?watch|cw|u\.?r\.?-?)?"
    r"(?:stable|sta|positive|pos|negative|neg|developing|dev|evolving)\.?(?:outlook|watch)?"
    r"|(?:credit)?watch|rw[npe]|rur|安定的|ポジティブ|ネガティブ|不確定|方向性(?:複数|未定)"
)
_SHORT_TERM = r"a-[123]\+?|p-[123]|f[123]\+?|np"
# After an outlook, these can only be the short-term rating.
_OUTLOOK_AND_SHORT_TERM = rf"/(?:{OUTLOOK})/(?:[bcd]|sd|nr|-*)"
_MARKS = "sf|exp|hyb|p|u|pi|op|cr|prelim"
# One mark at a time is taken from either end. A watch mark has a sign of its own, which goes with it.
_MARK = re.compile(
    rf"^(?:\(p\)|#)|(?:{_OUTLOOK_AND_SHORT_TERM}|/?\*[-+]?|[/,;]?(?:{OUTLOOK})|\((?:{OUTLOOK}|{_MARKS}|\*[-+]?)\)|/(?:{_SHORT_TERM})"
    r"|-pd|sf|pi|op|[up]|(?<=[123])e|(?<=aaa)e|\.)$"
)
# In "BBB - Stable" the dash may be a notch, or may only part the words.
_LOOSE_DASH = re.compile(rf"(?: - ?|-)(?:outlook|rating|{OUTLOOK})")


def is_unrated(cell: object) -> bool:
    """Return whether `cell` is blank, or says that the firm is not rated, as NR does."""
    text = plain(cell)
    return text in _UNRATED or text.replace(" ", "") in _UNRATED


def national_marker(cells: Iterable[object]) -> tuple[int, int]:
    """How many characters at the start and the end of all these ratings are a marker, as in brAA or AA(bra).

    It is (0, 0) unless they all share it, for grades of different scales do not compare.
    """
    texts = list({plain(cell) for cell in cells if not is_unrated(cell)})
    start, end = map(_shared_start, (texts, [text[::-1] for text in texts]))
    for marker in sorted(product(range(start + 1), range(end + 1)), key=sum) if len(texts) > 1 else ():
        if all(read_rating(without_marker(text, marker)) not in (None, UNRATED) for text in texts):
            # "Class A" and "Class B" are no ratings.
            return marker if any(len(text) > sum(marker) + 1 for text in texts) else (0, 0)
    return 0, 0


def _shared_start(texts: list[str]) -> int:
    """The length of the start that all texts share, up to that of a long marker."""
    return max(length for length in range(13) if len({text[:length] for text in texts}) <= 1)


def without_marker(cell: object, marker: tuple[int, int]) -> str:
    """Return the plain text of `cell` less the characters that `marker` counts at its start and end."""
    text = plain(cell)
    return text if is_unrated(text) else text[marker[0] : len(text) - marker[1]]


def read_rating(cell: object) -> int | None:
    """The grade's index in GRADES, UNRATED for a blank or a withdrawn rating, or None if unknown."""
    if is_unrated(cell):
        return UNRATED
    text = plain(cell).replace("\u30fc", "-")
    if text[:1].isdigit() or _LOOSE_DASH.search(text):
        return None
    return _grade_index(text.replace(" ", "").replace("[", "(").replace("]", ")"))


def _grade_index(text: str) -> int | None:
    while text and len(text) < 60:
        if text in _GRADE_INDICES or text in _UNRATED:
            return _GRADE_INDICES.get(text, UNRATED)
        if inner := re.fullmatch(r"\(([^()]*)\)", text):
            text = inner[1]
        elif mark := _MARK.search(text):
            text = text[: mark.start()] + text[mark.end() :]
        elif "/" in text:
            # Moody's adds /LD for a limited default. Two agencies in one cell must agree.
            first, second = map(_grade_index, text.split("/", 1))
            return second if first is not None and (first == second or text.endswith("/ld")) else None
        else:
            break
    return None
