"""Replay, IPS and self-normalised IPS.

Let w be 1 / propensity where the policy's choice matches the log, and 0 elsewhere.

    IPS        sum(w r) / rows
    SNIPS      sum(w r) / sum(w)
    replay     the mean reward of the matching rows that are kept

A row is kept with chance (the smallest propensity) / (its own), which makes any log a uniform one. A
policy learns from the kept rows alone, so it lives through the history that it would have had online,
and all three estimate its mean reward over that history.
"""

import math
from dataclasses import dataclass

import numpy as np

from bandit.arrays import Mask
from bandit.bounds import Z_95, wilson
from bandit.logs.log import Log
from bandit.policies.base import Policy
from bandit.policies.loop import UNSEEN
from ratingopt.errors import InputError


@dataclass(frozen=True)
class Estimate:
    """A mean reward and its 95% interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Evaluation:
    replay: Estimate
    ips: Estimate
    snips: Estimate
    matched: int  # rows
    rounds: int  # the matching rows that were kept
    effective_sample_size: float  # sum(w)^2 / sum(w^2)
    mean_weight: float  # far from 1 where the log seldom made the policy's choices


def evaluate(policy: Policy, log: Log, learn: bool = True, seed: int = 0) -> Evaluation:
    """Run the policy down the log. It is updated as it goes, unless `learn` is False."""
    for arm in policy.arms:
        if arm not in log.arms:
            raise InputError(f"The log never played the policy's arm {arm!r}, so it cannot judge the policy.")
    rows = len(log.indices)
    kept = np.random.default_rng([seed, 1]).random(rows) * log.propensities < log.propensities.min()
    logged = log.indices[:, None] == [log.arms.index(arm) for arm in policy.arms]
    outcomes = np.where(logged & (kept & learn)[:, None], log.rewards.astype(np.int8)[:, None], UNSEEN)
    choices = policy.play(log.contexts, outcomes)
    return _estimate(log, logged[np.arange(rows), choices], kept)


def _estimate(log: Log, matches: Mask, kept: Mask) -> Evaluation:
    rows, replayed = len(matches), log.rewards[matches & kept]
    if not len(replayed):
        after = " once it is thinned to a uniform one" if matches.any() else ""
        raise InputError(f"No row of the log matches the policy's choice{after}. A longer log is needed.")
    weights, rewards = matches / log.propensities, log.rewards
    size = float(weights.sum() ** 2 / (weights @ weights))

    snips = float(weights @ rewards / weights.sum())
    variance = float(((weights * (rewards - snips)) ** 2).sum() / weights.sum() ** 2)
    # So many plain trials would have that variance. If no reward differs, it says nothing.
    trials = snips * (1 - snips) / variance if np.ptp(rewards[matches]) else size

    ips, variance = float(weights @ rewards / rows), float((weights * rewards).var() / rows)
    # A score interval, with a variance in proportion to the value. It keeps a width when wins are few.
    shift = Z_95**2 / 2 * (variance / ips if ips else 1 / size)
    reach = math.sqrt(Z_95**2 * variance + shift**2)
    return Evaluation(
        replay=_rate(float(replayed.mean()), len(replayed)),
        ips=Estimate(ips, max(0.0, ips + shift - reach), ips + shift + reach),
        snips=_rate(min(snips, 1.0), trials),
        matched=int(matches.sum()),
        rounds=len(replayed),
        effective_sample_size=size,
        mean_weight=float(weights.mean()),
    )


def _rate(value: float, trials: float) -> Estimate:
    low, high = (wilson(value * trials, trials, z) for z in (-Z_95, Z_95))
    return Estimate(value, min(max(low, 0.0), value), max(min(high, 1.0), value))
