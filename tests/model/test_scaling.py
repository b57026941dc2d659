import numpy as np
import pytest
from scipy import stats
from sklearn.preprocessing import PowerTransformer

from ratingopt.model.scaling import scale
from tests.support import fit_scalings


def ratios(seed=0):
    random = np.random.default_rng(seed)
    return np.column_stack(
        [random.lognormal(size=400), random.standard_t(2, 400), -random.gamma(2, size=400)]
    )


def test_yeo_johnson_is_scikit_learns():
    train, new = ratios(), ratios(1)
    expected = PowerTransformer().fit(train).transform(new)
    np.testing.assert_allclose(scale(new, fit_scalings(train, "yeo-johnson")), expected, atol=1e-5)


def test_robust_scaling_follows_the_clipped_normal_scores_of_ranks():
    train = ratios()
    normal = stats.zscore(stats.norm.ppf(((stats.rankdata(train, axis=0) - 0.5) / 400).clip(0.025, 0.975)))
    scaled = scale(train, fit_scalings(train, "robust"))
    assert np.abs(scaled - normal).mean() < 0.04
    np.testing.assert_allclose([scaled.mean(axis=0), scaled.std(axis=0)], [[0] * 3, [1] * 3], atol=1e-12)


def test_asinh_scaling_follows_its_curve_into_a_long_tail():
    train = np.column_stack([ratios(), ratios()[:, 0] ** 5])
    low, first, centre, third, high = np.quantile(train, [0.025, 0.25, 0.5, 0.75, 0.975], axis=0)
    expected = stats.zscore(np.arcsinh((train.clip(low, high) - centre) / (third - first)))
    assert np.abs(scale(train, fit_scalings(train, "asinh")) - expected).mean(axis=0).max() < 0.04


@pytest.mark.parametrize("method", ["ranks", "asinh"])
def test_robust_scaling_ignores_units(method):
    train = ratios()
    scaled = [scale(each, fit_scalings(each, method)) for each in (train, 1e6 * train + 3)]
    np.testing.assert_allclose(*scaled, atol=1e-9)


@pytest.mark.parametrize("method", ["ranks", "asinh"])
def test_an_absurd_ratio_scales_like_the_edge_of_the_training_range(method):
    scalings = fit_scalings(ratios(), method)
    assert np.array_equal(scale(np.full((1, 3), 1e12), scalings), scale(ratios().max(axis=0)[None], scalings))


@pytest.mark.parametrize("method", ["ranks", "asinh", "yeo-johnson", "none"])
def test_a_blank_is_the_training_median_and_zero_is_not_blank(method):
    train = np.array([[1.0], [2], [np.nan], [3], [4], [50]])
    blank, median, zero = scale(np.array([[np.nan], [3], [0]]), fit_scalings(train, method))[:, 0]
    assert blank == median != zero


@pytest.mark.parametrize("method", ["ranks", "asinh"])
def test_a_rare_flag_survives_clipping(method):
    flag = (np.arange(500) < 3).astype(float)[:, None]
    assert len(np.unique(scale(flag, fit_scalings(flag, method)))) == 2


@pytest.mark.parametrize("method", ["ranks", "asinh", "yeo-johnson"])
def test_constant_and_empty_columns_stay_finite(method):
    train = np.column_stack([np.full(20, 7.0), np.full(20, np.nan)])
    assert np.isfinite(scale(train, fit_scalings(train, method))).all()
