"""What a command found, apart from how it is shown."""

import json
import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from bandit.arrays import Floats, Indices
from bandit.catalogue import PRINTED, SOUND, family, label
from ratingopt.workbook.page import Field

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = dict(zip(SOUND, ("#7F7F7F", "#E69F00", "#009E73", "#0072B2", "#D55E00", "#CC79A7"), strict=True))
ORACLE = "oracle"  # stands in a curve for a policy's name
COLOURS[ORACLE] = "#000000"
FORMATS = {"score": ".4f", "measure": ".3f", "whole": ",.0f", "share": ".0%"}  # by the workbook's style


@dataclass(frozen=True)
class Curve:
    """One policy's mean at each round, with the half-width of its 95% interval."""

    policy: str
    mean: Floats
    margin: Floats  # half the width of the 95% interval

    @property
    def label(self) -> str:
        """The curve's name in a legend."""
        return "Oracle" if self.policy == ORACLE else label(self.policy)

    @property
    def colour(self) -> str:
        """The colour of the policy's family."""
        return COLOURS[family(self.policy)]

    @property
    def is_dashed(self) -> bool:
        """Whether the line is dashed, as it is for the printed form of a policy."""
        return self.policy in PRINTED


@dataclass(frozen=True)
class Panel:
    """One chart, with a curve of the same measure over the rounds for each policy."""

    title: str
    measure: str  # names the y axis. Panels with one measure share its range
    rounds: Indices
    curves: list[Curve]
    logarithmic: bool = False

    @property
    def first_round(self) -> int:
        """The round at which the x axis starts."""
        return 0 if not self.logarithmic else 100 if self.rounds[-1] >= 1000 else 1


@dataclass(frozen=True)
class Findings:
    """The tables, notes, JSON facts and charts that one command found."""

    title: str
    setting: str  # what was run
    tables: dict[str, list[Field]]
    notes: list[str]
    facts: dict[str, Any]  # for JSON
    panels: list[Panel] = field(default_factory=list)
    listings: dict[str, list[Field]] = field(default_factory=dict)  # sheets of detail
    extent: str = ""  # what the curves are the means of

    def limits(self, panel: Panel) -> tuple[float, float]:
        """Return round ends for the y axis of `panel`. The first rounds' wide intervals may pass them."""
        curves = [curve for each in self.panels if each.measure == panel.measure for curve in each.curves]
        means = np.array([curve.mean for curve in curves])[:, panel.rounds >= panel.first_round]
        top = max(means.max(), *(curve.mean[-1] + np.nan_to_num(curve.margin[-1]) for curve in curves), 0.01)
        if panel.logarithmic:
            ends = np.outer(10.0 ** np.arange(-3, 8), [1, 2, 5]).ravel()
            low = max(ends[::3][ends[::3] <= means.min()], default=ends[0])
            return float(low), float(ends[ends > top][0])
        from matplotlib.ticker import MaxNLocator

        ticks = np.round(MaxNLocator(steps=[1, 2, 5, 10]).tick_values(means.min(), 1.001 * top), 6)
        return float(ticks[0]), float(ticks[-1])

    def text(self) -> str:
        """Return the setting, the tables and the notes as text for the terminal."""
        tables = [f"{title}\n{_aligned(fields)}" for title, fields in self.tables.items()]
        return "\n\n".join([self.setting, *tables, "\n".join(self.notes)])

    def json(self, **more: object) -> str:
        """Return the facts and any `more` as JSON, with null for a number that is not finite."""
        # A figure that does not exist, such as the deviation of one set, becomes null.
        return json.dumps(json.loads(json.dumps(self.facts | more), parse_constant=lambda _: None))


def _aligned(fields: list[Field]) -> str:
    columns = []
    for each in fields:
        cells = [each.heading, *(_shown(cell, each.style) for cell in each.values)]
        pad, width = str.rjust if each.style in FORMATS else str.ljust, max(map(len, cells))
        columns.append([pad(cell, width) for cell in cells])
    return "\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True))


def _shown(cell: object, style: str) -> str:
    if cell is None or (isinstance(cell, float) and math.isnan(cell)):
        return "-"
    return format(cell, FORMATS.get(style, ""))
