import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from ratingopt.errors import InputError
from ratingopt.tables.files import sheet
from tests.tables.support import assert_is

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture
def edited(read, table, tmp_path):
    """Reads the table from a workbook, after a change to its sheet."""

    def run(change, **settings):
        table.to_excel(tmp_path / "firms.xlsx", index=False)
        book = openpyxl.load_workbook(tmp_path / "firms.xlsx")
        change(book.active)
        book.save(tmp_path / "firms.xlsx")
        return read(None, "firms.xlsx", **settings)

    return run


@pytest.mark.parametrize("name", ["firms.xls", "firms.ods", "firms.xlsm"])
def test_other_workbooks_as_libreoffice_saves_them(read, name):
    stored = pd.read_excel(FIXTURES / "firms.xlsm", engine="openpyxl")
    assert len(stored) == 40
    assert_is(read((FIXTURES / name).read_bytes(), name), stored)


def test_a_zipped_csv(read, table, tmp_path):
    table.to_csv(tmp_path / "firms.csv.zip", index=False)
    assert_is(read(None, "firms.csv.zip"), table)


def test_merged_firms_fill_their_rows_and_an_empty_merged_row_is_passed(edited, table):
    def merge(cells):
        cells.insert_rows(2)
        cells.merge_cells("A2:J2")
        for top in range(3, 203, 4):
            cells.merge_cells(f"A{top}:A{top + 3}")

    dataset = edited(merge)
    assert_is(dataset, table)
    assert "No firm" not in [check.problem for check in dataset.rows.checks]


def test_merged_cells_and_formulas_in_an_ods_file(read, table):
    dataset = read((FIXTURES / "merged.ods").read_bytes(), "merged.ods", category=("Sector",))
    assert (dataset.rows.firm.cells, list(dataset.ratios.Sector)) == (
        list(table.Firm[:40]),
        list(table.Sector[:40]),
    )
    assert "No firm" not in [check.problem for check in dataset.rows.checks]
    np.testing.assert_array_equal(dataset.ratios.Formula[:4], [0, np.nan, np.nan, 0.125])


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (
            '><table:table-cell table:number-columns-repeated="5"/><table:table-cell table:formula="1"/>',
            "F42",
        ),
        (
            ' table:number-rows-repeated="200000"><table:table-cell '
            'table:number-columns-repeated="900" office:value-type="float" office:value="1"/>',
            "too large. The limit",
        ),
    ],
)
def test_an_ods_file_that_is_uncalculated_or_too_large(read, tmp_path, row, message):
    with zipfile.ZipFile(FIXTURES / "firms.ods") as old, zipfile.ZipFile(tmp_path / "a.ods", "w") as new:
        for name in old.namelist():
            content = old.read(name)
            if name == "content.xml":
                *parts, rest = content.decode().split("</table:table-row>", 41)
                last = "<table:table-row" + row
                content = "</table:table-row>".join([*parts, last, rest])
            new.writestr(name, content)
    with pytest.raises(InputError, match=message):
        read(None, "a.ods")


def test_a_formula_never_calculated_in_an_xls_file(read):
    with pytest.raises(InputError, match="F7 was never calculated"):
        read((FIXTURES / "uncalculated.xls").read_bytes(), "firms.xls")


def test_groups_above_repeated_headings_tell_them_apart(edited):
    def group(cells):
        cells.insert_rows(1)
        for address, text in {"A1": "Firm", "A2": None, "E1": "Profit", "G1": "Debt"}.items():
            cells[address] = text
        for address, text in zip(("E2", "F2", "G2", "H2"), ("now", "before") * 2, strict=True):
            cells[address] = text

    dataset = edited(group)
    assert list(dataset.ratios)[1:5] == ["Profit now", "Profit before", "Debt now", "Debt before"]
    assert dataset.rows.firm.name == "Firm"


@pytest.mark.parametrize(("top", "left"), [(1, 12), (1, 11), (4, 13)])
def test_a_summary_beside_the_data_is_no_part_of_it(edited, table, top, left):
    def summarise(cells):
        rows = [("Rating", "Count", "Current ratio"), *((each, n, n / 7) for n, each in enumerate("ABCD"))]
        for row, values in enumerate(rows, start=top):
            for column, value in enumerate(values, start=left):
                cells.cell(row, column, value)

    assert_is(edited(summarise), table)


def test_an_empty_column_inside_the_data_hides_nothing(edited, table):
    assert_is(edited(lambda cells: cells.insert_cols(7)), table)


def test_notes_and_a_key_on_other_sheets_need_no_choice(edited, table):
    def add(cells):
        key, notes = (cells.parent.create_sheet(name, 0) for name in ("Key", "Settings"))
        for row in [("Rating", "Notch"), *((grade, n) for n, grade in enumerate(table.Rating.unique()))]:
            key.append(row)
        for row in [("Currency", "EUR"), ("Unit", 1000), ("Date", "2024-01-31")]:
            notes.append(row)

    assert_is(edited(add), table)


def test_an_error_value_is_a_reported_blank(edited):
    dataset = edited(lambda cells: cells.cell(7, 5, "#DIV/0!"))
    assert np.isnan(dataset.ratios.iloc[5, 1])
    assert any("#DIV/0!" in check.problem and "E7" in check.where for check in dataset.rows.checks)


def test_a_formula_never_calculated_is_not_a_blank(edited):
    with pytest.raises(InputError, match="F7 was never calculated"):
        edited(lambda cells: cells.cell(7, 6, "=1/8"))
    assert (
        "Operating margin"
        not in edited(lambda cells: cells.cell(7, 6, "=1/8"), exclude=("Operating margin",)).ratios
    )


def test_a_formula_never_calculated_is_not_a_zero(read, table, tmp_path):
    table.assign(Ratio="=1/8").to_excel(tmp_path / "firms.xlsx", index=False, engine="xlsxwriter")
    with pytest.raises(InputError, match="K2 was never calculated"):
        read(None, "firms.xlsx")


def test_calculated_formulas_give_their_values(read):
    dataset = read((FIXTURES / "formulas.xlsx").read_bytes(), "formulas.xlsx")
    np.testing.assert_array_equal(dataset.ratios.Formula[:4], [0, np.nan, np.nan, 0.125])


@pytest.mark.parametrize("name", ["firms.xls", "firms.ods", "firms.xlsm"])
def test_a_damaged_workbook_gets_one_line(read, name):
    whole = (FIXTURES / name).read_bytes()
    for content in (whole[: len(whole) // 2], b"Firm,Rating\nOne,AA\n" * 99):
        with pytest.raises(InputError, match="damaged"):
            read(content, name)


def test_a_password_is_named(read):
    with pytest.raises(InputError, match="password-protected"):
        read((FIXTURES / "password.xlsx").read_bytes(), "password.xlsx")


def test_a_table_past_the_limits_is_refused(read, edited):
    with pytest.raises(InputError, match="limit"):
        read("Rating,Cover\n" + "A,1\n" * (sheet.MOST_ROWS + 1000))
    with pytest.raises(InputError, match="limit"):
        read(pd.DataFrame(np.ones((3, sheet.MOST_COLUMNS + 1))))
    # Laid out in memory, this one stray cell would take hundreds of gigabytes.
    with pytest.raises(InputError, match="1,048,576 rows and 16,384 columns"):
        edited(lambda cells: cells.cell(1_048_576, 16_384, "end"))


def test_formatting_far_away_is_not_size(edited, table):
    assert_is(edited(lambda cells: setattr(cells.cell(1_048_576, 16_384), "number_format", "0%")), table)


@pytest.mark.parametrize("name", ["firms.zip", "firms.xlsx"])
def test_unpacked_size_is_capped(read, tmp_path, monkeypatch, name):
    monkeypatch.setattr(sheet, "MOST_BYTES", 100_000)
    with zipfile.ZipFile(tmp_path / name, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("firms.csv", "0" * 200_000)
    with pytest.raises(InputError, match="unpacked"):
        read(None, name)


def test_many_habits_in_one_workbook(read, table, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Ratings of listed firms"])
    book.create_sheet("Sources").append(["Source", "Annual reports"])
    cells = book.create_sheet("Figures")
    cells.append([None, None, None, None, *(f"A{1000 + 7 * n}" for n in range(6)), None, None, "By grade"])
    cells.append([*table.columns, "IG", None, "Rating", "Firms"])
    cells.append([None] * 4 + [1.5] * 6 + [0.6, None, "AA", 12])
    codes = {firm: f"{7 * n * n + 20:06d}" for n, firm in enumerate(table.Firm.unique())}
    table = table.assign(Firm=table.Firm.map(codes))
    for row in table.astype(object).fillna(" ").to_numpy():
        cells.append([*row, int(row[3].startswith(("A", "BBB")))])
    book.save(tmp_path / "firms.xlsx")
    dataset = read(None, "firms.xlsx")
    pd.testing.assert_frame_equal(
        dataset.ratios.iloc[1:, 1:].reset_index(drop=True), table.iloc[:, 4:], check_column_type=False
    )
    assert dataset.rows.firm.cells[1:] == table.Firm.tolist()
    assert len(dataset.good) == (table.Rating != "NR").sum()


def test_a_sheet_gives_back_text_of_every_length_in_ragged_rows():
    """numpy stores short, middling and long strings differently, and has had faults at the borders."""
    random = np.random.default_rng(0)
    sizes = [0, 1, 15, 16, 254, 255, 256, 3000]
    rows = [
        [str(n % 10) * size for size in random.choice(sizes, random.integers(2 + n // 99))]
        for n in range(400)
    ]
    found = sheet.Sheet.of("", rows, 410, "utf-8", ",")
    assert found.rows == rows
    indices = random.permutation(400)
    assert found.columns[2][indices].tolist() == ["".join(rows[index][2:3]) for index in indices]
