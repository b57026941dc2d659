"""Running a command. Exit status: 0 done, 2 wrong input or options, 1 anything else."""

import io
import os
import sys
from collections.abc import Callable, Sequence

from ratingopt import __version__
from ratingopt.cli import sample, score, solve, sweep, template
from ratingopt.cli.lists import one_value_each
from ratingopt.cli.options import Parser
from ratingopt.cli.progress import progress
from ratingopt.cli.scheduler import scheduled
from ratingopt.errors import InputError, RatingOptError

# Each has a docstring, add_options(parser), and run(options), which returns what to print.
COMMANDS = {"solve": solve, "score": score, "template": template, "sweep": sweep, "sample": sample}


def main(arguments: Sequence[str] | None = None) -> int:
    parser = Parser(prog="python -m ratingopt", description="Small, explainable credit rating models.")
    parser.add_argument("--version", action="version", version=f"ratingopt {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, command in COMMANDS.items():
        command.add_options(commands.add_parser(name, help=command.__doc__, description=command.__doc__))

    def work() -> str:
        words = list(sys.argv[1:] if arguments is None else arguments)
        options = parser.parse_words(one_value_each(words, sweep.LISTS) if words[:1] == ["sweep"] else words)
        with scheduled(options):
            return COMMANDS[options.command].run(options)

    return exit_status(work)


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
