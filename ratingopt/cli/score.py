"""Score a table of new firms with a saved model and, if it has outcomes, review the model."""

import argparse
import json
import logging
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ratingopt.cli.new_table import TABLE_SETTINGS, add_accept_units, read_firms_for
from ratingopt.cli.options import add_settings, settings_from
from ratingopt.cli.outputs import check_replaceable_scores
from ratingopt.errors import InputError
from ratingopt.runtime.writing import check_outputs, write_outputs

if TYPE_CHECKING:
    from ratingopt.report.review.monitoring import Scored

log = logging.getLogger(__name__)

SETTINGS = (*TABLE_SETTINGS, "benchmark", "segment", "fixed")
MOST_ADVISED = 5_000  # rows, unless --what-if is given


def add_options(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of `score` to `parser`."""
    parser.add_argument("model", type=Path, help="a report, or a file saved with --model")
    parser.add_argument("input", type=Path, help="a table with the model's variables, in any order")
    parser.add_argument(
        "-o", "--output", type=Path, metavar="PATH", help=".xlsx or .csv (default: INPUT-scores.xlsx)"
    )
    add_accept_units(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON object on stdout")
    parser.add_argument("--notches", metavar="COL", help="notches to add to each grade: +1 is up, -1 is down")
    parser.add_argument(
        "--cap", metavar="COL", help="each firm's best possible grade, such as its sovereign's"
    )
    parser.add_argument(
        "--what-if",
        action=argparse.BooleanOptionalAction,
        help=f"find what would move each grade (default: for up to {MOST_ADVISED:,} rows)",
    )
    add_settings(parser, only=SETTINGS)


def run(options: argparse.Namespace) -> str:
    """Score the table that `options` name, write the scores, and return the text to print."""
    source = options.input
    output = options.output or source.parent / f"{source.stem}-scores.xlsx"
    if output.suffix.lower() not in (".xlsx", ".csv"):
        raise InputError(f"-o must end in .xlsx or .csv, unlike {output}.")
    check_outputs([output], source, options.model)
    check_replaceable_scores(output)

    from ratingopt.report.review.facts import digest, facts
    from ratingopt.report.review.review import Review
    from ratingopt.report.review.scored import build_scored

    scored = _score(options)
    review = Review(scored, scored.outcomes) if scored.outcomes else None
    log.info("Writing the scores")
    write_outputs({output: build_scored(scored, review, output.suffix.lower())})
    for note in scored.firms.notes:
        log.warning("%s", note)
    if options.json:
        return json.dumps(facts(scored, review) | {"scores": str(output)}, allow_nan=False)
    return f"{digest(scored, review)}\nScores: {output}"


def _score(options: argparse.Namespace) -> "Scored":
    from ratingopt.model.overrides import Ladder
    from ratingopt.model.saved import load_model
    from ratingopt.model.what_if import what_if
    from ratingopt.report.review.monitoring import Scored
    from ratingopt.tables.review_columns import read_review_columns

    model, settings = load_model(options.model), settings_from(options, SETTINGS)
    settings = replace(settings, exclude=(*settings.benchmark, *filter(None, (options.notches, options.cap))))
    table, firms, outcomes = read_firms_for(model, options, settings)
    columns = read_review_columns(table, settings, Ladder.of(model).names, options.notches, options.cap)
    # A template may mark columns that this model does not use.
    used = {column for name in (*model.inputs, *model.variables) for column in table.matches(name)}
    fixed = [name for name in settings.fixed if used.issuperset(table.matches(name))]
    search = len(firms.lines) <= MOST_ADVISED if options.what_if is None else options.what_if
    return Scored(model, firms, outcomes, columns, what_if(model, firms.ratios, fixed, search))
