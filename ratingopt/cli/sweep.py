"""Fit a grid over S, q, classifier and method, and write one workbook."""

import argparse
import json
import logging
from dataclasses import replace
from functools import partial
from operator import attrgetter
from pathlib import Path

from ratingopt.cli.lists import flags, read_list
from ratingopt.cli.options import add_settings, settings_from
from ratingopt.errors import RatingOptError
from ratingopt.runtime.scheduler import add_scheduler
from ratingopt.runtime.writing import check_outputs, check_replaceable_report, report_path, write_outputs

log = logging.getLogger(__name__)

LISTS = {
    "max_variables": "the most variables that the score may use; 3..8 is a range (default: 5 10 15)",
    "q": "zero or negative (default: -0.2 -0.1 -0.05 -0.02)",
    "classifier": "linear, quadratic, ellipsoidal (default: all)",
    "inside": "the class inside the ellipsoid: good, bad (default: both)",
    "method": "local, ha, exact, cpa (default: ha)",
}


def add_options(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of `sweep` to `parser`."""
    parser.add_argument("input", type=Path, help="a workbook or a CSV file, as for solve")
    group = parser.add_argument_group("the grid (lists, as in -S 5 10 15 or -S 5,10,15)")
    for name, note in LISTS.items():
        reader = partial(read_list, name)
        group.add_argument(
            *flags(name), dest=f"{name}_list", action="extend", type=reader, metavar="LIST", help=note
        )
    group.add_argument(
        "--set",
        dest="sets",
        action="append",
        nargs="+",
        default=[],
        metavar=("NAME", "COL"),
        help="a named set of variables, to compare with others on the same folds; may repeat",
    )
    group = parser.add_argument_group("output")
    group.add_argument(
        "-o", "--output", type=Path, metavar="PATH", help="the workbook (default: INPUT-sweep.xlsx)"
    )
    group.add_argument("--json", action="store_true", help="print one JSON object on stdout")
    add_settings(parser, without=(*LISTS, "central_tendency", "pd_floor", "master_scale"))
    add_scheduler(parser, "cells")


def run(options: argparse.Namespace) -> str:
    """Fit the grid that `options` describe, write its workbook, and return the text to print."""
    source, shared = options.input, settings_from(options)
    report = report_path(source, options.output, "sweep")
    journal = report.with_suffix(".cells.jsonl")
    check_outputs([report, journal], source)
    check_replaceable_report(report)

    from ratingopt.sweep.grid import default_model_lists, grid, with_sets
    from ratingopt.sweep.sets import read_sets
    from ratingopt.tables.reader import read_dataset

    lists = {name: values for name in LISTS if (values := getattr(options, f"{name}_list"))}
    if shared.shapes == "auto" and not (shared.free_shapes or lists.keys() & {"classifier", "inside"}):
        # Nobody named a curved classifier, so no cell may win by turning an effect round.
        shared = replace(shared, shapes="monotone")
    cells = grid(default_model_lists(lists, shared) if options.sets else lists, shared)
    log.info("Reading %s", source.name)
    # Every cell must have room for the required columns.
    dataset = read_dataset(
        source, min((cell.settings(shared) for cell in cells), key=attrgetter("max_variables"))
    )
    cells = with_sets(cells, read_sets(options.sets, dataset))
    log.info("Loading the solvers")
    from ratingopt.sweep.facts import digest, facts, warnings
    from ratingopt.sweep.running import run_sweep
    from ratingopt.sweep.workbook import build_workbook

    sweep = run_sweep(dataset, cells, shared, journal)
    if not any(outcome.finished for outcome in sweep.outcomes.values()):
        raise RatingOptError(warnings(sweep)[0])
    log.info("Writing the workbook")
    write_outputs({report: build_workbook(sweep)})

    for note in dataset.rows.notes:
        log.warning("%s", note)
    if options.json:
        return json.dumps(facts(sweep) | {"report": str(report)}, allow_nan=False)
    return f"{digest(sweep)}\nReport: {report}"
