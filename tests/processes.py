"""Running the command line as a process of its own."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pandas as pd
import psutil
import pytest

from tests.support import firms

ROOT = Path(__file__).parents[1]
TWO_VALUED = ("--target", "sound", "--good", "1", "--scaling", "none")
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals or limits")


def save_firms(path, rows=80, columns=5, seed=0):
    x, good = firms(seed, rows, columns)
    pd.DataFrame(x).add_prefix("ratio ").assign(sound=good.astype(int)).to_csv(path, index=False)
    return path


@contextmanager
def started(*arguments, **details):
    """Python in a process group of its own, as a shell would start it. Nothing of it is left afterwards."""
    process = subprocess.Popen(
        [sys.executable, *map(str, arguments)],
        **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "cwd": ROOT, "text": True} | details,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job ignores it
    )
    with process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def press_ctrl_c(process):
    os.killpg(process.pid, signal.SIGINT)


def wait_until(holds, seconds=200):
    deadline = time.monotonic() + seconds
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
