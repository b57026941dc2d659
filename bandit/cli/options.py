"""The options that the commands share."""

import argparse
import logging
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from bandit.catalogue import CLASSES, PRINTED, SOUND
from ratingopt.errors import InputError
from ratingopt.runtime.scheduler import add_scheduler

if TYPE_CHECKING:
    from bandit.study import Plan

MOST_ROUNDS = 1_000_000
MOST_SETS = 10_000  # over all environments
SLOW_ROUNDS = 10_000  # past this, a policy whose time grows with the square of the rounds must be asked for
GROUPS = {"all": tuple(CLASSES), "printed": PRINTED, "sound": SOUND}


def whole(lowest: int, highest: int) -> Callable[[str], int]:
    """Return an argparse type that reads a whole number from `lowest` to `highest`."""

    def read(text: str) -> int:
        if not (text.strip().isdecimal() and len(text) < 30 and lowest <= int(text) <= highest):
            raise argparse.ArgumentTypeError(f"'{text}' is not a whole number from {lowest} to {highest}")
        return int(text)

    return read


def add_count(
    parser: argparse.ArgumentParser, option: str, default: int, about: str, lowest: int = 1
) -> None:
    """Add to `parser` an `option` for a count of at least `lowest`, with its `default` and help `about`."""
    highest = MOST_ROUNDS if option == "--rounds" else MOST_SETS
    parser.add_argument(
        option,
        type=whole(lowest, highest),
        default=default,
        metavar="N",
        help=f"{about} (default: {default})",
    )


def add_contexts(parser: argparse.ArgumentParser) -> None:
    """Add to `parser` the choice between discrete and continuous contexts."""
    parser.add_argument(
        "--contexts",
        choices=("discrete", "continuous"),
        default="discrete",
        help="the paper's whole numbers (the default), or those with a fraction added",
    )


def add_common(parser: argparse.ArgumentParser, policies: str, report: str | None = None) -> None:
    """Add the options that all studies share to `parser`, with the default `policies` and `report`."""
    parser.set_defaults(usual_policies=_policies(policies))
    parser.add_argument(
        "--policies",
        type=_policies,
        nargs="+",
        metavar="NAME",
        help=f"any of {', '.join(SOUND)}; printed-NAME for the paper's form; or {', '.join(GROUPS)} "
        f"(default: {policies})",
    )
    parser.add_argument("--seed", type=whole(0, 2**63), default=0, metavar="N", help="(default: 0)")
    parser.add_argument(
        "--jobs",
        type=lambda text: -1 if text == "-1" else whole(1, 1024)(text),
        default=-1,
        metavar="N",
        help="cores to use; the results are the same (default: all)",
    )
    add_scheduler(parser, "policies")
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        default=report,
        metavar="PATH",
        help=f"the workbook; curves also go to a .png of that name "
        f"(default: {report or 'INPUT-bandit.xlsx'})",
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object on stdout")


def policies_of(options: argparse.Namespace) -> list[str]:
    """Return the policies that `options` name, each once, or else the command's usual ones."""
    return list(
        dict.fromkeys(name for names in options.policies or [options.usual_policies] for name in names)
    )


def plan_of(options: argparse.Namespace, rounds: int) -> "Plan":
    """Return the plan of `rounds` rounds that `options` describe.

    In a long run, the slowest policies are left out with a warning, unless they were asked for.
    """
    from bandit.study import Plan

    if options.sets * getattr(options, "environments", 1) > MOST_SETS:
        raise InputError(f"--sets times --environments may be at most {MOST_SETS:,}.")
    policies = policies_of(options)
    slow = ["printed-treebootstrap"] + ["printed-treeucb"] * (
        getattr(options, "contexts", "") == "continuous"
    )
    for name in slow:
        if rounds > SLOW_ROUNDS and name in policies and not options.policies:
            policies.remove(name)
            logging.getLogger(__name__).warning(
                "%s is left out: its time grows with the square of the rounds. --policies can name it.", name
            )
    return Plan(policies, rounds, options.sets, options.seed, options.jobs)


def _policies(text: str) -> Sequence[str]:
    names = [name for word in text.lower().replace(",", " ").split() for name in GROUPS.get(word, [word])]
    for name in names or [text]:
        if name not in CLASSES:
            raise argparse.ArgumentTypeError(f"'{name}' is none of {', '.join([*CLASSES, *GROUPS])}")
    return names
