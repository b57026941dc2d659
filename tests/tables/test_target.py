import numpy as np
import pytest

from ratingopt.errors import InputError
from ratingopt.settings.description import grade_list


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


@pytest.mark.parametrize(
    ("typed", "grade"),
    {
        "CC+": "CC",
        "C-": "C",
        "BB+/Stable/B": "BB+",
        "CCC+/Negative/C": "CCC+",
        "A-/Stable/--": "A-",
        "BBB/Stable/NR": "BBB",
        "B/Watch Neg/B": "B",
        "BB0": "BB",
    }.items(),
)
def test_a_rating_is_read_as_it_is_typed(read, table, typed, grade):
    target = read(table.assign(Rating=[typed, *table.Rating[1:]])).target
    assert target.grades[target.levels[0]] == grade


@pytest.mark.parametrize("form", ["br{}", "{}(bra)", "CRISIL {}", "[ICRA]{}", "{}.za"])
def test_a_national_marker_is_read_past_if_the_whole_column_has_it(read, table, form):
    marked = table.Rating.map(form.format).where(table.Rating != "NR")
    target = read(table.assign(Rating=marked), cutoff=form.format("A-")).target
    assert target.levels.tolist() == read(table).target.levels.tolist()
    assert target.meaning == "Rating is A- or better"
    with pytest.raises(InputError, match="not a long-term rating"):
        read(table.assign(Rating=[form.format("AA"), *table.Rating[1:]]))


@pytest.mark.parametrize(
    ("grades", "cutoff", "sign"),
    [("22..1", "13", 1), ("22..1", "12.5", 1), ("1..22", "13", -1), ("23.5..-1", "12.25", 1)],
)
def test_numbers_are_cut_at_a_threshold(read, table, grades, cutoff, sign):
    values = np.random.default_rng(0).integers(3, 71, 200) / 3
    target = read(
        table.assign(Rating=values), target="Rating", grades=grade_list(grades), cutoff=cutoff
    ).target
    np.testing.assert_array_equal(target.good, sign * values >= sign * float(cutoff))


def test_a_scale_of_ones_own_needs_no_cutoff_for_all_pairs_and_refuses_a_code(read, table):
    options = {"target": "Rating", "grades": grade_list("1..4")}
    assert read(table.assign(Rating=np.arange(200) % 4 + 1), **options).good.sum() == 100
    with pytest.raises(InputError, match=r"'99\.0' in cell D2"):
        read(table.assign(Rating=[99, *[1, 2.5, 4] * 66, 1]), **options)
