from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from ratingopt.dataset import formula
from ratingopt.dataset.derivation import Derivation
from ratingopt.dataset.history import AVERAGE, History
from ratingopt.errors import InputError
from ratingopt.export.query import select_statement
from ratingopt.export.sql import comment
from tests.export.databases import ENGINES, assert_agrees, run
from tests.export.random_models import SEEDS, random_case


@pytest.fixture(params=ENGINES)
def engine(request):
    return request.param


def renamed(model, table, names):
    """For a model without formulas."""
    score = replace(model.score, variables=tuple(names.get(each, each) for each in model.variables))
    return replace(model, score=score), table.rename(columns=names)


def plainly_named(seed):
    model, table = random_case(seed)
    return renamed(model, table, {name: f"v{index}" for index, name in enumerate(model.variables)})


@pytest.mark.parametrize("seed", SEEDS)
def test_random_models_rate_as_in_python(engine, seed):
    model, table = random_case(seed, rows=200)
    assert_agrees(engine, model, table)


def test_only_the_results_are_added_and_rows_keep_their_order(engine):
    model, table = plainly_named(2)
    table = pd.concat([table] * 50, ignore_index=True).assign(x1="mine", step1=range(3000))
    found = run(engine, select_statement(model), table)
    assert list(found) == ["Grade", "Default probability", "score", *table]
    assert found.step1.tolist() == list(range(3000))


@pytest.mark.parametrize("name", ["score", "Grade", "Default probability"])
def test_a_result_keeps_its_name_beside_a_column_or_a_variable_of_that_name(engine, name):
    model, table = plainly_named(2)
    assert_agrees(engine, model, table.assign(**{name: 99}))
    assert_agrees(engine, *renamed(model, table, {"v0": name}))


def test_the_query_can_stand_in_another(engine):
    model, table = plainly_named(0)
    found = run(engine, f'SELECT COUNT("Grade") AS graded FROM ({select_statement(model)}) AS rated', table)
    assert 0 < found.graded[0] == np.count_nonzero(model.grades(table)) < len(table)


def test_a_missing_column_is_an_error(engine):
    model, table = plainly_named(0)
    with pytest.raises(Exception, match="v1"):
        run(engine, select_statement(model), table.drop(columns="v1"))


def test_whole_numbers_divide_as_figures_and_a_long_formula_runs(engine):
    model, _ = plainly_named(0)
    tree = formula.Quotient(formula.Input("a"), formula.Input("b"), 5.0)
    for _ in range(40):
        tree = formula.Quotient(formula.Operation("+", tree, formula.Number(1)), formula.Number(1.01))
    tree = formula.Operation("-", tree, formula.Number(33))
    specs = dict.fromkeys("ab", model.score.specs[0])
    derivation = Derivation({name: formula.Formula(name, "", tree) for name in model.variables}, specs=specs)
    model = replace(model, score=replace(model.score, derivation=derivation))
    assert_agrees(engine, model, pd.DataFrame({"a": [1, 7, -3, 0, 2**60 + 1], "b": [2, 4, 0, 0, 2**59]}))


def test_an_odd_table_name_stays_a_name(engine):
    model, table = plainly_named(0)
    name = 'x"; DROP TABLE firms; --\n'
    quoted = '"{}"'.format(name.replace('"', '""'))
    found = run(engine, select_statement(model, f"main.{quoted}"), table, name)
    np.testing.assert_allclose(found.score, model.scores(table))


def test_no_text_ends_a_comment(engine):
    texts = comment("a\nSELECT 2; b\rSELECT 3; \u2028 \x00 */ " + "long" * 60)
    assert run(engine, f"{texts}\nSELECT 1 AS one", pd.DataFrame({"a": [1]})).one.tolist() == [1]
    assert all(line.startswith("-- ") for line in texts.splitlines())


def test_sqlite_reads_the_text_of_an_imported_csv_as_the_calculator_does():
    model, table = plainly_named(0)
    texts = table.map(lambda value: "" if np.isnan(value) else repr(value))
    texts.loc[50:52, "v0"], table.loc[50:52, "v0"] = ["n.a.", "12.5%", "(3)"], np.nan
    texts.loc[53:54, "v0"], table.loc[53:54, "v0"] = ["TRUE", "false"], [1, 0]
    found = run("sqlite", select_statement(model), texts)
    expected = model.scores(table)
    expected[51:53] = np.nan
    np.testing.assert_allclose(found.score, expected, atol=1e-9)
    assert found.Grade[51:53].isna().all()


def test_duckdb_reads_nan_as_a_blank_and_takes_any_type_of_number():
    duckdb = pytest.importorskip("duckdb")
    model, table = plainly_named(0)
    types = ["REAL", "DECIMAL(9, 2)", "BOOLEAN", "SMALLINT", "TEXT", "DOUBLE"]
    columns = ", ".join(f"CAST(v{index} AS {kind}) AS v{index}" for index, kind in enumerate(types))
    with duckdb.connect() as database:
        database.register("given", table)
        database.execute(f"CREATE TABLE firms AS SELECT {columns} FROM given")
        database.execute("UPDATE firms SET v5 = 'NaN' WHERE v5 IS NULL")
        found = database.execute(select_statement(model)).df()
    np.testing.assert_allclose(found.score, model.scores(found[list(table)].astype("Float64")), atol=1e-9)


def test_a_history_is_an_input_and_the_header_says_so(engine):
    model, table = plainly_named(0)
    history = History("v1", "ratio", AVERAGE, 3, -1.0, 1.0)
    derivation = Derivation(histories={"v1": history}, specs={"ratio": model.score.specs[0]})
    model = replace(model, score=replace(model.score, derivation=derivation))
    assert "variables as inputs: v1." in select_statement(model).replace("\n--", "")
    assert_agrees(engine, model, table)


def test_names_that_sql_cannot_hold_are_refused():
    model, table = plainly_named(0)
    with pytest.raises(InputError, match="'V1' from 'v1'"):
        select_statement(renamed(model, table, {"v0": "V1"})[0])
    with pytest.raises(InputError, match="null character"):
        select_statement(renamed(model, table, {"v0": "a\0n"})[0])
    for name in ("", "risk.", '"open'):
        with pytest.raises(InputError, match="--table"):
            select_statement(model, name)
