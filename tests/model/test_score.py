from itertools import permutations

import numpy as np
import pandas as pd
import pytest

from ratingopt.dataset.column_spec import ColumnSpec
from ratingopt.model.drift import Histogram
from ratingopt.model.effects import Effects
from ratingopt.model.scaling import PowerScaling
from ratingopt.model.score import Score
from tests.support import fit_scalings


def numeric_score(names, scalings, b, B, blank=0.0):
    return Score(tuple(names), (ColumnSpec(),) * len(b), tuple(scalings), (Effects(blank),) * len(b), b, B)


def test_contributions_are_shapley_values_and_add_up_to_the_score():
    random = np.random.default_rng(0)
    firms = pd.DataFrame(random.lognormal(size=(50, 3)), columns=list("abc")).mask(
        random.random((50, 3)) < 0.1
    )
    half = random.normal(size=(3, 3))
    score = numeric_score("abc", fit_scalings(firms.to_numpy(), "robust"), half[0], half + half.T, blank=0.7)
    shapley = pd.DataFrame(0.0, firms.index, firms.columns)
    for order in permutations("abc"):
        moved = firms.assign(**firms.median())
        for name in order:
            before, moved = score.scores(moved), moved.assign(**{name: firms[name]})
            shapley[name] += (score.scores(moved) - before) / 6
    parts = score.contributions(firms)
    np.testing.assert_allclose(parts, shapley, atol=1e-12)
    np.testing.assert_allclose(score.base + parts.sum(axis=1), score.scores(firms), atol=1e-12)
    assert (parts[firms.isna()] == 0.7).all()


def test_a_turning_point_is_in_the_variables_own_units_and_allows_for_the_others():
    # With x = value / 10 and the other variable at 1, the slope 3 - 2x + 1 is zero at x = 2.
    scalings = (PowerScaling(fill=5.0, deviation=10.0), PowerScaling(fill=1.0))
    score = numeric_score("ab", scalings, np.array([3.0, 1.0]), np.array([[-1, 0.5], [0.5, 0]]))
    firms = pd.DataFrame({"a": np.linspace(0, 50, 200), "b": np.linspace(0, 2, 200)})
    curve = score.curve("a", firms)
    assert curve.turn == pytest.approx(20)
    assert curve.values[curve.effects.argmax()] == curve.turn
    assert score.curve("b", firms).turn is score.curve("a", firms[:60]).turn is None


def test_psi_as_worked_by_hand():
    # Then 50%, 50% and no blank (half a row). Now 20%, 70% and 10% blank.
    new = np.repeat([0, 1, np.nan], [2, 7, 1])
    expected = -0.3 * np.log(0.2 / 0.5) + 0.2 * np.log(0.7 / 0.5) + 0.095 * np.log(0.1 / 0.005)
    drift = Histogram.of(np.repeat([0.0, 1.0], 50)).drift(new)
    assert (drift.psi, drift.blank_then, drift.blank_now) == (pytest.approx(expected), 0, 0.1)


@pytest.mark.parametrize("common", [0.0, 1.0])
def test_a_rare_flag_that_becomes_common_has_drifted(common):
    flag = np.repeat([common, 1 - common], [970, 30])
    assert Histogram.of(flag).drift(flag).psi == 0
    assert Histogram.of(flag).drift(1 - flag).psi > 1


def test_chance_alone_passes_its_psi_about_one_time_in_twenty():
    random = np.random.default_rng(1)
    drifts = [Histogram.of(random.normal(size=800)).drift(random.normal(size=200)) for _ in range(400)]
    assert 0.02 < np.mean([drift.psi > drift.chance for drift in drifts]) < 0.1
