import numpy as np
import openpyxl
import pandas as pd
import pytest

from ratingopt.errors import InputError
from ratingopt.settings import Settings
from ratingopt.tables import files
from ratingopt.tables.dataset import read_dataset

INVESTMENT_GRADE = r"A|BBB"


@pytest.fixture
def read(tmp_path):
    def run(content, name="firms.csv", **settings):
        if isinstance(content, pd.DataFrame):
            content = content.to_csv(index=False)
        if content is not None:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_dataset(tmp_path / name, Settings(**settings))

    return run


def assert_is(dataset, table):
    pd.testing.assert_frame_equal(
        dataset.ratios, table.iloc[:, 4:], check_exact=True, check_column_type=False
    )
    assert dataset.target.good.tolist() == table.Rating.str.match(INVESTMENT_GRADE).tolist()
    assert dataset.target.rated.tolist() == (table.Rating != "NR").tolist()
    assert (dataset.firm.name, dataset.date.name) == ("Firm", "Year")


SAVED_AS = {
    "plain": lambda table: table.to_csv(index=False),
    "excel utf-8": lambda table: table.to_csv(index=False, lineterminator="\r\n").encode("utf-8-sig"),
    "unicode text": lambda table: table.to_csv(index=False, sep="\t").encode("utf-16"),
    "semicolons": lambda table: table.to_csv(index=False, sep=";", decimal=","),
    "quoted decimal commas": lambda table: table.to_csv(index=False, decimal=","),
    "title": lambda table: "Ratings, by year\n\n" + table.to_csv(index=False) + "\n,,,\n",
    "two headers": lambda table: ",".join(f"X{n}" for n in range(10)) + "\n" + table.to_csv(index=False),
    "row numbers": lambda table: table.to_csv(),
    "n.a.": lambda table: table.to_csv(index=False, na_rep="n.a."),
    "lower case": lambda table: table.assign(Rating=table.Rating.str.lower()).to_csv(index=False),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_csv_as_people_save_it_reads_like_a_clean_one(read, table, form):
    assert_is(read(SAVED_AS[form](table)), table)


def test_a_legacy_code_page_is_read(read, table):
    table = table.rename(columns={"Operating margin": "Рентабельность продаж", "Sector": "Отрасль экономики"})
    assert_is(read(table.to_csv(index=False).encode("cp1251"), encoding="cp1251"), table)


def test_a_table_behind_notes_and_a_title_is_found(read, table, tmp_path):
    with pd.ExcelWriter(tmp_path / "firms.xlsx") as book:
        pd.DataFrame(["Read me first"]).to_excel(book, sheet_name="Notes", index=False, header=False)
        table.to_excel(book, sheet_name="Data", index=False, startrow=3, startcol=1)
    dataset = read(None, "firms.xlsx")
    assert_is(dataset, table)
    assert dataset.target.column.address(0) == "E5"


def test_two_tables_need_a_choice(read, table, tmp_path):
    with pd.ExcelWriter(tmp_path / "firms.xlsx") as book:
        table[:50].to_excel(book, sheet_name="Old", index=False)
        table.to_excel(book, sheet_name="New", index=False)
    with pytest.raises(InputError, match=r"'Old', 'New'.*--sheet"):
        read(None, "firms.xlsx")
    assert_is(read(None, "firms.xlsx", sheet="new"), table)


def test_a_formula_never_calculated_is_not_a_blank(read, table, tmp_path):
    table.to_excel(tmp_path / "firms.xlsx", index=False)
    book = openpyxl.load_workbook(tmp_path / "firms.xlsx")
    book.active["F7"] = "=1/8"
    book.save(tmp_path / "firms.xlsx")
    with pytest.raises(InputError, match="F7 was never calculated"):
        read(None, "firms.xlsx")


def test_a_stray_word_is_a_reported_blank(read, table):
    table = table.astype({"Current ratio": object})
    table.loc[3, "Current ratio"] = "see note"
    dataset = read(table)
    assert np.isnan(dataset.ratios["Current ratio"][3])
    assert any("'see note' in cell I5" in note for note in dataset.notes)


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
    assert list(read(table).ratios) == [*table.columns[4:10], "NumberOfStaff"]


def test_a_firm_with_repeats_is_preferred_to_a_row_id(read, table):
    table = table.rename(columns={"Firm": "Name"}).assign(ID=np.arange(200))
    assert read(table).firm.name == "Name"


def test_an_industry_is_not_taken_for_the_firm(read, table):
    table = table.rename(columns={"Firm": "Industry"}).assign(Name=[f"Firm {n}" for n in range(200)])
    assert read(table).firm.name == "Name"


def test_options_match_columns_whatever_their_case_and_spacing(read, table):
    dataset = read(table, target="RATING", id="sector", exclude=("operating_margin",), cutoff="a-")
    assert "Operating margin" not in dataset.ratios
    assert dataset.firm.name == "Sector"
    assert dataset.good.sum() == table.Rating.str.startswith("A").sum()


def test_repeated_headings_stay_apart(read, table):
    dataset = read(table.rename(columns={"Current ratio": "Ratio", "Sales growth": "Ratio"}))
    assert list(dataset.ratios)[-2:] == ["Ratio (column I)", "Ratio (column J)"]


@pytest.mark.parametrize(
    ("values", "good"), [((0, 1), "0"), ((0.0, 1.0), "0"), (("No", "yes"), "no"), ("AB", "A")]
)
def test_a_two_valued_target(read, table, values, good):
    failed = np.arange(200) % 4 == 0
    table = table.assign(Failed=np.where(failed, values[1], values[0]))
    assert read(table, target="Failed", good=good).good.tolist() == (~failed).tolist()


def test_an_ambiguous_comma_needs_a_choice(read):
    text = "Rating;Sales\n" + "".join(f"{'AB'[n % 2]};{n + 1},{n + 230}\n" for n in range(20))
    with pytest.raises(InputError, match=r"'1,230' in cell B2.*--decimal"):
        read(text)
    assert [read(text, decimal=mark).x[0, 0] for mark in ("point", "comma")] == [1230, 1.23]


@pytest.mark.parametrize(
    ("change", "settings", "message"),
    [
        (lambda table: table.assign(Fitch=table.Rating), {}, "'Rating', 'Fitch'.*--target"),
        (lambda table: table.drop(columns="Rating"), {}, "--target"),
        (
            lambda table: table.assign(Rating=["BBB (high)", *table.Rating[1:]]),
            {},
            r"'BBB \(high\)' in cell D2",
        ),
        (lambda table: table.assign(Bad=table.Year % 2), {"target": "Bad"}, "--good"),
        (lambda table: table.assign(Bad=table.Year % 2), {"target": "Bad", "good": "2"}, "'2' is not in"),
        (lambda table: table, {"target": "Year", "good": "2021"}, "4 values"),
        (lambda table: table, {"cutoff": "good"}, "--cutoff"),
        (lambda table: table, {"exclude": ("Sales growht",)}, "nearest name is 'Sales growth'"),
        (lambda table: table.iloc[:, :4], {}, "No column of numbers"),
        (lambda table: table.to_csv(index=False) + "Firm, Inc,2021,Energy,A,1,2,3,4,5,6\n", {}, "Row 202"),
        (lambda table: table.to_csv(index=False).replace("Synthetic 0040", '"Open', 1), {}, "quote"),
        (lambda table: "", {}, "no table"),
        (lambda table: "é".encode("cp1252") * 9, {"encoding": "utf-8"}, "--encoding"),
        (lambda table: table, {"encoding": "no-such-name"}, "--encoding"),
    ],
)
def test_a_doubt_stops_with_its_cause(read, table, change, settings, message):
    with pytest.raises(InputError, match=message):
        read(change(table), **settings)


def test_a_damaged_workbook_gets_one_line(read):
    with pytest.raises(InputError, match="damaged"):
        read(b"PK\x03\x04 not a workbook", "firms.xlsx")


def test_a_table_past_the_limit_is_refused(read):
    with pytest.raises(InputError, match="limit"):
        read("Rating,Cover\n" + "A,1\n" * (files.MOST_ROWS + 1000))
    with pytest.raises(InputError, match="limit"):
        read(pd.DataFrame(np.ones((3, files.MOST_COLUMNS + 1))))


def test_columns_may_be_numbered(read, table):
    numbered = table.iloc[:, 3:].set_axis(["Rating", *range(6)], axis=1)
    assert list(read(numbered).ratios) == list("012345")


def test_one_unit_is_read_past_but_mixed_units_are_text(read, table):
    days = np.arange(200) % 50 + 0.5
    dataset = read(table.assign(Days=[f"{n} days" for n in days], Sales=["900 m", "1.2 bn"] * 100))
    assert dataset.ratios.Days.tolist() == days.tolist()
    assert "Not a variable (text): Sector, Sales." in dataset.notes
