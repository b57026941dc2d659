import numpy as np
import pandas as pd
import pytest

from ratingopt.errors import InputError
from ratingopt.tables.reading import Reading

ROW = np.arange(200)
FIRM, FIRST = ROW // 4, ROW % 4 == 0
NAMES = np.array([f"Works {each} Ltd" for each in FIRM], object)


@pytest.mark.parametrize(
    ("columns", "firm"),
    [
        ({"Company name": np.where(FIRST & (FIRM < 9), NAMES + " (old)", NAMES), "Company ID": 7 * FIRM}, 1),
        ({"ISIN": [f"XS{each:010d}" for each in ROW // 2], "Issuer": NAMES}, 1),
        ({"Ticker": np.where(FIRM % 5 < 2, "", NAMES + "."), "Name": NAMES}, 1),
        ({"Ticker": np.where(FIRM % 3, NAMES + ".", "Private"), "Firm": NAMES}, 1),
        ({"Ticker": np.where(FIRM % 25, NAMES + ".", "N/A"), "Firm": NAMES}, 1),
        ({"No.": ROW + 1, "Firm": np.where(FIRST, NAMES, "")}, 1),
        ({"Legal entity": np.array(["GmbH", "AG", "KG"])[FIRM % 3], "Name": NAMES}, 1),
        ({"Parent company": [f"Group {each % 35}" for each in FIRM], "Company": NAMES}, 1),
        ({"Customer ID": 200_001 + FIRM}, 0),
        ({"Customer": 2001 + FIRM}, 0),
    ],
)
def test_the_firm_is_the_column_that_keeps_its_rows_together(read, table, columns, firm):
    dataset = read(pd.concat([pd.DataFrame(columns), table.drop(columns="Firm")], axis=1))
    assert (dataset.firm.name, dataset.date.name) == (list(columns)[firm], "Year")
    np.testing.assert_array_equal(pd.factorize(np.array(dataset.firm.keys))[0], FIRM)


def test_a_date_that_a_firm_has_only_once_is_not_the_rows(read, table):
    assert read(table.assign(**{"Start date": [f"{1970 + each}-03-15" for each in FIRM]})).date.name == "Year"


@pytest.mark.parametrize("form", ["%y/%m/%d", "%d/%m/%y", "%m/%d/%y"])
def test_short_dates_are_read_as_the_ends_of_months(read, table, form):
    days = pd.to_datetime(["2020-09-30", "2021-03-31", "2021-09-30", "2022-03-31"] * 50)
    np.testing.assert_array_equal(read(table.assign(Year=days.strftime(form))).dates, days)


@pytest.mark.parametrize("form", ["%d/%m/%y", "%m/%d/%y"])
def test_short_dates_on_one_day_of_the_month_need_no_order(read, table, form):
    days = pd.to_datetime(["2020-06-15", "2021-06-15", "2022-06-15", "2023-06-15"] * 50)
    np.testing.assert_array_equal(read(table.assign(Year=days.strftime(form))).dates, days)
    with pytest.raises(InputError, match="year-first"):
        read(table.assign(Year=days.strftime("%y/%m/%d")))


def test_what_follows_a_default_and_a_second_rating_are_no_variables(read, table):
    failed, random = ROW % 4 == 0, np.random.default_rng(0)
    table = table.drop(columns="Rating").assign(
        Failed=failed * 1,
        Recovered=random.uniform(1, 99, 200) * failed * (ROW % 3 > 0),
        Arrears=random.uniform(1, 99, 200) * (random.random(200) < np.where(failed, 0.7, 0.1)),
        **{"Avg rating": random.integers(2, 12, 200) / 2},
    )
    added = set(read(table, target="Failed", good="0").ratios) & set(table.columns[-3:])
    assert added == {"Arrears"}


def test_other_short_dates_need_their_order(read, table):
    days = pd.Timestamp("2021-01-01") + pd.to_timedelta(3 * ROW, "D")
    table = table.assign(Year=days.strftime("%y/%m/%d"))
    with pytest.raises(InputError, match="year-first"):
        read(table)
    np.testing.assert_array_equal(read(table, date_order="year-first").dates, days)
    np.testing.assert_array_equal(read(table.assign(Year=days.strftime("%d/%m/%y"))).dates, days)


def test_stock_tax_and_land_are_amounts(read, table):
    amounts = dict(
        zip(("Stock", "Tax", "Land"), np.random.default_rng(0).integers(0, 5000, (3, 200)), strict=True)
    )
    assert set(amounts) < set(read(table.assign(**amounts)).ratios)


def test_a_level_is_found_without_its_zeros_unless_that_is_another():
    assert list(Reading(levels=("01", "05", "5")).text([1, "05", 5, "0"])) == ["01", "05", "5", "0"]
