"""Every error that ratingopt raises on purpose, and how its message names a setting."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_AS_PARAMETERS = ContextVar("as_parameters", default=False)
_PARAMETERS = {"seed": "random_state", "jobs": "n_jobs"}


class RatingOptError(Exception):
    """Base class. The message is one line, meant for the user."""


class InputError(RatingOptError, ValueError):
    """The table or the settings are wrong. The message names the cause and the remedy."""


class ZeroModelError(InputError):
    """The best score is zero for every firm, which is no model."""


class SolverError(RatingOptError):
    """A solver gave no answer that can be trusted."""


def long_option(name: str) -> str:
    """Return the long option of the setting `name`, such as --one-of."""
    return f"--{name.replace('_', '-')}"


def option(name: str) -> str:
    """The setting `name` as the user writes it: an option such as --one-of, or a parameter in Python."""
    if _AS_PARAMETERS.get():
        return _PARAMETERS.get(name, name)
    return "-S" if name == "max_variables" else long_option(name)


@contextmanager
def naming_parameters() -> Iterator[None]:
    """Within this block, messages name the estimator's parameters and not options."""
    token = _AS_PARAMETERS.set(True)
    try:
        yield
    finally:
        _AS_PARAMETERS.reset(token)
