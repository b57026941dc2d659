import numpy as np
import pytest

from bandit import EpsilonGreedy, InputError, Log, TreeUCB, evaluate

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
        found = evaluate(policy, Log((0, 1), x, arms, rewards.astype(int), propensities), False, seed)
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
    for seed in range(200):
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
