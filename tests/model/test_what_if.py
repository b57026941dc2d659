import numpy as np
import pandas as pd
import pytest

from ratingopt import BAUCClassifier, load_model, what_if
from ratingopt.errors import InputError
from tests.processes import ROOT


@pytest.fixture(scope="module")
def firms():
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "Margin": random.normal(0.05, 0.1, 600),
            "Assets": random.lognormal(12, 1, 600),
            "Gearing": random.lognormal(0, 0.7, 600) * np.where(random.random(600) < 0.1, -1, 1),
            "Late payments": random.poisson(1, 600),
            "Sector": random.choice(["Retail", "Power"], 600),
        }
    )
    risk = table.Gearing.where(table.Gearing > 0, 4) + table["Late payments"] + (table.Sector == "Retail")
    good = 12 * table.Margin + np.log(table.Assets) - risk + random.logistic(size=600) > 8
    return table.assign(Margin=table.Margin.mask(table.index % 20 == 0)), good


def fitted(firms, **options):
    return BAUCClassifier(q=-0.02, method="local", negative_worst="Gearing", **options).fit(*firms).model_


@pytest.fixture(scope="module", params=["linear", "quadratic"])
def model(firms, request):
    return fitted(firms, classifier=request.param)


def test_distances_reach_the_cutoffs(model, firms):
    advice, scores = what_if(model, firms[0], search=False), model.scores(firms[0])
    for index in range(0, 600, 13):
        above = [each - scores[index] for each in model.scale.cutoffs if each > scores[index]]
        below = [scores[index] - each for each in model.scale.cutoffs if each <= scores[index]]
        found = advice.to_upgrade[index], advice.to_downgrade[index]
        np.testing.assert_allclose(found, [min(each, default=np.nan) for each in (above, below)])
    assert not any(advice.moves)


def test_the_changed_row_gets_the_promised_grade_by_moves_that_a_firm_could_make(model, firms):
    table = firms[0].astype({"Late payments": float})
    advice, changed = what_if(model, table), table.copy()
    for row, moves in enumerate(advice.moves):
        assert len(moves) <= 3
        for name, now, needed in moves:
            assert now == table.loc[row, name]
            assert table[name].min() <= needed <= table[name].max()
            assert needed % 1 == 0 or name != "Late payments"
            assert needed >= 0 or name != "Gearing"
            changed.loc[row, name] = float(f"{needed:.15g}")
    moved = np.array([bool(each) for each in advice.moves])
    assert moved.sum() > 0.95 * (advice.to_upgrade > 0).sum()
    assert np.where(moved, model.grades(changed), "").tolist() == advice.grades
    before, after = (model.scale.indices(model.scores(each)) for each in (table, changed))
    assert (after < before).tolist() == moved.tolist()


def test_a_smaller_move_of_a_ratio_is_not_enough(model, firms):
    table = firms[0][firms[0].Margin.between(-0.1, 0.2)].reset_index(drop=True)
    advice = what_if(model, table, fixed=["assets", "Gearing", "Late payments"])
    assert {move.name for moves in advice.moves for move in moves} == {"Margin"}
    moved = (advice.changed.Margin != table.Margin).to_numpy()
    nearly = table.assign(Margin=advice.changed.Margin - 2e-4)
    assert (np.array(model.grades(nearly)) == model.grades(table))[moved].all()
    best = model.scores(table.assign(Margin=firms[0].Margin.quantile(0.98)))
    assert moved[best > model.scores(table) + advice.to_upgrade].all()


def test_inputs_fixed_in_the_fit_stay_and_an_unknown_one_is_named(firms):
    model = fitted(firms, classifier="linear", fixed=["Assets", "Margin"])
    assert {move.name for moves in what_if(model, firms[0]).moves for move in moves} == {
        "Gearing",
        "Late payments",
    }
    with pytest.raises(InputError, match="nearest is 'Gearing'"):
        what_if(model, firms[0], fixed="Gearng")


def test_a_model_of_format_1_gives_distances_and_says_why_no_more():
    model = load_model(ROOT / "tests/fixtures/model_v1.json")
    advice = what_if(model, pd.DataFrame({name: [np.nan] for name in model.variables}))
    assert "format 1" in advice.note and advice.moves == [()]
    assert np.nanmax([advice.to_upgrade, advice.to_downgrade]) > 0
