"""The one way in which this project compiles a function."""

import hashlib
import logging
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.compiler_lock import global_compiler_lock

from ratingopt.runtime.fingerprint import fingerprint, source_of
from ratingopt.runtime.folders import try_writing_in

log = logging.getLogger(__name__)

Function = TypeVar("Function", bound=Callable[..., object])

OPTIONS = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract"},  # lets sums vectorise; infinities and NaN keep their meaning
    "no_cfunc_wrapper": True,  # no function is passed as a value, and these wrappers are slow to compile
}


def compiled(function: Function, **options: object) -> Function:
    """Compile on first use, cache on disk, and release the GIL so that threads run side by side.

    Parameters
    ----------
    function
        A function that numba can compile.
    **options
        Further options for `numba.njit`.
    """
    dispatcher, name = numba.njit(**OPTIONS | options)(function), function.__qualname__
    source_of(function.__module__)  # now, in case the file is edited before the first call

    def compile_with_cache(argument_types: tuple[Any, ...]) -> Any:
        with global_compiler_lock:
            # numba names its cache files after the function, so the name carries all that they rest on.
            # With a file for each signature, two runs that save at once cannot mix theirs up.
            modules = [__name__, function.__module__, *_modules_of(argument_types)]
            key = repr([*map(fingerprint, modules), *map(str, argument_types)])
            function.__qualname__ = f"{name}_{hashlib.sha256(key.encode()).hexdigest()[:12]}"
            _enable_caching(dispatcher)
            return type(dispatcher).compile(dispatcher, argument_types)

    dispatcher.compile = compile_with_cache
    return cast(Function, dispatcher)


def _modules_of(numba_types: Iterable[Any]) -> Iterator[str]:
    """The modules that define the named tuples among these types, whose classes may bring code along."""
    for each in numba_types:
        if isinstance(each, numba.types.BaseNamedTuple):
            yield each.instance_class.__module__
        if isinstance(each, numba.types.BaseTuple):
            yield from _modules_of(each.types)


def _enable_caching(dispatcher: Any) -> None:
    _pass_over_a_read_only_install()
    try:
        dispatcher.enable_caching()
    except RuntimeError:  # numba found no folder that it may write in
        _warn_once("The compiled code cannot be saved. Set NUMBA_CACHE_DIR to a writable folder.")


@cache
def _pass_over_a_read_only_install() -> None:
    """numba would test the folder with `tempfile`, which on Windows tries a forbidden one for hours."""
    try:
        try_writing_in(Path(__file__).parent)
    except OSError:
        others = ("UserProvided", "UserWide", "IPython", "Zip")
        numba.config.CACHE_LOCATOR_CLASSES = ",".join(f"{kind}CacheLocator" for kind in others)


@cache
def _warn_once(message: str) -> None:
    log.warning(message)


class CompileNotice(event.Listener):
    """Explains the wait, once. numba sends this event only when its cache has missed."""

    said = False

    def on_start(self, _: event.Event) -> None:
        if not self.said:
            self.said = True
            log.warning("Compiling. Only the first run has this wait.")

    def on_end(self, _: event.Event) -> None:
        pass
