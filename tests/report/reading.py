"""Reading workbooks back."""

import pandas as pd


def sheet(path, name, **options):
    return pd.read_excel(path, name, engine="openpyxl", **options)


def tables(path, name, corner):
    """The tables on a sheet whose first heading is `corner`, indexed by their first column."""
    cells = sheet(path, name, header=None)
    found = []
    for top in cells.index[cells[0] == corner]:
        below = cells.loc[top + 1 :]
        rows = below[below.iloc[:, 1:].notna().any(axis=1).cummin()]
        table = rows.set_axis(cells.loc[top], axis=1).set_index(corner)
        found.append(table.loc[:, table.columns.notna()].infer_objects())
    return found


def words(path, name):
    return " ".join(sheet(path, name, header=None).stack().dropna().astype(str))
