import numpy as np
import pytest

from ratingopt.errors import InputError


def test_a_stray_word_is_a_reported_blank(read, table):
    table = table.astype({"Current ratio": object})
    table.loc[3, "Current ratio"] = "see note"
    dataset = read(table)
    assert np.isnan(dataset.ratios["Current ratio"][3])
    assert any("'see note': I5" in note for note in dataset.rows.notes)


def test_an_ambiguous_comma_needs_a_choice(read):
    text = "Rating;Sales\n" + "".join(f"{'AB'[n % 2]};{n + 1},{n + 230}\n" for n in range(20))
    with pytest.raises(InputError, match=r"'1,230' in cell B2.*--decimal"):
        read(text)
    assert [read(text, decimal=mark).x[0, 0] for mark in ("point", "comma")] == [1230, 1.23]


def test_one_unit_is_read_past_but_mixed_units_are_text(read, table):
    days = np.arange(200) % 50 + 0.5
    dataset = read(table.assign(Days=[f"{n} days" for n in days], Sales=["900 m", "1.2 bn"] * 100))
    assert dataset.ratios.Days.tolist() == days.tolist()
    assert "Not a variable (text): Sales." in dataset.rows.notes


@pytest.mark.parametrize("slips", [1, 3])
def test_a_slip_does_not_decide_the_decimal_mark(read, table, slips):
    sales = ["1,5"] * slips + [f"{37 * n % 101 + 1},{n + 230}" for n in range(slips, 200)]
    dataset = read(table.assign(Sales=sales))
    assert dataset.ratios.Sales[10] == 68_240
    assert dataset.ratios.Sales.isna().sum() == slips
    with pytest.raises(InputError, match="--decimal"):
        read(table[["Rating"]].assign(Sales=sales))


def test_a_doubt_in_a_column_that_is_not_used_stops_nothing(read, table):
    whole = table[["Rating"]].assign(Staff=np.arange(200) % 17, Sales="1,234")
    assert list(read(whole, exclude=("Sales",)).ratios) == ["Staff"]


def test_a_word_for_blank_in_most_cells_leaves_a_ratio_a_ratio(read, table):
    cover = table["Current ratio"].where(table.index % 4 == 0)
    dataset = read(table.assign(Cover=cover.astype(object).fillna("not disclosed")))
    np.testing.assert_array_equal(dataset.ratios.Cover, cover)


def test_zero_is_not_a_blank_and_the_ticker_na_is_a_firm(read, table):
    table = table.assign(Firm=table.Firm.replace("Synthetic 0001", "NA"), Dividend=[0, np.nan, 2.5, 0] * 50)
    dataset = read(table)
    np.testing.assert_array_equal(dataset.ratios.Dividend, table.Dividend)
    assert dataset.firms[0] == "na"


@pytest.mark.parametrize(
    ("gain", "loss"),
    [
        ("1\xa0500 zł", "-2\xa0000 zł"),
        ("1500円", "\uff0d2000円"),
        ("1500 kr", "\u20132000 kr"),
        ("1500m", "(2000m)"),
    ],
)
def test_a_unit_hides_no_sign_or_space(read, table, gain, loss):
    dataset = read(table.assign(Profit=[gain, gain, loss, gain, gain] * 40), require=("Profit",))
    assert dataset.ratios.Profit.tolist() == [1500, 1500, -2000, 1500, 1500] * 40


def test_a_word_for_a_number_is_no_number(read, table):
    dataset = read(table.assign(Cover=["一", "½", *np.linspace(1, 9, 198)]))
    assert dataset.ratios.Cover.isna().tolist() == [True, True] + [False] * 198
