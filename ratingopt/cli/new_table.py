"""What the commands share that apply a saved model to a table."""

import argparse
import logging
from typing import TYPE_CHECKING

from ratingopt.settings import Settings

if TYPE_CHECKING:
    from ratingopt.dataset.firms import Firms
    from ratingopt.dataset.target import Target
    from ratingopt.model.rating_model import RatingModel

log = logging.getLogger(__name__)

TABLE_SETTINGS = ("sheet", "encoding", "decimal", "target", "id", "date", "date_order", "weight")


def add_accept_units(parser: argparse.ArgumentParser) -> None:
    """Add the option that overrules the check of a column's units."""
    parser.add_argument(
        "--accept-units",
        action="append",
        default=[],
        metavar="COL",
        help="score this column as it is, although it looks to be in other units than in the fit; may repeat",
    )


def read_firms_for(
    model: "RatingModel", options: argparse.Namespace, settings: Settings
) -> "tuple[Firms, Target | None]":
    """The rows of `options.input` with the model's variables, and their outcomes if the table has any."""
    from ratingopt.tables.derived.computing import with_derived_rows
    from ratingopt.tables.new_firms import read_new_firms

    log.info("Reading %s", options.input.name)
    firms, outcomes = read_new_firms(options.input, model.inputs, settings, model.schema)
    firms = with_derived_rows(firms, model.score.derivation)
    model.check_units(firms.ratios, firms.percent, options.accept_units)
    return firms, outcomes
