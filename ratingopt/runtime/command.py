"""What every command shares: parsing its words, and turning its outcome into an exit status."""

import argparse
import io
import os
import sys
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from ratingopt.errors import InputError, RatingOptError
from ratingopt.runtime.progress import progress


def exit_status(work: Callable[[], str]) -> int:
    """Do the work with progress on stderr, then print its outcome, or its error as one line."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a console may lack a heading's letters
    try:
        with progress():
            outcome = work()
    except RatingOptError as error:
        print("Error:", *str(error).split(), file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return 1
    except MemoryError:
        print(
            "Error: Out of memory. Use fewer rows or columns, a lower --jobs, or a larger machine.",
            file=sys.stderr,
        )
        return 1
    try:
        print(outcome, flush=True)
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python tries again as it exits
        if not isinstance(error, BrokenPipeError):
            print(f"Error: The files are written, but printing failed: {error.strerror}.", file=sys.stderr)
        return 1
    return 0


class Parser(argparse.ArgumentParser):
    """An argument parser that takes no abbreviations, and raises InputError in place of exiting."""

    def __init__(self, **details: Any) -> None:
        super().__init__(allow_abbrev=False, **details)

    def error(self, message: str) -> NoReturn:
        """Raise InputError with `message` and a pointer to --help."""
        raise InputError(f"{message}. See {self.prog} --help.")

    def parse_words(self, arguments: Sequence[str]) -> argparse.Namespace:
        """Parse `arguments` into options. The values of --q and --blank may start with a minus sign."""
        words = list(arguments)
        # argparse would take a value such as -1e-2 for an option.
        for option in ("--q", "--blank"):
            while option in words[:-1]:
                index = words.index(option)
                words[index : index + 2] = [f"{option}={words[index + 1]}"]
        return self.parse_args(words)
