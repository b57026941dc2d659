import pandas as pd
import pytest

from ratingopt.settings import Settings
from ratingopt.tables.reader import read_dataset


@pytest.fixture
def read(tmp_path):
    """Reads a DataFrame, text or bytes; or, given None, the file of that name."""

    def run(content, name="firms.csv", **settings):
        if isinstance(content, pd.DataFrame):
            content = content.to_csv(index=False)
        if content is not None:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_dataset(tmp_path / name, Settings(**settings))

    return run
