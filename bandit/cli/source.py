"""What the commands that read a table share."""

import argparse
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from bandit.tables.choices import Roles
    from bandit.tables.source import Contexts, Source

log = logging.getLogger(__name__)

READING = ("sheet", "encoding", "decimal")
MOST_LISTED = 25


def add_source(parser: argparse.ArgumentParser, about: str) -> None:
    """Add to `parser` the input table, which `about` describes, and the options for reading it."""
    parser.add_argument("input", type=Path, help=f"an .xlsx or .csv table, {about}")
    parser.add_argument(
        "--exclude", action="append", default=[], metavar="COL", help="keep out of the context; may repeat"
    )
    parser.add_argument("--no-header", action="store_true", help="the columns are then named A, B, C ...")
    parser.add_argument("--sheet", metavar="NAME", help="the sheet that holds the table")
    parser.add_argument("--encoding", metavar="NAME", help="of a text file (default: found from the file)")
    parser.add_argument("--decimal", choices=("auto", "point", "comma"), help="the mark (default: auto)")


def add_roles(parser: argparse.ArgumentParser) -> None:
    """Add to `parser` the options that name the columns of the arm, the reward and the propensity."""
    parser.add_argument("--arm", metavar="COL", help="what was played (default: arm or action)")
    parser.add_argument("--reward", metavar="COL", help="0, 1 or blank if pending (default: reward or click)")
    parser.add_argument(
        "--propensity", metavar="COL", help="the chance that the row's arm had (default: propensity)"
    )


def roles_of(options: argparse.Namespace) -> "Roles":
    """Return the columns' roles that `options` give."""
    from bandit.tables.choices import Roles

    return Roles(options.arm, options.reward, options.propensity, options.exclude)


def read_source(options: argparse.Namespace, path: Path, names: Sequence[str]) -> "Source":
    """Read the table at `path` as `options` say. `names` are headings that it may have."""
    log.info("Reading %s", path.name)
    from bandit.tables.source import Source

    reading = {name: getattr(options, name) for name in READING if getattr(options, name) is not None}
    return Source.read(path, names, not options.no_header, **reading)


def read_log(options: argparse.Namespace, path: Path) -> "Source":
    """Read the log at `path`, expecting the arm and reward columns of `options`, or the usual ones."""
    from bandit.tables.source import USUAL_NAMES

    given = {"--arm": options.arm, "--reward": options.reward}
    expected = [each for option, name in given.items() for each in ([name] if name else USUAL_NAMES[option])]
    return read_source(options, path, expected)


def warn(source: "Source") -> None:
    """Log each warning that came up in reading `source`."""
    for warning in source.warnings:
        log.warning("%s", warning)


def describe(contexts: "Contexts", arms: list[str]) -> tuple[str, dict[str, Any]]:
    """Return an account of a table's `contexts` and `arms`, in words and as facts for JSON."""
    used = list(dict.fromkeys(contexts.sources))
    lines = [f"Arms: {listed(arms)}.", f"Context: {listed(used) or 'none'}."]
    if contexts.left_out:
        lines.append(f"Left out as dates, identifiers or constants: {listed(contexts.left_out)}.")
    facts = {"rows": len(contexts.values), "arms": arms, "context": used, "left_out": contexts.left_out}
    return "\n".join(lines), facts


def listed(names: list[str]) -> str:
    """Return `names` joined by commas, with only a count for those past `MOST_LISTED`."""
    more = len(names) - MOST_LISTED
    return ", ".join(names[:MOST_LISTED]) + f" and {more} more" * (more > 0)
