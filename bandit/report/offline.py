"""The findings from a log."""

from dataclasses import asdict
from typing import Any

from bandit.catalogue import label
from bandit.logs.estimators import Evaluation
from bandit.report.findings import Findings
from ratingopt.workbook.page import Field

ESTIMATORS = {"replay": "Replay", "ips": "IPS", "snips": "Self-normalised IPS"}
FEW_ROUNDS = 100


def offline(found: dict[str, Evaluation], setting: str, facts: dict[str, Any]) -> Findings:
    policies, tables = Field("Policy", list(map(label, found))), {}
    for key, title in ESTIMATORS.items():
        estimates = [getattr(each, key) for each in found.values()]
        tables[title] = [
            policies,
            Field("Mean reward", [each.value for each in estimates], "score"),
            Field("95% from", [each.low for each in estimates], "score"),
            Field("95% to", [each.high for each in estimates], "score"),
        ]
    tables["What the estimates rest on"] = [
        policies,
        Field("Matching rows", [each.matched for each in found.values()], "whole"),
        Field("Rounds replayed", [each.rounds for each in found.values()], "whole"),
        Field("Effective sample size", [each.effective_sample_size for each in found.values()], "whole"),
        Field("Mean weight", [each.mean_weight for each in found.values()], "measure"),
    ]
    notes = [
        f"The log's own mean reward is {facts['logged_reward']:.4f}.",
        "Each estimate is of a policy's mean reward over the rounds replayed, starting with no data.",
        "A mean weight far from 1 says that the log covers the policy's choices too thinly to be trusted.",
    ]
    if any(each.rounds < each.matched for each in found.values()):
        notes.append("The log is not uniform, so replay keeps fewer of the rows whose arm was likelier.")
    if (fewest := min(each.rounds for each in found.values())) < FEW_ROUNDS:
        notes.append(
            f"A policy can learn little in {fewest} rounds. A longer or more even log would say more."
        )
    facts = facts | {"policies": {name: asdict(each) for name, each in found.items()}}
    return Findings("Policies judged on a log", setting, tables, notes, facts)
