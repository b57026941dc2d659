"""Judging one policy on a log, by replay, IPS and self-normalised IPS.

Replay keeps a matching row with chance (the smallest propensity) / (its own), which makes any log a uniform
one, and takes the mean reward of the rows kept.
"""

import copy
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
from scipy.special import stdtrit

from bandit.arrays import Floats, Indices, Mask
from bandit.chance import new_stream
from bandit.logs.availability import periods
from bandit.logs.intervals import UNKNOWN, Estimate, Weighted, rate
from bandit.logs.log import Log
from bandit.logs.reuse import is_reused
from bandit.policies.base import Policy
from bandit.policies.loop import UNSEEN
from bandit.policies.sample import plays_in
from ratingopt.errors import InputError

RERUNS = 10  # of a learning policy, to measure how much its luck in learning matters
FEWEST_EVENTS = 10  # effective wins, and losses, for a verdict


@dataclass(frozen=True)
class Evaluation:
    """A policy's mean reward, as estimated from a log.

    Parameters
    ----------
    replay, ips, snips
        The three estimates. Self-normalised IPS (`snips`) is usually the most exact.
    matched, wins
        The rows in which the policy chose the log's arm, and the wins among them.
    rounds
        The matching rows that replay kept.
    effective_sample_size
        sum(w)^2 / sum(w^2), where w is 1 / propensity in a matching row and 0 elsewhere.
    mean_weight
        The mean of w. It is far from 1 where the log seldom made the policy's choices.
    enough_evidence
        Whether the effective sample holds at least ten wins and ten losses.
    """

    replay: Estimate
    ips: Estimate
    snips: Estimate
    matched: int
    wins: int
    rounds: int
    effective_sample_size: float
    mean_weight: float
    enough_evidence: bool


def evaluate(policy: Policy, log: Log, learn: bool = True, seed: int = 0) -> Evaluation:
    """Estimate a policy's mean reward from a log that it has not learnt from.

    Parameters
    ----------
    policy
        The policy. InputError is raised if it has already learnt the log's rows.
    log
        The log.
    learn
        If True, the policy learns down the log from the rows that replay keeps, as it would have online. The
        estimates are then of its expected mean reward over so many rounds, and their intervals include the
        luck of learning. If False, the policy is judged as it stands, among the arms that it has tried.
    seed
        Fixes which rows replay keeps.
    """
    for arm in policy.arms:
        if arm not in log.arms:
            raise InputError(f"The log never played the policy's arm {arm!r}, so it cannot judge the policy.")
    log = _in_order_of(policy, log)
    _check_unseen(policy, log)
    margin = _margin_of_learning(policy, log, seed) if learn else 0.0
    kept = thinned(log, seed)
    found = evaluation(log, choices_of(policy, log, kept if learn else None) == log.indices, kept)
    if not found.rounds:
        after = " once it is thinned to a uniform one" if found.matched else ""
        raise InputError(f"No row of the log matches the policy's choice{after}. A longer log is needed.")
    replay, ips, snips = (each.widened(margin) for each in (found.replay, found.ips, found.snips))
    return replace(found, replay=replay, ips=ips, snips=snips)


def thinned(log: Log, seed: int) -> Mask:
    """Return the mask of the rows of `log` that replay keeps, drawn with `seed`."""
    return (
        np.random.default_rng([seed, 1]).random(len(log.indices)) * log.propensities < log.propensities.min()
    )


def choices_of(policy: Policy, log: Log, taught: Mask | None = None) -> Indices:
    """Return the choice of `policy` in each row of `log`, as an index in the log's arms.

    The policy learns from the `taught` rows in which it matches the log.
    """
    own, choices = np.array([log.arms.index(arm) for arm in policy.arms]), []
    outcomes = np.full((len(log.indices), len(own)), UNSEEN, np.int8)
    if taught is not None:
        outcomes = np.where((log.indices[:, None] == own) & taught[:, None], log.rewards[:, None], outcomes)
    for part, allowed in periods(log.available[:, own]):
        if not allowed.any():
            raise InputError("None of the policy's arms was on offer in some rows of the log.")
        if taught is None and (allowed & policy._tried).any():
            allowed = allowed & policy._tried  # frozen, it would try the others for ever
        arms = compress(policy.arms, allowed)
        choices.append(policy.play(log.contexts[part], outcomes[part], available=arms))
    return np.asarray(own[np.concatenate(choices)])


def evaluation(log: Log, matches: Mask, kept: Mask) -> Evaluation:
    """Return the estimates for choices that agree with `log` in the rows of `matches`.

    `kept` marks the rows that replay keeps.
    """
    weighted, replayed = Weighted.matching(log, matches), log.rewards[matches & kept]
    snips, size, wins = weighted.snips(), weighted.effective_size, int(log.rewards[matches].sum())
    events = min(wins, matches.sum() - wins, size * snips.value, size * (1 - snips.value))
    return Evaluation(
        replay=rate(float(replayed.mean()), len(replayed)) if len(replayed) else UNKNOWN,
        ips=weighted.ips(),
        snips=snips,
        matched=int(matches.sum()),
        wins=wins,
        rounds=len(replayed),
        effective_sample_size=size,
        mean_weight=float(weighted.weights.mean()),
        enough_evidence=bool(events >= FEWEST_EVENTS),
    )


def _in_order_of(policy: Policy, log: Log) -> Log:
    """The log with its columns in the policy's order, if both have names."""
    if log.names is None or len(set(log.names)) < len(log.names):
        return log
    contexts, names = policy._read(dict(zip(log.names, log.contexts.T, strict=True)) or log.contexts, 2)
    policy._begin(contexts.shape[1], names)
    return replace(log, contexts=contexts, names=names)


def _check_unseen(policy: Policy, log: Log) -> None:
    plays: Floats = np.zeros(log.available.shape)
    plays[:, [log.arms.index(arm) for arm in policy.arms]] = plays_in(policy._memory.sample, log.contexts)
    if is_reused(plays, log.indices, log.propensities, log.available.sum(axis=1).mean()):
        raise InputError(
            "The policy has already learnt from rows of this log, so the log would flatter it. "
            "Judge it on later rows, or give an untrained policy to backtest."
        )


def _margin_of_learning(policy: Policy, log: Log, seed: int) -> float:
    """Half the width of a 95% interval for one run's estimate, from reruns on the rows in other orders."""
    random, means = np.random.default_rng([seed, 2]), []
    for rerun_seed in random.integers(2**63, size=RERUNS).tolist():
        order = [
            part.start + random.permutation(part.stop - part.start) for part, _ in periods(log.available)
        ]
        shuffled, twin = log.rows(np.concatenate(order)), copy.deepcopy(policy)
        twin._memory.stream[:] = new_stream(rerun_seed)
        matches = choices_of(twin, shuffled, thinned(shuffled, rerun_seed)) == shuffled.indices
        means += [Weighted.matching(shuffled, matches).mean] if matches.any() else []
    return float(stdtrit(len(means) - 1, 0.975) * np.std(means, ddof=1)) if len(means) > 1 else 1.0
