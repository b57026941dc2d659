"""Fit a score to a table of firms and write an Excel rating report."""

import argparse
import json
import logging
from pathlib import Path

from ratingopt.cli.options import add_settings, files_read, settings_from
from ratingopt.cli.outputs import check_replaceable_model
from ratingopt.errors import InputError
from ratingopt.runtime.scheduler import add_scheduler
from ratingopt.runtime.writing import check_outputs, check_replaceable_report, report_path, write_outputs

log = logging.getLogger(__name__)


def add_options(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of `solve` to `parser`."""
    parser.add_argument("input", type=Path, help="a workbook or a CSV file, one row to a firm and date")
    group = parser.add_argument_group("output")
    group.add_argument(
        "-o", "--output", type=Path, metavar="PATH", help="the report (default: INPUT-report.xlsx)"
    )
    group.add_argument("--model", type=Path, metavar="PATH", help="also save the model as JSON")
    group.add_argument("--json", action="store_true", help="print one JSON object on stdout")
    add_settings(parser)
    add_scheduler(parser, "folds")


def run(options: argparse.Namespace) -> str:
    """Fit a model as `options` say, write its report, and return the text to print."""
    source, settings = options.input, settings_from(options)
    report = report_path(source, options.output, "report")
    if options.model and options.model.suffix.lower().startswith((".xls", ".ods")):
        raise InputError(f"The model is JSON, so --model cannot be a workbook, as {options.model} is.")
    check_outputs([report, options.model] if options.model else [report], *files_read(options))
    check_replaceable_report(report)
    if options.model:
        check_replaceable_model(options.model)

    # Imports wait until they are needed, so that --help and mistakes answer at once.
    log.info("Reading %s", source.name)
    from ratingopt.tables.reader import read_dataset

    dataset = read_dataset(source, settings)
    log.info("Loading the solvers")
    from ratingopt.model.saved import to_json
    from ratingopt.report.fit.document import build_report
    from ratingopt.report.fit.facts import digest, facts
    from ratingopt.training.pipeline import fit

    fitted = fit(dataset, settings)
    log.info("Writing the report")
    contents = {report: build_report(fitted)}
    if options.model:
        contents[options.model] = to_json(fitted.model).encode()
    write_outputs(contents)

    for note in dataset.rows.notes:
        log.warning("%s", note)
    if options.json:
        return json.dumps(facts(fitted) | {"report": str(report)}, allow_nan=False)
    return f"{digest(fitted)}\nReport: {report}"
