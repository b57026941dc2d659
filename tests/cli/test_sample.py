import os

import pandas as pd

from ratingopt.cli.main import main
from ratingopt.synthetic import synthetic_ratings
from tests.processes import posix_only, started


def test_the_sample_is_written_but_never_over_a_file(tmp_path):
    path = tmp_path / "sample.xlsx"
    assert main(["sample", str(path)]) == 0
    pd.testing.assert_frame_equal(
        pd.read_excel(path, engine="openpyxl"), synthetic_ratings(), check_dtype=False
    )
    path.write_text("my work")
    assert main(["sample", str(path)]) == 2
    assert path.read_text() == "my work"


@posix_only
def test_a_console_may_lack_the_letters_of_a_path(tmp_path):
    path = tmp_path / "格付 1.xlsx"
    with started(
        "-m", "ratingopt", "sample", path, env=os.environ | {"PYTHONIOENCODING": "cp1252"}
    ) as process:
        assert "\\u683c" in process.communicate()[0]
    assert process.returncode == 0 and path.exists()
