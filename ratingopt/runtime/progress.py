"""Progress on a terminal. Each step overwrites the last; warnings stay, and go to files too."""

import logging
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager


class _StatusLine(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.INFO if sys.stderr.isatty() else logging.WARNING)
        self._shown = 0  # columns

    def emit(self, record: logging.LogRecord) -> None:
        self.erase()
        text = record.getMessage()
        if record.levelno >= logging.WARNING:
            print(text, file=sys.stderr, flush=True)
        else:
            # A wrapped line cannot be erased, and the letters of some scripts are two columns wide.
            letter = 1 if text.isascii() else 2
            line = f"{text} ..."[: (shutil.get_terminal_size().columns - 1) // letter]
            print(line, end="", file=sys.stderr, flush=True)
            self._shown = letter * len(line)

    def erase(self) -> None:
        if self._shown:
            print(f"\r{' ' * self._shown}\r", end="", file=sys.stderr, flush=True)
            self._shown = 0


@contextmanager
def progress() -> Iterator[None]:
    """Inside `with`, show log messages on stderr: warnings always, and steps only on a terminal."""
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
