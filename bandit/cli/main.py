"""Running a command, and writing what it found."""

import argparse
import logging
import sys
from collections.abc import Sequence

from bandit.cli import assign, learn, log, regret, run, table
from ratingopt.runtime.command import Parser, exit_status
from ratingopt.runtime.scheduler import scheduled
from ratingopt.runtime.writing import check_outputs, report_path, workbook_path, write_outputs

# Each has a docstring and add_options(parser). A study has find(options), which returns its Findings, and a
# campaign's command has run(options), which returns what to print.
STUDIES = {"run": run, "regret": regret, "table": table, "log": log}
COMMANDS = STUDIES | {"assign": assign, "learn": learn}


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command in `arguments`, or else on the command line, and return the exit status."""
    parser = Parser(prog="python -m bandit", description="TreeUCB and its rivals, for rewards of 0 or 1.")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, command in COMMANDS.items():
        command.add_options(commands.add_parser(name, help=command.__doc__, description=command.__doc__))
    return exit_status(
        lambda: _carry_out(parser.parse_args(sys.argv[1:] if arguments is None else arguments))
    )


def _carry_out(options: argparse.Namespace) -> str:
    from numba.core.event import install_listener

    from ratingopt.runtime.jit import CompileNotice

    with install_listener("numba:compile", CompileNotice()):
        return _study(options) if options.command in STUDIES else COMMANDS[options.command].run(options)


def _study(options: argparse.Namespace) -> str:
    sources = [options.input, *getattr(options, "later", ())] if "input" in options else []
    report = (
        report_path(options.input, options.output, "bandit") if sources else workbook_path(options.output)
    )
    paths = {"report": report} | ({} if options.command == "log" else {"picture": report.with_suffix(".png")})
    check_outputs(list(paths.values()), *sources)

    from bandit.report.picture import picture
    from bandit.report.workbook import workbook

    with scheduled(options):
        findings = STUDIES[options.command].find(options)
    logging.getLogger(__name__).info("Writing the report")
    makers = {"report": workbook, "picture": picture}
    write_outputs({path: makers[kind](findings) for kind, path in paths.items()})
    if options.json:
        return findings.json(**{kind: str(path) for kind, path in paths.items()})
    return "\n".join([findings.text(), "", *(f"{kind.capitalize()}: {path}" for kind, path in paths.items())])
