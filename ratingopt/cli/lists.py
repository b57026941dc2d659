"""Options that take a list: -S 5 10 15, -S 5,10,15, -S 3..8, or the option again."""

import argparse
import re
from collections.abc import Collection, Sequence

from ratingopt.cli.options import read_value
from ratingopt.errors import long_option
from ratingopt.settings import DESCRIPTIONS

LONGEST_RANGE = 1_000
OPTION_OR_FILE = re.compile(r"--|-[A-Za-z]|.*\.[A-Za-z]\w*$")


def flags(name: str) -> list[str]:
    """Return the options of the setting `name`: its short one, if it has one, and its long one."""
    return [flag for flag in (DESCRIPTIONS[name].short, long_option(name)) if flag]


def one_value_each(words: Sequence[str], names: Collection[str]) -> list[str]:
    """Return `words` with the option of each setting in `names` repeated before each of its values.

    Otherwise argparse would take -1e-2 for an option, and INPUT for a value.
    """
    listing = {flag: long_option(name) for name in names for flag in flags(name)}
    spread: list[str] = []
    option = None
    for word in words:
        if OPTION_OR_FILE.match(word):
            option = listing.get(word.partition("=")[0] if word.startswith("--") else word[:2])
            spread.append(word)
        elif option:
            if spread[-1] in listing:
                spread.pop()
            spread.append(f"{option}={word}")
        else:
            spread.append(word)
    return spread


def read_list(name: str, text: str) -> list[object]:
    """Return the values that `text` lists for the setting `name`, with any range of S spelt out."""
    values: list[object] = []
    for word in re.split(r"[\s;]+", text.strip("[](){} ")):
        # In -0,1 the comma is a decimal mark, as it is for solve.
        for item in filter(None, re.split(r",(?!\d)" if name == "q" and "." not in word else ",", word)):
            if name == "max_variables" and (ends := re.fullmatch(r"(\d{1,9})(?:\.\.|-)(\d{1,9})", item)):
                low, high = sorted(map(int, ends.groups()))
                if high - low >= LONGEST_RANGE:
                    raise argparse.ArgumentTypeError(f"'{item}' has over {LONGEST_RANGE:,} values")
                values += range(low, high + 1)
            else:
                values.append(read_value(DESCRIPTIONS[name], item))
    if not values:
        raise argparse.ArgumentTypeError("the list is empty")
    return values
