"""Working a figure out once for a fit, however many sheets show it."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar
from weakref import WeakKeyDictionary

from ratingopt.training.pipeline import ValidatedFit

Result = TypeVar("Result")


def once(work: Callable[[ValidatedFit], Result]) -> Callable[[ValidatedFit], Result]:
    """Return `work` with a cache that keeps each result for as long as its fit lives.

    Callers must not change the result.
    """
    results: WeakKeyDictionary[ValidatedFit, Result] = WeakKeyDictionary()

    @wraps(work)
    def kept(fit: ValidatedFit) -> Result:
        if fit not in results:
            results[fit] = work(fit)
        return results[fit]

    return kept
