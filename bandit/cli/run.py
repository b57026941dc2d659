"""Run the paper's experiment, and print its Table 2."""

import argparse
from typing import TYPE_CHECKING

from bandit.catalogue import KINDS, counted
from bandit.cli.options import add_common, add_contexts, add_count, plan_of

if TYPE_CHECKING:
    from bandit.report.findings import Findings

MODES = {"replay": "replayed from a uniform log", "online": "played online"}


def add_options(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of `run` to `parser`."""
    add_count(parser, "--rounds", 1000, "T; in replay, the rows that match")
    add_count(parser, "--sets", 10, "repeats in each environment")
    add_count(
        parser, "--environments", 1, "how many to draw, counting those where the paper's ordering holds"
    )
    parser.add_argument("--mode", choices=MODES, default="replay", help="(default: replay, as in the paper)")
    parser.add_argument("--kind", choices=KINDS, default="tree", help="of environment (default: tree)")
    add_contexts(parser)
    add_common(parser, "all", "bandit-report.xlsx")


def find(options: argparse.Namespace) -> "Findings":
    """Run the paper's experiment as `options` say, and return the findings."""
    from bandit.report.studies import TABLE_2, add_orderings, comparison
    from bandit.study import compare, made_up

    plan = plan_of(options, options.rounds)
    replay, continuous = options.mode == "replay", options.contexts == "continuous"
    results = compare(plan, made_up(plan, options.kind, options.environments, replay, continuous))
    setting = (
        f"{counted(options.environments, f'{options.kind} environment')} from seed {plan.seed}, "
        f"with 3 arms and {options.contexts} contexts.\n"
        f"{counted(plan.sets, 'set')} of {counted(plan.rounds, 'round')}, {MODES[options.mode]}."
    )
    facts = {name: getattr(options, name) for name in ("kind", "mode", "contexts")}
    findings = comparison(results, "The TreeUCB study", setting, TABLE_2, facts)
    add_orderings(findings, results)
    findings.notes.append(
        "The paper's true trees are unpublished, so its ordering can be tested, not its levels."
    )
    return findings
