import numpy as np
import pytest

from ratingopt.optimize.sorting import order_of

DRAWS = {
    "normal": lambda random, n: random.normal(size=n),
    "wild": lambda random, n: random.standard_cauchy(n) ** 5,
    "tied": lambda random, n: random.integers(-2, 3, n) * 1.0,
    "a hair apart": lambda random, n: 1e6 + random.integers(0, 50, n) * 1e-10,
    "of every size": lambda random, n: 2.0 ** random.uniform(-1070, 1020, n) * random.choice([-1, 1], n),
}


@pytest.mark.parametrize("kind", DRAWS)
def test_order_is_that_of_a_stable_sort(kind):
    random = np.random.default_rng(0)
    for n in (*range(60), 500, 20_000):
        values = DRAWS[kind](random, n)
        np.testing.assert_array_equal(order_of(values), np.argsort(values, kind="stable"))


@pytest.mark.parametrize("broken", [np.nan, np.inf, -np.inf])
def test_broken_values_still_give_a_permutation(broken):
    for index in (0, 150, 299):
        values = np.random.default_rng(0).normal(size=300)
        values[index] = broken
        assert sorted(order_of(values)) == list(range(300))
