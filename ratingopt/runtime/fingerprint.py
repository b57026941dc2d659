"""A hash of everything that a piece of compiled code is made from.

numba notices a change to a function's own file only. It would keep stale code after a change to a
function or a constant that is imported from another file.
"""

import hashlib
import inspect
import pickle
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from types import ModuleType

import numpy as np

# numba freezes a global of these types into the code that reads it.
CONSTANT_TYPES = (int, float, complex, str, bytes, np.generic, np.ndarray)


@cache
def source_of(module_name: str) -> bytes:
    """The module's source, as it was when first asked for."""
    path = getattr(sys.modules[module_name], "__file__", None)
    return Path(path).read_bytes() if path else b""


@cache
def fingerprint(module_name: str) -> str:
    """A hash of a module's source and constants, and of those of every module that it takes code from.

    Only the modules of its own package and of this one are followed.
    """
    packages = {name.partition(".")[0] for name in (module_name, __name__)}
    digest, reached = hashlib.sha256(), [module_name]
    for name in reached:  # the list grows as the loop runs
        digest.update(source_of(name))
        for value in _globals_of(sys.modules[name]):
            if isinstance(value, CONSTANT_TYPES):
                digest.update(pickle.dumps(value))
            elif callable(value) or inspect.ismodule(value):
                home = getattr(inspect.getmodule(value), "__name__", "")
                if home.partition(".")[0] in packages and home not in reached:
                    reached.append(home)
    return digest.hexdigest()


def _globals_of(module: ModuleType) -> Iterator[object]:
    """The values of the module's names, with tuples unpacked."""
    waiting = [value for name, value in vars(module).items() if not name.startswith("__")]
    while waiting:
        value = waiting.pop()
        if isinstance(value, tuple):
            waiting.extend(value)
        else:
            yield value
