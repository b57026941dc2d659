import pandas as pd
import pytest

from ratingopt.cli.main import main
from ratingopt.errors import InputError
from tests.tables.support import assert_is

WRITERS = {
    "firms.csv.gz": lambda table, path: table.to_csv(path, index=False),
    "firms.parquet": lambda table, path: table.to_parquet(path),
    "indexed.parquet": lambda table, path: table.set_index(["Firm", "Year"]).to_parquet(path),
    "firms.dta": lambda table, path: table.to_stata(path, write_index=False),
}


@pytest.mark.parametrize("name", WRITERS)
def test_other_formats_read_like_a_csv(read, table, tmp_path, name):
    if name.endswith("parquet"):
        pytest.importorskip("pyarrow")
    table = table.set_axis([*table.columns[:4], *"abcdef"], axis=1)
    WRITERS[name](table, tmp_path / name)
    assert_is(read(None, name), table)


@pytest.mark.parametrize("suffix", [".csv.gz", ".parquet", ".dta", ".sas7bdat"])
def test_a_file_of_another_kind_is_refused_by_name(read, table, suffix):
    with pytest.raises(InputError, match=rf"firms{suffix}|pyarrow"):
        read(table, f"firms{suffix}")


def test_every_sheet_that_is_passed_over_is_named(read, table, tmp_path):
    with pd.ExcelWriter(tmp_path / "firms.xlsx", engine="xlsxwriter") as book:
        table.to_excel(book, sheet_name="Data", index=False)
        pd.DataFrame(["Read me"]).to_excel(book, sheet_name="Notes", index=False, header=False)
        table.to_excel(book, sheet_name="Old", index=False)
        book.sheets["Old"].hide()
    assert {"Notes", "Old"} < {check.where for check in read(None, "firms.xlsx").rows.checks}


def test_a_sheet_of_checks_is_not_fitted_in_place_of_data_without_headings(read, table, tmp_path):
    headings = ["Rating" if name == "Rating" else "" for name in table]
    with pd.ExcelWriter(tmp_path / "firms.xlsx") as book:
        table.to_excel(book, sheet_name="Data", index=False, header=headings)
        table[["Rating", "Current ratio"]].to_excel(book, sheet_name="Check", index=False)
    with pytest.raises(InputError, match=r"'Data'.*headings are blank"):
        read(None, "firms.xlsx")


@pytest.mark.parametrize(("sign", "encoding", "guess"), [("△", "cp932", "cp1256"), ("£", "cp1252", "cp1250")])
def test_signs_that_a_wrong_guess_garbles_stop_the_run(read, table, monkeypatch, sign, encoding, guess):
    monkeypatch.setattr("chardet.detect", lambda *_, **__: {"encoding": guess})
    content = table.assign(Margin=[f"{sign}1.5", "2.5"] * 100).to_csv(index=False).encode(encoding)
    with pytest.raises(InputError, match="--encoding"):
        read(content)
    assert read(content, encoding=encoding).ratios.Margin[0] == (-1.5 if sign == "△" else 1.5)


@pytest.mark.parametrize("suffix", [".xlsx", ".csv"])
def test_score_replaces_its_own_file_and_no_other(tmp_path, capsys, table, solve, suffix):
    solve(table, "--folds", 0, "--classifier", "linear", "--q", -0.05, "-S", 2)
    output = tmp_path / f"out{suffix}"
    command = ["score", str(tmp_path / "firms-report.xlsx"), str(tmp_path / "firms.csv"), "-o", str(output)]
    assert main(command) == main(command) == 0
    table.to_csv(output) if suffix == ".csv" else table.to_excel(output, sheet_name="Scores")
    work = output.read_bytes()
    assert main(command) != 0
    assert "may hold your work" in capsys.readouterr().err
    assert output.read_bytes() == work
