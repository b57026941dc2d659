"""Score a table of new firms with a saved model."""

import argparse
import logging
from pathlib import Path

from ratingopt.cli.options import add_settings, settings_from
from ratingopt.cli.outputs import check_replaceable_scores
from ratingopt.errors import InputError
from ratingopt.runtime.writing import check_outputs, write_outputs

log = logging.getLogger(__name__)

SETTINGS = ("sheet", "encoding", "decimal", "target", "id", "date", "date_order", "weight")


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, help="a report, or a file saved with --model")
    parser.add_argument("input", type=Path, help="a table with the model's variables, in any order")
    parser.add_argument(
        "-o", "--output", type=Path, metavar="PATH", help=".xlsx or .csv (default: INPUT-scores.xlsx)"
    )
    parser.add_argument(
        "--accept-units",
        action="append",
        default=[],
        metavar="COL",
        help="score this column as it is, although it looks to be in other units than in the fit; may repeat",
    )
    add_settings(parser, only=SETTINGS)


def run(options: argparse.Namespace) -> str:
    source = options.input
    output = options.output or source.parent / f"{source.stem}-scores.xlsx"
    if output.suffix.lower() not in (".xlsx", ".csv"):
        raise InputError(f"-o must end in .xlsx or .csv, unlike {output}.")
    check_outputs([output], source, options.model)
    check_replaceable_scores(output)

    from ratingopt.model.saved import load_model
    from ratingopt.report.review.monitoring import digest, score_firms
    from ratingopt.report.review.scored import build_scored
    from ratingopt.report.rows import withheld_note
    from ratingopt.tables.derived.computing import with_derived_rows
    from ratingopt.tables.new_firms import read_new_firms

    model = load_model(options.model)
    log.info("Reading %s", source.name)
    firms, outcomes = read_new_firms(source, model.inputs, settings_from(options, SETTINGS), model.schema)
    firms = with_derived_rows(firms, model.score.derivation)
    model.check_units(firms.ratios, firms.percent, options.accept_units)
    scored = score_firms(model, firms, outcomes)
    log.info("Writing the scores")
    write_outputs({output: build_scored(scored, output.suffix.lower())})
    for note in firms.notes:
        log.warning("%s", note)
    return "\n".join(filter(None, [digest(scored), withheld_note(model, firms.ratios), f"Scores: {output}"]))
