"""What a policy would earn if it were trained on a log and then used.

The later half of the log is cut into blocks. Before each, the policy learns every earlier row. It is then
frozen, and chooses for the block. No row is judged by a policy that has seen it, so the intervals hold for
the mean reward of these frozen policies, however lucky their training was.
"""

from dataclasses import dataclass, fields
from itertools import pairwise

import numpy as np

from bandit.logs.estimators import Evaluation, choices_of, evaluation, thinned
from bandit.logs.intervals import Estimate, Weighted
from bandit.logs.log import Log
from bandit.policies.base import Policy
from bandit.policies.checks import Arm
from ratingopt.errors import InputError

BLOCKS = 5


@dataclass(frozen=True)
class Backtest(Evaluation):
    """An `Evaluation` on the later half of a log, with comparisons on the same rows.

    Parameters
    ----------
    judged_rows
        How many rows that half has.
    gain_over_log
        The policy's mean reward less that of the rule that made the log.
    gain_over_arms
        Its mean reward less that of always playing each arm, over the rows where the arm was on offer.
    verdict
        "better", "worse" or "no clear difference", beside the log's rule, or else "too little evidence".
    """

    judged_rows: int
    gain_over_log: Estimate
    gain_over_arms: dict[Arm, Estimate]
    verdict: str


def block_ends(rows: int) -> list[int]:
    """Return the first judged row of a log of `rows` rows, and then the row after each block."""
    return sorted(set(np.linspace(rows // 2, rows, BLOCKS + 1).astype(int).tolist()))


def backtest(policy: Policy, log: Log, seed: int = 0) -> Backtest:
    """Train a policy on a log's earlier rows, and judge it, frozen, on the later ones.

    Parameters
    ----------
    policy
        A policy that has learnt nothing, with the log's arms. It ends up trained on the whole log.
    log
        The log, in order of time.
    seed
        Fixes which rows replay keeps.
    """
    if policy._memory.rows or set(policy.arms) != set(log.arms):
        raise InputError(f"backtest needs a policy that has learnt nothing, with the arms {list(log.arms)}.")
    named = log.names is not None and len(set(log.names)) == len(log.names)
    policy._begin(log.contexts.shape[1], log.names if named else None)
    ends, choices = block_ends(len(log.indices)), []
    for start, stop in pairwise([0, *ends]):
        block = log.rows(slice(start, stop))
        if start >= ends[0] and stop > start:
            choices.append(choices_of(policy, block))
        policy.update_many(block.contexts, [log.arms[index] for index in block.indices], block.rewards)

    judged = log.rows(slice(ends[0], None))
    matches = np.concatenate(choices) == judged.indices
    found = evaluation(judged, matches, thinned(judged, seed))
    gain, over_arms = Weighted.matching(judged, matches).gain_over(Weighted.as_logged(judged)), {}
    for index in np.flatnonzero(judged.available.any(axis=0)):
        rows = judged.available[:, index]
        part = judged.rows(rows)
        always = Weighted.matching(part, part.indices == index)
        over_arms[log.arms[index]] = Weighted.matching(part, matches[rows]).gain_over(always)
    verdict = "better" if gain.low > 0 else "worse" if gain.high < 0 else "no clear difference"
    return Backtest(
        **{each.name: getattr(found, each.name) for each in fields(found)},
        judged_rows=len(matches),
        gain_over_log=gain,
        gain_over_arms=over_arms,
        verdict=verdict if found.enough_evidence else "too little evidence",
    )
