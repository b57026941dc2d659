"""Settings as options. Defaults live in Settings."""

import argparse
from collections.abc import Collection, Sequence
from dataclasses import fields
from typing import Any, NoReturn

from ratingopt.errors import InputError
from ratingopt.settings import CHOICES, Settings


class Parser(argparse.ArgumentParser):
    def __init__(self, **details: Any) -> None:
        super().__init__(allow_abbrev=False, **details)

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See {self.prog} --help.")

    def parse_words(self, arguments: Sequence[str]) -> argparse.Namespace:
        words = list(arguments)
        # argparse would take a value such as -1e-2 for an option.
        while "--q" in words[:-1]:
            place = words.index("--q")
            words[place : place + 2] = [f"--q={words[place + 1]}"]
        return self.parse_args(words)


def settings_from(options: argparse.Namespace) -> Settings:
    given = {field.name: getattr(options, field.name) for field in fields(Settings) if field.name in options}
    given["exclude"] = tuple(given.get("exclude", ()))
    return Settings(**given)


def add_settings(
    parser: argparse.ArgumentParser, without: Collection[str] = (), only: Collection[str] = ()
) -> None:
    def setting(flags: str, text: str, **details: Any) -> None:
        name = details.setdefault("dest", flags.split()[-1].removeprefix("--").replace("-", "_"))
        if name in without or (only and name not in only):
            return
        if name in CHOICES:
            details |= {"choices": CHOICES[name], "type": str.lower}
        default = getattr(Settings, name)
        if "action" not in details and default not in (None, -1):
            text += f" (default: {default})"
        group.add_argument(*flags.split(), help=text, default=argparse.SUPPRESS, **details)

    group = parser.add_argument_group("the table (found unless given)")
    setting("--sheet", "the sheet that holds the table", metavar="NAME")
    setting("--encoding", "of a text file, such as cp1252", metavar="NAME")
    setting("--decimal", "the decimal mark of numbers written as text")
    setting("--target", "the column of ratings, or one with two values", metavar="COL")
    setting("--cutoff", "the lowest rating that is good (default: BBB-)", metavar="GRADE")
    setting("--good", "the good value of a two-valued target", metavar="VALUE")
    setting("--id", "the column that names the firm", metavar="COL")
    setting("--date", "the column of dates", metavar="COL")
    setting("--date-order", "of dates such as 01/02/2024")
    setting("--exclude", "a column that must not be a variable; may repeat", metavar="COL", action="append")

    group = parser.add_argument_group("the model (auto: chosen by cross-validation)")
    setting("-S --max-variables", "the most variables that the score may use", type=int, metavar="N")
    setting(
        "--q", "zero or negative; further from zero is more cautious (default: auto)", type=_q, metavar="X"
    )
    setting("--classifier", "the shape of the score")
    setting("--inside", "the class inside the ellipsoid")
    setting("--scaling", "how ratios are scaled")

    group = parser.add_argument_group("the fit")
    setting("--method", "ha is quick, exact proves its model the best, and cpa is the paper's slow baseline")
    setting(
        "--no-polish", "HA's three steps only, without the swap search", dest="polish", action="store_false"
    )
    setting("--solver", "for the cvxpy steps")
    setting("--gap", "the relative gap within which a model is called optimal", type=float, metavar="X")
    setting("--time-limit", "for exact and cpa", type=float, metavar="SECONDS")
    setting("--folds", "validation folds; 0 skips the validation", type=int, metavar="N")
    setting("--seed", "for folds and restarts", type=int, metavar="N")
    setting("--jobs", "cores to use (default: all cores)", type=int, metavar="N")


def _q(text: str) -> float | None:
    try:
        return None if text.lower() == "auto" else float(text.replace("\u2212", "-"))
    except ValueError:
        raise argparse.ArgumentTypeError(f"'{text}' is neither auto nor a number such as -0.1") from None
