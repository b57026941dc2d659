import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import sklearn
from scipy.optimize import minimize_scalar
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import check_estimator

import ratingopt
from ratingopt import BAUCClassifier, bauc_score, bauc_scorer, load_model
from tests.report.reading import words
from tests.training.test_constraints import firms

ROOT = Path(__file__).parents[1]
QUICK = {"classifier": "quadratic", "q": -0.02, "polish": False}
TABLE = firms()
X, SOUND, FIRM = TABLE.drop(columns="Rating"), TABLE.Rating.str.match("A|BBB"), np.arange(240) // 2


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_scikit_learns_checks_pass():
    check_estimator(BAUCClassifier())


def test_it_fits_the_model_that_the_command_line_does(solve):
    table = TABLE.fillna({"d": -9}).assign(Firm=[f"Firm {each}" for each in FIRM], w=[0.5, 1, 1.5] * 80)
    options = "-S 4 --increasing b --one-of b c --require e --blank -9 --weight w --pairs grades --folds 0"
    saved = load_model(solve(table, *options.split()).facts["report"])
    estimator = BAUCClassifier(4, increasing="b", one_of=[["b", 2]], require=["e"], blank=-9)
    estimator.fit(table[X.columns], SOUND, table.w, groups=table.Firm, grades=table.Rating)
    assert (estimator.variables_, estimator.model_.q) == (list(saved.variables), saved.q)
    assert np.ptp(estimator.decision_function(table[X.columns]) - saved.scores(table)) < 1e-9


@pytest.mark.parametrize("good", [None, "sound", "weak"])
def test_a_higher_decision_means_the_second_class_whichever_is_good(good):
    y = np.where(SOUND, "sound", "weak")
    estimator = BAUCClassifier(good=good, **QUICK).fit(X, y)
    decisions, chances = estimator.decision_function(X), estimator.predict_proba(X)[:, 1]
    assert roc_auc_score(y == "weak", decisions) > 0.9
    assert ((estimator.predict(X) == "weak") == (decisions > 0)).all()
    assert ((chances > 0.5) == (decisions > 0)).all()
    assert chances.mean() == pytest.approx(np.mean(y == "weak"), abs=0.01)
    assert (roc_auc_score(SOUND, estimator.model_.scores(X)) > 0.9) == (good == "sound")


def test_a_rare_class_that_never_reaches_even_odds_is_never_predicted():
    random = np.random.default_rng(0)
    x = random.normal(size=(600, 2))
    y = random.random(600) < 0.04 * np.exp(0.3 * x[:, 0])
    estimator = BAUCClassifier(classifier="linear", q=-0.02, accept_units=True).fit(x, y)
    assert not estimator.predict(x * 100).any()
    assert estimator.predict_proba(x * 100)[:, 1].max() < 0.5


def test_any_dtypes_give_the_model_of_plain_ones():
    plain = BAUCClassifier(**QUICK).fit(X, SOUND).decision_function(X)
    typed = X.convert_dtypes().astype({"Sector": "category"}).set_axis(X.index[::-1])
    typed["d"] = X.d.astype(object).fillna("n.a.").to_numpy()
    estimator = pickle.loads(pickle.dumps(BAUCClassifier(**QUICK).fit(typed, SOUND.to_numpy())))
    for frame in (typed, X):
        np.testing.assert_array_equal(estimator.decision_function(frame), plain)
    with pytest.warns(UserWarning, match="has not seen, such as 'Mining'"):
        estimator.predict(X.assign(Sector="Mining"))
    with pytest.warns(UserWarning, match="Not a number, such as 'inf'"):
        np.testing.assert_array_equal(estimator.decision_function(X.fillna(np.inf)), plain)


def test_it_works_in_a_pipeline_under_a_search_with_groups_routed_to_it():
    with sklearn.config_context(enable_metadata_routing=True):
        steps = make_pipeline(FunctionTransformer(), BAUCClassifier(**QUICK).set_fit_request(groups=True))
        grid = {"baucclassifier__max_variables": [1, 4]}
        search = GridSearchCV(steps, grid, scoring=bauc_scorer, cv=GroupKFold(2), error_score="raise")
        search.fit(X, SOUND, groups=FIRM)
    assert search.best_params_ == {"baucclassifier__max_variables": 4}
    assert search.score(X, SOUND) == bauc_score(SOUND, search.decision_function(X))


def test_the_report_is_of_the_fitted_model_and_the_estimator_keeps_no_firm(tmp_path):
    names = [f"Borrower {each}" for each in FIRM]
    estimator = BAUCClassifier(3, decreasing="a", **QUICK).fit(X, SOUND, groups=names)
    assert b"Borrower" not in pickle.dumps(estimator)
    estimator.write_report(tmp_path / "report.xlsx", X, SOUND, groups=names, folds=2)
    np.testing.assert_array_equal(load_model(tmp_path / "report.xlsx").scores(X), estimator.model_.scores(X))
    assert "120, named by Firm" in words(tmp_path / "report.xlsx", "Summary")
    with pytest.raises(ValueError, match="the same X"):
        estimator.write_report(tmp_path / "report.xlsx", X, SOUND)


@pytest.mark.parametrize(
    ("parameters", "arguments", "message"),
    [
        ({"increasing": "a", "decreasing": [0]}, {}, "'a' cannot be both increasing and decreasing"),
        ({"require": ["a", "b"], "max_variables": 1}, {}, "require names 2 columns, but max_variables is 1"),
        ({"one_of": [["a", "Sektor"]]}, {}, "one_of 'Sektor'.*'Sector'"),
        ({"require": [6]}, {}, "position 6"),
        ({"good": "yes"}, {}, "not in y"),
        ({"q": 0.1}, {}, "q must be zero or negative"),
        ({"q": "small"}, {}, "q must be a number"),
        ({"max_variables": 2.5}, {}, "max_variables must be a whole number"),
        ({}, {"sample_weight": -np.ones(240)}, "zero or more"),
        ({}, {"grades": SOUND * 1}, "Lower numbers are better"),
        ({}, {"groups": [1, 2]}, "inconsistent"),
    ],
)
def test_a_mistake_is_a_value_error_in_pythons_words(parameters, arguments, message):
    with pytest.raises(ValueError, match=message):
        BAUCClassifier(**parameters).fit(X, SOUND, **arguments)


def test_a_number_that_could_be_a_name_or_a_position_is_refused():
    numbers = X.select_dtypes("number")
    count = numbers.shape[1]
    with pytest.raises(ValueError, match="a name or a position"):
        BAUCClassifier(require=1, **QUICK).fit(numbers.set_axis(range(1, count + 1), axis=1), SOUND)
    assert BAUCClassifier(1, require=0, **QUICK).fit(
        numbers.set_axis(range(count), axis=1), SOUND
    ).variables_ == ["x0"]


def test_the_metric_is_that_of_explicit_pairs():
    random = np.random.default_rng(0)
    y, weights = random.choice(["no", "yes"], 80), random.integers(0, 4, 80)
    scores, yes = random.normal(size=80) + 2 * (y == "yes"), y == "yes"
    gaps, counts = np.subtract.outer(scores[yes], scores[~yes]), np.outer(weights[yes], weights[~yes])
    least = minimize_scalar(lambda a: np.average((1 - a * gaps).clip(0), weights=counts), bounds=(0, 50))
    assert bauc_score(y, scores, sample_weight=weights) == pytest.approx(1 - least.fun, abs=1e-6)
    with pytest.raises(ValueError, match="two classes"):
        bauc_score(np.ones(80), scores)


def test_every_export_exists_and_none_loads_before_it_is_used():
    assert all(callable(getattr(ratingopt, name)) for name in ratingopt.__all__)
    code = (
        "import sys, ratingopt.cli.main; sys.exit(any(name in sys.modules for name in ('numpy', 'sklearn')))"
    )
    subprocess.run([sys.executable, "-c", code], check=True, cwd=ROOT)
