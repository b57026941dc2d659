"""Compiling for the policies, whose kernels work in place and make no array.

So @compiled here does without reference counts, which on a state of many arrays would take
most of a round.
"""

from typing import cast

from numba.extending import register_jitable

from ratingopt.runtime import jit
from ratingopt.runtime.jit import Function

PART_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def compiled(function: Function) -> Function:
    """Compile `function`, which Python calls, without reference counts."""
    return jit.compiled(function, _nrt=False)


def compiled_part(function: Function) -> Function:
    """Compile `function` only inside its callers, which shortens the first run.

    Called from Python, it runs as Python.
    """
    return cast(Function, register_jitable(**PART_OPTIONS)(function))
