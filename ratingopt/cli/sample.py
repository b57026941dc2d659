"""Write a workbook of simulated firms, to try the other commands on."""

import argparse
from pathlib import Path

from ratingopt.cli.outputs import solve_command
from ratingopt.runtime.writing import check_new_workbook, write_outputs


def add_options(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of `sample` to `parser`."""
    parser.add_argument("path", type=Path, help="the new .xlsx workbook")


def run(options: argparse.Namespace) -> str:
    """Write the sample workbook to `options.path`, and return the text to print."""
    check_new_workbook(options.path, "sample")

    from ratingopt.synthetic import build_sample

    write_outputs({options.path: build_sample()})
    return f"Sample: {options.path}\nNow run: {solve_command(options.path)}"
