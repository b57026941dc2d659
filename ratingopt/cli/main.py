"""Running a command. Exit status: 0 done, 2 wrong input or options, 1 anything else."""

import sys
from collections.abc import Sequence

from ratingopt import __version__
from ratingopt.cli import calibrate, export, sample, score, solve, sweep, template
from ratingopt.cli.lists import one_value_each
from ratingopt.runtime.command import Parser, exit_status
from ratingopt.runtime.scheduler import scheduled

# Each has a docstring, add_options(parser), and run(options), which returns what to print.
COMMANDS = {
    "solve": solve,
    "score": score,
    "calibrate": calibrate,
    "export": export,
    "template": template,
    "sweep": sweep,
    "sample": sample,
}


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command in `arguments`, or else on the command line, and return the exit status."""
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
