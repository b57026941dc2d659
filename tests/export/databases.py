"""Running a query on a table in a fresh database."""

import sqlite3
from contextlib import closing

import pandas as pd
import pytest

from ratingopt.export.query import select_statement
from tests.export.random_models import assert_rated_as_in_python

ENGINES = ["sqlite", "duckdb"]


def run(engine, query, table, name="firms"):
    """Of two columns with one name, only the first is kept."""
    quoted = '"{}"'.format(name.replace('"', '""'))
    with closing(
        pytest.importorskip("duckdb" if engine == "duckdb" else "sqlite3").connect(":memory:")
    ) as database:
        if isinstance(database, sqlite3.Connection):
            table.to_sql(name, database, index=False)
        else:
            database.register("given", table)
            database.execute(f"CREATE TABLE {quoted} AS SELECT * FROM given")
        cursor = database.execute(query)
        found = pd.DataFrame(cursor.fetchall(), columns=[each[0] for each in cursor.description])
    return found.loc[:, ~found.columns.duplicated()]


def assert_agrees(engine, model, table, query=None):
    found = run(engine, query or select_statement(model), table)
    assert_rated_as_in_python(model, table, found.score, found.Grade, found.get("Default probability"))
