from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from ratingopt.dataset.ratings import GRADES
from ratingopt.model import grading
from ratingopt.settings import Settings
from ratingopt.training.sample import GOOD_OR_BAD

AGENCY = replace(GOOD_OR_BAD, grades=GRADES, worst_good=9, is_ratings=True)


def fit_scale(scores, levels, schema, terms=0):
    return grading.fit_scale(scores, levels, schema, Settings(pd_floor=0), terms=terms)


def defaults(rows, seed, odds=lambda scores: 3 + 1.5 * scores):
    random = np.random.default_rng(seed)
    scores = random.normal(size=rows)
    return scores, (random.random(rows) > expit(odds(scores))).astype(int)


def test_ratings_that_follow_the_score_are_given_back_on_the_users_scale():
    own = replace(AGENCY, grades=("Top", "Unused", "Fair", "Poor"), worst_good=2)
    scale = fit_scale(np.array([9.0, 8, 6, 5, 1, 0]), np.array([0, 0, 2, 2, 3, 3]), own)
    assert (scale.names, scale.cutoffs, scale.log_odds) == (("Top", "Fair", "Poor"), (7, 3), None)


@pytest.mark.parametrize("seed", range(5))
def test_noisy_ratings_keep_their_order_and_half_their_share(seed):
    random = np.random.default_rng(seed)
    scores = random.normal(size=600)
    levels = np.round(9 - 2 * scores + random.normal(0, 2, 600)).clip(2, 16).astype(int)
    fitted = fit_scale(scores, levels, AGENCY).levels(scores, GRADES)
    assert (np.diff(fitted[np.argsort(-scores)]) >= 0).all()
    assert (np.bincount(fitted, minlength=17) >= np.bincount(levels, minlength=17) / 2 - 1).all()
    assert np.abs(fitted - levels).mean() < 0.8 * np.abs(np.median(levels) - levels).mean()


def test_one_stray_default_rating_makes_no_grade():
    levels = np.repeat([5, 8, 21, 8], [10, 5, 1, 5])
    scale = fit_scale(-np.arange(21.0), levels, AGENCY)
    assert (scale.names, scale.letters_only) == (("A", "BBB"), True)


@pytest.mark.parametrize(("rows", "seed"), [(800, 0), (800, 1), (3000, 2), (20_000, 3)])
def test_a_default_flag_gets_seven_to_ten_grades_with_rising_rates(rows, seed):
    scores, bad = defaults(rows, seed)
    scale = fit_scale(scores, bad, GOOD_OR_BAD)
    indices = scale.indices(scores)
    assert 7 <= len(scale.names) <= 10
    assert (np.diff(np.bincount(indices, bad) / np.bincount(indices)) > 0).all()
    assert (np.diff(scale.probabilities(np.sort(scores))) < 0).all()
    assert scale.probabilities(scores).mean() == pytest.approx(bad.mean(), rel=0.02)


def test_with_few_defaults_the_probability_is_logistic_regressions():
    scores, bad = defaults(900, 4)
    expected = LogisticRegression(C=1e9).fit(scores[:, None], bad).predict_proba(scores[:, None])[:, 1]
    np.testing.assert_allclose(
        fit_scale(scores, bad, GOOD_OR_BAD).probabilities(scores), expected, atol=0.015
    )


def test_probabilities_of_an_overfitted_score_are_shrunk_towards_the_truth():
    random = np.random.default_rng(6)
    x, bad = random.normal(size=(300, 30)), (random.random(300) < 0.3).astype(int)
    scores = -LogisticRegression().fit(x, bad).decision_function(x)  # of pure noise
    plain, shrunk = (fit_scale(scores, bad, GOOD_OR_BAD, terms).probabilities(scores) for terms in (0, 30))
    assert shrunk.std() < plain.std() / 2
    assert shrunk.mean() == pytest.approx(plain.mean())


def test_with_many_defaults_the_probability_follows_a_bent_truth():
    def odds(scores):
        return 1 + np.where(scores < 0, 0.3, 3) * scores

    scores, bad = defaults(30_000, 5, odds)
    assert (
        np.abs(fit_scale(scores, bad, GOOD_OR_BAD).probabilities(scores) - expit(-odds(scores))).mean()
        < 0.012
    )


@pytest.mark.parametrize(
    "scores", [np.zeros(40), np.repeat([1.0, 0.0], 20), -np.arange(40.0), np.arange(40.0)]
)
@pytest.mark.parametrize("schema", [GOOD_OR_BAD, replace(AGENCY, worst_good=0)])
def test_tied_separated_and_backward_scores_give_a_sound_scale(scores, schema):
    scale = fit_scale(scores, np.repeat([0, 1], 20), schema)
    assert set(scale.indices(scores)) == set(range(len(scale.names)))
    assert schema.is_ratings or (np.abs(scale.probabilities(scores) - 0.5) < 0.4999).all()
