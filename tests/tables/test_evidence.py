import numpy as np
import pandas as pd
import pytest

from ratingopt.dataset.column_spec import ColumnSpec
from tests.tables.test_groups import FLAG, words

ROW = np.arange(200)
FIRM = ROW // 4


def predictors(random):
    return {
        "Prior default": random.choice(["Yes", "No"], 200),
        "Loss last year": random.choice(["Yes", "No"], 200),
        "Audit opinion": random.choice(["Clean", "Qualified"], 200),
        "Management grade": random.choice(list("ABCD"), 200),
        "Industry risk": random.integers(1, 7, 200),
        "Corporation tax": random.integers(0, 500, 200),
        "Employees No.": random.lognormal(5, 1, 200).round(),
        "Late payments number": random.poisson(2, 200),
        "Late payments last month": random.poisson(1, 200),
        "Days since last payment date": random.integers(0, 90, 200),
        "Revenue": random.integers(10**7, 10**8, 200),
        "Score at origination": random.integers(300, 850, 50)[FIRM],
        "Age of firm": random.integers(1, 40, 50)[FIRM] + ROW % 4,
        "Gender pay gap": random.random(200),
    }


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("is_panel", [True, False])
def test_ordinary_predictors_stay_whatever_they_are_called(read, table, seed, is_panel):
    random = np.random.default_rng(seed)
    table = table.assign(**predictors(random))
    if not is_panel:
        table = table.apply(random.permutation).assign(Firm=[f"Firm {each}" for each in ROW])
    renamed = table.set_axis([*table.columns[:4], *words(random, table.shape[1] - 4)], axis=1)
    for each in (table, renamed):
        dataset = read(each)
        assert (dataset.rows.firm.name, dataset.rows.date.name) == ("Firm", "Year")
        assert list(dataset.ratios) == ["Sector", *each.columns[4:]]


@pytest.mark.parametrize(
    ("cells", "first"),
    [(np.array([43830, 44196, 44561, 44926])[ROW % 4], "2019-12-31"), (43831 + 7 * ROW % 900, "2020-01-01")],
)
def test_day_counts_are_the_date_under_any_heading(read, table, cells, first):
    dataset = read(table.drop(columns="Year").assign(Xyz=cells))
    assert (dataset.rows.date.name, str(dataset.rows.dates[0])) == ("Xyz", first)


def test_a_count_of_periods_puts_the_rows_in_order(read, table):
    dataset = read(table.drop(columns="Year").assign(Xyz=ROW % 4 + 1))
    assert dataset.rows.date.name == "Xyz"
    np.testing.assert_array_equal(np.unique(dataset.rows.dates, return_inverse=True)[1], ROW % 4)


def test_calendar_columns_and_coded_traits_stay_out(read, table):
    random = np.random.default_rng(0)
    days = pd.to_datetime(["2020-03-31", "2020-06-30", "2020-09-30", "2020-12-31"] * 50)
    others = {
        "a": (ROW + FIRM) % 4 + 1,
        "b": days.month // 3 + 1,
        "c": random.choice([3, 6, 12, 12], 50)[FIRM],
        "d": random.choice(["Q1", "Q2", "Q3"], 200),
        "Fiscal Quarter": random.integers(1, 5, 200),
        "SEX": random.integers(1, 3, 200),
        "Marital status": random.integers(0, 4, 200),
    }
    assert list(read(table.assign(Year=days, **others)).ratios) == ["Sector", *table.columns[4:]]


def test_an_amount_that_only_some_failed_firms_have_stays_out(read, table):
    table = table.drop(columns="Rating").assign(Default=(ROW % 4 == 0) * 1, Xyz=(ROW % 16 == 0) * (ROW + 1.5))
    assert "Xyz" not in read(table, **FLAG).ratios


def test_a_status_of_single_letters_is_no_rival_to_the_ratings(read, table):
    assert read(table.assign(Marker=np.where(FIRM % 4, "A", "I"))).target.column.name == "Rating"


@pytest.mark.parametrize("code", [-9, 999, -99999])
def test_a_code_across_many_columns_is_read_as_a_blank(read, table, code):
    names, coded = table.columns[5:9], table.copy()
    coded.loc[ROW % 6 == 0, names] = code
    dataset = read(coded)
    pd.testing.assert_frame_equal(
        dataset.ratios[names], table[names].mask(coded[names] == code), check_column_type=False
    )
    assert dataset.specs[names[0]].codes == (str(code),)
    assert any(f"{code}, in 136 cells" in note for note in dataset.rows.notes)
    assert read(coded, blank=("n/a",)).ratios[names[0]][0] == code


def test_the_end_of_a_scale_is_no_code(read, table):
    random = np.random.default_rng(0)
    delays, marks = random.integers(-2, 9, 200), random.integers(90, 100, 200)
    dataset = read(table.assign(a=delays, b=delays, c=delays, d=marks, e=marks, f=marks))
    assert not dataset.ratios[list("abcdef")].isna().any(axis=None)


@pytest.mark.parametrize("code", ["999.9", "99999999"])
def test_a_declared_code_matches_in_single_precision(code):
    column = pd.Series([float(code), 1.1], dtype=np.float32)
    assert np.isnan(ColumnSpec((code,)).numbers(column)).tolist() == [True, False]
    assert not np.isnan(ColumnSpec(("99999999",)).numbers(pd.Series([1e8, 1.1]))).any()
