import numpy as np
import pytest
from scipy import stats
from sklearn.tree import DecisionTreeRegressor

from bandit.catalogue import CLASSES
from bandit.environments import LEVELS, Environment
from bandit.study import Plan, compare, made_up

GRID = np.indices(LEVELS).reshape(3, -1).T


def study(policies, rounds, sets, environments=1, replay=False, **more):
    plan = Plan(policies, rounds, sets, **more)
    return compare(plan, made_up(plan, "tree", environments, replay))


def test_the_generator_makes_what_it_says():
    leaves = set()
    for number in range(20):
        tree, rare, linear = (
            Environment.generate(kind, 0, number).means for kind in ("tree", "rare", "linear")
        )
        assert 0.05 <= tree.min() < tree.max() <= 0.8 and np.array_equal(rare, tree / 10)
        leaves |= {len(np.unique(tree[..., arm])) for arm in range(3)}
        fitted = DecisionTreeRegressor(max_depth=6).fit(GRID, tree[..., 0].ravel())
        assert fitted.score(GRID, tree[..., 0].ravel()) > 0.99
        residuals = np.linalg.lstsq(np.column_stack([GRID, np.ones(500)]), linear.reshape(500, 3))[1]
        assert residuals.max() < 1e-20
    assert leaves == {4, 8}


def test_a_log_shows_one_uniform_arm_to_a_row():
    rows = Environment.generate("tree", 0).draw(10_000, np.random.default_rng(0), replay=True)
    shown = rows.outcomes >= 0
    assert (shown.sum(axis=1) == 1).all() and shown.mean(axis=0) == pytest.approx([1 / 3] * 3, abs=0.01)
    assert np.array_equal(np.unique(rows.contexts, axis=0), GRID)
    assert rows.outcomes[shown].mean() == pytest.approx(rows.means.mean(), abs=0.01)


def test_results_depend_neither_on_jobs_nor_on_the_other_policies():
    one, two = (study(list(CLASSES), 300, 3, 2, replay=True, jobs=jobs) for jobs in (1, 2))
    assert np.array_equal(one.reward, two.reward) and np.array_equal(one.regret, two.regret)
    assert np.array_equal(
        study(["treeucb"], 300, 3, 2, replay=True).regret[:, :, 0],
        one.regret[:, :, list(CLASSES).index("treeucb")],
    )
    assert not np.array_equal(
        study(["treeucb"], 300, 3, 2, True, seed=1).regret[:, :, 0],
        one.regret[:, :, list(CLASSES).index("treeucb")],
    )


def test_replay_and_online_play_agree_and_regret_is_what_reward_lacks():
    online, replay = (study(["treeucb"], 300, 200, replay=mode) for mode in (False, True))
    best = Environment.generate("tree", 0).means.max(axis=-1).mean()
    assert replay.reward[..., -1].mean() == pytest.approx(online.reward[..., -1].mean(), abs=0.012)
    for results in (online, replay):
        assert (results.reward + results.regret / results.rounds)[..., -1].mean() == pytest.approx(
            best, abs=0.006
        )


def test_intervals_and_orderings_match_a_direct_count():
    results = study(["ucb", "treeucb"], 100, 4, environments=9)
    means = results.reward[..., -1].mean(axis=1)
    mean, margin = results.interval(results.reward[..., -1])
    assert mean[1] + margin[1] == pytest.approx(stats.ttest_1samp(means[:, 1], 0).confidence_interval().high)
    assert results.in_order(["treeucb", "ucb"]) == sum(second > first for first, second in means)
    assert results.in_order(["treeucb", "linucb"]) is None


def test_sound_treeucb_has_less_regret_than_its_printed_form_and_linucb():
    results = study(["treeucb", "printed-treeucb", "linucb"], 1000, 1, environments=60, seed=7)
    sound, printed, linear = results.regret[..., -1].mean(axis=(0, 1))
    assert sound < 0.6 * printed and sound < linear
