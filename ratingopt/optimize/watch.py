"""What ends a search early: the time limit, or Ctrl-C."""

import logging
import signal
import threading
import time

from ratingopt.optimize.result import relative_gap

log = logging.getLogger(__name__)

SECONDS_BETWEEN_LINES = 0.25


class Watch:
    """Inside `with`, a first Ctrl-C asks the search to stop, and a second raises as usual."""

    def __init__(self, seconds: float) -> None:
        self._started = self._shown = time.monotonic()
        self._deadline = self._started + seconds
        self._interrupted = False

    def __enter__(self) -> "Watch":
        # Only the main thread gets signals, and a program's own handler is left alone.
        self._listening = (
            threading.current_thread() is threading.main_thread()
            and signal.getsignal(signal.SIGINT) is signal.default_int_handler
        )
        if self._listening:
            signal.signal(signal.SIGINT, self._interrupt)
        return self

    def __exit__(self, *_: object) -> None:
        if self._listening:
            signal.signal(signal.SIGINT, signal.default_int_handler)

    @property
    def seconds_left(self) -> float:
        return max(0.0, self._deadline - time.monotonic())

    @property
    def stop(self) -> str | None:
        """The status that a search must end with now, if any."""
        return "interrupted" if self._interrupted else None if self.seconds_left else "time_limit"

    def show(self, objective: float, bound: float, nodes: int) -> None:
        now = time.monotonic()
        if now - self._shown >= SECONDS_BETWEEN_LINES:
            self._shown = now
            proved = (
                f"bound {bound:.5f}, gap {relative_gap(objective, bound):.2%}"
                if bound > 0
                else "no bound yet"
            )
            log.info(
                f"f {objective:.5f}, {proved}, {nodes:,} nodes, {now - self._started:.0f} s; Ctrl-C stops"
            )

    def _interrupt(self, *_: object) -> None:
        if self._interrupted:
            raise KeyboardInterrupt
        self._interrupted = True
