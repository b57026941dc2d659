"""The findings from a log."""

from dataclasses import asdict
from typing import Any

import numpy as np

from bandit.catalogue import label
from bandit.logs.backtesting import BLOCKS, Backtest, block_ends
from bandit.logs.estimators import FEWEST_EVENTS
from bandit.logs.intervals import Estimate
from bandit.logs.log import Log
from bandit.report.findings import Findings
from ratingopt.workbook.page import Field

MOST_SHOWN = 40  # comparisons with single arms; more go on a sheet of their own


def offline(log: Log, found: dict[str, Backtest], setting: str, facts: dict[str, Any]) -> Findings:
    """Return the findings for the backtests `found` on `log`, which are keyed by policy name.

    `setting` describes the log in words, and `facts` are added to the JSON.
    """
    policies, results = Field("Policy", list(map(label, found))), list(found.values())
    first = block_ends(len(log.indices))[0]
    judged = log.rewards[first:]
    gains = [(label(name), *pair) for name, each in found.items() for pair in each.gain_over_arms.items()]
    over_arms = [
        Field("Policy", [name for name, _, _ in gains]),
        Field("Arm", [arm for _, arm, _ in gains]),
        *_interval("Gain", [gain for _, _, gain in gains]),
    ]
    tables = {
        "Gain over the rule that made the log": [
            policies,
            *_interval("Gain", [each.gain_over_log for each in results]),
            Field("Verdict", [each.verdict for each in results]),
        ],
        "Mean reward": [
            policies,
            *_interval("Mean reward", [each.snips for each in results]),
            Field("Matching rows", [each.matched for each in results], "whole"),
            Field("Their wins", [each.wins for each in results], "whole"),
            Field("Effective rows", [each.effective_sample_size for each in results], "whole"),
            Field("Mean weight", [each.mean_weight for each in results], "measure"),
        ],
    }
    notes = [
        f"The last {len(judged):,} rows are judged, in {BLOCKS} blocks. For each block a policy learns every "
        "earlier row, and is then frozen. The intervals are for what those frozen policies earn.",
        f"On the judged rows the log's own mean reward is {judged.mean():.4f}.",
        "A mean weight far from 1 says that the log covers the policy's choices too thinly to be trusted.",
    ]
    listings = {}
    if len(gains) <= MOST_SHOWN:
        tables["Gain over always playing one arm"] = over_arms
    else:
        listings["Single arms"] = over_arms
        notes.append("The gains over always playing one arm are on the workbook's sheet 'Single arms'.")
    if log.pending:
        notes.append(
            f"{log.pending:,} rows are left out because rewards are pending. "
            "That is fair only if a reward's delay does not depend on the arm or on the reward."
        )
    absent = {
        arm: int(rows) for arm, rows in zip(log.arms, np.sum(~log.available, axis=0), strict=True) if rows
    }
    notes += [f"Arm '{arm}' is taken as not on offer in {rows:,} rows." for arm, rows in absent.items()]
    verdict = _verdict(found)
    facts = facts | {
        "logged_reward": log.rewards.mean(),
        "judged_rows": len(judged),
        "judged_reward": judged.mean(),
        "pending": log.pending,
        "not_on_offer": absent,
        "verdict": verdict,
        "policies": {name: asdict(each) for name, each in found.items()},
    }
    return Findings(
        "Policies judged on a log", f"{setting}\n{verdict}", tables, notes, facts, listings=listings
    )


def _interval(heading: str, estimates: list[Estimate]) -> list[Field]:
    return [
        Field(heading, [each.value for each in estimates], "score"),
        Field("95% from", [each.low for each in estimates], "score"),
        Field("95% to", [each.high for each in estimates], "score"),
    ]


def _verdict(found: dict[str, Backtest]) -> str:
    if not any(each.enough_evidence for each in found.values()):
        return (
            f"Verdict: too little evidence. No estimate rests on {FEWEST_EVENTS} effective wins and "
            f"{FEWEST_EVENTS} losses, so the policies' order means nothing. A longer log is needed."
        )
    if better := [label(name) for name, each in found.items() if each.verdict == "better"]:
        return f"Verdict: {', '.join(better)} would earn more than the rule that made the log."
    return "Verdict: no policy is shown to earn more than the rule that made the log."
