"""Running a command. Exit status: 0 done, 2 wrong input or options, 1 anything else."""

import argparse
import io
import json
import logging
import sys
from collections.abc import Sequence

from ratingopt.cli.options import parse
from ratingopt.cli.outputs import check_outputs, write_outputs
from ratingopt.cli.progress import progress
from ratingopt.errors import InputError, RatingOptError
from ratingopt.settings import Settings

log = logging.getLogger(__name__)


def main(arguments: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a console may lack a heading's letters
    try:
        with progress():
            outcome = _solve(*parse(sys.argv[1:] if arguments is None else arguments))
    except RatingOptError as error:
        print("Error:", *str(error).split(), file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return 1
    print(outcome)
    return 0


def _solve(options: argparse.Namespace, settings: Settings) -> str:
    source = options.input
    if not source.is_file():
        raise InputError(f"There is no file {source}.")
    report = options.output or source.with_name(f"{source.stem}-report.xlsx")
    if report.suffix.lower() != ".xlsx":
        raise InputError(f"The report is a workbook, so -o must end in .xlsx, unlike {report}.")
    check_outputs([report, options.model] if options.model else [report], source)

    # Imports wait until they are needed, so that --help and mistakes answer at once.
    log.info("Reading %s", source.name)
    from ratingopt.tables.dataset import read_dataset

    dataset = read_dataset(source, settings)
    log.info("Loading the solvers")
    from ratingopt.fitting import fit
    from ratingopt.model.saved import to_json
    from ratingopt.report.facts import digest, facts
    from ratingopt.report.workbook import build_report

    fitted = fit(dataset, settings)
    log.info("Writing the report")
    contents = {report: build_report(fitted)}
    if options.model:
        contents[options.model] = to_json(fitted.model).encode()
    write_outputs(contents)

    for note in dataset.notes:
        log.warning("%s", note)
    if options.json:
        return json.dumps(facts(fitted) | {"report": str(report)}, allow_nan=False)
    return f"{digest(fitted)}\nReport: {report}"
