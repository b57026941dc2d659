import numpy as np
import pandas as pd
import pytest

from ratingopt.errors import InputError
from tests.tables.support import assert_is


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
    content = coded.to_csv(index=False, sep=";", decimal=",").replace(";-", f";{minus}").encode(encoding)
    dataset = read(content, encoding=encoding)
    assert (dataset.rows.firm.name, dataset.rows.date.name) == tuple(headings[:2])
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


def test_options_match_columns_whatever_their_case_and_spacing(read, table):
    dataset = read(table, target="RATING", id="sector", exclude=("operating_margin",), cutoff="a-")
    assert "Operating margin" not in dataset.ratios
    assert dataset.rows.firm.name == "Sector"
    assert dataset.good.sum() == table.Rating.str.startswith("A").sum()


def test_repeated_headings_stay_apart(read, table):
    dataset = read(table.rename(columns={"Current ratio": "Ratio", "Sales growth": "Ratio"}))
    assert list(dataset.ratios)[-2:] == ["Ratio (column I)", "Ratio (column J)"]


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
        (
            lambda table: table,
            {"target": "Year", "grades": ("2021", "2022"), "pairs": "cutoff"},
            "needs a --cutoff",
        ),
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


def test_a_firm_called_total_is_a_firm(read, table):
    table = table.assign(Firm=table.Firm.replace("Synthetic 0050", "Total"))
    assert_is(read(table), table)


def test_a_level_called_average_loses_no_row(read, table):
    table = table.assign(Firm=pd.factorize(table.Firm)[0] + 1000, Rating=np.arange(200) % 2)
    table = table.assign(Sector=np.repeat(["Average", "Good", "Poor", "Average"], 50))
    assert len(read(table, target="Rating", good="0").rows.lines) == 200


@pytest.mark.parametrize(
    ("encoding", "headings"),
    [
        ("cp1252", ["Größe", "Rentabilität", "Überschuss"]),
        ("cp1252", ["Tamaño", "Rotación", "Antigüedad"]),
        ("cp1250", ["Wielkość", "Rentowność", "Zadłużenie"]),
        ("cp949", ["매출액", "수익률", "부채비율"]),
        ("cp874", ["สินทรัพย์รวม", "อัตรากำไร", "หนี้สิน"]),
    ],
)
def test_headings_and_names_tell_the_encoding(read, table, encoding, headings):
    table = table.rename(columns=dict(zip(table.columns[4:7], headings, strict=True)))
    table["Firm"] = [f"{headings[row // 4 % 3]} {row // 4}" for row in range(200)]
    assert set(headings) < set(read(table.to_csv(index=False).encode(encoding)).ratios)


def test_a_summary_row_is_unrated_and_hides_no_code(read, table):
    table = table.assign(Serial=np.arange(200))
    dataset = read(under_header(table, ",2022.5,,,1,2,3,4,5,6,99.5"))
    assert (len(dataset.rows.lines), len(dataset.good)) == (201, (table.Rating != "NR").sum())
    assert list(dataset.ratios) == ["Sector", *table.columns[4:10]]


def test_a_sum_of_defaults_is_no_third_class(read, table):
    table = table.drop(columns="Rating").assign(Failed=[0, 0, 0, 1] * 50)
    dataset = read(table.to_csv(index=False) + "Total,,,1,2,3,4,5,6,50\n", target="Failed", good="0")
    assert (len(dataset.rows.lines), dataset.good.sum()) == (200, 150)


@pytest.mark.parametrize("word", ["n.a.", "not given"])
def test_a_first_firm_with_no_figures_is_no_header(read, table, word):
    table = table[["Firm", "Sector", "Rating", "Debt to assets"]].assign(Country="CA", City="Toronto")
    dataset = read(under_header(table, f"First,Energy,A,{word},CA,Toronto"))
    assert (dataset.rows.firm.cells[0], dataset.target.column.name, len(dataset.rows.lines)) == (
        "First",
        "Rating",
        201,
    )
