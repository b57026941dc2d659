import shutil
import subprocess

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy.stats import yeojohnson

from ratingopt.model.saved import load_model

QUICK = ("--classifier", "quadratic", "--q", "-0.05", "-S", 3)


def sheet(path, name, **options):
    return pd.read_excel(path, name, engine="openpyxl", **options)


def test_every_row_is_scored_in_order_and_the_saved_models_agree(solve, table, tmp_path):
    report = solve(table, *QUICK, "--model", tmp_path / "model.json").facts["report"]
    book = openpyxl.load_workbook(report)
    assert [each.title for each in book if each.sheet_state == "visible"] == [
        "Summary",
        "Ratings",
        "Model",
        "Data checks",
    ]
    ratings = sheet(report, "Ratings")
    assert ratings.Firm.tolist() == table.Firm.tolist()
    assert (ratings["Given class"] == "not fitted").tolist() == (table.Rating == "NR").tolist()
    assert ratings.Score[ratings.Rank == 1].item() == ratings.Score.max()
    for source in (report, tmp_path / "model.json"):
        np.testing.assert_allclose(load_model(source).scores(table), ratings.Score, rtol=0, atol=1e-12)


def test_the_printed_model_gives_the_printed_scores(solve, table):
    facts = solve(table, *QUICK).facts
    cells = sheet(facts["report"], "Model", header=None)
    count = len(facts["variables"])
    linear, quadratic, scaling = (
        cells.iloc[top + 1 : top + 1 + count, 1:].to_numpy(float)
        for top in np.flatnonzero(cells[0] == "Variable")
    )
    x = []
    for name, (fill, low, high, centre, spread, power, mean, deviation) in zip(
        facts["variables"], scaling, strict=True
    ):
        x.append(
            (yeojohnson((table[name].fillna(fill).clip(low, high) - centre) / spread, power) - mean)
            / deviation
        )
    x = np.column_stack(x)
    scores = x @ linear[:, 0] + np.einsum("ip,pq,iq->i", x, quadratic[:, :count], x)
    np.testing.assert_allclose(scores, sheet(facts["report"], "Ratings").Score, atol=1e-9)


def test_users_text_stays_text(solve, table):
    names = ["=1+1", "006840", "NA", "https://example.org", "{=A1}", "@SUM(A1)"]
    table = table.assign(Firm=[*names, *table.Firm[len(names) :]])
    table = table.rename(columns={name: f"={name}" for name in table.columns[3:]})
    book = openpyxl.load_workbook(solve(table, *QUICK).facts["report"])
    assert [cell.value for cell in book["Ratings"]["B"][1 : len(names) + 1]] == names
    cells = [cell for each in book for row in each.iter_rows() for cell in row]
    assert not [cell for cell in cells if cell.data_type == "f" or cell.hyperlink]


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
def test_libreoffice_opens_the_report_and_the_model_survives_its_save(solve, table, tmp_path):
    facts = solve(table, *QUICK).facts
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "xlsx", "--outdir", tmp_path / "out"]
    subprocess.run([*command, facts["report"]], check=True, capture_output=True, timeout=120)
    saved = tmp_path / "out" / "firms-report.xlsx"
    assert dict(sheet(saved, "Summary", header=None).values)["Rows used"] == facts["rows_used"]
    assert load_model(saved).B.tolist() == facts["B"]
