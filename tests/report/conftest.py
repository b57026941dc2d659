from types import SimpleNamespace

import pytest

from ratingopt.report.fit.document import build_report
from ratingopt.settings import Settings
from ratingopt.synthetic import synthetic_ratings
from ratingopt.tables.reader import read_dataset
from ratingopt.training.pipeline import fit

QUICK = {"classifier": "quadratic", "q": -0.05, "max_variables": 4}


@pytest.fixture(scope="session")
def report_on(tmp_path_factory):
    def make(table, **options):
        folder, settings = tmp_path_factory.mktemp("report"), Settings(**QUICK | options)
        table.to_csv(folder / "firms.csv", index=False)
        fitted = fit(read_dataset(folder / "firms.csv", settings), settings)
        (folder / "report.xlsx").write_bytes(build_report(fitted))
        return SimpleNamespace(table=table, fit=fitted, model=fitted.model, path=folder / "report.xlsx")

    return make


@pytest.fixture(scope="session")
def firms():
    return synthetic_ratings(firms=120, years=4, seed=2).iloc[:, [0, 1, 3, 4, 5, 8, 9, 13, 15]]


@pytest.fixture(scope="session")
def ratings(report_on, firms):
    return report_on(firms)


@pytest.fixture(scope="session")
def defaults(report_on, firms):
    failed = (~firms.Rating.str.match("A|BBB|BB")).astype(int)
    return report_on(firms.drop(columns="Rating").assign(Failed=failed), target="Failed", good="0")
