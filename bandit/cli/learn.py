"""Teach a campaign the rewards of rows that it assigned."""

import argparse
import json
from dataclasses import asdict

from bandit.cli.source import add_roles, add_source, read_log, roles_of, warn
from bandit.cli.state import State, add_state
from ratingopt.runtime.writing import check_outputs


def add_options(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of `learn` to `parser`."""
    add_state(parser)
    add_source(parser, "as assign wrote it, with the rewards added")
    add_roles(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON object on stdout")


def run(options: argparse.Namespace) -> str:
    """Learn the rewards in the table that `options` name, save the state, and return the text to print."""
    check_outputs([options.state], options.input)
    state, source = State.open(options), read_log(options, options.input)
    learnt = state.campaign._learn(source, roles_of(options))
    warn(source)
    state.save({})
    if options.json:
        return json.dumps(asdict(learnt) | {"learnt_rows": state.campaign.rows})
    others = {
        "Already learnt, and passed over": learnt.repeated,
        "Already learnt, and now with a corrected reward": learnt.corrected,
        "Still pending": learnt.pending,
    }
    lines = [f"Learnt {learnt.new:,} new rows. The campaign now rests on {state.campaign.rows:,}."]
    return "\n".join(lines + [f"{what}: {rows:,}." for what, rows in others.items() if rows])
