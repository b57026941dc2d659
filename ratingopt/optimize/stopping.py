"""What ends a search early: the time limit, or Ctrl-C."""

import logging
import signal
import threading
import time

from ratingopt.optimize.result import relative_gap

log = logging.getLogger(__name__)

SECONDS_BETWEEN_LINES = 0.25


class StopCondition:
    """Tells a search when to stop. Inside `with`, a first Ctrl-C asks it to, and a second raises as usual.

    Parameters
    ----------
    seconds : The time limit, counted from now.
    """

    def __init__(self, seconds: float) -> None:
        self._started = self._shown = time.monotonic()
        self._deadline = self._started + seconds
        self._interrupted = False

    def __enter__(self) -> "StopCondition":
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
        """The time until the limit."""
        return max(0.0, self._deadline - time.monotonic())

    @property
    def status(self) -> str | None:
        """The status that a search must end with now, if any."""
        return "interrupted" if self._interrupted else None if self.seconds_left else "time_limit"

    def show(self, objective: float, bound: float, nodes: int) -> None:
        """Log the best `objective`, the `bound` and the count of `nodes`, a few times a second at most."""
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
