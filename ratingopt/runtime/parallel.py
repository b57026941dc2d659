"""Independent tasks side by side, through joblib: in threads, in processes, or on a cluster."""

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
from dataclasses import dataclass
from typing import Any, TypeVar

from joblib import Parallel, ParallelBackendBase, delayed, effective_n_jobs
from threadpoolctl import threadpool_limits

from ratingopt.errors import RatingOptError

log = logging.getLogger(__name__)

Input = TypeVar("Input")
Outcome = TypeVar("Outcome")

CLUSTER: ContextVar[ParallelBackendBase | None] = ContextVar("cluster", default=None)
DIED = "Its process died, perhaps for lack of memory."
_ALONE = threading.Lock()


@dataclass(frozen=True)
class Task:
    work: Callable[[Any], Any]
    given: object
    place: int
    alone: bool = False  # it holds the GIL, so a second one in its process would only slow both

    def __call__(self) -> tuple[int, Any]:
        with _ALONE if self.alone else nullcontext():
            return self.place, self.work(self.given)


def in_parallel(
    work: Callable[[Input], Outcome], inputs: Iterable[Input], jobs: int, task: str
) -> list[Outcome]:
    """The outcomes, in order; none may be None. For work that releases the GIL, so threads will do."""
    tasks = [Task(work, given, place) for place, given in enumerate(inputs)]
    outcomes: dict[int, Outcome] = {}
    log.info("%s", task)
    with threadpool_limits(1):
        for place, outcome in _as_finished(tasks, n_jobs=jobs, backend=CLUSTER.get() or "threading"):
            if outcome is None:
                raise RatingOptError(f"{task}: a task failed on the cluster. {DIED}")
            outcomes[place] = outcome
            log.info("%s: %d of %d", task, len(outcomes), len(tasks))
    return [outcomes[place] for place in range(len(tasks))]


def in_processes(
    work: Callable[[Input], Outcome], inputs: Sequence[Input], jobs: int
) -> Generator[tuple[int, Outcome | None]]:
    """Each input's place and outcome, as it finishes. None for one that kills its process.

    For work that holds the GIL. Ctrl-C raises here, and ends this machine's workers at once.
    """
    waiting = {place: Task(work, given, place, alone=True) for place, given in enumerate(inputs)}
    if cluster := CLUSTER.get():
        yield from _as_finished(waiting.values(), n_jobs=-1, backend=cluster)
        return
    # A worker that is ended leaves Pyomo's locks to a helper process, which would warn as it frees them.
    os.environ.setdefault("PYTHONWARNINGS", "ignore:resource_tracker")
    count, suspects = min(effective_n_jobs(jobs), len(inputs)), list[Task]()
    while waiting:
        tasks = [suspects.pop(0)] if suspects else list(waiting.values())
        try:
            for place, outcome in _as_finished(
                tasks,
                n_jobs=max(2, count),  # given one job, joblib would work in this process
                pre_dispatch=count,  # how many run at once
                backend="loky",
                max_nbytes=None,  # users' data reaches no temporary folder
                initializer=_serve,
                initargs=(os.getpid(),),
            ):
                del waiting[place]
                yield place, outcome
        except BrokenExecutor:
            # One death ends the whole pool, so those that were running are tried again, each alone.
            running = [task for task in tasks if task.place in waiting][:count]
            if len(running) == 1:
                yield waiting.pop(running[0].place).place, None
            else:
                suspects = running


def _as_finished(tasks: Iterable[Task], **how: object) -> Generator[tuple[int, Any]]:
    with _ctrl_c_ignored() if how["backend"] == "loky" else nullcontext():
        finishing = Parallel(batch_size=1, return_as="generator_unordered", **how)(
            delayed(Task.__call__)(task) for task in tasks
        )
    try:
        while finished := next(finishing, None):  # `yield from` would close it before the filter is set
            yield finished
    finally:
        with warnings.catch_warnings(action="ignore"):  # joblib warns of tasks that are left undone
            finishing.close()


@contextmanager
def _ctrl_c_ignored() -> Iterator[None]:
    """For the instant in which workers are launched. On POSIX they inherit it, and so load undisturbed."""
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
