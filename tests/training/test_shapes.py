"""What the default model may and may not do, whatever firm it is given."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from ratingopt import BAUCClassifier
from ratingopt.cli.main import main
from ratingopt.errors import InputError
from ratingopt.model.saved import load_model, to_json
from ratingopt.report.fit.facts import digest, facts
from ratingopt.settings import Settings
from ratingopt.synthetic import synthetic_ratings
from ratingopt.tables.reader import read_dataset
from ratingopt.training.pipeline import fit, fit_model
from ratingopt.training.sample import Sample
from tests.report.reading import sheet, words

GRADES = np.array(["AA", "A", "BBB", "BB", "B"])


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    def fitted(table, **options):
        path = tmp_path_factory.mktemp("shapes") / "firms.csv"
        table.to_csv(path, index=False)
        settings = Settings(**{"method": "local", "folds": 0} | options)
        return fit(read_dataset(path, settings), settings)

    return fitted


@pytest.fixture(scope="module")
def sample():
    return synthetic_ratings(firms=150, years=3, seed=3)


def rated(table, quality):
    return pd.DataFrame(table).assign(Rating=GRADES[pd.qcut(-quality, 5, labels=False)])


def wild_firms(table, random, rows=1500):
    """Each cell from another firm, some of them blown up, negated or blank."""
    firms = table.apply(lambda column: random.choice(column.to_numpy(), rows))
    numbers = table.select_dtypes("float").columns
    firms[numbers] *= random.choice([1, 1, 1, 1, -1, 1e-3, 1e4, np.nan], (rows, len(numbers)))
    return firms


@pytest.mark.parametrize(
    "options",
    [
        {"folds": 2},
        {"shapes": "turning", "require": ("Sector",)},
        {"shapes": "monotone", "classifier": "quadratic", "max_variables": 5, "method": "ha"},
        {"shapes": "monotone", "scaling": "yeo-johnson", "max_variables": 3, "method": "exact"},
        {"classifier": "ellipsoidal", "q": -0.05, "max_variables": 5},
    ],
)
def test_a_better_input_never_lowers_a_score_and_a_blank_never_beats_the_median(run, sample, options):
    fitted, random = run(sample, **options), np.random.default_rng(0)
    firms = wild_firms(sample.drop(columns=["Firm", "Year", "Rating"]), random)
    signs = {"increasing": 1, "decreasing": -1}
    for name, direction in facts(fitted)["directions"].items():
        if direction in signs and not fitted.settings.free_shapes:
            scaling = fitted.model.score.scalings[fitted.model.variables.index(name)]
            raised = firms[name] + firms[name].abs() * 10 ** random.uniform(-3, 2, len(firms))
            on_curve = (firms[name] > 0) | (scaling.negative is None and scaling.zero is None)
            rises = fitted.model.scores(firms.assign(**{name: raised})) - fitted.model.scores(firms)
            assert (signs[direction] * rises[on_curve]).min() >= -1e-9, name
    folds = fitted.validation.folds.holdouts if fitted.validation else []
    for model in (fitted.model, *(fold.model for fold in folds)):
        for name, median, text in zip(model.variables, model.score.fills, model.score.is_text, strict=True):
            levels = [model.scores(firms.assign(Sector=each)) for each in sample.Sector.unique()] * bool(text)
            usual = np.max(levels, axis=0) if text else model.scores(firms.assign(**{name: median}))
            assert (model.scores(firms.assign(**{name: np.nan})) <= usual + 1e-9).all(), name
        assert (model.score.worst_scores(firms) <= model.scores(firms)).all()
        assert model.contributions(firms)[model.score.blank(firms)].max() <= 1e-9


def test_a_blank_costs_even_where_the_firms_with_one_did_well(run):
    random = np.random.default_rng(0)
    a, b, c, noise = random.normal(size=(4, 500))
    quality = a + b + c + noise / 2
    table = rated({"a": np.where(quality > 1.5, np.nan, a), "b": b, "c": c}, quality)
    cautious, free = (run(table, missing=missing).model for missing in ("cautious", "free"))
    assert cautious.score.blank_effects[0] <= 0 < free.score.blank_effects[0]
    # No training row lacks b.
    assert cautious.scores(table.assign(b=np.nan)) == pytest.approx(cautious.scores(table.assign(b=-1e9)))
    firms = pd.DataFrame({"a": np.nan, "b": [np.nan, np.nan, 1], "c": [np.nan, 1, 1]})
    assert [bool(grade) for grade in cautious.grades(firms)] == [False, False, True]
    assert cautious.score.worst_scores(firms[2:]) <= cautious.scores(firms[2:].assign(a=-1e9))


def test_the_firm_that_is_best_at_everything_gets_a_top_grade_and_no_firm_gets_d(run, sample):
    sample = sample.replace({"Rating": dict.fromkeys(["B-", "CCC+", "CCC"], "D")})
    fitted = run(sample, shapes="monotone")
    shares = {
        name: 0.95 if way == "increasing" else 0.05 for name, way in facts(fitted)["directions"].items()
    }
    best = {name: [sample[name][sample[name] > 0].quantile(share)] for name, share in shares.items()}
    assert fitted.model.grades(pd.DataFrame(best).assign(Sector="Energy"))[0] in ("AAA", "AA+")
    assert (sample.Rating == "D").sum() > 10
    assert "D" not in fitted.model.scale.names
    assert "Higher is better: Total assets" in digest(fitted)


def leverage(seed, rows=1500):
    """Debt over equity, which is negative for the worst firms, and net debt, which is for the best."""
    random = np.random.default_rng(seed)
    equity, net_debt = random.normal(0.4, 0.22, rows), random.normal(1, 1, rows)
    failed = random.random(rows) < expit(-1 - 6 * equity + 0.8 * net_debt)
    return pd.DataFrame({"Gearing": (1 - equity) / equity, "Net debt": net_debt, "Failed": failed * 1})


@pytest.mark.parametrize("options", [{}, {"decreasing": ("Gearing", "Net debt")}])
@pytest.mark.parametrize("seed", range(3))
def test_negative_equity_is_no_better_than_thin_equity_but_net_cash_is_good(run, seed, options):
    fitted = run(leverage(seed), target="Failed", good="0", **options)
    scores = fitted.model.scores(pd.DataFrame({"Gearing": [-10, 10, 1, 1], "Net debt": [1, 1, 1, -1]}))
    assert scores[0] <= scores[1] < scores[2] < scores[3]
    assert facts(fitted)["negative_worst"] == ["Gearing"]


def test_the_analyst_can_say_that_negatives_are_worst_where_the_table_has_none(run):
    model = run(
        leverage(0).query("Gearing > 0"), target="Failed", good="0", negative_worst=("Gearing",)
    ).model
    negative, thin = model.scores(pd.DataFrame({"Gearing": [-10, 1e9], "Net debt": 1}))
    assert negative <= thin


def test_a_common_zero_has_its_own_effect(run):
    random = np.random.default_rng(0)
    payout, pays = random.uniform(0.1, 1, 600), random.random(600) < 0.8
    fitted = run(
        rated({"Payout": payout * pays}, np.where(pays, -2 * payout, -3) + random.normal(0, 0.4, 600))
    )
    nothing, little, much = fitted.model.scores(pd.DataFrame({"Payout": [0, 0.1, 0.9]}))
    assert nothing < much < little


def test_a_turn_needs_clear_evidence_and_is_the_first_warning(run):
    random = np.random.default_rng(0)
    cash, profit, noise = random.normal(size=(3, 600))
    table = rated({"Cash": cash, "Profit": profit}, profit - cash**2 + noise / 2)
    found = facts(run(table))
    assert found["directions"] == {"Cash": "turning", "Profit": "increasing"}
    assert "Cash turns round" in found["warnings"][0] and "for a monotone model" in found["warnings"][0]
    assert not facts(run(table, shapes="monotone"))["turning"]
    assert facts(run(table, decreasing=("Cash",)))["directions"].get("Cash") != "turning"
    assert not facts(run(rated({"Cash": cash, "Profit": profit}, profit + cash + noise)))["turning"]


def test_variables_that_add_nothing_are_left_out_and_the_seed_changes_nothing():
    extra = 0
    for seed in range(4):
        random = np.random.default_rng(seed)
        x = pd.DataFrame(random.normal(size=(500, 20))).add_prefix("x")
        sample = Sample.of(x, (x.x0 + x.x1 - x.x2 + random.normal(size=500) > 0).to_numpy())
        first, second = (fit_model(sample, Settings(method="local", seed=each)).model for each in (0, 1))
        assert set(first.variables) >= {"x0", "x1", "x2"}
        assert first.grades(x) == second.grades(x)
        extra += len(first.variables) - 3
    assert extra <= 4


@pytest.mark.parametrize(
    ("fitted_as", "scored_as", "remedy"),
    [
        ("{:.2f}", "{:.2f}%", "Remove the signs"),
        ("{:.2f}%", "{:.2f}", "Add the percent signs"),
        ("{:.2f}", "{:.0f}000", "1,000 times smaller"),
        ("{:.2f}%", "{:.2f}%", None),
    ],
)
def test_score_stops_on_other_units_even_in_one_row(run, tmp_path, capsys, fitted_as, scored_as, remedy):
    random = np.random.default_rng(0)
    margin = random.normal(40, 10, 200)
    table = rated({"Margin": list(map(fitted_as.format, margin))}, margin + random.normal(0, 5, 200))
    (tmp_path / "model.json").write_text(to_json(run(table).model))
    (tmp_path / "new.csv").write_text(f"Firm,Margin\nOne,{scored_as.format(43.66)}\n")
    command = ["score", str(tmp_path / "model.json"), str(tmp_path / "new.csv")]
    assert main(command) == (2 if remedy else 0)
    assert (remedy or "") in capsys.readouterr().err
    assert main([*command, "--accept-units", "margin"]) == 0


def test_score_counts_the_rows_without_a_grade(run, sample, tmp_path, capsys):
    model = run(sample).model
    (tmp_path / "model.json").write_text(to_json(model))
    assert to_json(load_model(tmp_path / "model.json")) == to_json(model)
    new = sample.dropna()[:3].copy()
    new.loc[new.index[0], list(model.variables)] = new.loc[new.index[1], model.variables[0]] = np.nan
    new.to_csv(tmp_path / "new.csv", index=False)
    assert main(["score", str(tmp_path / "model.json"), str(tmp_path / "new.csv")]) == 0
    assert "No grade for 1 row" in capsys.readouterr().out
    rows = sheet(tmp_path / "new-scores.xlsx", "Scores")
    assert (rows.Grade.isna().tolist(), rows.score.isna().any()) == ([True, False, False], False)
    assert rows["Worst grade"].isna().tolist() == [False, False, True]


def test_a_template_lists_the_learnt_directions_without_stating_them(tmp_path):
    leverage(0).to_csv(tmp_path / "firms.csv", index=False)
    path, options = tmp_path / "run.xlsx", ["--target", "Failed", "--good", "0"]
    assert main(["template", str(path), "--from", str(tmp_path / "firms.csv"), *options]) == 0
    assert "decreasing; negatives are worst" in words(path, "Variables")
    assert set(sheet(path, "Variables").Direction.dropna()) == {"auto"}


def test_the_estimator_checks_units_and_never_turns_its_caution_round():
    table = leverage(0)
    x, failed = table.drop(columns="Failed"), table.Failed
    estimator = BAUCClassifier(good=0, method="local").fit(x, failed)
    with pytest.raises(InputError, match="accept_units"):
        estimator.predict(x * 1000)
    typical = x.median().to_frame().T
    assert estimator.decision_function(typical * [1, np.nan]) > estimator.decision_function(typical)
    unsure = BAUCClassifier(method="local").fit(x, failed)
    assert unsure.decision_function(typical * [1, np.nan]) == unsure.decision_function(typical)
