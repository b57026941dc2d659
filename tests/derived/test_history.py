import numpy as np
import pandas as pd
import pytest

from ratingopt.cli.main import main
from ratingopt.dataset.history import Past
from ratingopt.errors import InputError
from ratingopt.model.saved import load_model

MARGIN = "Margin=[EBITDA]/[Sales]"


def test_moments_agree_with_each_rows_own_window():
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"firm": random.integers(-1, 6, 150), "year": random.integers(2010, 2022, 150)})
    rows["value"] = np.where(random.random(150) < 0.2, np.nan, random.normal(size=150))
    past = Past(rows.firm.to_numpy(), rows.year.to_numpy().astype(str).astype("datetime64[D]"), 3)
    mean, deviation, _ = past.moments(rows.value.to_numpy())
    for index, firm, year, _ in rows.itertuples():
        window = (
            rows[(rows.firm == firm) & rows.year.between(year - 2, year)] if firm >= 0 else rows.loc[[index]]
        )
        figures = window.groupby("year").value.mean()
        assert [mean[index], deviation[index]] == pytest.approx([figures.mean(), figures.std()], nan_ok=True)
        assert past.short[index] == (window.year.min() > year - 2)


def test_a_wandering_year_end_does_not_change_the_window():
    dates = np.array(["2020-01-03", "2020-12-28", "2022-01-02", "2022-12-27"], "datetime64[D]")
    past = Past(np.zeros(4, np.int64), dates, 3)
    assert past.moments(np.array([100.0, 1, 2, 3]))[0][-1] == 2
    assert past.short.tolist() == [True, True, False, False]


def test_histories_take_their_ratios_direction_and_negatives(read, statements):
    statements.loc[0, "Equity"] = -1.0
    settings = {"derive": ("Gearing=[Total debt]/abs([Equity])*[Equity]/abs([Equity])",), "history": 3}
    dataset = read(statements, **settings, decreasing=("Gearing",), negative_worst=("Gearing",))
    assert {"Gearing 3y average", "Gearing 3y volatility"} <= set(dataset.constraints.decreasing)
    assert dataset.ratios["Gearing 3y average"][0] == dataset.derivation.histories["Gearing 3y average"].high


@pytest.mark.parametrize(
    ("dropped", "settings", "words"),
    [
        (["Year"], {}, "firm and date. Give --date"),
        ([], {"history": 1}, "no row has an earlier date"),
        ([], {"missing": "free"}, "needs --missing cautious"),
        ([], {"require": ("Firm 3y average",)}, "There is no 'Firm 3y average'"),
    ],
)
def test_a_history_that_cannot_be_made_is_refused(read, statements, dropped, settings, words):
    with pytest.raises(InputError, match=words):
        read(statements.drop(columns=dropped), **{"history": 3} | settings)


def test_a_model_with_history(solve, quick, statements, tmp_path, capsys):
    options = "--derive", MARGIN, "--history", 3, "--require", "Margin 3y volatility", "-S", 4, "--folds", 3
    run = solve(statements, *quick, *options, "--derive", "Gearing=[Total debt]/[Total assets]")
    assert run.status == 0, run.err
    facts = run.facts
    assert 0.5 < facts["auc_one_row"] < facts["auc_validation"]
    model = load_model(quick[-1])
    scores, early = model.scores(statements), (statements.Year <= 2020).to_numpy()
    assert model.scores(statements[early]).tolist() == scores[early].tolist()
    assert model.scores(statements[::-1]).tolist() == scores[::-1].tolist()

    # The last year, alone or after an equal one, is no better than after two equal ones or than is typical.
    last = statements[statements.Year == 2022]
    steady = [pd.concat([last.assign(Year=2022 - lag) for lag in range(count)]) for count in (1, 2, 3)]
    one, two, three = (model.scores(each)[: len(last)] for each in steady)
    assert (one < three).all() and (two < three).all()
    volatility = model.variables.index("Margin 3y volatility")
    assert model.contributions(last)[:, volatility].max() <= 1e-12
    with pytest.warns(UserWarning, match="no row has a history"):
        assert model.scores(last.drop(columns="Year")).tolist() == one.tolist()

    output = tmp_path / "scores.csv"
    assert main(["score", str(quick[-1]), str(tmp_path / "firms.csv"), "-o", str(output)]) == 0
    scored = pd.read_csv(output)
    assert scored.score.to_numpy() == pytest.approx(scores)
    assert scored["Short history"].notna().tolist() == (statements.Year < 2020).tolist()
    assert "A short history" in capsys.readouterr().err
