import numpy as np
import pandas as pd
import pytest

from ratingopt.dataset.column_spec import ColumnSpec
from tests.tables.support import INVESTMENT_GRADE

ROW = np.arange(200)


def test_what_follows_a_default_and_a_second_rating_are_no_variables(read, table):
    failed, random = ROW % 4 == 0, np.random.default_rng(0)
    table = table.drop(columns="Rating").assign(
        Failed=failed * 1,
        Recovered=random.uniform(1, 99, 200) * failed * (ROW % 3 > 0),
        Arrears=random.uniform(1, 99, 200) * (random.random(200) < np.where(failed, 0.7, 0.1)),
        **{"Avg rating": random.integers(2, 12, 200) / 2 + 3 * failed},
    )
    added = set(read(table, target="Failed", good="0").ratios) & set(table.columns[-3:])
    assert added == {"Arrears"}


def test_stock_tax_and_land_are_amounts(read, table):
    amounts = dict(
        zip(("Stock", "Tax", "Land"), np.random.default_rng(0).integers(0, 5000, (3, 200)), strict=True)
    )
    assert set(amounts) < set(read(table.assign(**amounts)).ratios)


def test_a_level_is_found_without_its_zeros_unless_that_is_another():
    assert list(ColumnSpec(levels=("01", "05", "5")).text([1, "05", 5, "0"])) == ["01", "05", "5", "0"]


def test_codes_dates_and_restatements_are_never_variables(read, table):
    random = np.random.default_rng(0)
    table = table.assign(
        n=np.arange(200) + 1,
        IndustryCode=random.integers(1000, 9000, 200),
        Registry=[f"{code:06d}" for code in random.integers(0, 90000, 200)],
        Filed="2024-03-31",
        Grade=table.Rating.str.match(INVESTMENT_GRADE).astype(int),
        Notch=pd.factorize(table.Rating)[0],
        Stamp=random.choice([20230331, 20240331], 200),
        Constant=1.5,
        NumberOfStaff=random.integers(5, 9000, 200),
    )
    assert list(read(table).ratios) == ["Sector", *table.columns[4:10], "NumberOfStaff"]


def test_a_level_is_one_as_3_and_as_3_point_0(read, table):
    dataset = read(table.assign(Size=["1", "2", "1", "2", "1.0"] * 40), category=("Size",))
    assert dataset.specs["Size"].levels == ("1", "2")


def test_codes_in_a_table_sorted_by_class_are_no_variables(read, table):
    random = np.random.default_rng(0)
    good = table.Rating.str.match(INVESTMENT_GRADE)
    table = table.assign(good=good).sort_values("good")
    table = table.assign(
        Rivi=table.groupby("good").cumcount(),
        Rekisteri=random.integers(10**9, 10**10, 200),
        NACE=random.choice([46.9, 10.11, 62.01], 200),
        **{"Sales per customer": random.integers(5, 900, 200)},
    )
    assert list(read(table).ratios) == ["Sector", *table.columns[4:10], "Sales per customer"]


def test_restatements_are_left_out_and_a_rare_flag_is_not(read, table):
    good = table.Rating.str.match(INVESTMENT_GRADE).to_numpy()
    random = np.random.default_rng(0)
    leaks = {
        "With a slip": (good ^ (table.index == 7)).astype(int),
        "In words": np.where(good, "IG", "HY"),
        "Loss": np.where(good, 0, random.normal(size=200)),
        "Recovery": np.where(good, np.nan, random.normal(size=200)),
        "Band": np.where(good, random.integers(1, 5, 200), random.integers(5, 9, 200)),
    }
    others = {
        "Other grade": random.integers(1, 12, 200) + 7 * good,
        "Rare": (table.index % 70 == 3).astype(int),
    }
    dataset = read(table.assign(**leaks, **others))
    assert list(dataset.ratios) == ["Sector", *table.columns[4:], "Rare"]
    assert f"Not a variable (restates the target): {', '.join(leaks)}." in dataset.rows.notes


def test_require_overrides_the_rules(read, table):
    table = table.assign(Flag=table.Rating.str.match(INVESTMENT_GRADE).astype(int), ID=np.arange(200))
    dataset = read(table, require=("flag", "id", "Year"))
    assert dataset.constraints.required == ("Flag", "ID", "Year")
    assert set(dataset.constraints.required) < set(dataset.ratios)


@pytest.mark.parametrize(
    "heading", ["Age of firm", "Revenue (lei)", "Sales to date", "投資有価証券", "종업원수(명)"]
)
def test_a_measure_is_not_mistaken_for_what_its_last_word_names(read, table, heading):
    dataset = read(table.drop(columns="Firm").assign(**{heading: np.arange(200) * 37 % 61}))
    assert heading in dataset.ratios
    assert dataset.rows.firm is None


def test_a_table_sorted_by_an_amount_keeps_it(read, table):
    sales = np.sort(np.random.default_rng(0).lognormal(14, 1.5, 200)).round()
    assert "Sales" in read(table.assign(Sales=sales)).ratios


def test_a_second_number_of_the_firm_is_found_in_a_pivot_table_too(read, table):
    coded = table.assign(**{"Registry number": 1000 + (table.index // 4) ** 2})
    pivot = coded.assign(Firm=table.Firm.mask(table.Firm.duplicated()))
    for each in (coded, pivot):
        assert list(read(each, id="Firm").ratios) == ["Sector", *table.columns[4:]]
