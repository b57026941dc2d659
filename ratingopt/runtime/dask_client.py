"""Sending the tasks of `parallel.py` to a Dask cluster, through distributed's client."""

import logging
import pickle
import threading
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import CancelledError, Future
from contextlib import closing, contextmanager
from functools import partial
from importlib import import_module
from typing import Any

from threadpoolctl import threadpool_limits

from ratingopt.errors import InputError, RatingOptError
from ratingopt.runtime.parallel import CLUSTER

CONNECT_SECONDS = 10
WORKER_SECONDS = 30


@contextmanager
def connected(address: str, version: str) -> Iterator[None]:
    """Inside `with`, parallel tasks go to the scheduler at `address`, whose workers must have `version`."""
    with closing(_connect(address)) as client, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        _check_workers(client, address, version)
        client.run(_one_blas_thread)  # OpenBLAS heeds only the first thread that limited it
        token = CLUSTER.set(partial(_as_finished, client, address))
        try:
            yield
        finally:
            CLUSTER.reset(token)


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


def _check_workers(client: Any, address: str, version: str) -> None:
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
        if found != version:
            raise InputError(f"The Dask worker {worker} needs ratingopt {version}, and has {found}.")


def _as_finished(
    client: Any, address: str, work: Callable[[Any], Any], inputs: Sequence[Any]
) -> Generator[tuple[int, Any]]:
    """Each input's index and result. The result is None if the task killed worker after worker."""
    from cloudpickle import dumps
    from distributed import KilledWorker, as_completed
    from distributed.client import ClosedClientError
    from distributed.comm import CommClosedError

    futures = {}
    try:
        # The table travels once, as a task that Dask can repeat if its worker dies. It goes as bytes,
        # because Dask would hand arrays over read-only, and numba would compile again for those.
        shared = client.submit(bytes, dumps(work), pure=False)
        for index, given in enumerate(inputs):
            futures[client.submit(_run, shared, dumps(given), pure=False, priority=-index)] = index
        for future in as_completed(futures, loop=client.loop):
            try:
                yield futures[future], pickle.loads(future.result())
            except KilledWorker:
                yield futures[future], None
    except (CancelledError, ClosedClientError, CommClosedError) as error:
        raise RatingOptError(f"The scheduler at {address} stopped answering.") from error
    finally:
        for future in futures:
            future.release()  # which cancels one that has not started


def _run(work: bytes, given: bytes) -> bytes:
    _one_blas_thread()  # for a worker that joined late
    return pickle.dumps(pickle.loads(work)(pickle.loads(given)))


def _one_blas_thread() -> None:
    """Never lifted: the limit is the whole process's, and another thread's task may still be running."""
    import_module("scipy.linalg")  # only a library that is loaded can be limited
    threadpool_limits(1)
