"""The rows of a log, as a table holds them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bandit.tables.source import ASSIGNMENT, Source, label_key
from ratingopt.errors import InputError
from ratingopt.runtime.cell_text import plain


@dataclass(frozen=True)
class Roles:
    """The columns that the user has named. A role with no name goes to the column with a usual one."""

    arm: str | None = None
    reward: str | None = None
    propensity: str | None = None
    exclude: Sequence[str] = ()


@dataclass(frozen=True)
class Choices:
    """The contexts and the plays of a log. Both frames have a row for each choice."""

    contexts: pd.DataFrame
    plays: pd.DataFrame  # id ("" if none), arm, reward (NaN if pending) and propensity (NaN if none)
    kinds: Mapping[str, str]  # of the context columns
    headings: dict[str, str | None]  # of the arm, the reward and the propensity

    @classmethod
    def read(cls, source: Source, roles: Roles, kinds: Mapping[str, str] | None = None) -> "Choices":
        """Return the choices in `source`, whose columns have these `roles`.

        The context columns are those of `kinds`, or else all that have no role.
        """
        table = source.table
        source.taken += [source.context_column(name) for name in kinds or ()]
        source.taken += [table.column(name, "--exclude") for name in roles.exclude if kinds is None]
        named = {"arm": roles.arm, "reward": roles.reward, "propensity": roles.propensity}
        ids = [each for each in table.matches(ASSIGNMENT) if each not in source.taken]
        ids = [
            each for each in ids if not any(each in table.matches(name) for name in named.values() if name)
        ]
        if ids:  # a campaign's file, where a column such as "action" is context
            named = {role: name or (role if table.matches(role) else None) for role, name in named.items()}
        arm, reward = (source.require(f"--{role}", named[role]) for role in ("arm", "reward"))
        propensity = source.find("--propensity", named["propensity"])
        names = list(map(plain, ids[0].cells)) if ids else []
        if is_id := 4 * len(set(names)) > sum(map(bool, names)):  # and not a kind of task, or the like
            source.taken.append(ids[0])
        plays = {
            "id": names if is_id else "",
            "arm": source.arm_names(arm),
            "reward": source.rewards(reward),
            "propensity": source.propensities(propensity) if propensity else np.nan,
        }
        kinds = source.kinds(()) if kinds is None else kinds
        headings = {
            "arm": arm.name,
            "reward": reward.name,
            "propensity": propensity.name if propensity else None,
        }
        return cls(source.frame(kinds), pd.DataFrame(plays), kinds, headings)

    @classmethod
    def joined(cls, parts: Sequence["Choices"]) -> "Choices":
        """Return `parts` one after another.

        Rows with the same id become one, which takes the last reward that is known.
        """
        contexts = pd.concat([part.contexts for part in parts], ignore_index=True)
        plays = pd.concat([part.plays for part in parts], ignore_index=True)
        spellings: dict[str, str] = {}
        names = {arm: spellings.setdefault(label_key(arm), arm) for arm in plays["arm"].unique()}
        plays["arm"] = plays["arm"].map(names)
        named = plays["id"] != ""
        same = plays[named].groupby("id", sort=False)
        for name in plays["id"][named][same["arm"].transform("first") != plays["arm"][named]][:1]:
            raise clash(name)
        plays.loc[named, "reward"] = same["reward"].transform("last")
        kept = ~(named & plays["id"].duplicated())
        contexts, plays = (each[kept].reset_index(drop=True) for each in (contexts, plays))
        return cls(contexts, plays, parts[0].kinds, parts[0].headings)


def clash(name: str) -> InputError:
    """Return the error for the assignment `name`, which has two different arms."""
    return InputError(
        f"The {ASSIGNMENT} '{name}' has two different arms. Each choice needs a name of its own."
    )
