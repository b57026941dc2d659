import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from ratingopt.cli.main import main
from ratingopt.model.saved import load_model, to_json
from tests.export.databases import ENGINES, assert_agrees
from tests.export.random_models import random_case

VERSION_1 = Path(__file__).parents[1] / "fixtures" / "model_v1.json"


@pytest.fixture
def export(tmp_path, monkeypatch, capsys):
    """Runs the command in a folder that has `old.json` and `new.json`, and gives its status and errors."""
    monkeypatch.chdir(tmp_path)
    shutil.copy(VERSION_1, "old.json")
    Path("new.json").write_text(to_json(random_case(1)[0]))
    return lambda *words: (main(["export", *words]), capsys.readouterr().err)


@pytest.mark.parametrize("engine", ENGINES)
def test_a_model_of_version_1(export, engine):
    model, random = load_model(VERSION_1), np.random.default_rng(0)
    table = pd.DataFrame(
        {
            name: random.choice([*spec.levels, "Other", None], 100)
            if spec.is_text
            else fill * random.choice([0.6, 1, 1.3, 0, -1, 9, np.nan], 100)
            for (name, spec), fill in zip(model.inputs.items(), model.score.fills, strict=True)
        }
    )
    assert export("old.json") == (0, "")
    assert_agrees(engine, model, table, Path("old.sql").read_text("utf-8"))


def test_a_report_with_text_and_a_derived_variable(export, solve, table):
    derived = [
        "--derive",
        "Mix=log([{}]) / [{}]".format(*table.columns[-2:]),
        "--require=Sector",
        "--require=Mix",
    ]
    report = solve(table, "-S", 3, "--folds", 0, "--classifier", "linear", *derived).facts["report"]
    assert export(report, "-o", "out.sql") == export(report, "-o", "points.xlsx") == (0, "")
    for engine in ENGINES:
        assert_agrees(engine, load_model(report), table, Path("out.sql").read_text("utf-8"))


def test_only_unchanged_sql_is_replaced(export):
    path = Path("out.sql")
    assert (
        export("old.json", "-o", "out.sql")[0] == export("new.json", "-o", "out.sql", "--table", "t")[0] == 0
    )
    assert 'FROM "t" AS firm' in path.read_text("utf-8")
    path.write_bytes(edited := path.read_bytes() + b"LIMIT 5")
    status, error = export("old.json", "-o", "out.sql")
    assert (status, "may hold your work" in error, path.read_bytes()) == (2, True, edited)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["new.json", "-o", "out.txt"], ".sql or .xlsx"),
        (["new.json", "-o", "mine.xlsx"], "may hold your work"),
        (["new.json", "-o", "out.xlsx", "--table", "t"], "--table"),
        (["new.json", "--table", ""], "--table"),
        (["absent.json"], "cannot be opened"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(export, words, cause):
    Path("mine.xlsx").write_bytes(b"mine")
    status, error = export(*words)
    assert (status, cause in error) == (2, True)
    assert {each.name for each in Path().iterdir()} == {"old.json", "new.json", "mine.xlsx"}
    assert Path("mine.xlsx").read_bytes() == b"mine"
