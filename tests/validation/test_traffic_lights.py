import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

from ratingopt.model.drift import Histogram
from ratingopt.validation import traffic_lights as lights
from ratingopt.validation.backtests import Tally
from ratingopt.validation.benchmarks import ScoredRows
from ratingopt.validation.metrics import Estimate
from ratingopt.validation.overrides import OverrideCounts, check_on_defaults, check_on_ratings


def tally(*grades):
    """Each grade is its rows, its defaults and its probability."""
    rows, _, probabilities = map(np.array, zip(*grades, strict=True))
    good = np.concatenate([np.arange(count) >= bad for count, bad, _ in grades])
    return Tally.of(np.arange(len(rows)).repeat(rows), good, probabilities.repeat(rows), len(rows))


@pytest.mark.parametrize(
    ("rows", "bad", "probability", "light"),
    [
        (715, 54, 0.035, "red"),
        (715, 35, 0.035, "amber"),
        (715, 27, 0.035, "green"),
        (715, 8, 0.035, "red"),
        (100_000, 3850, 0.035, "amber"),  # beyond chance, but too small to matter
        (100, 4, 0.035, "grey"),
        (20, 1, 0.0003, "grey"),  # one default fails no model
    ],
)
def test_the_portfolio_gets_jeffreys_test(rows, bad, probability, light):
    found = lights.check_portfolio(tally((rows, bad, probability)))
    assert found.light == light
    if light != "grey":
        assert found.p_value == pytest.approx(stats.beta.cdf(probability, bad + 0.5, rows - bad + 0.5))


def test_grades_allow_for_their_number_and_the_failed_one_is_named():
    found = lights.check_grades(tally((500, 9, 0.004), (0, 0, 0.02), (200, 10, 0.05)), "ABC")
    assert found.p_value == pytest.approx(2 * stats.beta.cdf(0.004, 9.5, 491.5))
    assert (found.light, found.words.partition(" in ")[2]) == ("red", "A (1.80% against 0.40%).")


@pytest.mark.parametrize(
    ("now", "fewest", "light"),
    [(0.70, 50, "red"), (0.75, 50, "amber"), (0.79, 50, "green"), (0.5, 9, "grey")],
)
def test_the_drop_in_auc_is_judged_by_both_intervals(now, fewest, light):
    found = lights.check_ranking(Estimate(now, 0.1, now + 0.04), Estimate(0.8, 0.77, 0.99), fewest)
    assert found.light == light
    if light != "grey":
        assert found.p_value == pytest.approx(stats.norm.sf((0.8 - now) / (0.05 / 1.959964)), rel=1e-5)


def test_without_an_initial_auc_only_a_poor_one_fails():
    found = [
        lights.check_ranking(Estimate(auc, auc - 0.05, auc + 0.05), None, 50).light for auc in (0.5, 0.7)
    ]
    assert found == ["red", "grey"]


def test_notch_bias_is_students_test_on_firms():
    gaps = np.random.default_rng(0).integers(-2, 5, 40)
    expected = stats.ttest_1samp(gaps, 0).pvalue
    found = lights.check_notch_bias(gaps.repeat(5), np.arange(40).repeat(5), np.ones(200))
    assert (found.p_value, found.light) == (pytest.approx(expected), "red")
    assert "kinder" in found.words
    assert lights.check_notch_bias(gaps[:29], np.arange(29), np.ones(29)).light == "grey"


def test_concentration_and_migration_give_worked_values():
    found = lights.check_concentration(np.array([80, 10, 10]), np.array([33, 33, 33]))
    assert (found.light, "0.660, against 0.333" in found.words) == ("amber", True)
    assert lights.check_concentration(np.array([35, 35, 30]), np.array([33, 33, 33])).light == "green"
    found = lights.check_migration(np.array([[30, 10, 10], [4, 20, 0], [0, 0, 26]]))
    assert found.words.startswith("76% of 100 steps")
    assert found.words.endswith("4 go up, by 1.0 on average. 20 go down, by 1.5 on average.")
    assert (found.p_value, found.light) == (pytest.approx(stats.binomtest(4, 24).pvalue), "amber")


def test_the_psi_of_chance_is_chi_squared():
    drift = Histogram((0.0, 1.0), (100, 100, 100, 0)).drift(np.array([-1.0, 0.5, 2] * 20))
    assert drift.chance == pytest.approx(stats.chi2.ppf(0.95, 2) * (1 / 300 + 1 / 60))


def test_overrides_of_ratings_get_the_sign_test():
    gaps, final = np.full(30, 2), np.array([1] * 3 + [3] * 17 + [2] * 10)
    found = check_on_ratings(OverrideCounts(30, 17, 3), gaps, final, np.arange(30))
    assert (found.p_value, found.light) == (pytest.approx(stats.binomtest(3, 20).pvalue), "amber")


@pytest.mark.parametrize(("notch", "words"), [(2, "clearly helped"), (-2, "clearly did harm")])
def test_overrides_of_default_grades_are_judged_by_auc(notch, words):
    random = np.random.default_rng(0)
    grades, good = random.integers(2, 7, 300), random.random(300) < 0.8
    final = grades + notch * ~good
    rows = ScoredRows(np.arange(300), good, -grades, np.arange(300), np.ones(300))
    found = check_on_defaults(OverrideCounts.of(grades, final), grades, final, rows)
    assert f"from {roc_auc_score(good, -grades):.3f} to {roc_auc_score(good, -final):.3f}" in found.words
    assert words in found.words
