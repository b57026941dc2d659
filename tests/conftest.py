import json
from types import SimpleNamespace

import pytest
from threadpoolctl import threadpool_limits

from ratingopt.cli.main import main
from ratingopt.synthetic import synthetic_ratings


@pytest.fixture(autouse=True, scope="session")
def one_blas_thread():
    with threadpool_limits(1):
        yield


@pytest.fixture
def table():
    """200 rows: Firm, Year, Sector, Rating and six ratios."""
    return synthetic_ratings(firms=50, years=4, seed=1).iloc[:, [0, 1, 2, 3, 4, 5, 8, 9, 13, 15]]


@pytest.fixture
def solve(tmp_path, capsys):
    """Runs `solve --json` on a DataFrame or a path."""

    def run(source, *options):
        if hasattr(source, "to_csv"):
            source.to_csv(tmp_path / "firms.csv", index=False)
            source = tmp_path / "firms.csv"
        status = main(["solve", str(source), "--json", *map(str, options)])
        out, err = capsys.readouterr()
        return SimpleNamespace(
            status=status, out=out, err=err, facts=json.loads(out) if status == 0 else None
        )

    return run
