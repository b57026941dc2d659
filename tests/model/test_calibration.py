from dataclasses import replace
from itertools import combinations, pairwise

import numpy as np
import pytest
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

from ratingopt.dataset.ratings import GRADES
from ratingopt.errors import InputError
from ratingopt.model import bands
from ratingopt.model.calibration import refit_log_odds
from ratingopt.model.grading import check_scale_settings, fit_scale
from ratingopt.model.polyline import Polyline
from ratingopt.settings import Settings
from ratingopt.settings.master_scale import MasterGrade
from ratingopt.training.sample import GOOD_OR_BAD
from tests.model.test_grading import AGENCY, defaults

PDS = {"1": 0.0001, "2": 0.0004, "3": 0.004, "4": 0.03, "5": 0.2, "Default": 1.0}
MASTER = tuple(MasterGrade(*each) for each in PDS.items())


def scale_of(scores, bad, **options):
    return fit_scale(scores, bad, GOOD_OR_BAD, Settings(**options))


def slope(probabilities, truth):
    return np.polyfit(logit(probabilities), logit(truth), 1)[0]


def test_held_out_scores_in_any_unit_undo_the_boldness_of_an_overfitted_score():
    random = np.random.default_rng(0)
    x = random.normal(size=(6000, 100))
    truth = expit(-2 + 1.2 * x[:, 0])
    bad, folds = (random.random(6000) < truth).astype(int)[:800], np.arange(800) % 10

    def scores(rows):
        return -LogisticRegression().fit(x[:800][rows], bad[rows]).decision_function(x)

    final, held_out = scores(folds >= 0), np.zeros(800)
    for fold in range(10):
        held_out[folds == fold] = 7 + 3 * scores(folds != fold)[:800][folds == fold]
    bold, honest = (
        fit_scale(final[:800], bad, GOOD_OR_BAD, Settings(pd_floor=0), held_out=each).probabilities(
            final[800:]
        )
        for each in (None, held_out)
    )
    assert slope(bold, truth[800:]) < 0.6
    assert slope(honest, truth[800:]) == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize("rate", [0.0004, 0.02, 0.7])
def test_the_mean_after_the_floor_is_the_central_tendency_and_no_grade_moves(rate):
    scores, bad = defaults(2000, 1, lambda scores: 4 + 2.5 * scores)
    plain, shifted = scale_of(scores, bad), scale_of(scores, bad, central_tendency=rate)
    assert plain.probabilities(scores).mean() == pytest.approx(bad.mean())
    assert plain.probabilities(scores).min() == 0.0003
    assert shifted.probabilities(scores).mean() == pytest.approx(rate)
    assert (shifted.names, shifted.cutoffs) == (plain.names, plain.cutoffs)
    assert np.ptp(shifted.log_odds(scores) - plain.log_odds(scores)) < 1e-9


@pytest.mark.parametrize(
    ("uppers", "bounds"),
    [
        ([None] * 6, np.sqrt([0.0001 * 0.0004, 0.0004 * 0.004, 0.004 * 0.03, 0.03 * 0.2])),
        ([0.0003, 0.001, 0.01, 0.05, 0.9999, 1], [0.0003, 0.001, 0.01, 0.05]),
    ],
)
@pytest.mark.parametrize("rate", [0.0004, 0.03, 0.5])
def test_a_firm_has_the_master_grade_that_holds_its_probability(uppers, bounds, rate):
    scores, bad = defaults(2000, 2, lambda scores: 4 + 2.5 * scores)
    master = tuple(grade._replace(upper=upper) for grade, upper in zip(MASTER, uppers, strict=True))
    scale, firms = scale_of(scores, bad, master_scale=master, central_tendency=rate), np.linspace(-9, 9, 999)
    expected = [list(PDS)[sum(each > bound for bound in bounds)] for each in scale.probabilities(firms)]
    assert scale.grades(firms).tolist() == expected
    assert set(scale.names) == set(expected)


def test_ratings_take_the_master_scales_probabilities_under_any_agencys_names():
    levels = np.repeat([GRADES.index(each) for each in ("AA", "BBB+", "B", "D")], [10, 10, 10, 1])
    master = (
        MasterGrade("Aa2", 0.0),
        MasterGrade("A1", 0.001),
        MasterGrade("Baa1", 0.002),
        MasterGrade("B", 0.05),
    )
    scale = fit_scale(-np.arange(31.0), levels, AGENCY, Settings(master_scale=master))
    assert scale.probabilities(np.array([0, -15, -99])).tolist() == [0.0003, 0.002, 0.05]
    with pytest.raises(InputError, match="no PD for B\\."):
        check_scale_settings(AGENCY, levels, Settings(master_scale=master[:3]))
    with pytest.raises(InputError, match="gives 2 a higher PD than 1"):
        check_scale_settings(replace(AGENCY, grades=("2", "1")), np.arange(2), Settings(master_scale=MASTER))
    with pytest.raises(InputError, match="is for a model of defaults"):
        check_scale_settings(AGENCY, levels, Settings(central_tendency=0.02))


@pytest.mark.parametrize(("rows", "low", "high"), [(150, 0.6, 1.0), (40_000, 0.47, 0.53)])
def test_many_new_outcomes_move_the_slope_and_few_hardly_do(rows, low, high):
    scores, bad = defaults(rows, 3, lambda scores: 3 + scores)
    old = Polyline((-5.0, 5.0), (-6.0, 14.0))
    assert low < refit_log_odds(old, scores, bad == 0, np.ones(rows)).slopes[0] / 2 < high


@pytest.mark.parametrize("seed", range(8))
def test_our_grades_have_rising_rates_and_none_holds_over_thirty_percent(seed):
    scores, bad = defaults(1200, seed, lambda scores: 3 + (0.8 + seed / 4) * scores)
    indices = scale_of(scores, bad).indices(scores)
    rates = np.bincount(indices, bad) / np.bincount(indices)
    assert len(rates) == 7
    assert all(better < worse or worse == 0 for better, worse in pairwise(rates))
    assert np.bincount(indices).max() <= 0.3 * 1200


def test_our_cut_offs_do_not_hang_on_which_firms_defaulted():
    scores = np.random.default_rng(0).normal(size=5000)
    draws = (np.random.default_rng(seed).random(5000) > expit(3 + 1.5 * scores) for seed in range(1, 6))
    assert len({scale_of(scores, bad.astype(int)).cutoffs for bad in draws}) == 1


def test_tied_scores_stay_together_and_the_rest_are_still_parted():
    scores, bad = defaults(3000, 4)
    shares = np.bincount(scale_of(scores.clip(max=0), bad).indices(scores.clip(max=0))) / 3000
    assert shares[0] == (scores >= 0).mean()
    assert (len(shares), shares[1:].max() <= 0.3) == (7, True)


@pytest.mark.parametrize("seed", range(4))
def test_the_bands_are_the_nearest_to_the_ladder_of_all_with_rising_rates(seed, monkeypatch):
    monkeypatch.setattr(bands, "STEPS", 20)
    bad = np.random.default_rng(seed).random(200) < np.linspace(0.05, 0.7, 200)
    above = np.append(0, bad.cumsum())
    edges = np.array([(0, *inner, 200) for inner in combinations(range(10, 200, 10), 6)])
    rates = np.diff(above[edges]) / np.diff(edges)
    sound = (np.diff(rates) > 0).all(axis=1) & (np.diff(edges) <= 60).all(axis=1)
    found = np.append(0, bands.default_bands(-np.arange(200.0), bad, np.ones(200)))
    assert found.tolist() in edges[sound].tolist()
    least = np.abs(edges[sound] / 200 - bands.LADDER).sum(axis=1).min()
    assert np.abs(found / 200 - bands.LADDER).sum() == pytest.approx(least)
