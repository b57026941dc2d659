"""The CPU time of writing a report, and what its analysis of factors, shapes and segments adds to a run."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from unittest.mock import patch

from benchmarks.common import OPTIONS, command_line, public_table
from ratingopt.report.fit.document import build_report
from ratingopt.settings import Settings
from ratingopt.training.pipeline import ValidatedFit, fit
from ratingopt.workbook.page import Page

REPEATS = {"corporate_rating.csv": 5, "consumer_150k.csv.zip": 1}
# What stands in for each part of the analysis, to leave it out.
LEFT_OUT: dict[str, Callable[..., object]] = {
    "factors.write_factors": lambda *_: None,
    "factors.write_bins": lambda book, _: Page(book, "Bins"),
    "contents.write_contents": lambda *_: None,
    "model.write_shapes": lambda *_: None,
    "model.write_boundaries": lambda *_: None,
    "analysis.segments": lambda _: {},
}


def writing_seconds(fitted: ValidatedFit) -> float:
    started = time.process_time()
    build_report(replace(fitted))  # a copy, for which nothing has been worked out yet
    return time.process_time() - started


def main() -> None:
    data = command_line(__doc__).parse_args().data
    for name, repeats in REPEATS.items():
        settings = Settings(**OPTIONS[name], jobs=1)
        for _ in range(min(2, repeats)):  # the first fit also loads the solvers
            started = time.process_time()
            fitted = fit(public_table(data, name), settings)
            fitting = time.process_time() - started
        whole = min(writing_seconds(fitted) for _ in range(repeats))
        with ExitStack() as patches:
            for part, stand_in in LEFT_OUT.items():
                patches.enter_context(patch(f"ratingopt.report.fit.{part}", stand_in))
            bare = min(writing_seconds(fitted) for _ in range(repeats))
        print(
            f"{name}: reading and fitting {fitting:.2f} s, the report {whole:.2f} s. Its analysis takes "
            f"{whole - bare:.2f} s, and adds {(whole - bare) / (fitting + bare):.1%} to the run."
        )


if __name__ == "__main__":
    main()
