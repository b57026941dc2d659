"""From a table to a model, under what the analyst knows. The solvers' side is tested in tests/optimize."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from ratingopt.settings import Settings
from ratingopt.tables.reader import read_dataset
from ratingopt.training.pipeline import fit, fit_model
from ratingopt.training.sample import Sample
from ratingopt.validation.backtests import Tally
from ratingopt.validation.metrics import auc_with_interval, curves, grade_auc, measures

GRADES = np.array(["AA", "A", "BBB", "BB", "B"])
QUICK = {"classifier": "quadratic", "q": -0.02, "polish": False, "folds": 0}


def firms(seed=0, rows=240):
    """Quality peaks in a, rises with b and its near-copy c, falls with a blank d, and varies by sector."""
    random = np.random.default_rng(seed)
    a, b, d, e = random.normal(size=(4, rows))
    blank = random.random(rows) < 0.2
    sector = random.choice(
        ["Power", "Retail", "Steel", "Tea", "Toys", "Wool"], rows, p=[0.31] * 3 + [0.07 / 3] * 3
    )
    quality = b - a**2 + 0.5 * a * b - 2 * blank + 1.5 * (sector == "Power") + random.normal(0, 0.5, rows)
    table = {"a": a, "b": b, "c": b + random.normal(0, 0.4, rows), "d": np.where(blank, np.nan, d), "e": e}
    return pd.DataFrame(table).assign(Sector=sector, Rating=GRADES[pd.qcut(-quality, 5, labels=False)])


@pytest.fixture
def run(tmp_path):
    def fitted(table, **options):
        table.to_csv(tmp_path / "firms.csv", index=False)
        settings = Settings(**QUICK | options)
        return fit(read_dataset(tmp_path / "firms.csv", settings), settings)

    return fitted


def models_of(fitted):
    return [fitted.model, *(fold.model for fold in fitted.validation.folds.holdouts)]


@pytest.mark.parametrize("scaling", ["robust", "yeo-johnson", "none"])
@pytest.mark.parametrize("options", [{}, {"classifier": "ellipsoidal", "inside": "good", "method": "exact"}])
def test_a_directed_variable_never_moves_a_score_the_wrong_way(run, scaling, options):
    random, table = np.random.default_rng(1), firms()
    rules = {"increasing": ("b",), "decreasing": ("a",), "require": ("a", "b"), "max_variables": 3}
    fitted = run(table, scaling=scaling, folds=2, **rules, **options)
    wild = firms(2, 2000)
    wild[list("abcde")] *= 10 ** random.uniform(-1, 6, (2000, 5)) ** random.integers(2, size=(2000, 5))
    steps = 10 ** random.uniform(-3, 7, 2000)
    for model in models_of(fitted):
        for name, sign in (("a", -1), ("b", 1)):
            rises = sign * (model.scores(wild.assign(**{name: wild[name] + steps})) - model.scores(wild))
            assert rises.min() >= -1e-12
        assert rises.max() > 0.1
    free = run(table, scaling=scaling, max_variables=3).model
    assert (free.scores(table.assign(a=table.a + 0.1)) > free.scores(table)).any()


def test_required_columns_and_groups_hold_in_every_fold(run):
    fitted = run(firms(), require=("e", "Sector"), one_of=(("a", "b", "c"),), max_variables=5, folds=3)
    for model in models_of(fitted):
        assert {"e", "Sector"} <= set(model.variables)
        assert len({"a", "b", "c"} & set(model.variables)) == 1
    assert min(fitted.validation.folds.holdouts[0].auc_by_size) == 2


@pytest.mark.parametrize("pairs", ["cutoff", "grades"])
def test_the_objective_is_that_of_explicit_weighted_pairs_of_the_models_scores(run, pairs):
    table = firms().assign(w=np.random.default_rng(0).lognormal(size=240))
    fitted = run(table, weight="w", pairs=pairs)
    levels = table.Rating.map({grade: index for index, grade in enumerate(GRADES)}).to_numpy()
    levels, scores = levels if pairs == "grades" else levels > 2, fitted.model.scores(table)
    assert {"d", "Sector"} < set(fitted.model.variables)
    margins = 1 + 0.02 * fitted.final.result.coefficients.norm - np.subtract.outer(scores, scores)
    counts = np.less.outer(levels, levels) * np.outer(table.w, table.w)
    assert fitted.final.result.objective == pytest.approx(
        np.average(margins.clip(0), weights=counts), abs=1e-10
    )


def test_exact_matches_enumeration_when_a_column_counts_once_with_its_flags(run):
    table, columns = firms(), ["a", "b", "d", "Sector"]
    each = [run(table[[*pair, "Rating"]]).final.result.objective for pair in combinations(columns, 2)]
    result = run(table[[*columns, "Rating"]], max_variables=2, method="exact").final.result
    assert result.status == "optimal"
    assert result.objective == pytest.approx(min(each), rel=2e-3)


def test_with_free_blanks_a_common_one_has_an_effect_and_a_rare_one_is_the_median(run):
    table = firms()
    table.loc[table.index[table.Rating == "B"][:9], "b"] = np.nan
    model = run(table, missing="free").model
    for name, has_effect in (("d", True), ("b", False)):
        blank, median = (
            model.scores(table.assign(**{name: each})) for each in (np.nan, table[name].median())
        )
        assert (blank < median - 0.1).all() if has_effect else np.allclose(blank, median)


def test_with_free_blanks_rare_levels_share_an_effect_and_an_unseen_one_is_the_average(run):
    table = firms()
    table.loc[table.index[table.Rating == "B"][:6], "Sector"] = ["Gold", "Salt"] * 3
    model = run(table, missing="free").model
    means = {
        name: model.scores(table.assign(Sector=name)).mean() for name in [*table.Sector.unique(), "New", ""]
    }
    assert means["Gold"] == means["Salt"] != means["New"]
    assert means["Power"] > means["Retail"] + 0.1
    assert means["New"] == means[""] == pytest.approx(model.scores(table).mean())


@pytest.mark.parametrize("options", [{}, {"target": "Failed", "good": "0"}])
def test_a_weight_counts_as_so_many_copies_in_any_unit(run, options):
    table = firms()[["a", "b", "e", "Rating"]]
    if options:
        table = table.assign(Failed=table.Rating.isin(["B", "BB"]) * 1).drop(columns="Rating")
    copies = np.random.default_rng(0).integers(0, 3, 240) * np.where(table.a > 0, 3, 1)
    weighted = run(table.assign(w=1e6 * copies), weight="w", **options)
    repeated, plain = run(table.loc[table.index.repeat(copies)], **options), run(table, **options)
    np.testing.assert_allclose(weighted.scores, repeated.model.scores(table), atol=1e-4)
    assert not np.allclose(weighted.scores, plain.scores, atol=0.05)
    assert weighted.measures == pytest.approx(repeated.measures, abs=1e-4)
    if options:
        chances = weighted.model.scale.probabilities(weighted.scores)
        bad_share = np.average(table.Failed, weights=copies)
        assert np.average(chances, weights=copies) == pytest.approx(bad_share, abs=0.005)
    else:
        assert np.mean(np.array(weighted.model.grades(table)) == repeated.model.grades(table)) > 0.97


def test_the_order_of_rows_does_not_change_the_model():
    table = firms().fillna(0)
    samples = [
        Sample.of(each[list("abcde")], each.Rating.isin(GRADES[:3]).to_numpy())
        for each in (table, table[::-1])
    ]
    first, second = (fit_model(sample, Settings(max_variables=2)).model for sample in samples)
    assert (first.q, first.shape, first.b.tolist()) == (second.q, second.shape, second.b.tolist())


def test_weighted_figures_are_those_of_repeated_rows():
    random = np.random.default_rng(0)
    good, copies = random.random(200) < 0.6, random.integers(1, 5, 200)
    scores, rows = np.round(random.normal(size=200) + 2 * good, 1), np.arange(200).repeat(copies)
    weights = copies / 7
    assert measures(good, scores, weights).auc == pytest.approx(
        roc_auc_score(good, scores, sample_weight=copies)
    )
    assert measures(good, scores, weights) == pytest.approx(measures(good[rows], scores[rows]))
    np.testing.assert_allclose(curves(good, scores, weights), curves(good[rows], scores[rows]), atol=1e-9)
    interval = auc_with_interval(good, scores, np.arange(200), 0, weights)
    np.testing.assert_allclose(interval, auc_with_interval(good[rows], scores[rows], rows, 0), atol=0.01)
    grades, chances = (scores < 1) * 1, random.random(200)
    tally, copied = (
        Tally.of(grades, good, chances, 2, weights),
        Tally.of(grades[rows], good[rows], chances[rows], 2),
    )
    np.testing.assert_allclose(tally[2:5], copied[2:5])
    assert (tally.effective < tally.rows).all()


def test_the_auc_over_grades_is_that_of_explicit_pairs():
    random = np.random.default_rng(0)
    levels, weights = random.choice([0, 3, 4, 9], 80), random.random(80)
    scores = np.round(random.normal(size=80) - levels / 4)
    wins = (1 + np.sign(np.subtract.outer(scores, scores))) / 2
    counts = np.less.outer(levels, levels) * np.outer(weights, weights)
    assert grade_auc(levels, scores, weights) == pytest.approx(np.average(wins, weights=counts))
