"""Independent tasks side by side, through joblib: in threads, or in processes that may crash."""

import os
import signal
import threading
import time
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import suppress
from typing import Any, TypeVar

from joblib import Parallel, delayed, effective_n_jobs

Input = TypeVar("Input")
Outcome = TypeVar("Outcome")


def in_processes(
    work: Callable[[Input], Outcome], inputs: Sequence[Input], jobs: int
) -> Generator[tuple[int, Outcome | None]]:
    """Each input's place and outcome, as it finishes. None for one that kills its process.

    For work that holds the GIL. Ctrl-C raises here, and ends the workers at once.
    """
    waiting, count = dict(enumerate(inputs)), min(effective_n_jobs(jobs), len(inputs))
    suspects: list[int] = []
    while waiting:
        places = [suspects.pop(0)] if suspects else list(waiting)
        # Given one job, joblib would work in this process. `pre_dispatch` is how many run at once.
        parallel = Parallel(
            max(2, count),
            backend="loky",
            pre_dispatch=count,
            batch_size=1,
            return_as="generator_unordered",
            max_nbytes=None,  # users' data reaches no temporary folder
            initializer=_serve,
            initargs=(os.getpid(),),
        )
        try:
            for place, outcome in parallel(delayed(_placed)(work, each, inputs[each]) for each in places):
                del waiting[place]
                yield place, outcome
        except BrokenExecutor:
            # One death ends the whole pool, so those that were running are tried again, each alone.
            running = [place for place in places if place in waiting][:count]
            if len(running) == 1:
                del waiting[running[0]]
                yield running[0], None
            else:
                suspects = running


def _placed(work: Callable[[Any], Outcome], place: int, given: object) -> tuple[int, Outcome]:
    return place, work(given)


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
