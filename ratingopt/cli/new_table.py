"""What the commands share that apply a saved model to a table."""

import argparse
import logging
from typing import TYPE_CHECKING

from ratingopt.settings import Settings

if TYPE_CHECKING:
    from ratingopt.dataset.firms import Firms
    from ratingopt.dataset.target import Target
    from ratingopt.model.rating_model import RatingModel
    from ratingopt.tables.layout.table import Table

log = logging.getLogger(__name__)

TABLE_SETTINGS = ("sheet", "encoding", "decimal", "target", "id", "date", "date_order", "weight")


def add_accept_units(parser: argparse.ArgumentParser) -> None:
    """Add to `parser` the option that overrules the check of a column's units."""
    parser.add_argument(
        "--accept-units",
        action="append",
        default=[],
        metavar="COL",
        help="score this column as it is, although it looks to be in other units than in the fit; may repeat",
    )


def read_firms_for(
    model: "RatingModel", options: argparse.Namespace, settings: Settings
) -> "tuple[Table, Firms, Target | None]":
    """Return the table in `options.input`, its rows with the variables of `model`, and any outcomes.

    A table that lacks the inputs of derived variables may give all the variables by name instead.
    """
    from ratingopt.tables.derived.computing import with_derived_rows
    from ratingopt.tables.new_firms import find_new_table, new_firms_from

    log.info("Reading %s", options.input.name)
    table = find_new_table(options.input, settings, list(model.inputs))
    by_name = all(map(table.matches, model.variables)) and not all(map(table.matches, model.inputs))
    specs = dict(zip(model.variables, model.score.specs, strict=True)) if by_name else model.inputs
    firms, outcomes = new_firms_from(options.input, table, specs, settings, model.schema)
    if by_name:
        firms.notes.append("The table lacks inputs of the derived variables, so those were read by name.")
    else:
        firms = with_derived_rows(firms, model.score.derivation)
    model.check_units(firms.ratios, firms.percent, options.accept_units)
    return table, firms, outcomes
