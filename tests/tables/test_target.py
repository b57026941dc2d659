import numpy as np
import pytest


@pytest.mark.parametrize(
    ("values", "good"), [((0, 1), "0"), ((0.0, 1.0), "0"), (("No", "yes"), "no"), ("AB", "A")]
)
def test_a_two_valued_target(read, table, values, good):
    failed = np.arange(200) % 4 == 0
    table = table.assign(Failed=np.where(failed, values[1], values[0]))
    assert read(table, target="Failed", good=good).good.tolist() == (~failed).tolist()


def test_agencies_may_be_mixed_in_one_column(read, table):
    others = {"BBB-": "Baa3 *-", "BB+": "BB (high)", "BBB": "#BBB/安定的", "A-": "A-/Stable", "NR": "WR"}
    mixed = table.Rating.where(table.index % 2 == 0, table.Rating.replace(others))
    assert read(table.assign(Rating=mixed)).target.levels.tolist() == read(table).target.levels.tolist()


@pytest.mark.parametrize(
    "grades", [("10", "9", "2", "1"), ("Strong", "Fair", "Weak", "NA"), ("1", "2+", "2", "2-")]
)
def test_a_scale_of_ones_own(read, table, grades):
    levels = np.arange(200) % 4
    table = table.assign(Rating=[*np.array(grades)[levels[:-1]], "NR"])
    target = read(table, grades=grades, cutoff=grades[1].lower()).target
    assert target.levels.tolist() == [*levels[:-1], -1]
    assert (target.grades, target.meaning) == (grades, f"Rating is {grades[1]} or better")
