"""What the two commands that read a table share."""

import argparse
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ratingopt.cli.options import add_settings
from ratingopt.settings import Settings

if TYPE_CHECKING:
    from bandit.reading import Contexts, Source

log = logging.getLogger(__name__)

READING = ("sheet", "encoding", "decimal")
MOST_LISTED = 25


def add_source(parser: argparse.ArgumentParser, about: str) -> None:
    parser.add_argument("input", type=Path, help=f"an .xlsx or .csv table, {about}")
    parser.add_argument(
        "--exclude", action="append", default=[], metavar="COL", help="keep out of the context; may repeat"
    )
    parser.add_argument("--no-header", action="store_true", help="the columns are then named A, B, C ...")
    add_settings(parser, only=READING)


def read_source(options: argparse.Namespace, names: Sequence[str]) -> "Source":
    log.info("Reading %s", options.input.name)
    from bandit.reading import Source

    settings = Settings(**{name: getattr(options, name) for name in READING if name in options})
    return Source.read(options.input, settings, not options.no_header, names)


def describe(source: "Source", contexts: "Contexts", arms: list[str]) -> tuple[str, dict[str, Any]]:
    """How the table was read, in words and for JSON."""
    for warning in source.warnings:
        log.warning("%s", warning)
    used = list(dict.fromkeys(contexts.sources))
    lines = [f"Arms: {_listed(arms)}.", f"Context: {_listed(used) or 'none'}."]
    if contexts.left_out:
        lines.append(f"Left out as dates, identifiers or constants: {_listed(contexts.left_out)}.")
    facts = {"rows": len(contexts.values), "arms": arms, "context": used, "left_out": contexts.left_out}
    return "\n".join(lines), facts


def _listed(names: list[str]) -> str:
    more = len(names) - MOST_LISTED
    return ", ".join(names[:MOST_LISTED]) + f" and {more} more" * (more > 0)
