"""Play a classification table as a bandit: each class is an arm, and the right one earns 1."""

import argparse
from functools import partial
from typing import TYPE_CHECKING

from bandit.catalogue import counted
from bandit.cli.options import add_common, add_count, plan_of
from bandit.cli.source import add_source, describe, read_source, warn
from ratingopt.errors import InputError

if TYPE_CHECKING:
    from bandit.report.findings import Findings


def add_options(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of `table` to `parser`."""
    parser.add_argument("--target", required=True, metavar="COL", help="the column of classes")
    add_source(parser, "one row to a case")
    add_count(parser, "--rounds", 10_000, "rows to play, or all if there are fewer")
    add_count(parser, "--sets", 10, "shuffles of the rows")
    add_common(parser, "sound")


def find(options: argparse.Namespace) -> "Findings":
    """Play the policies on the classification table that `options` name, and return the findings."""
    from bandit.environments import shuffled_table
    from bandit.report.studies import comparison
    from bandit.study import compare

    source = read_source(options, options.input, [options.target])
    target = source.require("--target", options.target)
    arms, classes = source.arms(target)
    contexts = source.contexts(options.exclude)
    if not contexts.sources:
        raise InputError(f"No column but '{target.name}' varies in a way that could serve as context.")
    plan = plan_of(options, min(options.rounds, len(classes)))
    warn(source)
    reading, facts = describe(contexts, arms)
    results = compare(plan, [partial(shuffled_table, contexts.values, classes, plan.rounds)])
    setting = (
        f"{source.table.source}: {len(classes):,} rows, with the classes in '{target.name}'.\n{reading}\n"
        f"{counted(plan.sets, 'set')} of {counted(plan.rounds, 'shuffled row')}. Regret counts mistakes."
    )
    return comparison(results, "A classification table as a bandit", setting, "Results", facts)
