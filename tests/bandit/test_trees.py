import numpy as np
import pytest
from scipy.stats import chi2_contingency
from sklearn.tree import DecisionTreeClassifier

from bandit import PrintedTreeBootstrap, PrintedTreeUCB, TreeBootstrap, TreeUCB


def history(seed, rows, continuous):
    random = np.random.default_rng(seed)
    x = (
        random.integers((10, 5, 10), size=(rows, 3))
        + continuous * random.integers(1024, size=(rows, 3)) / 1024
    )
    return x, (random.random(rows) < 0.2 + 0.4 * (x[:, 0] > 4) + 0.2 * (x[:, 2] > 2)).astype(int)


def is_tied(x, y, min_leaf):
    """Whether two splits share the lowest Gini impurity, by trying them all."""
    impurities = sorted(
        sum(len(side) * side.var() for side in (y[column <= value], y[column > value]))
        for column in x.T
        for value in np.unique(column)
        if min_leaf <= (column <= value).sum() <= len(y) - min_leaf
    )
    return len(impurities) > 1 and impurities[1] - impurities[0] < 1e-9


@pytest.mark.parametrize("continuous", [False, True])
@pytest.mark.parametrize(("max_depth", "min_leaf"), [(None, 1), (3, 1), (None, 7)])
def test_leaves_equal_scikit_learns_wherever_no_split_is_tied(continuous, max_depth, min_leaf):
    x, y = history(1, 300, continuous)
    policy, compared = PrintedTreeUCB([0], max_depth=max_depth, min_leaf=min_leaf), 0
    for rows in range(1, len(x) + 1):
        policy.update(x[rows - 1], 0, y[rows - 1])
        policy.choose(x[0])
        if rows not in (40, 150, 300):
            continue
        tree = DecisionTreeClassifier(max_depth=max_depth, min_samples_leaf=min_leaf, random_state=0)
        members = tree.fit(x[:rows], y[:rows]).decision_path(x[:rows]).toarray().T.astype(bool)
        tied = np.array([is_tied(x[:rows][each], y[:rows][each], min_leaf) for each in members])
        tied &= tree.tree_.children_left >= 0
        queries = history(2, 100, continuous)[0]
        for query, path, leaf in zip(queries, tree.decision_path(queries), tree.apply(queries), strict=True):
            if not tied[path.indices].any():
                assert policy.leaves(query)[0] == (members[leaf].sum(), y[:rows][members[leaf]].sum())
                compared += 1
    assert compared > 30


def test_a_tied_split_goes_to_the_first_feature_and_the_lowest_threshold():
    policy = PrintedTreeUCB([0], max_depth=1).update_many([[0, 0], [1, 1], [2, 2]], [0] * 3, [0, 1, 0])
    assert policy.rules(0) == "if x1 <= 0.5: 0.000 (0 of 1)\nif x1 > 0.5: 0.500 (1 of 2)"


def test_a_split_needs_a_chi_square_of_the_log_of_the_rows():
    splits = []
    for wins in range(10, 20):
        policy = TreeUCB([0]).update_many(
            [[0]] * 20 + [[1]] * 20, [0] * 40, [1] * 10 + [0] * 10 + [1] * wins + [0] * (20 - wins)
        )
        statistic = chi2_contingency([[10, 10], [wins, 20 - wins]], correction=False).statistic
        splits.append(policy.leaves([0])[0][0] == 20)
        assert splits[-1] == (statistic >= np.log(40))
    assert any(splits) and not all(splits)


def test_leaves_count_every_row_between_refits():
    x, y = history(3, 1500, continuous=True)
    policy = TreeUCB([0])
    for row in range(len(x)):
        policy.update(x[row], 0, y[row])
        policy.choose(x[row])
    lines = policy.rules(0, ["a", "b", "c"]).splitlines()
    assert len(lines) >= 4
    for line in lines:
        test = line.removeprefix("if ").partition(":")[0]
        inside = np.array([eval(test, dict(zip("abc", row, strict=True))) for row in x])
        assert line.endswith(f"({y[inside].sum()} of {inside.sum()})")


@pytest.mark.parametrize("batch", [False, True])
def test_bins_follow_a_feature_that_drifts(batch):
    x = np.arange(4096.0)[:, None]
    policy = TreeUCB([0])
    if batch:
        policy.update_many(x, [0] * len(x), x[:, 0] > 3500)
    else:
        policy.play(x, x > 3500)
    assert policy.estimates([3480])[0] < 0.01 and policy.estimates([3520])[0] > 0.97


def test_adjacent_floats_are_told_apart():
    low = np.nextafter(1.0, 2)
    high = np.nextafter(low, 2)
    policy = PrintedTreeUCB([0]).update_many([[low], [high]], [0, 0], [0, 1])
    assert (policy.estimates([low])[0], policy.estimates([high])[0]) == (0, 1)


def test_the_bootstrap_draws_rows_with_replacement():
    # Arm 0 has one win in three rows, so it beats arm 1's steady zero unless the resample misses that row.
    policy = PrintedTreeBootstrap([0, 1]).update_many([[0]] * 4, [0, 0, 0, 1], [1, 0, 0, 0])
    choices = policy.play(np.zeros((20_000, 1)), np.full((20_000, 2), -1))
    assert choices.mean() == pytest.approx((2 / 3) ** 3 / 2, abs=0.01)


def test_the_bootstraps_estimates_come_from_the_true_history():
    x, y = history(4, 700, continuous=True)
    sampled, plain = TreeBootstrap([0]), TreeUCB([0], split_test=2, exact_rows=64)
    for row in range(len(x)):
        for policy in (sampled, plain):
            policy.choose(x[row])
            policy.update(x[row], 0, y[row])
        if row % 37 == 0:
            assert sampled.leaves(x[row]) == plain.leaves(x[row])
    assert sampled.rules(0) == plain.rules(0)
