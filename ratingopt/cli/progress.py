"""Progress on a terminal. Each step overwrites the last; warnings stay, and go to files too."""

import logging
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager


class _StatusLine(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.INFO if sys.stderr.isatty() else logging.WARNING)
        self._shown = 0

    def emit(self, record: logging.LogRecord) -> None:
        self.erase()
        text = record.getMessage()
        if record.levelno >= logging.WARNING:
            print(text, file=sys.stderr, flush=True)
        else:
            line = f"{text} ..."[: shutil.get_terminal_size().columns - 1]  # a wrapped line cannot be erased
            print(line, end="", file=sys.stderr, flush=True)
            self._shown = len(line)

    def erase(self) -> None:
        if self._shown:
            print(f"\r{' ' * self._shown}\r", end="", file=sys.stderr, flush=True)
            self._shown = 0


@contextmanager
def progress() -> Iterator[None]:
    loggers, line = [logging.getLogger(name) for name in ("ratingopt", "bandit")], _StatusLine()
    for logger in loggers:
        logger.setLevel(logging.INFO)
        logger.addHandler(line)
    try:
        yield
    finally:
        for logger in loggers:
            logger.removeHandler(line)
        line.erase()
