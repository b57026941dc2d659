"""What several sheets show of a fit's variables and segments. Each is worked out once."""

import numpy as np
import pandas as pd

from ratingopt.arrays import Mask
from ratingopt.dataset.column import UNCALCULATED, Column
from ratingopt.model.weighing import midranks
from ratingopt.report.fit.once import once
from ratingopt.report.fit.unseen import judged_grades, judged_probabilities
from ratingopt.tables.segments import text_segments, years_of
from ratingopt.training.evidence import Evidence
from ratingopt.training.pipeline import ValidatedFit
from ratingopt.validation.bins import Bins
from ratingopt.validation.factors import Factor, periods_of
from ratingopt.validation.segments import MOST_SEGMENTS, Outcomes, Segment, by_segment

# The reasons for which a column of plain text is no variable. Others restate the target or are personal.
LABELS = ("text", "text about the rating or outcome")
MOST_FOUND = 8  # text columns that are segments unasked
YEAR = "Year"


@once
def periods(fit: ValidatedFit) -> list[Mask]:
    """Return a mask of the fitted rows of `fit` for each period, earliest first."""
    dates = fit.dataset.rows.dates
    return [] if dates is None else periods_of(dates[fit.dataset.target.rated])


@once
def factors(fit: ValidatedFit) -> dict[str, Factor]:
    """Return the analysis of each candidate of `fit` on the fitted rows, in the table's order."""
    sample, good, found = fit.sample, fit.sample.good, {}
    rare = int(min(good.sum(), (~good).sum()))
    for values, (name, spec) in zip(sample.values.T, sample.specs.items(), strict=True):
        values = np.ascontiguousarray(values)
        if spec.levels is None:
            evidence = fit.final.evidence.get(name, Evidence(0))
            bins = Bins.of_numbers(values, sample.weights, rare, evidence.negative_worst, evidence.zero_apart)
        else:
            bins = Bins.of_levels(values, spec.levels)
        found[name] = Factor.of(name, values, bins, good, sample.weights, periods(fit), spec.is_text)
    return found


@once
def segments(fit: ValidatedFit) -> dict[str, list[Segment]]:
    """Return the results of `fit` by each segment column, on unseen firms if it was validated."""
    if not (columns := _segment_columns(fit)):
        return {}
    rated, outcomes = fit.dataset.target.rated, _outcomes(fit)
    return {name: by_segment(labels[rated], outcomes) for name, labels in columns.items()}


def _outcomes(fit: ValidatedFit) -> Outcomes:
    model, sample = fit.model, fit.sample
    scores = fit.fitted_scores.copy()
    # Each fold has its own model, so scores compare across folds only as ranks.
    for fold in fit.validation.folds.holdouts if fit.validation else ():
        scores[fold.rows] = midranks(np.unique(fold.scores, return_inverse=True)[1], fold.weights)
    outcomes = Outcomes(
        sample.good, scores, sample.groups, sample.weights, letters_only=model.scale.letters_only
    )
    if model.schema.is_ratings:
        return outcomes._replace(gaps=model.notch_gaps(sample.levels, judged_grades(fit)[0]))
    return outcomes._replace(probabilities=judged_probabilities(fit))


def _segment_columns(fit: ValidatedFit) -> dict[str, pd.Categorical]:
    """Return the columns that were named, then the year, then any text with few enough values."""
    dataset = fit.dataset
    labels = [column for column, reason in dataset.left_out.items() if reason in LABELS]
    texts = {column.name: text_segments(column) for column in labels if _has_few_values(column)}
    texts |= {
        name: pd.Categorical(dataset.ratios[name]) for name, spec in dataset.specs.items() if spec.is_text
    }
    found = dict(list(texts.items())[:MOST_FOUND])
    date, dates = dataset.rows.date, dataset.rows.dates
    if date and dates is not None and date.name not in dataset.segments:
        taken = YEAR in found or YEAR in dataset.segments
        found = {date.name if taken else YEAR: years_of(dates)} | found
    varied = (name for name, each in found.items() if np.ptp(each.codes[dataset.target.rated]))
    return dataset.segments | {name: found[name] for name in varied if name not in dataset.segments}


def _has_few_values(column: Column) -> bool:
    """Spellings of one value count apart here, hence the room."""
    cells = set(column.cells)
    return UNCALCULATED not in cells and len(cells) <= min(2 * MOST_SEGMENTS, len(column.cells) / 10)
