"""Independent tasks side by side: in joblib's threads or processes, or on a cluster."""

import logging
import os
import signal
import threading
import time
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager, nullcontext, suppress
from contextvars import ContextVar
from functools import partial
from typing import Any, TypeVar

from joblib import Parallel, delayed, effective_n_jobs
from threadpoolctl import threadpool_limits

from ratingopt.errors import RatingOptError

log = logging.getLogger(__name__)

Input = TypeVar("Input")
Output = TypeVar("Output")
# Takes a function and its inputs, and yields each input's index and result as it finishes.
Runner = Callable[[Callable[[Any], Any], Sequence[Any]], Generator[tuple[int, Any]]]

CLUSTER: ContextVar[Runner | None] = ContextVar("cluster", default=None)
DIED = "A worker process died, perhaps for lack of memory."
_ONE_AT_A_TIME = threading.Lock()


def in_parallel(
    work: Callable[[Input], Output], inputs: Iterable[Input], jobs: int, task: str
) -> list[Output]:
    """Apply `work` to each input in threads, or on the cluster, and return the results in order.

    Parameters
    ----------
    work : A function that releases the GIL for most of its time. It must not return None.
    inputs : One for each call.
    jobs : The number of threads; -1 is one for each core.
    task : What the progress line calls this work.
    """
    inputs, results = list(inputs), dict[int, Output]()
    log.info("%s", task)
    with threadpool_limits(1):
        if cluster := CLUSTER.get():
            finishing = cluster(work, inputs)
        else:
            finishing = _as_finished(work, enumerate(inputs), n_jobs=jobs, backend="threading")
        for index, result in finishing:
            if result is None:
                raise RatingOptError(f"{task}: a task failed on the cluster. {DIED}")
            results[index] = result
            log.info("%s: %d of %d", task, len(results), len(inputs))
    return [results[index] for index in range(len(inputs))]


def in_processes(
    work: Callable[[Input], Output], inputs: Sequence[Input], jobs: int
) -> Generator[tuple[int, Output | None]]:
    """Apply `work` to each input in processes, or on the cluster, and yield each index and result.

    The result is None for the tasks that were running when a process died. The others go on.
    Ctrl-C raises here, and ends this machine's workers at once.

    Parameters
    ----------
    work : Any function that can be pickled.
    inputs : One for each call.
    jobs : The number of processes; -1 is one for each core.
    """
    if cluster := CLUSTER.get():
        yield from cluster(partial(_alone, work), inputs)
        return
    # A worker that is ended leaves Pyomo's locks to a helper process, which would warn as it frees them.
    os.environ.setdefault("PYTHONWARNINGS", "ignore:resource_tracker")
    waiting, count = dict(enumerate(inputs)), min(effective_n_jobs(jobs), len(inputs))
    while waiting:
        try:
            for index, result in _as_finished(
                work,
                list(waiting.items()),
                n_jobs=max(2, count),  # given one job, joblib would work in this process
                pre_dispatch=count,  # how many run at once
                backend="loky",
                max_nbytes=None,  # users' data reaches no temporary folder
                initializer=_serve,
                initargs=(os.getpid(),),
            ):
                del waiting[index]
                yield index, result
        except BrokenExecutor:
            for index in list(waiting)[:count]:
                del waiting[index]
                yield index, None


def _as_finished(
    work: Callable[[Any], Any], inputs: Iterable[tuple[int, Any]], **options: object
) -> Generator[tuple[int, Any]]:
    with _ctrl_c_ignored() if options["backend"] == "loky" else nullcontext():
        finishing = Parallel(batch_size=1, return_as="generator_unordered", **options)(
            delayed(_with_index)(index, work, given) for index, given in inputs
        )
    try:
        while finished := next(finishing, None):  # `yield from` would close it before the filter is set
            yield finished
    finally:
        with warnings.catch_warnings(action="ignore"):  # joblib warns of tasks that are left undone
            finishing.close()


def _alone(work: Callable[[Input], Output], given: Input) -> Output:
    """A Dask worker may have several threads, where two tasks that hold the GIL would slow each other."""
    with _ONE_AT_A_TIME:
        return work(given)


def _with_index(index: int, work: Callable[[Input], Output], given: Input) -> tuple[int, Output]:
    return index, work(given)


@contextmanager
def _ctrl_c_ignored() -> Iterator[None]:
    """Ignore Ctrl-C while workers are launched. On POSIX they inherit that, and so load undisturbed."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


def _serve(parent: int) -> None:
    """A worker leaves Ctrl-C to its parent, and does not outlive it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    import psutil

    def follow() -> None:
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=follow, daemon=True).start()
