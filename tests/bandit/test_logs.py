import numpy as np
import pandas as pd
import pytest

import bandit
from bandit import UCB, EpsilonGreedy, InputError, LinUCB, Log, TreeUCB, backtest, evaluate

MEANS = np.array([[0.7, 0.2], [0.1, 0.4]])  # [context, arm]
BEST = 0.55  # the value of playing the context's own arm
UNIFORM, SKEWED = np.array([0.5, 0.5]), np.array([0.1, 0.8])  # the chance of arm 1 in each context


def logged(seed, rows, chances):
    random = np.random.default_rng(seed)
    x = random.integers(2, size=rows)
    arms = (random.random(rows) < chances[x]).astype(int)
    return x[:, None], arms, random.random(rows) < MEANS[x, arms], np.where(arms, chances[x], 1 - chances[x])


def known_policy():
    contexts, arms = [[0], [0], [1], [1]] * 16, [0, 1, 0, 1] * 16
    return TreeUCB([0, 1]).update_many(contexts, arms, [1, 0, 0, 1] * 16)


@pytest.mark.parametrize("chances", [UNIFORM, np.array([0.1, 0.2])])
def test_every_estimator_recovers_a_known_policys_value_and_covers_it(chances):
    policy, values, covered = known_policy(), [], []
    for seed in range(150):
        x, arms, rewards, propensities = logged(seed, 1000, chances)
        log = Log((0, 1), x, arms, rewards.astype(int), propensities, np.ones((1000, 2), bool))
        found = evaluate(policy, log, False, seed)
        values.append([each.value for each in (found.replay, found.ips, found.snips)])
        covered.append([each.low <= BEST <= each.high for each in (found.replay, found.ips, found.snips)])
    # On the second log, the plain mean of the matching rows is 0.645.
    assert np.mean(values, axis=0) == pytest.approx([BEST] * 3, abs=0.012)
    assert np.mean(covered, axis=0) == pytest.approx([0.95] * 3, abs=0.045)


def test_the_estimates_on_a_worked_log():
    log = Log.of([[0], [0], [1], [1]], [0, 1, 1, 0], [1, 1, 0, 1], [0.25, 0.75, 0.5, 0.5])
    found = evaluate(known_policy(), log, learn=False)
    assert (found.matched, found.ips.value, found.snips.value) == pytest.approx((2, 4 / 4, 4 / 6))
    assert (found.effective_sample_size, found.mean_weight) == pytest.approx((36 / 20, 6 / 4))


def test_a_learning_policy_scores_on_a_skewed_log_as_it_does_online():
    offline, online = [], []
    for seed in range(120):
        found = evaluate(TreeUCB([0, 1], seed), Log.of(*logged(seed, 1000, SKEWED)), seed=seed)
        offline.append([found.replay.value, found.ips.value, found.snips.value])
        x = np.random.default_rng([seed, 7]).integers(2, size=found.rounds)
        outcomes = np.random.default_rng([seed, 8]).random((len(x), 2)) < MEANS[x]
        online.append(MEANS[x, TreeUCB([0, 1], seed).play(x[:, None], outcomes)].mean())
    assert np.mean(offline, axis=0) == pytest.approx([np.mean(online)] * 3, abs=0.015)


def test_a_log_with_no_wins_still_has_wide_intervals():
    x, arms, rewards, _ = logged(0, 100, UNIFORM)
    found = evaluate(known_policy(), Log.of(x, arms, rewards * 0))
    assert all(each.value == 0 and 0.04 < each.high < 0.12 for each in (found.replay, found.ips, found.snips))


def test_a_log_with_no_matching_row_is_refused():
    with pytest.raises(InputError, match="No row of the log matches"):
        evaluate(known_policy(), Log.of([[0], [1]], [1, 0], [1, 1]))
    with pytest.raises(InputError, match="never played the policy's arm 2"):
        evaluate(EpsilonGreedy([0, 1, 2]), Log.of([[0], [1]], [1, 0], [1, 1]))


def test_a_log_that_is_not_uniform_needs_propensities():
    random = np.random.default_rng(0)
    x, coin, rewards = random.integers(2, size=(2000, 2)), random.random(2000), random.integers(2, size=2000)
    for cause, arms in {
        "of 2,000 rows": coin < 0.6,
        "change down the log": coin < np.linspace(0.2, 0.8, 2000),
        "depend on 'x2'": coin < 0.3 + 0.4 * x[:, 1],
        "depend on the context": x[:, 0] ^ x[:, 1],
    }.items():
        for propensities in (None, np.full(2000, 0.5)):
            with pytest.raises(InputError, match=cause):
                Log.of(x, arms, rewards, propensities)


def test_sound_logs_are_not_refused():
    for seed in range(40):
        random = np.random.default_rng(seed)
        rows, arms = random.integers(30, 1500), random.integers(2, 30)
        x, played = random.normal(size=(rows, 3)), random.integers(arms, size=rows)
        assert len(Log.of(x, played, random.integers(2, size=rows)).indices) == rows
        # Epsilon-greedy round a rule, with few enough arms that each turns up.
        arms, rule = min(arms, 4), (x[:, 0] > 1).astype(int)
        played = np.where(random.random(rows) < 0.2, random.integers(arms, size=rows), rule)
        chances = 0.2 / arms + 0.8 * (played == rule)
        assert len(Log.of(x, played, random.integers(2, size=rows), chances).indices) == rows


def test_propensities_that_cannot_be_true_are_refused():
    x, arms, rewards, propensities = logged(0, 2000, SKEWED)
    with pytest.raises(InputError, match="do not fit"):
        Log.of(x, arms, rewards, SKEWED[x[:, 0]])  # the chance of arm 1, whichever was played
    with pytest.raises(InputError, match="do not fit"):
        Log.of(*logged(0, 2000, np.array([0, 0.5])))  # arm 1 has no chance in one context
    with pytest.raises(InputError, match="above 0"):
        Log.of(x, arms, rewards, propensities - 0.1)


@pytest.mark.parametrize(("key", "name"), [(1, "arm"), (2, "reward")])
def test_a_sorted_log_is_refused_unless_it_is_shuffled(key, name):
    columns = logged(0, 500, UNIFORM)
    ordered = [column[np.argsort(columns[key])] for column in columns]
    with pytest.raises(InputError, match=f"sorted by {name}"):
        Log.of(*ordered)
    found = evaluate(known_policy(), Log.of(*ordered, shuffle=0), learn=False)
    assert found.replay == evaluate(known_policy(), Log.of(*columns), learn=False).replay


@pytest.mark.parametrize("chances", [UNIFORM, np.array([0.05, 0.05])])
def test_a_backtest_covers_what_the_trained_policy_earns_and_gains(chances):
    """By half of such a log, TreeUCB has nearly always learnt the best arm in each context."""
    logged_value = (MEANS[:, 0] * (1 - chances) + MEANS[:, 1] * chances).mean()
    truths, covered = [BEST, BEST - logged_value, *(BEST - MEANS.mean(axis=0))], []
    for seed in range(100):
        found = backtest(TreeUCB([0, 1], seed), Log.of(*logged(seed, 3000, chances)))
        estimates = [found.snips, found.gain_over_log, *found.gain_over_arms.values()]
        covered.append(
            [each.low <= truth <= each.high for each, truth in zip(estimates, truths, strict=True)]
        )
    assert np.mean(covered, axis=0).min() >= 0.92
    assert found.gain_over_log.high - found.gain_over_log.low < 0.3


def test_a_backtest_learns_from_every_row_of_an_uneven_log():
    log, policy = Log.of(*logged(0, 8000, np.array([0.05, 0.05]))), TreeUCB([0, 1])
    found = backtest(policy, log)
    assert sum(rows for x in (0, 1) for rows, _ in policy.leaves([x]).values()) == 8000
    assert found.verdict == "better" and found.snips.low > backtest(UCB([0, 1]), log).snips.high
    with pytest.raises(InputError, match="learnt nothing"):
        backtest(policy, log)


def test_a_few_wins_are_too_little_evidence():
    x, arms, _, _ = logged(0, 5000, UNIFORM)
    found = backtest(TreeUCB([0, 1]), Log.of(x, arms, np.arange(5000) % 300 == 0))
    assert found.wins < 10 and found.verdict == "too little evidence"


@pytest.mark.parametrize("kind", [TreeUCB, LinUCB])
@pytest.mark.parametrize("levels", [8, 10**6])
def test_rows_that_the_policy_learnt_from_are_refused(kind, levels):
    random = np.random.default_rng(0)
    x, arms, rewards = (
        random.integers(levels, size=(4000, 3)),
        random.integers(3, size=4000),
        random.random(4000) < 0.1,
    )
    policy = kind([0, 1, 2]).update_many(x[:2000], arms[:2000], rewards[:2000])
    for rows in (slice(2000), slice(1000, 3000), slice(None, None, -1)):
        with pytest.raises(InputError, match="already learnt"):
            evaluate(
                bandit.from_json(policy.to_json()), Log.of(x[rows], arms[rows], rewards[rows]), learn=False
            )
    # The same customers in a later week are fresh rows, and so are they with a rounded propensity.
    later = Log.of(x[:2000], arms[2000:], rewards[2000:], np.full(2000, 0.33))
    assert evaluate(policy, later, learn=False).snips.value == pytest.approx(0.1, abs=0.035)


def test_a_log_takes_its_names_from_a_frame():
    x, arms, rewards, _ = logged(0, 500, UNIFORM)
    frame = pd.DataFrame({"kind": x[:, 0], "noise": 1 - np.arange(500) % 2})
    policy = TreeUCB([0, 1]).update_many(
        pd.DataFrame({"noise": 0, "kind": [0, 0, 1, 1] * 16}), [0, 1, 0, 1] * 16, [1, 0, 0, 1] * 16
    )
    expected = evaluate(known_policy(), Log.of(x, arms, rewards), learn=False)
    for log in (Log.of(frame, arms, rewards), Log.of(frame.to_numpy(), arms, rewards, names=frame.columns)):
        assert log.names == ("kind", "noise") and evaluate(policy, log, learn=False) == expected


@pytest.mark.parametrize("with_propensities", [True, False])
def test_arms_may_be_launched_and_retired(with_propensities):
    random, rows = np.random.default_rng(0), np.arange(9000)
    on_offer = np.column_stack([rows >= 0, rows < 8000, rows >= 6000])
    arms = (random.random((9000, 3)) * on_offer).argmax(axis=1)
    rewards = random.random(9000) < np.array([0.2, 0.3, 0.7])[arms]
    chances = 1 / on_offer.sum(axis=1) if with_propensities else None
    log = Log.of(random.random((9000, 1)), arms, rewards, chances)
    assert np.mean(log.available != on_offer) < 0.001
    # Arm 1 is played until arm 2 has been learnt, which is after the block that ends at row 6,300.
    found = backtest(UCB([0, 1, 2]), log)
    assert found.snips.low < (0.3 * 1800 + 0.7 * 2700) / 4500 < found.snips.high
    assert found.gain_over_arms[2].low < -0.4 * 300 / 3000 < found.gain_over_arms[2].high


def test_arms_played_in_turn_are_refused():
    with pytest.raises(InputError, match="long runs"):
        Log.of(np.zeros((2000, 1)), np.arange(2000) // 500 % 2, np.arange(2000) % 2)


def test_pending_rewards_are_left_out_with_the_wins_that_came_early():
    x, arms, rewards, _ = logged(0, 1000, UNIFORM)
    rewards = np.where((np.arange(1000) >= 800) & ~rewards, None, rewards)
    rewards[[5, 799]] = np.nan, 0
    log = Log.of(x, arms, rewards)
    assert (len(log.rewards), log.pending) == (799, 201)
    with pytest.raises(InputError, match="write 0"):
        Log.of(x, arms, [1, None] * 500)
