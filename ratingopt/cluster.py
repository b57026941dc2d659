"""Running fits on a Dask cluster."""

from collections.abc import Iterator
from contextlib import contextmanager

from ratingopt import __version__
from ratingopt.runtime.dask_client import connected


@contextmanager
def cluster(address: str) -> Iterator[None]:
    """Inside `with`, folds, sweep cells and bandit sets run on the workers of a Dask cluster.

    Parameters
    ----------
    address : The scheduler's address, such as tcp://HOST:8786. Its workers need this release of ratingopt.
    """
    with connected(address, __version__):
        yield
