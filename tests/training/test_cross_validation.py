from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from ratingopt.model.classifier import Shape
from ratingopt.model.saved import to_json
from ratingopt.settings import Settings
from ratingopt.training import holdout, nested
from ratingopt.training.candidates import allowed
from ratingopt.training.nested import validate
from ratingopt.training.pipeline import fit_model
from ratingopt.training.sample import Sample
from ratingopt.training.trainer import Training
from ratingopt.training.tuning import Comparison, choose
from ratingopt.validation.folds import group_rows, make_folds, split_in_time
from tests.support import firms


def sample_of(x, good, groups=None):
    return Sample.of(
        pd.DataFrame(x).add_prefix("x"), good, None if groups is None else list(map(str, groups))
    )


def chosen(x, good, **options):
    settings = Settings(**options)
    return choose(Training(sample_of(x, good), settings)).candidate


def years(numbers):
    return np.array([str(2020 + number) for number in numbers], "datetime64[D]")


def test_a_copy_joins_one_firm_and_never_links_two():
    x = np.random.default_rng(0).normal(size=(8, 4))[[0, 1, 1, 2, 1, 3, 3, 4]]
    assert group_rows(x, ["a", "a", "b", "b", "", "", "", ""]).tolist() == [0, 0, 1, 1, 0, 2, 2, 3]


@pytest.mark.parametrize(("bad_firms", "count"), [(1, 0), (2, 2), (5, 2), (6, 3), (9, 4), (10, 5), (38, 2)])
def test_no_firm_stands_on_both_sides_and_few_of_a_class_give_fewer_folds(bad_firms, count):
    groups = np.random.default_rng(bad_firms).permutation(np.repeat(np.arange(40), 3))
    good = groups >= bad_firms
    folds = make_folds(good, groups, 5, 0)
    assert len(folds) == count
    assert np.all(sum(fold.test for fold in folds) == bool(count))
    for train, test in folds:
        assert not set(groups[train]) & set(groups[test])
        assert set(good[train]) == set(good[test]) == {True, False}


def test_the_latest_quarter_is_held_out_less_undated_and_repeated_rows():
    x, good, dates = np.arange(1.0, 81).reshape(40, 2), np.arange(40) % 2 == 0, years(np.arange(40) // 10)
    x[39], dates[38] = x[0], np.datetime64("NaT", "D")
    train, test = split_in_time(x, good, dates)
    assert (np.flatnonzero(train).tolist(), np.flatnonzero(test).tolist()) == ([*range(30)], [*range(30, 38)])
    assert split_in_time(x, good, years([0] * 40)) is split_in_time(x, np.arange(40) < 30, dates) is None


@pytest.mark.parametrize(("sign", "expected"), [(1, Shape.GOOD_INSIDE), (-1, Shape.BAD_INSIDE)])
def test_auto_finds_which_class_is_inside(sign, expected):
    random = np.random.default_rng(0)
    x = random.normal(size=(300, 3))
    good = sign * (x[:, 0] ** 2 + x[:, 1] ** 2 + random.normal(0, 0.5, 300) - 1.4) < 0
    assert chosen(x, good, classifier="ellipsoidal").shape == expected


def test_auto_finds_a_saddle():
    x = np.random.default_rng(1).normal(size=(300, 3))
    assert chosen(x, x[:, 0] * x[:, 1] > 0, shapes="free").shape == Shape.QUADRATIC


def test_a_model_is_fitted_without_a_file():
    x, good = firms(0, rows=150)
    sample = sample_of(x, good)
    model = fit_model(sample, Settings(max_variables=2)).model
    assert len(model.variables) == 2
    assert roc_auc_score(good, model.scores(sample.ratios)) > 0.7


def test_ratings_dealt_to_firms_at_random_validate_at_a_half_with_no_options(solve):
    random = np.random.default_rng(2)
    firm = np.repeat(np.arange(150), 4)
    table = pd.DataFrame(random.normal(size=(150, 4))[firm] + random.normal(0, 0.05, (600, 4))).add_prefix(
        "ratio "
    )
    table["Company"] = [f"Company {number}" for number in firm]
    table["Year"] = 2020 + np.arange(600) % 4
    deals = [table.assign(Rating=random.choice(["A", "BBB", "BB", "B"], 150)[firm]) for _ in range(3)]
    runs = [solve(each).facts for each in deals]  # one deal's AUC has an SD of 0.06, so their mean has 0.036
    assert np.mean([run["auc_validation"] for run in runs]) == pytest.approx(0.5, abs=0.09)
    assert np.mean([each["auc"] for run in runs for each in run["challengers"]]) == pytest.approx(
        0.5, abs=0.09
    )
    assert np.mean([run["auc_out_of_time"] for run in runs]) == pytest.approx(0.5, abs=0.09)
    assert sum("coin toss" in " ".join(run["warnings"]) for run in runs) >= 2
    unnamed = deals[0].drop(columns="Company")
    by_run, by_row = (
        solve(each, "--classifier", "linear").facts["challengers"][-1]["auc"]
        for each in (unnamed, unnamed.sample(frac=1, random_state=0))
    )
    assert by_run < 0.62
    assert by_row > 0.8  # shuffled and unnamed, nothing shows which rows are one firm's


@pytest.mark.parametrize("folds", [2, 3, 6])
def test_held_out_rows_have_no_say_in_anything_that_scores_them(monkeypatch, folds):
    x, good = firms(1, rows=120)
    sample, dates = sample_of(x, good), years(np.arange(120) % 4)
    settings = Settings(folds=folds, max_variables=2, classifier="ellipsoidal", inside="good", jobs=1)
    splits, seen = make_folds(good, sample.groups, folds, 0), []

    def spy(sample, split, inner, settings, with_sizes):
        seen.append({candidate: aucs.tolist() for candidate, aucs in inner.merits.items()})
        return holdout.hold_out(sample, split, inner, settings, with_sizes)

    # Rows in the first fold and the last year are held out twice. Their values change; the splits do not.
    twice = splits[0].test & (dates == dates.max())
    changed = replace(sample, values=sample.values * np.where(twice, -50, 1)[:, None])
    monkeypatch.setattr(nested, "hold_out", spy)
    runs = [validate(each, dates, settings) for each in (sample, changed)]
    first, second = seen[: len(seen) // 2], seen[len(seen) // 2 :]
    assert first[0] == second[0] != first[1] != second[1]
    assert first[folds:] == second[folds:] != []
    for before, after in (
        [run.folds.holdouts[0] for run in runs],
        [run.out_of_time.test.holdouts[0] for run in runs],
    ):
        assert to_json(before.model) == to_json(after.model)
        same = ~twice[before.rows]
        assert all(np.allclose(before.rivals[name][same], after.rivals[name][same]) for name in before.rivals)


def test_figures_are_means_over_folds_and_a_lead_is_paired():
    x, good = firms(2, rows=200)
    test = validate(sample_of(x, good), None, Settings(q=-0.05, classifier="quadratic")).folds

    def mean_auc(scores):
        return np.mean([roc_auc_score(good[fold.rows], scores(fold)) for fold in test.holdouts])

    assert test.auc.value == pytest.approx(mean_auc(lambda fold: fold.scores))
    assert test.auc.value == pytest.approx(np.mean([fold.auc_by_size[4] for fold in test.holdouts]))
    assert [each.name for each in test.challengers] == [
        "Logistic regression",
        "Linear bAUC",
        "Gradient boosting",
    ]
    for name, auc, lead in test.challengers:
        assert auc.value == pytest.approx(mean_auc(lambda fold, name=name: fold.rivals[name]))
        assert lead.low < lead.value == pytest.approx(auc.value - test.auc.value)
        assert lead.high - lead.low < np.hypot(auc.high - auc.low, test.auc.high - test.auc.low)


def test_a_link_that_reverses_over_time_fails_the_out_of_time_test():
    x, year = np.random.default_rng(3).normal(size=(400, 2)), np.arange(400) % 4
    good = (x[:, 0] > 0) != (year == 3)
    validation = validate(sample_of(x, good), years(year), Settings(classifier="linear", q=-0.1))
    assert validation.out_of_time.test.auc.high < 0.1 < 0.65 < validation.folds.auc.value
    assert str(validation.out_of_time.start) == "2023-01-01"


@pytest.mark.parametrize("scaling", ["ranks", "asinh"])
def test_the_final_model_has_the_scaling_that_won(monkeypatch, scaling):
    x, good = firms(0, rows=200)
    sample, settings = sample_of(np.exp(x), good), Settings(inside="good")
    winner = next(option for option in allowed(settings) if option.scaling == scaling)
    monkeypatch.setattr(
        "ratingopt.training.tuning.compare", lambda *_: [Comparison({winner: np.ones(5)}, {})]
    )
    chosen = fit_model(sample, settings)
    given = fit_model(sample, Settings(inside="good", q=winner.q, scaling=scaling))
    other = fit_model(sample, Settings(inside="good", q=winner.q, scaling="yeo-johnson"))
    assert chosen.candidate == winner
    assert chosen.model.score.scalings == given.model.score.scalings != other.model.score.scalings
    assert chosen.result.objective == given.result.objective
