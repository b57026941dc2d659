"""Regret at T = 1,000 on tree environments that nothing was tuned on, beside MABWiser and Vowpal Wabbit."""

import argparse
import sys
from functools import partial

import numpy as np

from bandit import LinUCB, PrintedTreeUCB, TreeBootstrap, TreeMix, TreeUCB
from bandit.environments import Environment
from benchmarks.bandit_peers import (
    VOWPAL,
    SquareCB,
    TreeBandit,
    TunedTreeBandit,
    one_hot,
    side_by_side,
    speed_target,
)
from benchmarks.common import judge

SEED = 1
ENTRANTS = {
    "TreeMix": (TreeMix, None),
    "TreeUCB": (TreeUCB, None),
    "TreeUCB, as printed": (PrintedTreeUCB, None),
    "LinUCB": (LinUCB, None),
    "TreeBootstrap": (TreeBootstrap, None),
    "MABWiser, default": (partial(TreeBandit, leaves="EpsilonGreedy", refit=False), None),
    "MABWiser, default trees, Thompson, refitted": (TreeBandit, None),
    "MABWiser, tuned trees, Thompson, refitted": (TunedTreeBandit, None),
    VOWPAL: (SquareCB, one_hot),
}
# The most that TreeUCB's regret may be, as a share of each rival's.
TARGETS = {"TreeUCB, as printed": 0.5, "MABWiser, default": 0.5, "LinUCB": 0.9}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--environments", type=int, default=100)
    parser.add_argument("--quick", action="store_true", help="leave out MABWiser, which takes minutes")
    options = parser.parse_args()
    entrants = {name: each for name, each in ENTRANTS.items() if not (options.quick and "MABWiser" in name)}
    sets = [
        Environment.generate("tree", SEED, number).draw(1000, np.random.default_rng([SEED, number, 1]))
        for number in range(options.environments)
    ]
    regrets, seconds = side_by_side(entrants, sets)
    shares = {name: regrets["TreeUCB"] / regrets[name] for name in TARGETS if name in regrets}
    return judge(
        {
            f"{share:.2f} of {name}, at most {TARGETS[name]}": share <= TARGETS[name]
            for name, share in shares.items()
        }
        | speed_target(seconds)
    )


if __name__ == "__main__":
    sys.exit(main())
