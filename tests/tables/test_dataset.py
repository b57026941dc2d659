import numpy as np
import pandas as pd
import pytest

from ratingopt.errors import InputError
from tests.tables.support import INVESTMENT_GRADE, assert_is


def under_header(table, line):
    return table.to_csv(index=False).replace("\n", f"\n{line}\n", 1)


def spelt(table, spell):
    return table.assign(**table.iloc[:, 4:].map(spell, na_action="ignore")).to_csv(index=False)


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
    "question marks": lambda table: table.to_csv(index=False, na_rep="?"),
    "one space": lambda table: table.to_csv(index=False, na_rep=" "),
    "vendor blanks": lambda table: table.to_csv(index=False, na_rep="#N/A N/A"),
    "names above codes": lambda table: under_header(table, ",".join(f"X{n}" for n in range(10))),
    "units": lambda table: under_header(table, "name,year,,,USD m,%,x,times,x,%"),
    "numbered columns": lambda table: under_header(table, "1,2,3,4,5,6,7,8,9,10"),
    "groups": lambda table: "Who,,,,Size,Debt,,,Other,\n" + table.to_csv(index=False),
    "export details": lambda table: "Exported,2024-01-31\nRows,200\n\n" + table.to_csv(index=False),
    "subtotals above": lambda table: ",,,200,9.5,0.1,0.4,2.2,1.5,0.05\n" + table.to_csv(index=False),
    "totals": lambda table: table.to_csv(index=False) + "Total,,,,1,2,3,4,5,6\nAverage,,,,1,2,3,4,5,6\n",
    "averages first": lambda table: under_header(table, "Mean,2022.5,,,1,2,3,4,5,6"),
    "footnotes": lambda table: table.to_csv(index=False) + "\nOwn estimates\nSource: annual reports\n",
    "header again": lambda table: table[:90].to_csv(index=False) + table[90:].to_csv(index=False),
    "files joined": lambda table: "".join(
        "\ufeff" + part.to_csv(index=False) for part in (table[:9], table[9:])
    ),
    "end mark": lambda table: table.to_csv(index=False) + "\x1a",
    "dittos": lambda table: table.assign(Firm=table.Firm.mask(table.Firm.duplicated(), "〃")).to_csv(
        index=False
    ),
    "pivot": lambda table: table.assign(Firm=table.Firm.mask(table.Firm.duplicated())).to_csv(index=False),
    "percentages": lambda table: spelt(table, lambda value: f"{100 * value:,.2f}%"),
    "brackets": lambda table: spelt(table, lambda value: f"({-value:,})" if value < 0 else f"{value:,}"),
    "multiples": lambda table: spelt(table, lambda value: f"{value}x"),
    "lower case": lambda table: table.assign(Rating=table.Rating.str.lower()).to_csv(index=False),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_csv_as_people_save_it_reads_like_a_clean_one(read, table, form):
    assert_is(read(SAVED_AS[form](table)), table)


@pytest.mark.parametrize(
    ("encoding", "headings", "minus"),
    [
        ("cp1251", ["Компания", "Год", "Код отрасли", "Рейтинг", "Активы", "Рентабельность продаж"], "-"),
        ("cp932", ["会社名", "年度", "業種コード", "格付", "総資産", "営業利益率"], "△"),
        ("cp949", ["회사명", "회계연도", "업종코드", "신용등급", "총자산", "영업이익률"], "▲"),
        ("utf-8", ["Kundennummer", "Jahr", "Branche", "Rating", "Bilanzsumme", "Marge"], "-"),
    ],
)
def test_other_languages_in_their_code_pages(read, table, encoding, headings, minus):
    random = np.random.default_rng(0)
    coded = table.assign(
        Firm=random.permutation(9000)[pd.factorize(table.Firm)[0]], Sector=random.integers(10, 900, 200)
    ).set_axis([*headings, *table.columns[6:]], axis=1)
    dataset = read(
        coded.to_csv(index=False, sep=";", decimal=",").replace(";-", f";{minus}").encode(encoding)
    )
    assert (dataset.firm.name, dataset.date.name) == tuple(headings[:2])
    pd.testing.assert_frame_equal(dataset.ratios, coded.iloc[:, 4:], check_column_type=False)


def test_the_encoding_can_be_given(read, table):
    table = table.rename(columns={"Operating margin": "Marża"})
    assert_is(read(table.to_csv(index=False).encode("cp1250"), encoding="cp1250"), table)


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


def test_a_stray_word_is_a_reported_blank(read, table):
    table = table.astype({"Current ratio": object})
    table.loc[3, "Current ratio"] = "see note"
    dataset = read(table)
    assert np.isnan(dataset.ratios["Current ratio"][3])
    assert any("'see note': I5" in note for note in dataset.notes)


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
            lambda table: table.assign(Rating=["A-1", *table.Rating[1:]]),
            {},
            "'A-1' in cell D2",
        ),
        (lambda table: table.assign(Bad=table.Year % 2), {"target": "Bad"}, "--good"),
        (lambda table: table.assign(Bad=table.Year % 2), {"target": "Bad", "good": "2"}, "'2' is not in"),
        (lambda table: table, {"target": "Year", "good": "2021"}, "4 values"),
        (lambda table: table, {"cutoff": "good"}, "--cutoff"),
        (lambda table: table, {"exclude": ("Sales growht",)}, "nearest name is 'Sales growth'"),
        (lambda table: table.iloc[:, [0, 1, 3]], {}, "No column is left"),
        (lambda table: table.to_csv(index=False) + "Firm, Inc,2021,Energy,A,1,2,3,4,5,6\n", {}, "Row 202"),
        (
            lambda table: table.to_csv(index=False).replace("Synthetic 0040", '"Open', 1),
            {},
            "Line 158 .* quote",
        ),
        (lambda table: "", {}, "is empty"),
        (lambda table: table.to_csv(index=False, header=False), {}, "no table: a row of headings"),
        (lambda table: table[:0], {"target": "Rating"}, "no rows under them"),
        (lambda table: table.to_csv(index=False) + "Firm,2021,A,1,2,3,4,5,6\n", {}, "Row 202 has fewer"),
        (
            lambda table: table.to_csv(index=False) + table.iloc[:, ::-1].to_csv(index=False),
            {},
            "second table",
        ),
        (
            lambda table: table.to_csv(index=False) + "Firm,2021,Energy,A,1,234,2,3,4,5,\n",
            {},
            "Row 202 has more",
        ),
        (
            lambda table: table.assign(Margin=["12.5", "9,1", "3,2", "7,0"] * 50),
            {},
            "decimal point, but many.*--decimal",
        ),
        (lambda table: table.assign(Margin=["12.5%", "9.1"] * 100), {}, "percent sign"),
        (lambda table: table.assign(Margin=["12.5%", "9%"] * 99 + ["1%", "2"]), {}, "'2' in cell K201"),
        (lambda table: table.assign(Sector="Energy"), {"require": ("Sector",)}, "it is constant"),
        (lambda table: table, {"require": ("rating",)}, "both the target and --require"),
        (lambda table: table, {"require": ("Year",), "exclude": ("year",)}, "both --require and --exclude"),
        (lambda table: table, {"require": ("Year", "Sales growth"), "max_variables": 1}, "-S is 1"),
        (lambda table: table.assign(Own=table.Year - 2020), {"target": "Own"}, "--grades"),
        (lambda table: table, {"target": "Year", "grades": ("2021", "2022")}, "needs a --cutoff"),
        (
            lambda table: table,
            {"target": "Year", "grades": ("2021", "2022"), "cutoff": "2021"},
            "'2023' in cell B4",
        ),
        (lambda table: table, {"grades": ("A", "B", "a")}, "twice"),
        (lambda table: "é".encode("cp1252") * 9, {"encoding": "utf-8"}, "--encoding"),
        (lambda table: table, {"encoding": "no-such-name"}, "--encoding"),
    ],
)
def test_a_doubt_stops_with_its_cause(read, table, change, settings, message):
    with pytest.raises(InputError, match=message):
        read(change(table), **settings)


def test_columns_may_be_numbered(read, table):
    numbered = table.iloc[:, 3:].set_axis(["Rating", *range(6)], axis=1)
    assert list(read(numbered).ratios) == list("012345")


def test_one_unit_is_read_past_but_mixed_units_are_text(read, table):
    days = np.arange(200) % 50 + 0.5
    dataset = read(table.assign(Days=[f"{n} days" for n in days], Sales=["900 m", "1.2 bn"] * 100))
    assert dataset.ratios.Days.tolist() == days.tolist()
    assert "Not a variable (text): Sales." in dataset.notes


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


def test_a_firm_called_total_is_a_firm(read, table):
    table = table.assign(Firm=table.Firm.replace("Synthetic 0050", "Total"))
    assert_is(read(table), table)


def test_a_level_called_average_loses_no_row(read, table):
    table = table.assign(Firm=pd.factorize(table.Firm)[0] + 1000, Rating=np.arange(200) % 2)
    table = table.assign(Sector=np.repeat(["Average", "Good", "Poor", "Average"], 50))
    assert len(read(table, target="Rating", good="0").lines) == 200


@pytest.mark.parametrize("spelling", ["{}.0", "{:06d}"])
def test_a_firms_number_names_one_firm_however_it_was_exported(read, table, spelling):
    numbers = (pd.factorize(table.Firm)[0] + 1) * 10
    names = [spelling.format(each) if row % 2 else each for row, each in enumerate(numbers)]
    dataset = read(table.assign(Firm=names), id="Firm")
    np.testing.assert_array_equal(pd.factorize(np.array(dataset.firm.keys))[0], pd.factorize(numbers)[0])


def test_a_level_is_one_as_3_and_as_3_point_0(read, table):
    dataset = read(table.assign(Size=["1", "2", "1", "2", "1.0"] * 40), category=("Size",))
    assert dataset.readings["Size"].levels == ("1", "2")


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


@pytest.mark.parametrize(
    ("encoding", "headings"),
    [
        ("cp1252", ["Größe", "Rentabilität", "Überschuss"]),
        ("cp1252", ["Tamaño", "Rotación", "Antigüedad"]),
        ("cp1250", ["Wielkość", "Rentowność", "Zadłużenie"]),
        ("cp949", ["매출액", "수익률", "부채비율"]),
    ],
)
def test_a_few_letters_among_many_figures_tell_the_encoding(read, table, encoding, headings):
    table = pd.concat([table] * 10).rename(columns=dict(zip(table.columns[4:7], headings, strict=True)))
    assert set(headings) < set(read(table.to_csv(index=False).encode(encoding)).ratios)


def test_a_summary_row_is_unrated_and_hides_no_code(read, table):
    table = table.assign(Serial=np.arange(200))
    dataset = read(under_header(table, ",2022.5,,,1,2,3,4,5,6,99.5"))
    assert (len(dataset.lines), len(dataset.good)) == (201, (table.Rating != "NR").sum())
    assert list(dataset.ratios) == ["Sector", *table.columns[4:10]]


def test_a_sum_of_defaults_is_no_third_class(read, table):
    table = table.drop(columns="Rating").assign(Failed=[0, 0, 0, 1] * 50)
    dataset = read(table.to_csv(index=False) + "Total,,,1,2,3,4,5,6,50\n", target="Failed", good="0")
    assert (len(dataset.lines), dataset.good.sum()) == (200, 150)


def test_codes_in_a_table_sorted_by_class_are_no_variables(read, table):
    random = np.random.default_rng(0)
    good = table.Rating.str.match(INVESTMENT_GRADE)
    firm = pd.factorize(table.Firm)[0]
    table = table.assign(good=good, Tunnus=random.integers(1000, 9999, 50)[firm]).sort_values("good")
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
    others = {"Other grade": random.integers(1, 20, 200), "Rare": (table.index % 70 == 3).astype(int)}
    dataset = read(table.assign(**leaks, **others))
    assert list(dataset.ratios) == ["Sector", *table.columns[4:], "Rare"]
    assert f"Not a variable (restates the target): {', '.join(leaks)}." in dataset.notes


def test_require_overrides_the_rules(read, table):
    table = table.assign(Flag=table.Rating.str.match(INVESTMENT_GRADE).astype(int), ID=np.arange(200))
    dataset = read(table, require=("flag", "id", "Year"))
    assert dataset.knowledge.required == ("Flag", "ID", "Year")
    assert set(dataset.knowledge.required) < set(dataset.ratios)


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


def test_the_date_of_the_row_is_preferred_to_that_of_an_event(read, table):
    table = table.assign(Year=table.Year.map("31/03/{}".format))
    table.insert(0, "Date founded", pd.date_range("1980-01-01", periods=200).astype(str))
    assert read(table).dates[:2].astype(str).tolist() == ["2021-03-31", "2022-03-31"]


def test_dates_that_could_be_in_either_order_need_a_choice(read, table):
    table = table.assign(Year=["01/02/2024", "02/01/2024"] * 100)
    with pytest.raises(InputError, match=r"'01/02/2024' in cell B2.*--date-order"):
        read(table)
    assert str(read(table, date_order="month-first").dates[0]) == "2024-01-02"


@pytest.mark.parametrize(
    "heading", ["Age of firm", "Revenue (lei)", "Sales to date", "投資有価証券", "종업원수(명)"]
)
def test_a_measure_is_not_mistaken_for_what_its_last_word_names(read, table, heading):
    dataset = read(table.drop(columns="Firm").assign(**{heading: np.arange(200) * 37 % 61}))
    assert heading in dataset.ratios
    assert dataset.firm is None


def test_a_table_sorted_by_an_amount_keeps_it(read, table):
    sales = np.sort(np.random.default_rng(0).lognormal(14, 1.5, 200)).round()
    assert "Sales" in read(table.assign(Sales=sales)).ratios


@pytest.mark.parametrize("word", ["n.a.", "not given"])
def test_a_first_firm_with_no_figures_is_no_header(read, table, word):
    table = table[["Firm", "Sector", "Rating", "Debt to assets"]].assign(Country="CA", City="Toronto")
    dataset = read(under_header(table, f"First,Energy,A,{word},CA,Toronto"))
    assert (dataset.firm.cells[0], dataset.target.column.name, len(dataset.lines)) == ("First", "Rating", 201)


def test_firms_named_on_their_first_row_are_found_without_dates(read, table):
    pivot = table.assign(Firm=table.Firm.mask(table.Firm.duplicated())).drop(columns="Year")
    assert read(pivot).firm.cells == table.Firm.tolist()


def test_a_code_that_is_fixed_within_a_firm_is_found_in_a_pivot_table_too(read, table):
    coded = table.assign(Segment=1000 + 37 * (table.index // 4 * 7 % 11))
    pivot = coded.assign(Firm=table.Firm.mask(table.Firm.duplicated()))
    assert "Segment" not in read(coded).ratios
    assert list(read(pivot).ratios) == list(read(coded).ratios)


def test_a_few_rows_with_no_firm_stay_apart_with_a_warning(read, table):
    dataset = read(table.assign(Firm=table.Firm.mask(table.index.isin([5, 6]))))
    assert dataset.firm.keys[5:7] == ["", ""]
    assert any("No firm: A7, A8" in note for note in dataset.notes)


def test_a_word_for_a_number_is_no_number(read, table):
    dataset = read(table.assign(Cover=["一", "½", *np.linspace(1, 9, 198)]))
    assert dataset.ratios.Cover.isna().tolist() == [True, True] + [False] * 198
