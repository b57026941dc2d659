"""The model against a benchmark, on the rows that both rate."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ratingopt.arrays import Floats, Indices, Mask
from ratingopt.dataset.benchmark import Benchmark
from ratingopt.validation.metrics import Estimate, Scores, area_under_curve, auc_intervals, has_both_classes


class ScoredRows(NamedTuple):
    """Rows of a table, with their outcomes and one model's scores."""

    rows: Indices
    good: Mask
    scores: Floats
    groups: Indices  # the firm of each row
    weights: Floats

    def take(self, kept: Mask) -> "ScoredRows":
        """Return only the rows that `kept` marks."""
        return ScoredRows._make(each[kept] for each in self)


class BenchmarkResult(NamedTuple):
    """A benchmark's AUC and its lead over the model, on the rows that both rate."""

    name: str
    auc: Estimate
    lead: Estimate  # its AUC less the model's, on the same rows and the same resamples
    rows: int
    higher_is_better: bool


def compare_benchmark(benchmark: Benchmark, tests: Sequence[ScoredRows], seed: int) -> BenchmarkResult | None:
    """Compare `benchmark` with the model, as means over `tests`, with resamples drawn from `seed`.

    The result is None if no test set has good and bad rows with a value of the benchmark.
    """
    shared = [test.take(~np.isnan(benchmark.values[test.rows])) for test in tests]
    if not (shared := [test for test in shared if has_both_classes(test.good)]):
        return None
    aucs = [area_under_curve(test.good, benchmark.values[test.rows], test.weights) for test in shared]
    rising = benchmark.is_ratings or bool(np.mean(aucs) >= 0.5)
    values = benchmark.values if rising else -benchmark.values
    paired = [
        Scores(test.good, [test.scores, values[test.rows]], test.groups, test.weights) for test in shared
    ]
    (_, auc), (_, lead) = auc_intervals(paired, seed)
    return BenchmarkResult(benchmark.name, auc, lead, sum(len(test.rows) for test in shared), rising)
