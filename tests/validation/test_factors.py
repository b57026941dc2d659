import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.spatial.distance import jensenshannon
from sklearn.linear_model import LinearRegression
from sklearn.metrics import roc_auc_score

from ratingopt.validation.bands import band_reaches
from ratingopt.validation.bins import Bins, BinTable, stability_index
from ratingopt.validation.factors import Factor, correlations, periods_of, variance_inflation
from tests.support import firms


def factor(values, good, weights=None, periods=()):
    weights = np.ones(len(good)) if weights is None else weights
    bins = Bins.of_numbers(values, weights, min(good.sum(), (~good).sum()))
    return Factor.of("x", values, bins, good, weights, periods, is_text=False)


def test_the_binning_table_gives_worked_values():
    # Two levels and a blank, with 60, 30 and 10 good rows, and 10, 20 and 20 bad ones.
    values = np.repeat([0, 1, np.nan] * 2, [60, 30, 10, 10, 20, 20])
    bins = Bins.of_levels(values, ("A", "B", "unused"))
    table = BinTable.of(bins, np.arange(150) < 100, np.ones(150))
    assert (bins.names, table.rows.tolist()) == (("A", "B", "blank"), [70, 50, 30])
    assert table.bad_rates == pytest.approx([1 / 7, 0.4, 2 / 3])
    assert table.evidence == pytest.approx(np.log([3, 0.75, 0.25]))
    assert table.information.sum() == pytest.approx(0.43944 + 0.02877 + 0.41589, abs=1e-4)
    assert table.jensen_shannon.sum() == pytest.approx(jensenshannon([60, 30, 10], [10, 20, 20]) ** 2)
    assert stability_index(bins, np.ones(150), np.arange(150) < 100, np.arange(150) >= 100) == pytest.approx(
        table.information.sum()
    )


def test_a_bin_without_bad_rows_counts_half_of_one():
    bins = Bins.of_levels(np.repeat([0.0, 1.0], [10, 20]), ("A", "B"))
    table = BinTable.of(bins, np.arange(30) < 20, np.ones(30))
    assert table.evidence == pytest.approx(np.log([0.5 / 0.05, 0.5]))


@pytest.mark.parametrize("kind", ["plain", "ties"])
def test_auc_and_ks_match_scikit_learn_and_scipy(kind):
    x, good = firms(0, rows=300, kind=kind)
    values, weights = np.where(x[:, 1] > 1.5, np.nan, x[:, 0]), np.random.default_rng(0).uniform(0.2, 3, 300)
    known, early = ~np.isnan(values), np.arange(300) < 100
    found = factor(values, good, weights, [early, ~early])
    for auc, rows in zip(
        [found.auc, *found.period_aucs], [known, known & early, known & ~early], strict=True
    ):
        assert auc == pytest.approx(roc_auc_score(good[rows], values[rows], sample_weight=weights[rows]))
    assert found.blank_share == (~known).mean()
    assert factor(values, good).ks == pytest.approx(
        stats.ks_2samp(values[known & good], values[known & ~good])[0]
    )


def test_a_variable_known_for_one_class_has_no_auc():
    good = np.arange(40) < 20
    assert np.isnan(factor(np.where(good, np.arange(40.0), np.nan), good).auc)
    assert factor(np.full(40, np.nan), good).bins.names == ("blank",)


def test_bins_are_deciles_with_special_values_apart():
    values = np.random.default_rng(0).permutation([*range(1, 201), -3, -1, 0, np.nan])
    bins = Bins.of_numbers(values, np.ones(204), rare=100, negatives=True, zeros=True)
    assert np.bincount(bins.indices).tolist() == [*[20] * 10, 2, 1, 1]
    assert (bins.lows[1], bins.medians[1], bins.highs[1], bins.names) == (
        21,
        30,
        40,
        ("negative", "zero", "blank"),
    )


@pytest.mark.parametrize("common", [0, 1])
def test_a_rare_flag_has_two_bins(common):
    values = np.where(np.arange(500) < 3, 1.0 - common, common)
    assert Bins.of_numbers(values, np.ones(500), rare=200).medians.tolist() == [0, 1]


def test_periods_keep_whole_dates():
    dates = np.array(["2020", "2021", "2021", "2022", "2023", "2023", "NaT"], "datetime64[D]")
    dates[1] = dates[0]
    assert [np.flatnonzero(each).tolist() for each in periods_of(dates)] == [[0, 1], [2, 3], [4, 5]]
    assert periods_of(dates[:2]) == []


def test_correlations_are_spearmans_and_inflation_is_that_of_a_regression():
    x, good = firms(1, rows=200, kind="ties")
    factors = [factor(np.exp(each), good) for each in x.T]
    matrix = correlations(factors, factors)
    np.testing.assert_allclose(matrix, stats.spearmanr(x).statistic)
    ranks = pd.DataFrame(x).rank().to_numpy()
    explained = LinearRegression().fit(ranks[:, 1:], ranks[:, 0]).score(ranks[:, 1:], ranks[:, 0])
    assert variance_inflation(matrix)[0] == pytest.approx(1 / (1 - explained))


@pytest.mark.parametrize("two_classes", [False, True])
def test_a_band_is_as_wide_as_the_spread_over_fresh_samples(two_classes):
    """Three levels have effects that are their mean outcomes, or log odds, so their spread is known."""
    random, levels = np.random.default_rng(0), np.arange(900) % 3
    scores = levels - 1.0

    def outcomes():
        if two_classes:
            return 1 * (random.random(900) < 1 / (1 + np.exp(scores)))
        return np.round(random.normal(size=900) - scores).astype(int)

    means = -np.array([np.bincount(levels, outcomes()) / 300 for _ in range(300)])
    effects = np.log((1 + means) / -means) if two_classes else means
    wanted = 1.96 * (effects - effects.mean(axis=1, keepdims=True)).std(axis=0)

    def reaches(outcome, repeats):
        rows = np.arange(900).repeat(repeats)
        bins = Bins.of_levels(1.0 * levels[rows], ("A", "B", "C"))
        return band_reaches([bins], scores[rows], outcome[rows], np.ones(len(rows)), rows)[0]

    samples = [outcomes() for _ in range(5)]
    assert np.mean([reaches(each, 1) for each in samples], axis=0) == pytest.approx(wanted, rel=0.15)
    # A firm counts once, however many rows it has.
    assert reaches(samples[0], 4) == pytest.approx(reaches(samples[0], 1))
