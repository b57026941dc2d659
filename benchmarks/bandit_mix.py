"""TreeMix's regret beside TreeUCB's and LinUCB's, on the same rows, in each kind of environment."""

import sys

import numpy as np

from bandit.catalogue import KINDS, label
from bandit.study import Plan, compare, made_up
from benchmarks.common import judge

SEED = 21  # nothing was tuned on it
POLICIES = ("treemix", "treeucb", "linucb")
ENVIRONMENTS = {1000: 300, 100_000: 40}  # by the rounds
RIVALS = {"tree": "treeucb", "linear": "linucb", "rare": "treeucb"}
MOST = {("linear", 1000): 1.35, ("linear", 100_000): 1.0}  # times the rival's regret; elsewhere 1.07


def main() -> int:
    targets = {}
    for rounds, count in ENVIRONMENTS.items():
        for kind in KINDS:
            plan = Plan(POLICIES, rounds, 1, SEED, jobs=1)
            results = compare(plan, made_up(plan, kind, count))
            regrets, rival = results.regret[..., -1], POLICIES.index(RIVALS[kind])
            cells = zip(POLICIES, *results.interval(regrets), strict=True)
            pairs = regrets[:, 0, [0, rival]]
            resampled = np.random.default_rng(0).choice(pairs, (2000, count)).mean(axis=1)
            low, high = np.quantile(resampled[:, 0] / resampled[:, 1], [0.025, 0.975])
            ratio, most = np.divide(*pairs.mean(axis=0)), MOST.get((kind, rounds), 1.07)
            print(
                f"{kind}, T = {rounds:,}, {count} environments:",
                ", ".join(f"{label(name)} {mean:.1f} +/- {margin:.1f}" for name, mean, margin in cells),
                f"; {ratio:.2f} of {label(RIVALS[kind])} ({low:.2f} to {high:.2f})",
                flush=True,
            )
            targets[f"{kind}, T = {rounds:,}: {ratio:.2f} times, at most {most}"] = ratio <= most
    return judge(targets)


if __name__ == "__main__":
    sys.exit(main())
