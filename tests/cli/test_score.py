import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from ratingopt.cli.main import main
from ratingopt.model.saved import to_json
from ratingopt.settings import Settings
from ratingopt.tables.reader import read_dataset
from ratingopt.training.pipeline import fit

ROOT = Path(__file__).parents[2]


@pytest.fixture
def fitted(table, tmp_path):
    table.to_csv(tmp_path / "fit.csv", index=False)
    settings = Settings(classifier="quadratic", q=-0.05, max_variables=3, folds=0)
    result = fit(read_dataset(tmp_path / "fit.csv", settings), settings)
    (tmp_path / "model.json").write_text(to_json(result.model))
    return result


@pytest.fixture
def score(fitted, tmp_path):
    def run(new, *options, output="out.csv"):
        new.to_csv(tmp_path / "new.csv", index=False)
        paths = [str(tmp_path / name) for name in ("model.json", "new.csv", output)]
        if status := main(["score", *paths[:2], "-o", paths[2], *options]):
            return status
        if output.endswith(".xlsx"):
            return pd.read_excel(paths[2], "Scores", engine="openpyxl", keep_default_na=False)
        return pd.read_csv(paths[2], keep_default_na=False)

    return run


@pytest.mark.parametrize("output", ["out.csv", "out.xlsx"])
def test_save_load_and_score_gives_the_scores_of_the_fit(score, fitted, table, output):
    new = table[["Firm", *fitted.model.variables][::-1]].rename(columns=str.upper)
    scored = score(new, output=output)
    np.testing.assert_allclose(scored.score, fitted.scores, rtol=0, atol=1e-12)
    assert scored.FIRM.tolist() == table.Firm.tolist()


def test_blank_and_clipped_inputs_are_flagged_and_zero_is_neither(score, fitted, table):
    name = fitted.model.variables[0]
    new = (
        table[:3].assign(**table.iloc[:, 4:].median()).assign(**{name: [np.nan, 1e12, table[name].median()]})
    )
    scored = score(new)
    assert scored["Blank inputs"].tolist() == [name, "", ""]
    assert scored["Clipped inputs"].tolist() == ["", name, ""]


def test_scoring_loads_no_solver(fitted, tmp_path):
    code = (
        "import sys; from ratingopt.cli.main import main; assert main(sys.argv[1:]) == 0; "
        "print({'cvxpy', 'numba', 'sklearn', 'pyomo', 'pyscipopt', 'clarabel'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", code, "score", tmp_path / "model.json", tmp_path / "fit.csv"]
    assert subprocess.check_output(command, cwd=ROOT, text=True).splitlines()[-1] == "set()"


def test_users_text_stays_text(score, table):
    names = ["=1+1", "006840", "NA", "@SUM(A1)"]
    new = table[:4].assign(Firm=names)
    assert score(new, output="out.xlsx").Firm.tolist() == names
    assert score(new).Firm.tolist() == ["'=1+1", "006840", "NA", "'@SUM(A1)"]


def test_neither_input_is_an_output(score, table, tmp_path):
    assert score(table, output="new.csv") == 2
    assert (tmp_path / "new.csv").read_text() == table.to_csv(index=False)
    report = tmp_path / "report.xlsx"
    report.write_text("the only copy of a model")
    assert main(["score", str(report), str(tmp_path / "new.csv"), "-o", str(report)]) == 2
    assert report.read_text() == "the only copy of a model"
