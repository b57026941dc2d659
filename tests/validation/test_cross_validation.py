import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from ratingopt.model.classifier import Shape
from ratingopt.optimize.problem import Problem
from ratingopt.settings import Settings
from ratingopt.validation import tuning
from ratingopt.validation.candidates import candidates
from ratingopt.validation.folds import deal, group_rows
from ratingopt.validation.tuning import CrossValidation, area_under_curve


def trials(x, good, groups=None, **options):
    settings = Settings(**options)
    groups = np.arange(len(x)) if groups is None else groups
    return CrossValidation(
        x, good, groups, candidates(Problem.build(x, good, Shape.LINEAR, 0), settings), settings
    )


def test_rows_are_joined_by_firm_and_by_identical_values():
    x = np.array([[1.0, np.nan], [2, 0], [2, 0], [3, 0], [4, 0], [5, 0], [1, np.nan]])
    assert group_rows(x, ["a", "a", "b", "b", "", "", "c"]).tolist() == [0, 0, 0, 0, 1, 2, 0]


@pytest.mark.parametrize("seed", range(5))
def test_no_firm_stands_on_both_sides_and_every_fold_has_a_rare_firm(seed):
    random = np.random.default_rng(seed)
    groups = random.permutation(np.repeat(np.arange(40), 3))
    good = groups >= seed + 3
    folds = deal(good, groups, 5, seed)
    assert all(len(set(folds[groups == group])) == 1 for group in range(40))
    assert set(folds[~good]) == set(folds) == set(range(min(5, seed + 3)))


@pytest.mark.parametrize(("sign", "expected"), [(1, Shape.GOOD_INSIDE), (-1, Shape.BAD_INSIDE)])
def test_auto_finds_which_class_is_inside(sign, expected):
    random = np.random.default_rng(0)
    x = random.normal(size=(300, 3))
    good = sign * (x[:, 0] ** 2 + x[:, 1] ** 2 + random.normal(0, 0.5, 300) - 1.4) < 0
    assert trials(x, good, classifier="ellipsoidal").choose().shape == expected


def test_auto_finds_a_saddle():
    x = np.random.default_rng(1).normal(size=(300, 3))
    assert trials(x, x[:, 0] * x[:, 1] > 0).choose().shape == Shape.QUADRATIC


def test_classes_dealt_to_firms_at_random_validate_at_a_half():
    random = np.random.default_rng(2)
    groups = np.repeat(np.arange(120), 4)
    x = random.normal(size=(120, 10))[groups] + random.normal(0, 0.05, (480, 10))
    deals = [(random.random(120) < 0.5)[groups] for _ in range(8)]  # one deal's AUC has an SD of 0.06
    aucs = [trials(x, good, groups, q=-0.05).validate().auc for good in deals]
    assert np.mean(aucs) == pytest.approx(0.5, abs=0.06)
    assert trials(x, deals[0], q=-0.05).validate().auc > 0.75  # what splitting rows would claim


@pytest.mark.parametrize("folds", [2, 3, 5])
def test_a_fold_has_no_say_in_the_candidate_that_scores_it(monkeypatch, folds):
    def trial(x, good, parts, held, options, settings):
        # The first candidate wins wherever it counts as an inner result; the last, on outer folds.
        outer = len({part % folds for part in held}) == 1
        return {part: np.linspace(0.6, 0.9, len(options))[:: 1 if outer else -1] for part in held}

    monkeypatch.setattr(tuning, "_trial", trial)
    x = np.random.default_rng(3).normal(size=(100, 2))
    validation = trials(x, x[:, 0] > 0, folds=folds).validate()
    assert (validation.auc, validation.folds) == (pytest.approx(0.6), folds)


def test_scaling_is_learnt_without_the_held_out_rows(monkeypatch):
    seen, real = [], tuning.fit_scalings
    monkeypatch.setattr(
        tuning, "fit_scalings", lambda x, method: seen.append(set(x[:, 0])) or real(x, method)
    )
    x = np.random.default_rng(4).normal(size=(100, 2))
    trials(x, x[:, 0] > 0, classifier="linear").choose()
    assert [sum(value in rows for rows in seen) for value in x[:, 0]] == [4] * 100


def test_auc_counts_a_tie_as_a_half():
    random = np.random.default_rng(5)
    good, scores = random.random(200) < 0.3, random.integers(0, 5, 200).astype(float)
    assert area_under_curve(good, scores) == pytest.approx(roc_auc_score(good, scores))
