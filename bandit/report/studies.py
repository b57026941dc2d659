"""The findings of the commands that compare policies over sets of rounds."""

from typing import Any

import numpy as np

from bandit.arrays import Floats
from bandit.catalogue import PAPER_ORDER, PRINTED, SOUND, counted, label
from bandit.report.findings import ORACLE, Curve, Findings, Panel
from bandit.study import Results, deviation
from ratingopt.workbook.page import Field

TABLE_2 = "Table 2"
STARVED = 3  # plays of some arm, at most
REWARD, REGRET = "Mean reward so far", "Regret"
ABOUT_REGRET = "Regret is the reward expected of an oracle that knows the best arm, less the policy's."
ABOUT_FORMS = (
    "'As printed' is the paper's form of a policy. A plain name is its sound form, mended and tuned."
)


def comparison(results: Results, title: str, setting: str, table: str, facts: dict[str, Any]) -> Findings:
    """Return `results` as findings in the form of the paper's Table 2 and Figure 2, with regret too.

    `title` heads the findings and `table` their table. `setting` describes the study in words, and `facts`
    are added to the JSON.
    """
    plan, final = results.plan, results.reward[..., -1]
    regret, margin = results.interval(results.regret[..., -1])
    columns = {
        "mean_reward": Field("Mean reward", final.mean(axis=(0, 1)), "score"),
        "sd": Field("SD", deviation(final.swapaxes(0, 1)).mean(axis=0), "score"),
        "regret": Field("Regret", regret, "whole"),
        "regret_margin": Field("+/- (95%)", margin, "whole"),
        "starved": Field("Starved", (results.fewest_plays <= STARVED).mean(axis=(0, 1)), "share"),
        "seconds": Field("Seconds", results.seconds.mean(axis=(0, 1)), "score"),
    }
    oracle = float(results.oracle[..., -1].mean())
    tables = {table: [_policies(results), *columns.values()]}
    notes = [
        f"{ABOUT_REGRET} The oracle's mean reward is {oracle:.4f}.",
        "SD is over the sets of an environment. Seconds are for one set.",
        f"Starved is the share of sets in which some arm was played at most {STARVED} times.",
    ]
    if set(PRINTED) & set(plan.policies):
        notes.append(ABOUT_FORMS)
    facts = facts | {
        "rounds": plan.rounds,
        "sets": plan.sets,
        "seed": plan.seed,
        "oracle_reward": oracle,
        "policies": {
            name: {key: column.values[index] for key, column in columns.items()}
            for index, name in enumerate(plan.policies)
        },
    }
    figure = "Figure 2. " * (table == TABLE_2)
    panels = _panels(results, REWARD, results.reward, figure) + _panels(results, REGRET, results.regret)
    extent = _extent(results) if table == TABLE_2 else f"{counted(plan.sets, 'shuffle')} of one table"
    return Findings(title, setting, tables, notes, facts, panels, {"Sets": _sets(results)}, extent)


def add_orderings(findings: Findings, results: Results) -> None:
    """Add to `findings` the number of environments of `results` in which the paper's ordering holds."""
    counts, environments = results.orderings(), len(results.reward)
    findings.facts.update(environments=environments, ordering=counts)
    ran = {form: each for form, each in counts.items() if each["treeucb_over_treebootstrap"] is not None}
    if ran:
        findings.tables[f"Environments in which the paper's ordering holds (out of {environments})"] = [
            Field("Policies", ["As printed" if form == "printed" else "Sound forms" for form in ran]),
            Field("All five in order", [each["whole"] for each in ran.values()], "whole"),
            Field(
                "TreeUCB over TreeBootstrap",
                [each["treeucb_over_treebootstrap"] for each in ran.values()],
                "whole",
            ),
        ]
        findings.notes.append(f"The paper's ordering by mean reward: {' > '.join(map(label, PAPER_ORDER))}.")


def growth(by_kind: dict[str, Results], setting: str, facts: dict[str, Any]) -> Findings:
    """Return the findings on regret as the rounds grow, from the results in `by_kind` of environment.

    `setting` describes the study in words, and `facts` are added to the JSON.
    """
    tables, panels, kinds = {}, [], {}
    for kind, results in by_kind.items():
        rounds, names = results.rounds, results.plan.policies
        mean, margin = results.interval(results.regret)
        shown = np.flatnonzero(np.isin(rounds, [*10 ** np.arange(2, 7), rounds[-1]]))
        start = np.searchsorted(rounds, rounds[-1] / 10)
        with np.errstate(divide="ignore", invalid="ignore"):
            slopes = np.log(mean[:, -1] / mean[:, start]) / np.log(rounds[-1] / rounds[start])
        title = f"{kind.capitalize()}{'-reward' * (kind == 'rare')} environments"
        tables[f"{title}: regret"] = [
            _policies(results),
            *(Field(f"T = {rounds[point]:,}", mean[:, point], "whole") for point in shown),
            Field("+/- (95%)", margin[:, -1], "whole"),
            Field("Growth", slopes, "measure"),
        ]
        panels.append(Panel(title, REGRET, rounds, list(map(Curve, names, mean, margin)), logarithmic=True))
        kinds[kind] = {
            name: {
                "rounds": rounds[shown].tolist(),
                "regret": mean[index, shown].tolist(),
                "regret_margin": margin[index, shown].tolist(),
                "growth": slopes[index],
            }
            for index, name in enumerate(names)
        }
    notes = [
        f"{ABOUT_REGRET} The interval is for the last T.",
        "Growth is g in regret ~ T^g, over the last tenfold of T. At 1 a policy has stopped learning.",
        ABOUT_FORMS,
    ]
    facts, extent = facts | {"kinds": kinds}, _extent(results, " of each kind")
    return Findings("Regret as the rounds grow", setting, tables, notes, facts, panels, extent=extent)


def _extent(results: Results, which: str = "") -> str:
    environments, sets = len(results.reward), counted(results.plan.sets, "set")
    if environments == 1:
        return f"{sets} in 1 environment{which}"
    return f"{environments:,} environments{which}, with {sets} in each"


def _policies(results: Results) -> Field:
    return Field("Policy", list(map(label, results.plan.policies)))


def _panels(results: Results, name: str, measure: Floats, figure: str = "") -> list[Panel]:
    """All the curves are too many for one panel, so the two forms then stand side by side."""
    curves = list(map(Curve, results.plan.policies, *results.interval(measure)))
    title = figure + "Mean reward" if name == REWARD else name
    oracle = [Curve(ORACLE, *results.interval(results.oracle.mean(axis=2)))] if name == REWARD else []
    if len(curves) <= len(SOUND) + 1:
        return [Panel(title, name, results.rounds, curves + oracle)]
    forms = {"as printed": True, "sound forms": False}
    return [
        Panel(f"{title}, {form}", name, results.rounds, [c for c in curves if c.is_dashed == dashed] + oracle)
        for form, dashed in forms.items()
    ]


def _sets(results: Results) -> list[Field]:
    environments, sets, policies = np.indices(results.seconds.shape).reshape(3, -1)
    return [
        Field("Environment", environments + 1, "whole"),
        Field("Set", sets + 1, "whole"),
        Field("Policy", [label(results.plan.policies[index]) for index in policies]),
        Field("Mean reward", results.reward[..., -1].ravel(), "score"),
        Field("Regret", results.regret[..., -1].ravel(), "whole"),
        Field("Fewest plays of an arm", results.fewest_plays.ravel(), "whole"),
    ]
