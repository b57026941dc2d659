"""The one way in which this project compiles a function."""

import hashlib
import logging
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TypeVar, cast

import numba
from numba.core import event

from ratingopt.runtime.jit_cache import cache_for

Function = TypeVar("Function", bound=Callable[..., object])


@cache
def _fingerprint(package: str) -> str:
    """Of this file, and of every file in the package that compiles something."""
    here = Path(__file__)
    sources = (path.read_bytes() for path in sorted((here.parents[2] / package).rglob("*.py")))
    text = b"".join(source for source in sources if b"@compiled" in source)
    return hashlib.sha256(here.read_bytes() + text).hexdigest()[:8]


def compiled(function: Function, **options: object) -> Function:
    """Compile on first use, cache on disk, and release the GIL so that threads run side by side."""
    # numba notices a change to a function's own file only, and would keep a stale callee from
    # another file. The cache's file names come from the qualified name, so that carries them all.
    function.__qualname__ += "_" + _fingerprint(function.__module__.partition(".")[0])
    # Reordering lets sums vectorise. Infinities and NaN keep their meaning.
    options |= {"error_model": "numpy", "fastmath": {"reassoc", "contract"}}
    # No function is passed as a value, and the wrappers for that take a quarter of the compile time.
    jit = numba.njit(nogil=True, no_cfunc_wrapper=True, **options)
    dispatcher = jit(function)
    dispatcher._cache = cache_for(function)  # in place of cache=True
    return cast(Function, dispatcher)


class CompileNotice(event.Listener):
    """Explains the wait, once. numba sends this event only when its cache has missed."""

    said = False

    def on_start(self, _: event.Event) -> None:
        if not self.said:
            self.said = True
            logging.getLogger(__name__).warning("Compiling. Only the first run has this wait.")

    def on_end(self, _: event.Event) -> None:
        pass
