"""How often the intervals from a log hold the true value, under three rules for making the log."""

import argparse
import sys
from collections import defaultdict
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.special import softmax

from bandit import InputError, Log, backtest, evaluate
from bandit.environments import Environment
from bandit.policies.registry import new_policy
from benchmarks.common import judge

SEED = 11  # nothing was tuned on it
ARMS = range(3)
POLICIES = ("ucb", "linucb", "treeucb", "treemix")
# Each turns noisy guesses of the arms' means, scaled to run up to about 1, into probabilities.
LOGGING = {
    "uniform": lambda guesses: np.full(guesses.shape, 1 / 3),
    "epsilon-greedy": lambda guesses: 0.1 / 3 + 0.9 * np.eye(3)[guesses.argmax(axis=-1)],
    "softmax": lambda guesses: softmax(5 * guesses, axis=-1),
}


@dataclass
class Simulated:
    log: Log
    means: np.ndarray  # [row, arm]
    chances: np.ndarray  # [row, arm]


def simulate(world: Environment, logging: str, rows: int, random: np.random.Generator) -> Simulated:
    guesses = world.means / world.means.max() + 0.3 * random.normal(size=3)
    drawn = world.draw(rows, random)
    chances = LOGGING[logging](guesses)[tuple(drawn.contexts.astype(int).T)]
    arms = (chances.cumsum(axis=1)[:, :-1] <= random.random((rows, 1))).sum(axis=1)
    played = np.arange(rows), arms
    log = Log.of(drawn.contexts, arms.tolist(), drawn.outcomes[played], chances[played])
    return Simulated(log, drawn.means, chances)


def frozen_value(policy, world: Environment) -> float:
    """The exact mean reward, over every context."""
    grid = np.indices(world.means.shape[:-1]).reshape(3, -1).T
    choices = policy.play(grid, np.full((len(grid), 3), -1))
    return world.means[*grid.T, choices].mean()


def backtest_cases(name: str, world: Environment, made: Simulated, seed: int):
    """Each interval with its truth, which comes from a twin that is trained in the same way."""
    log, policy, twin = made.log, new_policy(name, ARMS, seed), new_policy(name, ARMS, seed)
    found, rows = backtest(policy, log, seed), len(log.indices)
    ends, values = np.linspace(rows // 2, rows, 6).astype(int), []
    for start, stop in zip([0, *ends], ends[:-1], strict=False):
        twin.update_many(log.contexts[start:stop], log.indices[start:stop], log.rewards[start:stop])
        values.append(frozen_value(twin, world))
    value = np.mean(values)
    for estimator in ("snips", "ips", "replay"):
        yield f"log: mean reward, {estimator}", getattr(found, estimator), value
    yield (
        "log: gain over the log",
        found.gain_over_log,
        value - (made.means * made.chances).sum(axis=1).mean(),
    )
    for arm, gain in found.gain_over_arms.items():
        yield "log: gain over an arm", gain, value - world.means[..., arm].mean()
    yield (
        "(the same mean reward, against the policy trained on all rows)",
        found.snips,
        frozen_value(policy, world),
    )


def learning_cases(name: str, world: Environment, made: Simulated, seed: int):
    """The truth is the mean of 20 online runs with as many rounds as were replayed."""
    found, values = evaluate(new_policy(name, ARMS, seed), made.log, seed=seed), []
    for run in range(20):
        rows = world.draw(found.rounds, np.random.default_rng([SEED, seed, run, 1]))
        choices = new_policy(name, ARMS, run).play(rows.contexts, rows.outcomes)
        values.append(rows.means[np.arange(found.rounds), choices].mean())
    for estimator in ("snips", "ips", "replay"):
        yield f"evaluate, learning: {estimator}", getattr(found, estimator), np.mean(values)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--logs", type=int, default=300, help="for each rule, with half of each kind")
    parser.add_argument("--rows", type=int, default=4000)
    parser.add_argument("--logging", choices=LOGGING, default=list(LOGGING), nargs="+")
    options, targets = parser.parse_args(), {}
    for logging in options.logging:
        held, widths, refused = defaultdict(list), defaultdict(list), 0
        for number, kind in product(range(options.logs // 2), ("tree", "rare")):
            world, name = Environment.generate(kind, SEED, number), POLICIES[number % len(POLICIES)]
            try:
                made = simulate(
                    world, logging, options.rows, np.random.default_rng([SEED, number, kind == "rare"])
                )
                cases = [*backtest_cases(name, world, made, number)]
                cases += learning_cases(name.replace("treemix", "treeucb"), world, made, number)
            except InputError:
                refused += 1
                continue
            for what, estimate, truth in cases:
                held[what].append(estimate.low <= truth <= estimate.high)
                widths[what].append(estimate.high - estimate.low)
        print(f"{logging}: {refused} of {options.logs} logs refused")
        for what, each in held.items():
            print(f"  {what:64} {np.mean(each):6.1%}  median width {np.median(widths[what]):.3f}", flush=True)
        least = min(np.mean(each) for what, each in held.items() if not what.startswith("("))
        targets[f"{logging}: every interval covers at least 92%, the least {least:.1%}"] = least >= 0.92
    return judge(targets)


if __name__ == "__main__":
    sys.exit(main())
