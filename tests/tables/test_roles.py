import numpy as np
import pandas as pd
import pytest

from ratingopt.errors import InputError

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
    assert (dataset.rows.firm.name, dataset.rows.date.name) == (list(columns)[firm], "Year")
    np.testing.assert_array_equal(pd.factorize(np.array(dataset.rows.firm.keys))[0], FIRM)


def test_a_date_that_a_firm_has_only_once_is_not_the_rows(read, table):
    assert (
        read(table.assign(**{"Start date": [f"{1970 + each}-03-15" for each in FIRM]})).rows.date.name
        == "Year"
    )


@pytest.mark.parametrize("form", ["%y/%m/%d", "%d/%m/%y", "%m/%d/%y"])
def test_short_dates_are_read_as_the_ends_of_months(read, table, form):
    days = pd.to_datetime(["2020-09-30", "2021-03-31", "2021-09-30", "2022-03-31"] * 50)
    np.testing.assert_array_equal(read(table.assign(Year=days.strftime(form))).rows.dates, days)


@pytest.mark.parametrize("form", ["%d/%m/%y", "%m/%d/%y"])
def test_short_dates_on_one_day_of_the_month_need_no_order(read, table, form):
    days = pd.to_datetime(["2020-06-15", "2021-06-15", "2022-06-15", "2023-06-15"] * 50)
    np.testing.assert_array_equal(read(table.assign(Year=days.strftime(form))).rows.dates, days)
    with pytest.raises(InputError, match="year-first"):
        read(table.assign(Year=days.strftime("%y/%m/%d")))


def test_other_short_dates_need_their_order(read, table):
    days = pd.Timestamp("2021-01-01") + pd.to_timedelta(3 * ROW, "D")
    table = table.assign(Year=days.strftime("%y/%m/%d"))
    with pytest.raises(InputError, match="year-first"):
        read(table)
    np.testing.assert_array_equal(read(table, date_order="year-first").rows.dates, days)
    np.testing.assert_array_equal(read(table.assign(Year=days.strftime("%d/%m/%y"))).rows.dates, days)


def test_a_firm_with_repeats_is_preferred_to_a_row_id(read, table):
    table = table.rename(columns={"Firm": "Name"}).assign(ID=np.arange(200))
    assert read(table).rows.firm.name == "Name"


def test_an_industry_is_not_taken_for_the_firm(read, table):
    table = table.assign(Firm=[f"Trade {n % 49}" for n in ROW], Name=[f"Firm {n}" for n in ROW])
    table = table.rename(columns={"Firm": "Industry"}).drop(columns="Year")
    assert read(table).rows.firm.name == "Name"


@pytest.mark.parametrize("spelling", ["{}.0", "{:06d}"])
def test_a_firms_number_names_one_firm_however_it_was_exported(read, table, spelling):
    numbers = (pd.factorize(table.Firm)[0] + 1) * 10
    names = [spelling.format(each) if row % 2 else each for row, each in enumerate(numbers)]
    dataset = read(table.assign(Firm=names), id="Firm")
    np.testing.assert_array_equal(pd.factorize(np.array(dataset.rows.firm.keys))[0], pd.factorize(numbers)[0])


def test_the_date_of_the_row_is_preferred_to_that_of_an_event(read, table):
    table = table.assign(Year=table.Year.map("31/03/{}".format))
    table.insert(0, "Date founded", pd.date_range("1980-01-01", periods=200).astype(str))
    assert read(table).rows.dates[:2].astype(str).tolist() == ["2021-03-31", "2022-03-31"]


def test_dates_that_could_be_in_either_order_need_a_choice(read, table):
    table = table.assign(Year=["01/02/2024", "02/01/2024"] * 100)
    with pytest.raises(InputError, match=r"'01/02/2024' in cell B2.*--date-order"):
        read(table)
    assert str(read(table, date_order="month-first").rows.dates[0]) == "2024-01-02"


def test_firms_named_on_their_first_row_are_found_without_dates(read, table):
    pivot = table.assign(Firm=table.Firm.mask(table.Firm.duplicated())).drop(columns="Year")
    assert read(pivot).rows.firm.cells == table.Firm.tolist()


def test_a_few_rows_with_no_firm_stay_apart_with_a_warning(read, table):
    dataset = read(table.assign(Firm=table.Firm.mask(table.index.isin([5, 6]))))
    assert dataset.rows.firm.keys[5:7] == ["", ""]
    assert any("No firm: A7, A8" in note for note in dataset.rows.notes)
