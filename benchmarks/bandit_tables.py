"""Mistakes on three public classification tables, beside MABWiser and Vowpal Wabbit."""

import sys

import numpy as np

from bandit import LinUCB, TreeBootstrap, TreeMix, TreeUCB
from bandit.environments import shuffled_table
from bandit.tables.source import Source
from benchmarks.bandit_peers import (
    VOWPAL,
    SquareCB,
    TreeBandit,
    TunedTreeBandit,
    side_by_side,
    speed_target,
    standardised,
)
from benchmarks.common import command_line, judge

# The target, and whether there is a header.
TABLES = {"adult.csv": ("O", False), "shuttle.txt": ("J", False), "mushroom.csv": ("edibility", True)}
SEED = 21  # nothing was tuned on its shuffles
ENTRANTS = {
    "TreeMix": (TreeMix, None),
    "TreeUCB": (TreeUCB, None),
    "LinUCB": (LinUCB, None),
    "TreeBootstrap": (TreeBootstrap, None),
    "MABWiser, default trees, Thompson, refitted": (TreeBandit, None),
    "MABWiser, tuned trees, Thompson, refitted": (TunedTreeBandit, None),
    VOWPAL: (SquareCB, standardised),
}


def main() -> int:
    parser = command_line(__doc__)
    parser.add_argument("--rounds", type=int, default=3000)
    parser.add_argument("--sets", type=int, default=5)
    parser.add_argument("--quick", action="store_true", help="leave out MABWiser, which takes minutes")
    options, targets = parser.parse_args(), {}
    entrants = {name: each for name, each in ENTRANTS.items() if not (options.quick and "MABWiser" in name)}
    for name, (target, has_header) in TABLES.items():
        source = Source.read(options.data / name, [target], has_header)
        arms, classes = source.arms(source.require("--target", target))
        contexts = source.contexts([]).values
        print(f"{name}: {len(arms)} arms, {contexts.shape[1]} features")
        streams = (np.random.default_rng([SEED, number]) for number in range(options.sets))
        sets = [shuffled_table(contexts, classes, options.rounds, each) for each in streams]
        regrets, seconds = side_by_side(entrants, sets)
        found = {"TreeMix makes the fewest mistakes": min(regrets, key=regrets.get) == "TreeMix"}
        targets |= {f"{name}: {target}": met for target, met in (found | speed_target(seconds)).items()}
    return judge(targets)


if __name__ == "__main__":
    sys.exit(main())
