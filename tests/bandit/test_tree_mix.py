from itertools import product

import numpy as np
import pytest
from scipy.special import betaln
from scipy.stats import beta
from sklearn.linear_model import Ridge

from bandit import LinUCB, TreeMix, TreeUCB
from bandit.environments import Environment
from bandit.policies import bayes_ridge, loop
from bandit.trees import bayes


def grown(contexts, rewards, wins=0.5, losses=1.5):
    """The compiled parts run here as plain Python."""
    policy = TreeUCB([0])
    policy._begin(contexts.shape[1], None)
    loop.learn(policy._memory.state, contexts, np.zeros(len(rewards), np.int64), rewards)
    forest = policy._memory.state.forest
    trees = bayes.new_trees(1, forest)
    bayes.grow(trees, 0, forest, 0, wins, losses)
    return trees


def moments_at(trees, context):
    moments = np.zeros(4)
    bayes.fill_moments(trees, 0, np.array(context, float), moments)
    return moments


@pytest.mark.parametrize(("left", "right"), [*product([(1, 9), (4, 5)], [(8, 2), (4, 6)])])
def test_a_tree_on_one_indicator_is_the_exact_posterior_also_after_more_rows(left, right):
    """Each side has so many wins and losses. The only two trees are the stump and the split."""
    rewards = np.repeat([1, 0, 1, 0], [*left, *right])
    trees = grown(np.repeat([[0.0], [1.0]], [sum(left), sum(right)], axis=0), rewards)
    for _ in range(3):
        whole, own, other = (np.add(counts, (0.5, 1.5)) for counts in (np.add(left, right), left, right))
        stop = 0.1 * np.exp(betaln(*whole) - betaln(0.5, 1.5))
        split = 0.9 * np.exp(betaln(*own) + betaln(*other) - 2 * betaln(0.5, 1.5))
        expected = [
            (stop * beta(*whole).moment(power) + split * beta(*own).moment(power)) / (stop + split)
            for power in (1, 2, 3, 4)
        ]
        assert moments_at(trees, [0]) == pytest.approx(expected)
        bayes.update(trees, 0, np.array([1.0]), 1)
        right = right[0] + 1, right[1]


def test_the_regression_is_scikit_learns_ridge():
    random = np.random.default_rng(0)
    x = np.column_stack([random.normal(50, 9, 61), random.random(61) < 0.2])
    y = (random.random(61) < x[:, 0] / 100).astype(int)
    ridge, moments = bayes_ridge.new_ridge(1, x), np.zeros(4)
    for context, reward in zip(x[1:], y[1:], strict=True):
        bayes_ridge.update(ridge, 0, bayes_ridge.standardise(ridge, context), reward)
    bayes_ridge.fill_moments(ridge, 0, bayes_ridge.standardise(ridge, x[0]), 0.4, 0.25, moments)
    z = np.column_stack([np.ones(61), (x[:, 0] - np.median(x[:, 0])) / x[:, 0].std(), x[:, 1] / 0.7])
    z /= np.sqrt([3, 8, 8])  # which makes each penalty 1
    mean = 0.4 + Ridge(fit_intercept=False).fit(z[1:], y[1:] - 0.4).predict(z[:1])[0]
    variance = 0.25 * z[0] @ np.linalg.solve(np.eye(3) + z[1:].T @ z[1:], z[0])
    assert moments[:2] == pytest.approx([mean, mean**2 + variance])


@pytest.mark.parametrize(
    ("kind", "suited", "unsuited"), [("tree", TreeUCB, LinUCB), ("linear", LinUCB, TreeUCB)]
)
def test_it_need_not_be_told_the_shape_of_the_rewards(kind, suited, unsuited):
    regrets = dict.fromkeys((TreeMix, suited, unsuited), 0)
    for number, policy in product(range(15), regrets):
        rows = Environment.generate(kind, 5, number).draw(4000, np.random.default_rng(number))
        choices = policy(range(3), number).play(rows.contexts, rows.outcomes)
        regrets[policy] += (rows.means.max(axis=1) - rows.means[np.arange(4000), choices]).sum()
    assert regrets[TreeMix] < min(1.35 * regrets[suited], 0.7 * regrets[unsuited])


def test_it_runs_with_no_context_and_with_wild_values():
    outcomes = np.tile([0, 1], (300, 1))
    wild = np.random.default_rng(0).choice([0, 1e-40, 1e50, -1e50], (300, 2))
    for contexts in (np.empty((300, 0)), wild):
        assert TreeMix([0, 1]).play(contexts, outcomes).mean() > 0.9
