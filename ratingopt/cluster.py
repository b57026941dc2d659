"""Sending the tasks of `parallel.py` to a Dask cluster."""

import logging
import pickle
import threading
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from joblib import ParallelBackendBase
from threadpoolctl import threadpool_limits

from ratingopt import __version__
from ratingopt.errors import InputError, RatingOptError
from ratingopt.runtime.parallel import CLUSTER

CONNECT_SECONDS = 10
WORKER_SECONDS = 30


@contextmanager
def cluster(address: str) -> Iterator[None]:
    """Inside `with`, folds, sweep cells and bandit sets run on the workers of the scheduler at `address`."""
    client = _connect(address)
    try:
        _check_workers(client, address)
        client.run(_one_blas_thread)  # OpenBLAS heeds only the first thread that limited it
        token = CLUSTER.set(_Backend(client, address))
        try:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                yield
        finally:
            CLUSTER.reset(token)
    finally:
        client.close()


def _connect(address: str) -> Any:
    if not address.strip():  # Dask would start a cluster of its own
        raise InputError("--scheduler needs an address, such as tcp://HOST:8786.")
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask. Run 'pip install distributed', or leave it out.") from None
    # It would print tracebacks for what is reported here in one line.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    answer: Future[Any] = Future()

    def ask() -> None:
        try:
            answer.set_result(Client(address.strip(), timeout=CONNECT_SECONDS, set_as_default=False))
        except Exception as error:
            answer.set_exception(error)

    # Dask's timeout does not cover another program that accepts the connection and stays silent.
    threading.Thread(target=ask, daemon=True).start()
    try:
        return answer.result(CONNECT_SECONDS + 2)
    except OSError as error:
        raise InputError(f"No Dask scheduler answers at {address}. Start one, or correct it.") from error
    except (ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"'{address}' is no scheduler's address: {error}") from error


def _check_workers(client: Any, address: str) -> None:
    def release() -> str:  # a local function travels whole, so it runs where ratingopt is missing
        import importlib.util

        return (
            importlib.import_module("ratingopt").__version__
            if importlib.util.find_spec("ratingopt")
            else "none"
        )

    try:
        client.wait_for_workers(1, timeout=WORKER_SECONDS)
    except TimeoutError:
        raise InputError(f"The scheduler at {address} has no workers. Run 'dask worker {address}'.") from None
    for worker, found in client.run(release, on_error="ignore").items():
        if found != __version__:
            raise InputError(f"The Dask worker {worker} needs ratingopt {__version__}, and has {found}.")


class _Backend(ParallelBackendBase):
    """joblib's own Dask backend keeps large inputs on workers alone, so they are lost when one dies.

    It also waits for ever on a task that Dask has given up. Here each task carries its data.
    """

    supports_retrieve_callback = True

    def __init__(self, client: Any, address: str) -> None:
        super().__init__(nesting_level=0)
        self._client, self._address = client, address
        self._places: dict[Any, int] = {}

    def effective_n_jobs(self, n_jobs: int) -> int:
        with self._connected():
            return max(2, sum(self._client.nthreads().values()))  # given one, joblib would work here

    def submit(self, func: Any, callback: Callable[[Any], None] | None = None) -> Any:
        import cloudpickle

        ((_, (task,), _),) = func.items
        # As plain bytes: Dask would hand the arrays over read-only, and numba would compile for that too.
        with self._connected():
            future = self._client.submit(_run, cloudpickle.dumps(task), pure=False)
        self._places[future] = task.place
        future.add_done_callback(callback)
        return future

    def retrieve_result_callback(self, future: Any) -> list[tuple[int, object]]:
        from distributed import KilledWorker

        place = self._places.pop(future, -1)
        try:
            with self._connected():
                return [pickle.loads(future.result())]
        except KilledWorker:  # it has been tried on several
            return [(place, None)]

    @contextmanager
    def _connected(self) -> Iterator[None]:
        from distributed.client import ClosedClientError
        from distributed.comm import CommClosedError

        try:
            yield
        except (CancelledError, ClosedClientError, CommClosedError) as error:
            raise RatingOptError(f"The scheduler at {self._address} stopped answering.") from error


def _run(pickled: bytes) -> bytes:
    _one_blas_thread()  # for a worker that joined late
    return pickle.dumps(pickle.loads(pickled)())


def _one_blas_thread() -> None:
    """Never lifted: the limit is the whole process's, and another thread's task may still be running."""
    import_module("scipy.linalg")  # only a library that is loaded can be limited
    threadpool_limits(1)
