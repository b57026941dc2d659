"""How a setting is shown to a user, and how what the user types for it is read."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from ratingopt.runtime.cell_text import number


@dataclass(frozen=True)
class Description:
    """How one setting is shown in --help and in the template, and how its text is read."""

    group: str
    note: str
    metavar: str | None = None
    parse: Callable[[str], object] = str  # raises ValueError with what it wanted
    choices: tuple[str, ...] = ()
    short: str | None = None  # a one-letter option
    unset: str | None = None  # what the default means, where its value does not say
    repeats: bool = False  # the value is a tuple, and each use of the option adds to it
    # For a setting that names columns: the heading on the Variables sheet, and the word under it.
    mark: tuple[str, str] | None = None
    several: bool = False  # each use of the option takes several words, which make one tuple

    def read(self, text: str) -> object:
        """Return the value that `text` stands for, or raise ValueError with what was wanted."""
        if not self.choices:
            return self.parse(text)
        if text.lower() not in self.choices:
            raise ValueError(f"one of {', '.join(self.choices)}")
        return self.parse(text.lower())


def plain_number(text: str) -> float:
    """Read `text` as a number or a percentage. The ambiguous 1,000 raises ValueError, as words do."""
    typed = text.replace("\u2212", "-").replace(",", ".")
    try:
        if not re.fullmatch(r"[1-9]\d*,\d{3}", text):  # a thousand, or one?
            return float(typed[:-1]) / 100 if typed.endswith("%") else float(typed)
    except ValueError:
        pass
    raise ValueError("a plain number")


def fraction(text: str) -> float:
    """Read `text` as a number or a percentage, or raise ValueError.

    2%, 0.02 and 0,02 are exactly the same number. No probability has thousands, so a comma is a point.
    """
    if (value := number(text.replace(",", "."), "point")) is None or text.isalpha():
        raise ValueError("a probability, such as 0.02 or 2%")
    return value


def whole_number(text: str) -> int:
    """Read `text` as a whole number, or raise ValueError."""
    if not re.fullmatch(r"[-+]?\d+", text):
        raise ValueError("a whole number")
    return int(text)


def number_or_auto(text: str) -> float | None:
    """Read `text` as a plain number, or return None if it is "auto"."""
    return None if text.lower() == "auto" else plain_number(text)


def grade_list(text: str) -> tuple[str, ...]:
    """Read `text` as grades, best first: a range such as 1..10, or a list with commas or semicolons."""
    if ends := re.fullmatch(r"(\d{1,3}) ?(?:\.\.|-|to) ?(\d{1,3})", text):
        best, worst = int(ends[1]), int(ends[2])
        step = 1 if best <= worst else -1
        return tuple(map(str, range(best, worst + step, step)))
    if ends := re.fullmatch(r"(-?\d+(?:\.\d+)?) ?(?:\.\.|to) ?(-?\d+(?:\.\d+)?)", text):
        return ends[1], ends[2]  # a range of numbers, for --cutoff to cut
    return tuple(grade.strip() for grade in re.split(";" if ";" in text else ",", text) if grade.strip())
