"""Kills, full disks and oversized input, each in a real process."""

import os
import signal
import time
import zipfile

import openpyxl
import pytest

from ratingopt.runtime import writing
from ratingopt.runtime.command import exit_status
from tests.processes import posix_only, started

pytestmark = posix_only


def limited(name, amount):
    return f"import resource; resource.setrlimit(resource.RLIMIT_{name}, ({amount}, {amount}))\n"


def command(*words):
    return f"import sys; from ratingopt.cli.main import main; sys.exit(main({list(map(str, words))}))"


def run(script, **details):
    with started("-c", script, **details) as process:
        out, err = process.communicate(timeout=200)
    return process.returncode, out, err


def write_both(folder):
    return (
        "import sys; from pathlib import Path\n"
        "from ratingopt.cli.main import exit_status; from ratingopt.runtime.writing import write_outputs\n"
        f"folder = Path({str(folder)!r})\n"
        "contents = {folder / 'a.json': b'new', folder / 'b.xlsx': bytes(9999)}\n"
        "sys.exit(exit_status(lambda: write_outputs(contents)))"
    )


@pytest.fixture
def earlier(tmp_path):
    paths = [tmp_path / "a.json", tmp_path / "b.xlsx"]
    for path in paths:
        path.write_text("earlier")
    return paths


def test_a_kill_during_writing_leaves_the_earlier_files(tmp_path, earlier):
    # The kernel kills the process when the second file reaches the limit.
    fatal = "import signal; signal.signal(signal.SIGXFSZ, signal.SIG_DFL)\n" + limited("CORE", 0)
    assert run(fatal + limited("FSIZE", 5000) + write_both(tmp_path))[0] == -signal.SIGXFSZ
    assert [path.read_text() for path in earlier] == ["earlier"] * 2

    old, young = sorted(tmp_path.glob(".*.part"))
    os.utime(old, (0, time.time() - 2 * writing.STALE_SECONDS))
    writing.write_outputs(dict.fromkeys(earlier, b"new"))
    assert set(tmp_path.iterdir()) == {*earlier, young}


def test_a_full_disk_leaves_the_earlier_files_and_nothing_else(tmp_path, earlier):
    status, _, err = run(limited("FSIZE", 5000) + write_both(tmp_path))
    assert (status, err) == (1, "Error: The results could not be written: File too large.\n")
    assert {path: path.read_text() for path in tmp_path.iterdir()} == dict.fromkeys(earlier, "earlier")


def test_a_full_disk_under_stdout_gets_one_line(tmp_path):
    script = "import sys; from ratingopt.cli.main import exit_status; sys.exit(exit_status(lambda: 'x' * 99))"
    with (tmp_path / "out").open("w") as out:
        status, _, err = run(limited("FSIZE", 10) + script, stdout=out)
    assert status == 1 and err.startswith("Error:") and err.count("\n") == 1


def test_running_out_of_memory_gets_one_line(capsys):
    assert exit_status(lambda: bytearray(2**60)) == 1
    assert capsys.readouterr().err.startswith("Error: Out of memory.")


def many_rows(path):
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("a.csv", "w") as file,
    ):
        for _ in range(40):
            file.write(b"0,1,2,3,4\n" * 1_000_000)


def many_bytes(path):
    with path.open("wb") as file:
        file.truncate(2_100_000_000)


def far_cell(address):
    def write(path):
        book = openpyxl.Workbook()
        book.active["A1"] = book.active[address] = 1
        book.save(path)

    return write


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("rows.zip", many_rows),
        ("bytes.csv", many_bytes),
        ("columns.xlsx", far_cell("AMM5")),
        ("cells.xlsx", far_cell("ZZ900000")),
    ],
)
def test_input_past_a_limit_is_refused_under_a_memory_cap(tmp_path, name, write):
    write(tmp_path / name)
    one_thread = os.environ | {"OPENBLAS_NUM_THREADS": "1"}  # each thread reserves memory
    status, _, err = run(limited("DATA", 500_000_000) + command("solve", tmp_path / name), env=one_thread)
    assert status == 2 and "limit" in err and err.count("\n") == 1
    assert list(tmp_path.iterdir()) == [tmp_path / name]
