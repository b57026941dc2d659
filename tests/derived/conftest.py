import numpy as np
import pandas as pd
import pytest

from ratingopt.settings import Settings
from ratingopt.tables.reader import read_dataset


@pytest.fixture
def statements():
    """60 firms over 5 years. Low gearing, a high margin and a steady one make a good rating."""
    random = np.random.default_rng(3)
    firms, years = 60, 5

    def by_firm(values):
        return np.repeat(values, years)

    assets = by_firm(10 ** random.uniform(2, 5, firms)) * random.uniform(0.9, 1.1, firms * years)
    gearing = by_firm(random.uniform(0.1, 0.8, firms)) + random.uniform(-0.05, 0.05, firms * years)
    swing = by_firm(random.uniform(0.005, 0.08, firms))
    margin = by_firm(random.normal(0.12, 0.05, firms)) + swing * random.normal(size=firms * years)
    quality = -5 * gearing + 8 * margin - 30 * swing + 0.2 * random.normal(size=firms * years)
    table = pd.DataFrame(
        {
            "Firm": by_firm([f"Firm {chr(65 + n // 26)}{chr(65 + n % 26)}" for n in range(firms)]),
            "Year": np.tile(np.arange(2018, 2018 + years), firms),
            "Rating": pd.qcut(quality, 4, labels=["B", "BB", "BBB", "A"]).astype(str),
            "Total assets": assets,
            "Total debt": gearing * assets,
            "Equity": (0.8 - gearing) * assets,
            "Sales": assets * random.uniform(0.6, 1.4, firms * years),
        }
    )
    return table.assign(EBITDA=margin * table.Sales).round(2)


@pytest.fixture
def read(tmp_path):
    def run(table, **settings):
        table.to_csv(tmp_path / "firms.csv", index=False)
        return read_dataset(tmp_path / "firms.csv", Settings(**settings))

    return run


@pytest.fixture
def quick(tmp_path):
    """Options for a short fit that saves its model."""
    model = tmp_path / "model.json"
    return "--method", "local", "--classifier", "linear", "--q=-0.01", "--jobs", 1, "--model", model
