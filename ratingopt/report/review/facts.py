"""A scored table in brief: for scripts as JSON, and for the terminal."""

import numpy as np

from ratingopt.model.fitted_rows import own_values
from ratingopt.report.benchmarks import benchmark_facts, benchmark_warnings, in_words
from ratingopt.report.review.monitoring import Scored, drift_verdict, has_shifted
from ratingopt.report.review.review import Review
from ratingopt.report.rows import withheld_note
from ratingopt.report.wording import counted, with_interval
from ratingopt.validation.segments import Segment
from ratingopt.validation.traffic_lights import failed

MOST_DOUBTFUL = 0.2  # of the rows, that may match fitted ones by chance without a warning


def fitted_rows_note(scored: Scored) -> str | None:
    """Return a note on the rows of `scored` that the model was fitted on, or None if there are none."""
    baseline, count = scored.model.baseline, int(scored.fitted.sum())
    if not baseline:
        return "A model of format 1 cannot know which rows it was fitted on. Any such rows flatter it."
    notes = []
    if count:
        fate = " The review leaves those out." * bool(scored.outcomes)
        notes.append(f"The model was fitted on {count:,} of the {counted(len(scored.scores), 'row')}.{fate}")
    if count and baseline.rows.share < 1:
        notes.append(f"It remembers only {baseline.rows.share:.0%} of its rows. The others flatter it.")
    doubtful = baseline.rows.matches(own_values(scored.model.score, scored.firms.ratios)) & ~scored.fitted
    if doubtful.mean() > MOST_DOUBTFUL:
        notes.append(
            f"In {counted(int(doubtful.sum()), 'row')}, the model's variables are too coarse to tell "
            "a fitted firm from a new one. They count as new."
        )
    return " ".join(notes) or None


def warnings(scored: Scored, review: Review | None) -> list[str]:
    """Return the warnings about `scored` and its `review`, the most serious first."""
    found: list[str | None] = []
    if review:
        found += [*failed(review.findings), fitted_rows_note(scored), *review.segment_warnings]
        if scored.model.parent and scored.model.parent.table_sha256 == scored.firms.sha256:
            found.append("The model was calibrated on this table, so it cannot test the grades.")
    elif scored.columns.segments:
        found.append("There are no results by segment, because the table has no outcomes.")
    found += benchmark_warnings(scored.columns.benchmarks, review.benchmarks if review else [])
    if has_shifted(drift := scored.drift[0]):
        found.append(f"The scores have shifted from the fitted ones, with a PSI of {drift.psi:.2f}.")
    return list(filter(None, [*found, withheld_note(scored.model, scored.firms.ratios)]))


def facts(scored: Scored, review: Review | None) -> dict[str, object]:
    """Return the facts of `scored` and its `review` that `score --json` prints.

    Outside scripts rely on these keys. Add freely, but rename none.
    """
    auc, initial = (review.auc, review.initial_auc) if review else (None, None)
    defaults = review.graded if review and not review.outcomes.is_ratings else None
    return {
        "rows": len(scored.scores),
        "rows_seen_in_fit": int(scored.fitted.sum()) if scored.model.baseline else None,
        "rows_without_grade": int((~scored.graded).sum()),
        "rows_reviewed": len(review.tested.rows) if review else 0,
        "verdict": review and review.verdict,
        "tests": [each._asdict() for each in review.findings] if review else [],
        "auc": auc and auc.value,
        "auc_interval": auc and [auc.low, auc.high],
        "auc_initial": initial and initial.value,
        "defaults": defaults and int((~defaults.good).sum()),
        "defaults_expected": review and defaults and float(review.probabilities.sum()),
        "psi": scored.drift[0].psi,
        "overrides": scored.override_counts(scored.graded)._asdict() if scored.has_overrides else None,
        "benchmarks": benchmark_facts(review.benchmarks if review else []),
        "segments": {name: list(map(_segment_facts, each)) for name, each in review.segments.items()}
        if review
        else {},
        "warnings": warnings(scored, review),
        "notes": list(filter(None, [*scored.firms.notes, scored.what_if.note])),
    }


def _segment_facts(segment: Segment) -> dict[str, object]:
    figures = segment._asdict() | {"bias": segment.bias.value}
    return {
        key: None if isinstance(each, float) and np.isnan(each) else each for key, each in figures.items()
    }


def digest(scored: Scored, review: Review | None) -> str:
    """Return the few lines about `scored` and its `review` that `score` prints in the terminal."""
    drift, seen = scored.drift[0], int(scored.fitted.sum())
    lines = [
        f"Rows scored: {len(scored.scores):,}" + f", of which {seen:,} were in the fit" * bool(seen),
        f"Drift of the score: PSI {drift.psi:.3f}, {drift_verdict(drift)}",
    ]
    if scored.shifted_variables:
        lines.append(f"Shifted variables: {', '.join(scored.shifted_variables)}")
    if (moves := scored.moves) is not None:
        kept = np.trace(moves) / moves.sum()
        lines.append(f"Migration: {kept:.0%} of {moves.sum():,} steps between dates keep their grade")
    if scored.has_overrides:
        lines.append(str(scored.override_counts(scored.graded)))
    if scored.what_if.note:
        lines.append(scored.what_if.note)
    if review:
        if review.auc:
            lines.append(
                f"AUC: {with_interval(review.auc)} on {len(review.tested.rows):,} rows with outcomes"
            )
        lines += [f"Benchmark: {in_words(each)}" for each in review.benchmarks]
        if review.findings:
            lines.append(
                f"Tests: {', '.join(f'{each.test.lower()} {each.light}' for each in review.findings)}"
            )
        lines.append(f"Verdict: {review.verdict}. {review.advice}")
    return "\n".join([*lines, *(f"Warning: {each}" for each in warnings(scored, review))])
