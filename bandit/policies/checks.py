"""Checking what a caller hands to a policy, before anything changes."""

import math
from collections.abc import Iterable, Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bandit.arrays import Floats
from bandit.policies.loop import LARGEST, is_sound
from ratingopt.errors import InputError

Arm = Any  # a number or a text
Context = ArrayLike | Mapping[str, Any]  # one row of numbers, or a table of them
Names = tuple[str, ...]


def checked_arms(arms: Iterable[Arm]) -> tuple[Arm, ...]:
    """Return `arms` as a tuple, or raise InputError unless they are distinct numbers or texts."""
    if isinstance(arms, str) or not isinstance(arms, Iterable):
        raise InputError(f"arms must be a list such as [0, 1, 2] or ['red', 'blue'], not {arms!r}.")
    listed = tuple(arm.item() if isinstance(arm, np.generic) else arm for arm in arms)
    for arm in listed:
        if not isinstance(arm, str | int) and not (isinstance(arm, float) and math.isfinite(arm)):
            raise InputError(f"An arm must be a number or a text, not {arm!r}.")
    if not listed or len(set(listed)) < len(listed):
        raise InputError("arms must list at least one arm, and none twice.")
    return listed


def by_name(contexts: Any, names: Names | None) -> tuple[Any, Names | None]:
    """Return `contexts`, a DataFrame, Series or dict, in the order of `names`, and those names.

    If `names` is None, its own are returned.

    Anything else, and anything whose labels are not all texts, goes by position.
    """
    if isinstance(contexts, np.ndarray | list | tuple) or not hasattr(contexts, "keys"):
        return contexts, names
    labels = tuple(contexts.keys())
    if not all(isinstance(label, str) for label in labels):
        return contexts, names
    if len(set(labels)) < len(labels):
        raise InputError(f"The context has two columns named {max(labels, key=labels.count)!r}.")
    names = labels if names is None else names
    if missing := set(names).difference(labels):
        raise InputError(f"The context lacks {', '.join(map(repr, sorted(missing)))}, which the policy uses.")
    if isinstance(contexts, Mapping):
        return np.array([contexts[name] for name in names], object).T, names
    return contexts if labels == names else contexts[list(names)], names


def checked_contexts(contexts: ArrayLike, dimensions: int, width: int | None) -> Floats:
    """Return `contexts` as numbers with these `dimensions` and any given `width`, or raise InputError.

    The array is a fresh one, so that compiled code always meets the same type.
    """
    try:
        values = np.array(contexts, np.float64, order="C")
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"A context must be a row of numbers: {error}.") from None
    if values.ndim != dimensions:
        wanted = "A context must be one row" if dimensions == 1 else "Contexts must be a table, with rows"
        raise InputError(f"{wanted} of numbers. The shape given is {values.shape}.")
    if width is not None and values.shape[-1] != width:
        raise InputError(f"This policy's contexts have length {width}, not {values.shape[-1]}.")
    if not is_sound(values if dimensions == 1 else values.ravel()):
        index = np.argwhere(~(np.abs(values) <= LARGEST))[0]
        raise InputError(
            f"The context holds {values[tuple(index)]} at index {index.tolist()}. "
            f"Every value must be a number between -{LARGEST:g} and {LARGEST:g}."
        )
    return values


def checked_reward(reward: object) -> int:
    """Return `reward` as 0 or 1, or raise InputError if it is neither."""
    try:
        return {0: 0, 1: 1}[reward]  # type: ignore[index]
    except (KeyError, TypeError):
        raise InputError(f"A reward must be 0 or 1, not {reward!r}.") from None


def checked_rewards_or_pending(rewards: Iterable[Any]) -> Floats:
    """Return the checked `rewards` as 0 or 1, with NaN for one that is None, NaN or pandas' NA."""
    import pandas as pd

    given = np.fromiter(rewards, object)
    wins, known = np.full(len(given), np.nan), ~pd.isna(given)
    wins[known] = list(map(checked_reward, given[known]))
    if not known.all() and not (wins == 0).any() and (wins == 1).any():
        raise InputError("The rewards are all 1 or blank. A blank means pending, so write 0 for no reward.")
    return wins


def check_number(name: str, value: Any, highest: float = LARGEST) -> None:
    """Raise InputError unless the `value` of the setting `name` is a number from 0 to `highest`."""
    if not isinstance(value, Real) or not 0 <= float(value) <= highest:
        span = "of 0 or more" if highest == LARGEST else f"from 0 to {highest:g}"
        raise InputError(f"{name} must be a number {span}, not {value!r}.")


def check_whole(name: str, value: Any, lowest: int, optional: bool = False) -> None:
    """Raise InputError unless the `value` of `name` is whole and at least `lowest`, or None if `optional`."""
    if not (value is None and optional) and (not isinstance(value, Integral) or int(value) < lowest):
        raise InputError(f"{name} must be a whole number of {lowest} or more, not {value!r}.")


def check_flag(name: str, value: Any) -> None:
    """Raise InputError unless the `value` of the setting `name` is True or False."""
    if not isinstance(value, bool):
        raise InputError(f"{name} must be True or False, not {value!r}.")
