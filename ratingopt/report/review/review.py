"""The yearly review: a model's tests on the rows that have an outcome and that it was not fitted on."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ratingopt.arrays import Floats, Indices
from ratingopt.dataset.target import Target
from ratingopt.model.weighing import or_ones
from ratingopt.report.benchmarks import in_words
from ratingopt.report.review.monitoring import Scored, drift_verdict, has_shifted
from ratingopt.report.segment_tables import Breakdown, bias_warnings
from ratingopt.validation import traffic_lights as lights
from ratingopt.validation.backtests import Tally
from ratingopt.validation.benchmarks import BenchmarkResult, ScoredRows, compare_benchmark
from ratingopt.validation.metrics import Estimate, auc_with_interval, has_both_classes
from ratingopt.validation.overrides import check_on_defaults, check_on_ratings
from ratingopt.validation.segments import Outcomes, by_segment
from ratingopt.validation.traffic_lights import Finding, Light, Verdict

SEED = 0  # of the resamples
ADVICE = {
    Verdict.KEEP: "No test of the model failed on these outcomes.",
    Verdict.RECALIBRATE: "The grades no longer match the outcomes. Run calibrate to give the score new ones.",
    Verdict.REFIT: "The score ranks firms worse than it should. No calibration mends that: fit a new model.",
    Verdict.TOO_LITTLE: "The table has too few new outcomes to pass or to fail the model.",
}
RANKING_CAVEATS = {
    Light.GREY: " The ranking could not be tested.",
    Light.AMBER: " The ranking may have weakened, so test it again soon.",
}


@dataclass(frozen=True, eq=False)
class Review:
    """The tests of a scored table against its outcomes. Each is worked out when first asked for."""

    scored: Scored
    outcomes: Target

    @cached_property
    def tested(self) -> ScoredRows:
        """The new rows that have an outcome."""
        scored, outcomes = self.scored, self.outcomes
        rows, weights = np.arange(len(scored.scores)), or_ones(outcomes.weights, len(scored.scores))
        every = ScoredRows(rows, outcomes.good, scored.scores, scored.groups, weights)
        return every.take(outcomes.rated & ~scored.fitted)

    @cached_property
    def graded(self) -> ScoredRows:
        """The tested rows that got a grade."""
        return self.tested.take(self.scored.graded[self.tested.rows])

    @cached_property
    def auc(self) -> Estimate | None:
        """The AUC on the tested rows with its interval, or None unless they hold both classes."""
        _, good, scores, groups, weights = self.tested
        return auc_with_interval(good, scores, groups, SEED, weights) if has_both_classes(good) else None

    @property
    def initial_auc(self) -> Estimate | None:
        """The AUC on unseen firms when the model was fitted, or None if it was not recorded."""
        baseline = self.scored.model.baseline
        return Estimate(*baseline.auc) if baseline and baseline.auc else None

    @cached_property
    def probabilities(self) -> Floats:
        """The default probabilities of the graded rows."""
        return self.scored.model.scale.probabilities(self.graded.scores)

    @cached_property
    def by_grade(self) -> Tally:
        """The tally of the graded rows and their outcomes in each grade."""
        scale, rows = self.scored.model.scale, self.graded
        return Tally.of(
            scale.indices(rows.scores), rows.good, self.probabilities, len(scale.names), rows.weights
        )

    @cached_property
    def portfolio(self) -> Tally:
        """The tally of all graded rows together."""
        rows = self.graded
        return Tally.of(np.zeros(len(rows.good), np.int64), rows.good, self.probabilities, 1, rows.weights)

    def gaps(self, grades: Indices) -> Indices:
        """Return the notches by which `grades` beat the given ratings, in the graded rows."""
        rows = self.graded.rows
        return self.scored.model.notch_gaps(self.outcomes.levels[rows], grades[rows])

    @cached_property
    def benchmarks(self) -> list[BenchmarkResult]:
        """The results of the benchmarks that could be compared with the model on the tested rows."""
        results = (compare_benchmark(each, [self.tested], SEED) for each in self.scored.columns.benchmarks)
        return list(filter(None, results))

    @cached_property
    def segments(self) -> Breakdown:
        """The results of the graded rows by each segment column."""
        rows, good, scores, groups, weights = self.graded
        if not (len(rows) and self.scored.columns.segments):
            return {}
        ratings = self.outcomes.is_ratings
        gaps, probabilities = (self.gaps(self.scored.grades), None) if ratings else (None, self.probabilities)
        outcomes = Outcomes(
            good, scores, groups, weights, gaps, probabilities, self.scored.model.scale.letters_only
        )
        return {
            name: by_segment(labels[rows], outcomes) for name, labels in self.scored.columns.segments.items()
        }

    @cached_property
    def ranking(self) -> Finding:
        """The test of whether the score still ranks firms as it did when it was fitted."""
        good, groups = self.tested.good, self.tested.groups
        fewest = min(len(np.unique(groups[side])) for side in (good, ~good))
        return lights.check_ranking(self.auc, self.initial_auc, fewest)

    @cached_property
    def levels(self) -> list[Finding]:
        """The tests of the grades against given ratings, or of the probabilities against defaults."""
        rows, scale = self.graded, self.scored.model.scale
        if not len(rows.rows):
            return []
        if self.outcomes.is_ratings:
            return [
                lights.check_notch_bias(self.gaps(self.scored.grades), rows.groups, rows.weights, self._unit)
            ]
        return [lights.check_portfolio(self.portfolio), lights.check_grades(self.by_grade, scale.names)]

    @property
    def verdict(self) -> Verdict:
        """The verdict that the tests of the ranking and of the levels give."""
        return lights.verdict_of(self.ranking, self.levels)

    @property
    def advice(self) -> str:
        """What the verdict means, in whole sentences."""
        if self.scored.fitted[self.outcomes.rated].all():
            return "Every row with an outcome is one that the model was fitted on, so none can test it."
        caveat = "" if self.verdict == Verdict.TOO_LITTLE else RANKING_CAVEATS.get(self.ranking.light, "")
        return ADVICE[self.verdict] + caveat

    @cached_property
    def findings(self) -> list[Finding]:
        """The results of all tests. Those that decide the verdict come first."""
        if self.scored.fitted.all():
            return []
        return [self.ranking, *self.levels, *self._of_population(), *self._of_other_columns()]

    @property
    def _unit(self) -> str:
        return "letters" if self.scored.model.scale.letters_only else "notches"

    def _of_population(self) -> Iterator[Finding]:
        scored, scale, baseline = self.scored, self.scored.model.scale, self.scored.model.baseline

        def counts(scores: Floats) -> Indices:
            return np.bincount(scale.indices(scores), minlength=len(scale.names))

        if (new := scored.graded & ~scored.fitted).any():
            initial = counts(baseline.score_percentiles) if baseline else None
            yield lights.check_concentration(counts(scored.scores[new]), initial)
        drift, shifted = scored.drift[0], ", ".join(scored.shifted_variables)
        words = f"The score's PSI is {drift.psi:.3f}: {drift_verdict(drift)}."
        calm = Light.GREEN if drift_verdict(drift) == "stable" else Light.GREY
        light = Light.AMBER if shifted or has_shifted(drift) else calm
        yield Finding("Drift", light, words + f" Shifted variables: {shifted}." * bool(shifted))
        if (moves := scored.moves_to(~scored.fitted)) is not None:
            yield lights.check_migration(moves)

    def _of_other_columns(self) -> Iterator[Finding]:
        scored, rows = self.scored, self.graded
        if scored.has_overrides:
            counts = scored.override_counts(rows.rows)
            if self.outcomes.is_ratings:
                yield check_on_ratings(counts, self.gaps(scored.grades), self.gaps(scored.final), rows.groups)
            else:
                yield check_on_defaults(counts, scored.grades[rows.rows], scored.final[rows.rows], rows)
        for each in self.benchmarks:
            yield Finding("Benchmark", Light.AMBER if each.lead.low > 0 else Light.GREEN, in_words(each))
        if self.segments:
            biased = " ".join(self.segment_warnings)
            yield Finding(
                "Segments", Light.AMBER if biased else Light.GREEN, biased or "No segment has a clear bias."
            )

    @property
    def segment_warnings(self) -> list[str]:
        """A warning for each column in which a segment has a clear bias."""
        return bias_warnings(self.segments, self.outcomes.is_ratings, self._unit)
