"""numba's cache on disk, made such that trouble with it costs compile time and never a run."""

import logging
import pickle
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from numba.core import caching, sigutils

from ratingopt.runtime.folders import try_writing_in


def cache_for(function: Callable[..., object]) -> Any:
    try:
        return _Cache(function)
    except RuntimeError:  # a read-only install, and a read-only home too
        return _NoCache()


class _Probing(caching._CacheLocator):
    def ensure_cache_path(self) -> None:
        folder = Path(self.get_cache_path())
        folder.mkdir(parents=True, exist_ok=True)
        try_writing_in(folder)


class _Places(caching.CompileResultCacheImpl):
    _locator_classes = tuple(
        type(place.__name__, (_Probing, place), {})
        for place in (
            caching.UserProvidedCacheLocator,
            caching.InTreeCacheLocator,
            caching.UserWideCacheLocator,
        )
    )


class _Cache(caching.FunctionCache):
    _impl_class = _Places

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            found = super().load_overload(signature, context)
        except (OSError, EOFError, pickle.UnpicklingError):  # a power cut can leave a file empty
            self._forget()
            return None
        # Two runs that save at once can give one file name to code for different argument types.
        wanted = tuple(sigutils.normalize_signature(signature)[0])
        return found if found is not None and tuple(found.signature.args) == wanted else None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        try:
            super().save_overload(signature, compiled)
        except (OSError, EOFError, pickle.UnpicklingError):
            _say_not_kept()

    def _forget(self) -> None:
        with suppress(OSError):
            self.flush()


class _NoCache(caching.NullCache):
    def save_overload(self, *_: object) -> None:
        _say_not_kept()


@cache
def _say_not_kept() -> None:
    logging.getLogger(__name__).warning(
        "The compiled code cannot be saved, so the next run will wait too. "
        "Set NUMBA_CACHE_DIR to a writable folder with free space."
    )
