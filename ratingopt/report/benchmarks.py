"""Benchmarks as the fit's report and the review both show them."""

from collections.abc import Sequence

from ratingopt.dataset.benchmark import Benchmark
from ratingopt.report import parts
from ratingopt.report.wording import counted
from ratingopt.validation.benchmarks import BenchmarkResult
from ratingopt.workbook.page import Field, Page


def benchmark_facts(results: Sequence[BenchmarkResult]) -> list[dict[str, object]]:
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
    name, auc, lead, rows, _ = result
    standing = "clearly better" if lead.low > 0 else "clearly worse" if lead.high < 0 else "within noise"
    return (
        f"{name} has AUC {auc.value:.3f}, against this model's {auc.value - lead.value:.3f} "
        f"on the same {counted(rows, 'row')}. It is {standing}."
    )


def benchmark_warnings(benchmarks: Sequence[Benchmark], results: Sequence[BenchmarkResult]) -> list[str]:
    """Of those that beat the model, and of those that could not be compared with it."""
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
    """A section of eight columns, or nothing if there is no benchmark."""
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
