"""TreeUCB, the paper's Algorithm 2: play the arm whose leaf has the highest upper bound."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from bandit.arrays import Floats
from bandit.bounds import Z_95, wald, wilson
from bandit.chance import Stream
from bandit.jit import compiled_part
from bandit.policies.checks import check_number
from bandit.policies.tree_policy import TreePolicy
from bandit.trees.cart import fitted_leaf, refit
from bandit.trees.forest import Forest
from bandit.trees.rows import add_row, refit_gap
from ratingopt.errors import InputError


@compiled_part
def _score(state: "Bounded", context: Floats, arm: int, stream: Stream) -> float:
    forest = state.forest
    if forest.trees[arm]["rows"] == 0:
        return math.inf
    rows, wins = fitted_leaf(forest, arm, context)
    z = math.sqrt(state.z**2 + state.growth * math.log(forest.used[0]["rows"] / rows))
    return wald(wins, rows, z) if state.is_wald else wilson(wins, rows, z)


@compiled_part
def _learn(state: "Bounded", context: Floats, arm: int, reward: int) -> None:
    tree = state.forest.trees[arm]
    rows = tree["rows"] + 1
    if rows % refit_gap(rows, state.exact_rows) == 0:
        tree["stale"] = True
    elif tree["stale"]:
        refit(state.forest, arm)  # on the rows that made it stale, whether or not anyone asked since
    add_row(state.forest, context, arm, reward)


class Bounded(NamedTuple):
    """The state of TreeUCB: its forest, and the settings of its bound."""

    forest: Forest
    exact_rows: int
    is_wald: bool
    z: float
    growth: float

    score, learn = _score, _learn  # type: ignore[misc]


@dataclass(frozen=True, eq=False, kw_only=True)
class TreeUCB(TreePolicy):
    """Keeps a tree for each arm, and plays the arm whose leaf has the highest upper confidence bound.

    The bound stands sqrt(z^2 + growth * ln(all rows / the leaf's rows)) standard errors up, so that a
    leaf that was unlucky is tried again.

    Parameters
    ----------
    arms, seed, ration_untried, split_test, max_depth, min_leaf, bins, exact_rows
        As for `TreePolicy`.
    bound
        "wilson", or "wald" for the paper's formula (2).
    z, growth
        The height of the bound, as above.
    """

    bound: str = "wilson"
    z: float = Z_95
    growth: float = 0.5

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.bound not in ("wilson", "wald"):
            raise InputError(f"bound must be 'wilson' or 'wald', not {self.bound!r}.")
        check_number("z", self.z)
        check_number("growth", self.growth)

    def _state_of(self, forest: Forest, known: Floats) -> Bounded:
        return Bounded(forest, self._exact_rows, self.bound == "wald", float(self.z), float(self.growth))


@dataclass(frozen=True, eq=False, kw_only=True)
class PrintedTreeUCB(TreeUCB):
    """`TreeUCB`, with the same parameters and the paper's values: formula (2) on fully grown trees."""

    bound: str = "wald"
    growth: float = 0.0
    split_test: float = 0.0
    bins: int | None = None
    exact_rows: int | None = None
