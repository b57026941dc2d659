import json

import numpy as np
import pytest

from ratingopt.model import fitted_rows
from ratingopt.model.fitted_rows import FittedRows, row_hashes


def rows(seed, count, columns=4, decimals=3):
    return np.random.default_rng(seed).normal(size=(count, columns)).round(decimals)


def test_saved_hashes_never_change():
    assert row_hashes(np.array([[0.25, np.nan, -3.0]])).tolist() == [586671074323]


@pytest.mark.parametrize("copies", [1, 40, 1000])
def test_copies_among_new_rows_are_found_after_saving(copies):
    fitted = rows(0, 1000)
    fitted[::7, 0] = np.nan
    memory = FittedRows.restored(json.loads(json.dumps(FittedRows.of(fitted.repeat(2, axis=0)).saved())))
    table = np.vstack([fitted[:copies].astype(np.float32), rows(1, 1000)])
    assert memory.recognise(table).tolist() == [True] * copies + [False] * 1000


@pytest.mark.parametrize(("columns", "decimals"), [(1, 1), (1, 3), (3, 0), (3, 1), (6, 0), (2, 2)])
def test_new_firms_with_coarse_equal_values_are_not_taken_for_fitted_ones(columns, decimals):
    fitted, new = rows(0, 3000, columns, decimals), rows(1, 3000, columns, decimals)
    assert np.isin(row_hashes(new), row_hashes(fitted)).sum() > 30
    assert FittedRows.of(fitted).recognise(new).sum() <= 3


def test_coarse_rows_are_found_where_chance_cannot_explain_them():
    fitted = rows(0, 3000, 6, 0)
    assert FittedRows.of(fitted).recognise(fitted[:500]).all()
    flags = 1.0 * (fitted[:, :3] > 0)
    assert not FittedRows.of(flags).recognise(flags).any()


def test_many_new_firms_with_one_fitted_set_of_values_stay_new():
    fitted = rows(0, 2000)
    fitted[:2] = np.nan
    assert not FittedRows.of(fitted).recognise(np.vstack([np.full((500, 4), np.nan), rows(1, 500)])).any()


def test_the_size_is_limited(monkeypatch):
    monkeypatch.setattr(fitted_rows, "MOST_HASHES", 300)
    memory = FittedRows.of(rows(0, 1200))
    assert (memory.share, memory.recognise(rows(0, 1200)).sum()) == (0.25, 300)
    assert len(json.dumps(memory.saved())) < 300 * 7 + 200
