"""Running the commands of this checkout, or of another beside it, without paying for imports each time."""

import json
import os
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parents[1]
_SERVE = """
import contextlib, io, json, sys, time
from ratingopt.cli.main import main
for line in sys.stdin:
    out, err, started = io.StringIO(), io.StringIO(), time.perf_counter()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        status = main(json.loads(line))
    print(json.dumps([status, out.getvalue(), err.getvalue(), time.perf_counter() - started]), flush=True)
"""


class Commands:
    """`python -m ratingopt` from the checkout at `root`, in one process that lives until this one ends."""

    def __init__(self, root: Path = HERE) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-c", _SERVE],
            cwd=root,
            env=os.environ | {"PYTHONPATH": str(root)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def __call__(self, *words: object) -> tuple[str, float]:
        """What the command printed, and its seconds."""
        print(json.dumps(list(map(str, words))), file=self._process.stdin, flush=True)
        status, out, err, seconds = json.loads(self._process.stdout.readline())
        if status:
            raise RuntimeError(err)
        return out, seconds
