"""The one way in which this package compiles a function."""

import hashlib
import logging
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., object])

_HERE = Path(__file__).parent
_SOURCES = [_HERE / "jit.py", _HERE / "pairs.py", *sorted((_HERE / "kernel").glob("*.py"))]
_FINGERPRINT = hashlib.sha256(b"".join(path.read_bytes() for path in _SOURCES)).hexdigest()[:8]


def compiled(function: Function) -> Function:
    """Compile on first use, cache on disk, and release the GIL so that threads run side by side."""
    # numba notices a change to a function's own file only, and would keep a stale callee from
    # another file. The cache's file names come from the qualified name, so that carries them all.
    function.__qualname__ += f"_{_FINGERPRINT}"
    # Reordering lets sums vectorise. Infinities and NaN keep their meaning.
    jit = numba.njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract"})
    return cast(Function, jit(function))


class CompileNotice(event.Listener):
    """Explains the wait, once. numba sends this event only when its cache has missed."""

    said = False

    def on_start(self, _: event.Event) -> None:
        if not self.said:
            self.said = True
            logging.getLogger(__name__).warning("Compiling the solver. Only the first run has this wait.")

    def on_end(self, _: event.Event) -> None:
        pass
