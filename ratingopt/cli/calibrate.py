"""Give a saved model new probabilities and grades, and save it as a new model."""

import argparse
import logging
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ratingopt.cli.new_table import TABLE_SETTINGS, add_accept_units, read_firms_for
from ratingopt.cli.options import add_settings, files_read, settings_from
from ratingopt.errors import InputError
from ratingopt.runtime.writing import check_outputs, write_outputs

log = logging.getLogger(__name__)

SETTINGS = (*TABLE_SETTINGS, "central_tendency", "pd_floor", "master_scale")


def add_options(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of `calibrate` to `parser`."""
    parser.add_argument("model", type=Path, help="a report or a model file, which is not changed")
    parser.add_argument("input", type=Path, help="a table of firms, with their outcomes if there are any")
    parser.add_argument(
        "-o", "--output", type=Path, metavar="PATH", required=True, help="the new .json model"
    )
    add_accept_units(parser)
    add_settings(parser, only=SETTINGS)
    parser.epilog = "The new model keeps the old one's floor and master scale, unless you give others."


def run(options: argparse.Namespace) -> str:
    """Write the new model that `options` ask for, and return an account of its scale."""
    output = options.output
    if output.suffix.lower() != ".json":
        raise InputError(f"The new model is JSON, so -o must end in .json, unlike {output}.")
    check_outputs([output], options.model, *files_read(options))

    from ratingopt.model.lineage import Parent
    from ratingopt.model.recalibration import recalibrate
    from ratingopt.model.saved import load_model, to_json
    from ratingopt.report.grade_table import floor_note, grade_table
    from ratingopt.tables.files.formats import sha256_of

    old, old_hash = load_model(options.model), sha256_of(options.model)
    _check_replaceable(output, old_hash)
    # A model of format 1 had no floor to choose, so it takes the default one.
    floor = {"pd_floor": old.scale.floor} if old.baseline or old.parent else {}
    settings = settings_from(options, SETTINGS, floor | {"master_scale": old.scale.master})
    _, firms, outcomes = read_firms_for(old, options, settings)
    done = recalibrate(old, firms.ratios, outcomes, settings)
    parent = Parent(options.model.name, old_hash, options.input.name, firms.sha256)
    new = replace(old, scale=done.scale, parent=parent)
    write_outputs({output: to_json(new).encode()})

    for note in filter(None, (*firms.notes, *done.warnings, floor_note(new.scale))):
        log.warning("%s", note)
    return "\n".join([*done.basis, grade_table(new, old, firms.ratios), f"Model: {output}"])


def _check_replaceable(path: Path, parent_hash: str) -> None:
    """Refuse an existing file, unless it is an earlier recalibration of the same model."""
    from ratingopt.model.saved import load_model

    if not path.is_file() or not path.stat().st_size:
        return
    with suppress(InputError):
        if (parent := load_model(path).parent) and parent.sha256 == parent_hash:
            return
    raise InputError(f"{path} exists and may hold your work. Choose another -o, or delete it first.")
