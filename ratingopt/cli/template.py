"""Write an input workbook, in which a whole run can be set up in Excel."""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ratingopt.cli.options import add_settings, settings_from
from ratingopt.cli.outputs import solve_command
from ratingopt.runtime.cell_text import name_key
from ratingopt.runtime.writing import check_new_workbook, write_outputs

if TYPE_CHECKING:
    from ratingopt.dataset.dataset import Dataset


def add_options(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of `template` to `parser`."""
    parser.add_argument("path", type=Path, help="the new .xlsx workbook")
    parser.add_argument(
        "--from",
        dest="input",
        type=Path,
        metavar="TABLE",
        help="fill it with this table and its columns' roles",
    )
    add_settings(parser)


def run(options: argparse.Namespace) -> str:
    """Write the template that `options` ask for, and return the text to print."""
    path = options.path
    check_new_workbook(path, "template")

    from ratingopt.tables.template.writing import build_template

    settings = settings_from(options)
    guessed = False

    def describe(dataset: "Dataset") -> dict[str, str]:
        nonlocal guessed
        from ratingopt.training.sample import Sample
        from ratingopt.training.shaping import Shaping

        guessed = bool(dataset.derivation.formulas) and not (settings.item or settings.derive)
        evidence = Shaping(Sample.from_dataset(dataset), replace(settings, shapes="turning")).evidence
        stated = set(map(name_key, (*settings.increasing, *settings.decreasing)))
        return {
            name: str(each) + " (the standard direction)" * bool(dataset.constraints.direction(name))
            for name, each in evidence.items()
            if name_key(name) not in stated
        }

    write_outputs({path: build_template(options.input, settings, describe)})
    task = "Check its Settings and Variables sheets" if options.input else "Fill it in"
    items = "Statement items were guessed from the headings. Confirm or clear each one under Item.\n"
    return f"Template: {path}\n{items * guessed}{task}, then run: {solve_command(path)}"
