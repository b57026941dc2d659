"""Judge policies on your own log, by replay, IPS and self-normalised IPS."""

import argparse
from typing import TYPE_CHECKING

from bandit.catalogue import label
from bandit.cli.options import add_common, policies_of
from bandit.cli.source import add_source, describe, read_source
from ratingopt.errors import InputError

if TYPE_CHECKING:
    from bandit.logs.estimators import Evaluation
    from bandit.logs.log import Log
    from bandit.report.findings import Findings


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--arm", metavar="COL", help="what was played (default: arm or action)")
    parser.add_argument("--reward", metavar="COL", help="0 or 1 (default: reward or click)")
    parser.add_argument(
        "--propensity",
        metavar="COL",
        help="the chance that the row's arm had (default: propensity; with none, arms must be uniform)",
    )
    parser.add_argument("--shuffle", action="store_true", help="for a log that is not in order of time")
    add_source(parser, "one row to a choice")
    add_common(parser, "sound")


def find(options: argparse.Namespace) -> "Findings":
    from bandit.logs.log import Log
    from bandit.reading import USUAL_NAMES
    from bandit.report.offline import offline
    from ratingopt.runtime.parallel import in_parallel

    given = {"--arm": options.arm, "--reward": options.reward}
    expected = [each for option, name in given.items() for each in ([name] if name else USUAL_NAMES[option])]
    source = read_source(options, expected)
    arm, reward = (source.require(*pair) for pair in given.items())
    source.taken += [source.table.column(name, "--exclude") for name in options.exclude]
    propensity = source.find("--propensity", options.propensity)
    arms, indices = source.arms(arm)
    rewards, chances = source.rewards(reward), source.propensities(propensity) if propensity else None
    contexts, seed = source.contexts(options.exclude), options.seed
    played = [arms[index] for index in indices]
    log = Log.of(
        contexts.values, played, rewards, chances, contexts.sources, seed if options.shuffle else None
    )

    names = policies_of(options)
    found = in_parallel(lambda name: _judge(name, log, seed), names, options.jobs, "Policies")
    reading, facts = describe(source, contexts, arms)
    drawn = f"Propensities are in '{propensity.name}'" if propensity else "Arms are taken as drawn uniformly"
    setting = (
        f"{source.table.source}: {len(indices):,} rows, with the arm in '{arm.name}' and the reward in "
        f"'{reward.name}'. {drawn}.\n{reading}"
    )
    facts |= {"propensity": propensity and propensity.name, "logged_reward": rewards.mean(), "seed": seed}
    return offline(dict(zip(names, found, strict=True)), setting, facts)


def _judge(name: str, log: "Log", seed: int) -> "Evaluation":
    from bandit.logs.estimators import evaluate
    from bandit.study import new_policy

    try:
        return evaluate(new_policy(name, log.arms, seed), log, seed=seed)
    except InputError as error:
        raise InputError(f"{label(name)}: {error}") from error
