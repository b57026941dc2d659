import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import confusion_matrix, roc_auc_score, roc_curve

from ratingopt.validation.backtests import Agreement, Tally, cross_table, herfindahl, migrations
from ratingopt.validation.metrics import (
    CURVE_POINTS,
    auc_with_interval,
    buffered_auc,
    curves,
    measures,
    resampled_aucs,
)


def scored(seed, rows=120, decimals=9, apart=1.0):
    random = np.random.default_rng(seed)
    good = random.random(rows) < 0.7
    return good, np.round(random.normal(size=rows) + apart * good, decimals)


@pytest.mark.parametrize("decimals", [0, 9])
def test_auc_accuracy_ratio_and_ks_match_the_libraries(decimals):
    good, scores = scored(0, decimals=decimals)
    found = measures(good, scores)
    assert found.auc == pytest.approx(roc_auc_score(good, scores))
    assert found.accuracy_ratio == pytest.approx(stats.somersd(good, scores).statistic)
    assert found.ks == pytest.approx(stats.ks_2samp(scores[good], scores[~good]).statistic)


@pytest.mark.parametrize("apart", [-1, 0.2, 1, 3, 20])
@pytest.mark.parametrize("decimals", [0, 9])
def test_buffered_auc_matches_explicit_pairs(apart, decimals):
    good, scores = scored(1, 50, decimals, apart)
    gaps = np.subtract.outer(scores[good], scores[~good]).ravel()
    # The loss is straight between the values of a at which a pair leaves the hinge.
    least = min(np.maximum(0, 1 - a * gaps).mean() for a in [0, *(1 / gaps[gaps > 0])])
    assert buffered_auc(good, scores) == pytest.approx(1 - least, abs=1e-9)
    assert buffered_auc(good, 1e-4 * scores + 7) == pytest.approx(1 - least, abs=1e-6)


def test_buffered_auc_counts_a_tie_as_an_error():
    assert buffered_auc(np.array([True, True, False]), np.array([1.0, 0, 0])) == pytest.approx(0.5)


def test_roc_and_cap():
    good, scores = scored(2, 1000, decimals=1)
    roc, cap = curves(good, scores)
    flagged, caught, _ = roc_curve(~good, -scores)
    np.testing.assert_allclose(roc, np.interp(CURVE_POINTS, flagged, caught), atol=1e-12)
    ratio = (np.trapezoid(cap, CURVE_POINTS) - 0.5) / (good.mean() / 2)
    assert ratio == pytest.approx(2 * roc_auc_score(good, scores) - 1, abs=2e-3)


def test_a_resample_is_the_auc_of_whole_firms_drawn_again():
    good, scores = scored(3, decimals=0)
    groups = np.arange(120) // 3
    draws = np.bincount(np.random.default_rng(7).integers(40, size=40), minlength=40)[groups]
    expected = [roc_auc_score(good, each, sample_weight=draws) for each in (scores, -scores)]
    np.testing.assert_allclose(resampled_aucs(good, [scores, -scores], groups, 1, 7)[0], expected)


def test_repeating_each_firms_row_does_not_narrow_the_interval():
    good, scores = scored(4)
    rows = np.repeat(np.arange(120), 9)
    once = auc_with_interval(good, scores, np.arange(120), 0)
    assert auc_with_interval(good[rows], scores[rows], rows, 0) == pytest.approx(once)
    by_row = auc_with_interval(good[rows], scores[rows], np.arange(len(rows)), 0)
    assert by_row.high - by_row.low == pytest.approx((once.high - once.low) / 3, rel=0.2)


@pytest.mark.parametrize("auc", [0.75, 0.95])
def test_the_interval_covers_the_true_auc_with_ten_defaults(auc):
    good, rows = np.arange(80) >= 10, np.arange(80)
    tables = np.random.default_rng(0).normal(size=(60, 80)) + np.sqrt(2) * stats.norm.ppf(auc) * good
    found = [auc_with_interval(good, scores, rows, 0) for scores in tables]
    assert np.mean([each.low <= auc <= each.high for each in found]) >= 0.9
    assert np.mean([each.high - each.low for each in found]) < 0.45


def test_a_perfect_ranking_of_few_firms_is_not_certain():
    found = auc_with_interval(np.arange(60) >= 10, np.arange(60.0), np.arange(60), 0)
    assert found.value == found.high == 1
    assert 0.8 < found.low < 0.95


def test_agreement_and_concentration_as_worked_by_hand():
    assert Agreement.of(np.array([0, 1, -2, 3, 0])) == pytest.approx((0.4, 0.6, 0.8, 1.2, 0.4))
    assert herfindahl(np.array([2, 1, 1])) == 0.375
    given, fitted = np.random.default_rng(5).integers(4, size=(2, 50))
    assert np.array_equal(cross_table(given, fitted, 4), confusion_matrix(given, fitted))


def test_jeffreys_is_the_beta_distribution_at_the_grades_probability():
    tally = Tally.of(np.zeros(100, int), np.arange(100) >= 6, np.full(100, 0.02), 2)
    assert tally.jeffreys[0] == pytest.approx(stats.beta.cdf(0.02, 6.5, 94.5))
    assert tally.observed[0] == 0.06
    assert np.isnan([tally.observed[1], tally.jeffreys[1]]).all()


def test_migration_follows_dates_and_skips_rows_without_a_firm_or_a_date():
    firms = ["a", "b", "a", "a", "b", "", "", "c", "c"]
    dates = np.array(["2023", "2021", "2021", "2022", "2024", "2021", "2022", "2021", "NaT"], "datetime64[D]")
    moves = migrations(firms, dates, np.array([2, 1, 0, 0, 0, 1, 1, 2, 2]), 3)
    assert moves.tolist() == [[1, 0, 1], [1, 0, 0], [0, 0, 0]]
