import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from ratingopt.errors import InputError
from ratingopt.model.saved import load_model, to_json

VERSION_1 = Path(__file__).parents[1] / "fixtures" / "model_v1.json"


def test_a_version_1_model_scores_as_worked_by_hand():
    # Debt 99 is clipped to 7, so x = 2. Debt 1 gives x = -2. A blank margin is 0.5.
    firms = pd.DataFrame({"Margin": [1.0, np.nan], "Sector": ["a", "b"], "Debt": [99.0, 1.0]})
    model = load_model(VERSION_1)
    np.testing.assert_allclose(model.scores(firms), [-2.0, 0.25])
    assert model.grades(firms) == ["G3", "G1"]  # a score on a cut-off takes the better grade
    np.testing.assert_allclose(model.scale.probabilities(model.scores(firms)), [0.5, 1 / (1 + np.exp(3))])


def test_a_version_1_models_codes_levels_and_blanks_score_as_worked_by_hand():
    # The code -9 is a blank Debt: x = -0.4, with an effect of -4. A margin of 3 is clipped to 1.
    sectors = ["ENERGY ", "real  estate", "n.a.", None, "Mining"]
    firms = pd.DataFrame({"Debt": -9, "Margin": 3, "Sector": sectors})
    added = load_model(VERSION_1).scores(firms) - (0.4 + 2 - 0.08 - 0.2 - 1 - 4)
    np.testing.assert_allclose(added, [0.75, -0.5, -0.25, -0.25, 0], atol=1e-12)


def test_saving_loses_nothing():
    def holds(new, old):
        if isinstance(old, dict):
            return all(holds(new[key], value) for key, value in old.items() if key != "version")
        return len(new) == len(old) and all(map(holds, new, old)) if isinstance(old, list) else new == old

    assert holds(json.loads(to_json(load_model(VERSION_1))), json.loads(VERSION_1.read_text()))


def test_a_version_1_model_withholds_no_grade_and_checks_no_units():
    firms, model = (
        pd.DataFrame({"Debt": [np.nan, 1e9], "Margin": np.nan, "Sector": None}),
        load_model(VERSION_1),
    )
    model.check_units(firms)
    assert all(model.grades(firms))


def test_a_version_2_model_rates_as_it_did_when_it_was_saved():
    model = load_model(VERSION_1.with_name("model_v2.json"))
    ratios = {"Operating margin": [0.15, 0.02], "Debt to equity": [0.5, -4], "Interest cover": [8, np.nan]}
    firms = pd.DataFrame(ratios | {"Asset turnover": 0.8, "Dividend payout": [0.3, 0]})
    np.testing.assert_allclose(model.scores(firms), [1.2367557379312564, -6.382507208209017])
    np.testing.assert_allclose(model.probabilities(firms), [0.001057695786047894, 0.31823745644621554])
    assert model.grades(firms) == ["G2", "G7"]


def test_a_missing_column_is_named():
    with pytest.raises(InputError, match="Margin"):
        load_model(VERSION_1).scores(pd.DataFrame({"Debt": [1.0]}))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 3', "Upgrade"),
        ("[-1.0, 2.0, 0.0]", "[1]", "cannot be opened"),
        ("{", "", "cannot"),
        ("[0.25, -1.0],", "[-1.0, 0.25],", "cannot be opened"),
        ("[0.0, 2.0, 7.0]", "[0.0, 7.0, 2.0]", "cannot be opened"),
        ("[-1.0, 2.0,", "[NaN, 2.0,", "cannot be opened"),
        ("[0.75, -0.5]", "[0.75]", "cannot be opened"),
        ("[40, 60, 0]", "[40]", "cannot be opened"),
    ],
)
def test_a_newer_or_damaged_model_is_refused(tmp_path, old, new, message):
    (tmp_path / "model.json").write_text(VERSION_1.read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        load_model(tmp_path / "model.json")
