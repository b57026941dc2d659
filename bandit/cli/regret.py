"""Follow regret against the oracle as the rounds grow, in tree, linear and rare-reward environments."""

import argparse
from typing import TYPE_CHECKING

from bandit.catalogue import KINDS, counted
from bandit.cli.options import add_common, add_contexts, add_count, plan_of

if TYPE_CHECKING:
    from bandit.report.findings import Findings


def add_options(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of `regret` to `parser`."""
    add_count(parser, "--rounds", 10_000, "the largest T", lowest=10)
    add_count(parser, "--sets", 1, "repeats in each environment")
    add_count(parser, "--environments", 20, "of each kind")
    parser.add_argument("--kinds", choices=KINDS, default=KINDS, nargs="+", help="(default: all three)")
    add_contexts(parser)
    add_common(parser, "printed-treeucb,sound", "regret-report.xlsx")


def find(options: argparse.Namespace) -> "Findings":
    """Play the policies in each kind of environment that `options` name, and return the findings."""
    from bandit.report.studies import growth
    from bandit.study import compare, made_up

    plan, continuous = plan_of(options, options.rounds), options.contexts == "continuous"
    by_kind = {
        kind: compare(plan, made_up(plan, kind, options.environments, continuous=continuous))
        for kind in dict.fromkeys(options.kinds)
    }
    setting = (
        f"{counted(options.environments, 'environment')} of each kind from seed {plan.seed}, with 3 arms and "
        f"{options.contexts} contexts.\n"
        f"{counted(plan.sets, 'set')} of {plan.rounds:,} rounds in each, played online."
    )
    names = ("rounds", "sets", "environments", "seed", "contexts")
    return growth(by_kind, setting, {name: getattr(options, name) for name in names})
