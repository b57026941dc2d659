"""Mistakes on three public classification tables, beside MABWiser and Vowpal Wabbit."""

import numpy as np

from bandit import LinUCB, TreeBootstrap, TreeUCB
from bandit.environments import shuffled_table
from bandit.tables.source import Source
from benchmarks.bandit_peers import SquareCB, TreeBandit, TunedTreeBandit, side_by_side, standardised
from benchmarks.common import command_line

# The target, and whether there is a header.
TABLES = {"adult.csv": ("O", False), "shuttle.txt": ("J", False), "mushroom.csv": ("edibility", True)}
ENTRANTS = {
    "TreeUCB": (TreeUCB, None),
    "LinUCB": (LinUCB, None),
    "TreeBootstrap": (TreeBootstrap, None),
    "MABWiser, default trees, Thompson, refitted": (TreeBandit, None),
    "MABWiser, tuned trees, Thompson, refitted": (TunedTreeBandit, None),
    "Vowpal Wabbit SquareCB": (SquareCB, standardised),
}


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--rounds", type=int, default=3000)
    parser.add_argument("--sets", type=int, default=3)
    options = parser.parse_args()
    for name, (target, has_header) in TABLES.items():
        source = Source.read(options.data / name, [target], has_header)
        arms, classes = source.arms(source.require("--target", target))
        contexts = source.contexts([]).values
        print(f"{name}: {len(arms)} arms, {contexts.shape[1]} features")
        streams = map(np.random.default_rng, range(options.sets))
        side_by_side(ENTRANTS, [shuffled_table(contexts, classes, options.rounds, each) for each in streams])


if __name__ == "__main__":
    main()
