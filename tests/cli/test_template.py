from dataclasses import replace
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from ratingopt.cli.main import main
from ratingopt.cli.options import add_settings, settings_from
from ratingopt.errors import InputError
from ratingopt.runtime.command import Parser
from ratingopt.settings import DESCRIPTIONS, Settings
from ratingopt.tables.reader import read_dataset

ROOT = Path(__file__).parents[2]
FILLED = ROOT / "tests" / "fixtures" / "template_v1.xlsx"


def settings_of(path, *options):
    parser = Parser()
    parser.add_argument("input", type=Path)
    add_settings(parser)
    return settings_from(parser.parse_words([str(path), *options]))


def values_of(path):
    return {sheet.title: list(sheet.values) for sheet in openpyxl.load_workbook(path)}


@pytest.fixture
def fill(table, tmp_path, capsys):
    """A new template, filled in as a user would."""

    def run(settings=(), roles=()):
        path = tmp_path / "run.xlsx"
        assert main(["template", str(path)]) == 0
        capsys.readouterr()
        book = openpyxl.load_workbook(path)
        book["Data"].delete_rows(1)
        for row in [table.columns, *table.astype(object).where(table.notna(), None).to_numpy()]:
            book["Data"].append(list(row))
        cells = {row[0].value: row[1] for row in book["Settings"]}
        for label, value in dict(settings).items():
            if label in cells:
                cells[label].value = value
            else:
                book["Settings"].append([label, value])
        for row in roles:
            book["Variables"].append(row)
        book.save(path)
        return path

    return run


def test_a_whole_run_is_set_up_in_the_workbook(fill, solve, table):
    typed = {
        "cutoff": "A-",
        "max variables": 2,
        "q": "-0,1",
        "classifier": "Linear",
        "folds": 0,
        "polish": "no",
    }
    by_sheet = solve(fill(typed, [("sector", "Firm"), ("Total assets (m)", "excluded")])).facts
    options = "--cutoff A- -S 2 --q -0.1 --classifier linear --folds 0 --no-polish --id Sector"
    by_options = solve(table, *options.split(), "--exclude", "Total assets (m)").facts
    for key in ("id", "good", "candidates", "variables", "b", "q"):
        assert by_sheet[key] == by_options[key]


def test_an_untouched_template_sets_nothing_and_offers_every_setting(fill):
    path = fill()
    assert settings_of(path) == Settings()
    book = openpyxl.load_workbook(path)
    rows = {row[0].value: row for row in book["Settings"]}
    lists = {str(rule.sqref): rule.formula1 for rule in book["Settings"].data_validations.dataValidation}
    roles = "".join(rule.formula1 for rule in book["Variables"].data_validations.dataValidation)
    for name, description in DESCRIPTIONS.items():
        if description.mark:
            assert description.mark[1] in roles
        elif name in ("derive", "item"):
            assert {"derive": "Formula", "item": "Item"}[name] in [
                cell.value for cell in book["Variables"][1]
            ]
        elif name not in ("encoding", "master_scale", "one_of"):
            _, value, _, note = rows[name.replace("_", " ")]
            assert note.value.lower() == description.note.lower()
            assert all(choice in lists[value.coordinate] for choice in description.choices)


def test_a_filled_template_of_format_1_opens():
    settings = settings_of(FILLED)
    assert settings == Settings(
        target="Own grade",
        grades=("1", "2", "3", "4", "5"),
        cutoff="3",
        id="Firm",
        date="Year",
        exclude=("Sector", "Sales growth"),
        require=("Debt to assets",),
        max_variables=3,
        q=-0.05,
        classifier="linear",
        polish=False,
    )
    assert read_dataset(FILLED, settings).ratios.shape == (40, 5)


def test_a_filled_template_of_format_2_opens():
    path = FILLED.with_name("template_v2.xlsx")
    settings = settings_of(path)
    assert (settings.shapes, settings.central_tendency) == ("monotone", 0.02)
    assert settings.negative_worst == ("Debt to equity",)
    assert "Return" in read_dataset(path, settings).ratios


def test_an_option_overrides_the_sheet():
    sheet = settings_of(FILLED)
    assert settings_of(FILLED, "-S", "4", "--polish", "--q", "auto") == replace(
        sheet, max_variables=4, polish=True, q=None
    )
    swapped = settings_of(FILLED, "--require", "sales_growth", "--exclude", "Debt to assets")
    assert (swapped.require, swapped.exclude) == (("sales_growth",), ("Sector", "Debt to assets"))
    other = settings_of(FILLED, "--target", "Sector", "--good", "Energy")
    assert (other.cutoff, other.grades, other.exclude) == (None, (), ("Sales growth", "Own grade"))


@pytest.mark.parametrize(
    ("settings", "roles", "message"),
    [
        ({"max variables": "few"}, [], r"'few' in cell B\d+ of sheet Settings.*whole number"),
        ({"classifier": "cubic"}, [], "one of auto, linear"),
        ({"clasifier": "linear"}, [], "nearest is 'classifier'"),
        ({"template format": 3, "novelty": 1}, [], "Upgrade"),
        ({"seed": "=1+1"}, [], "never calculated"),
        ({}, [("Sector", "group")], "not one of auto, target"),
        ({}, [("Rating", "target"), ("Sector", "target")], "already 'Rating'"),
    ],
)
def test_a_mistake_on_a_sheet_is_named_with_its_cell(fill, settings, roles, message):
    with pytest.raises(InputError, match=message):
        settings_of(fill(settings, roles))


def test_a_template_made_from_a_table_reads_like_the_table(table, tmp_path):
    table = table.assign(Firm=["=1+1", "006840", "#N/A", "NA", *table.Firm[4:]], ID=range(200))
    source, path = tmp_path / "firms.csv", tmp_path / "run.xlsx"
    table.to_csv(source, index=False, sep=";", decimal=",")
    assert main(["template", str(path), "--from", str(source), "--cutoff", "A-"]) == 0
    copy, original = read_dataset(path, settings_of(path)), read_dataset(source, Settings(cutoff="A-"))
    pd.testing.assert_frame_equal(copy.ratios, original.ratios, check_exact=True)
    assert (copy.schema, copy.rows.firm.cells) == (original.schema, table.Firm.tolist())


def test_a_template_keeps_dates_flags_and_addresses_as_they_are(table, tmp_path):
    table = table.assign(Year=pd.to_datetime(table.Year.astype(str)), Listed=table.index % 3 > 0)
    table = table.assign(Site="https://example.org/" + table.Firm)
    source, path = tmp_path / "firms.xlsx", tmp_path / "run.xlsx"
    table.to_excel(source, index=False)
    assert main(["template", str(path), "--from", str(source), "--exclude", "Listed"]) == 0
    assert values_of(path)["Data"] == values_of(source)["Sheet1"]
    assert not openpyxl.load_workbook(path)["Data"]["L2"].hyperlink


def test_a_template_keeps_a_required_category_and_the_weights(table, tmp_path):
    table = table.assign(Size=table.index % 3, Loan=[f"{1000 + 7 * row:,}" for row in table.index])
    source, path = tmp_path / "firms.csv", tmp_path / "run.xlsx"
    table.to_csv(source, index=False)
    options = ["--category", "Size", "--require", "Size", "--weight", "Loan"]
    assert main(["template", str(path), "--from", str(source), *options]) == 0
    original, copy = (
        read_dataset(source, settings_of(source, *options)),
        read_dataset(path, settings_of(path)),
    )
    assert copy.specs["Size"].levels == ("0", "1", "2")
    assert copy.constraints.required == ("Size",)
    assert copy.target.weights.tolist() == original.target.weights.tolist()


def test_a_template_never_replaces_a_file(fill):
    path = fill()
    before = path.read_bytes()
    assert main(["template", str(path)]) == 2
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("name", "options"),
    [("blank.xlsx", []), ("example.xlsx", ["--from", ROOT / "data" / "synthetic_ratings.xlsx"])],
)
def test_the_templates_folder_is_what_the_command_makes(tmp_path, name, options):
    assert main(["template", str(tmp_path / name), *map(str, options)]) == 0
    assert values_of(ROOT / "templates" / name) == values_of(tmp_path / name), "see templates/README.md"
