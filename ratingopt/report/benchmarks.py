"""Benchmarks as the fit's report and the review both show them."""

from collections.abc import Sequence

from ratingopt.dataset.benchmark import Benchmark
from ratingopt.report import parts
from ratingopt.report.wording import counted
from ratingopt.validation.benchmarks import BenchmarkResult
from ratingopt.workbook.page import Field, Page


def benchmark_facts(results: Sequence[BenchmarkResult]) -> list[dict[str, object]]:
    """Return the JSON facts of each benchmark in `results`."""
    return [
        {
            "name": each.name,
            "auc": each.auc.value,
            "lead": each.lead.value,
            "lead_interval": [each.lead.low, each.lead.high],
            "rows": each.rows,
            "higher_is_better": each.higher_is_better,
        }
        for each in results
    ]


def in_words(result: BenchmarkResult) -> str:
    """Return sentences that compare the benchmark in `result` with the model."""
    name, auc, lead, rows, _ = result
    standing = "clearly better" if lead.low > 0 else "clearly worse" if lead.high < 0 else "within noise"
    return (
        f"{name} has AUC {auc.value:.3f}, against this model's {auc.value - lead.value:.3f} "
        f"on the same {counted(rows, 'row')}. It is {standing}."
    )


def benchmark_warnings(benchmarks: Sequence[Benchmark], results: Sequence[BenchmarkResult]) -> list[str]:
    """Return a warning for each of `benchmarks` that clearly beats the model or is not in `results`."""
    compared = {each.name for each in results}
    return [
        *(f"The benchmark {in_words(each)}" for each in results if each.lead.low > 0),
        *(
            f"The benchmark {each.name} was not compared. That takes good and bad firms that have a value of "
            "it, and that the model has not seen."
            for each in benchmarks
            if each.name not in compared
        ),
    ]


def write_benchmarks(page: Page, results: Sequence[BenchmarkResult]) -> None:
    """Write `results` on `page` as a section of eight columns, or nothing if there are none."""
    if not results:
        return
    page.section("Benchmarks")
    page.table(
        [
            Field("Benchmark", [each.name for each in results], "prose"),
            *parts.interval_fields("AUC", [each.auc for each in results]),
            *parts.interval_fields("Lead", [each.lead for each in results], "change"),
            Field("Rows", [each.rows for each in results], "whole"),
        ]
    )
    falling = ", ".join(each.name for each in results if not each.higher_is_better)
    page.paragraph(
        "A lead is the benchmark's AUC less this model's, on the rows that have a value of the benchmark."
        + f" Lower is taken to be better in: {falling}." * bool(falling)
    )
