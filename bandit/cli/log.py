"""Estimate what each policy would earn if it were trained on your log and then used."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from bandit.cli.options import add_common, policies_of
from bandit.cli.source import add_roles, add_source, describe, read_log, roles_of, warn
from ratingopt.errors import InputError

if TYPE_CHECKING:
    from bandit.report.findings import Findings
    from bandit.tables.choices import Choices


def add_options(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of `log` to `parser`."""
    add_source(parser, "one row to a choice, or a campaign's state file")
    parser.add_argument("later", type=Path, nargs="*", help="any further tables, in order of time")
    add_roles(parser)
    parser.add_argument("--shuffle", action="store_true", help="for a log that is not in order of time")
    add_common(parser, "sound")


def find(options: argparse.Namespace) -> "Findings":
    """Backtest each policy on the log that `options` name, and return the findings."""
    from bandit.logs.backtesting import backtest
    from bandit.logs.log import Log
    from bandit.policies.registry import new_policy
    from bandit.report.offline import offline
    from bandit.tables.source import Contexts, check_arm_count
    from ratingopt.runtime.parallel import in_parallel

    paths, seed = [options.input, *options.later], options.seed
    choices, candidates = _read(options, paths)
    plays, headings = choices.plays, choices.headings
    contexts, arms = Contexts.of(choices.contexts, candidates), plays["arm"].astype(str)
    check_arm_count(arms.nunique(), f"Column '{headings['arm']}'")
    if 0 < plays["propensity"].count() < len(plays):
        raise InputError("Some of the tables have propensities and some have none. Give them in all.")
    chances = plays["propensity"] if headings["propensity"] else None
    log = Log.of(
        contexts.values, arms, plays["reward"], chances, contexts.sources, seed if options.shuffle else None
    )

    names = policies_of(options)
    found = in_parallel(
        lambda name: backtest(new_policy(name, log.arms, seed), log, seed), names, options.jobs, "Policies"
    )
    reading, facts = describe(contexts, list(log.arms))
    drawn = (
        "Arms are taken as drawn uniformly"
        if chances is None
        else f"Propensities are in '{headings['propensity']}'"
    )
    setting = (
        f"{', '.join(path.name for path in paths)}: {len(plays):,} rows, with the arm in '{headings['arm']}' "
        f"and the reward in '{headings['reward']}'. {drawn}.\n{reading}"
    )
    facts |= {"propensity": headings["propensity"], "seed": seed}
    return offline(log, dict(zip(names, found, strict=True)), setting, facts)


def _read(options: argparse.Namespace, paths: list[Path]) -> tuple["Choices", list[str]]:
    """The rows of all the files, and the columns that could have been context."""
    from bandit.campaigns.campaign import Campaign
    from bandit.tables.choices import Choices

    parts: list[Choices] = []
    for path in paths:
        if _is_state(path):
            if parts or options.exclude:
                raise InputError(f"The state file {path} must come first, and --exclude cannot change it.")
            parts.append(Campaign.load(path)._choices())
            candidates = list(parts[0].kinds)
            continue
        source = read_log(options, path)
        parts.append(Choices.read(source, roles_of(options), parts[0].kinds if parts else None))
        warn(source)
        if len(parts) == 1:
            candidates = [column.name for column in source.candidates(())]
    return Choices.joined(parts), candidates


def _is_state(path: Path) -> bool:
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    with path.open("rb") as file:
        return path.suffix.lower() == ".json" or file.read(10) == b'{"format":'
