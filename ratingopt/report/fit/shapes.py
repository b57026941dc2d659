"""The shape charts: each variable's effect with its band, over the outcomes and the firms behind it."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ratingopt.arrays import Floats, Indices
from ratingopt.report.fit import analysis, variables
from ratingopt.report.wording import short_figure
from ratingopt.training.pipeline import ValidatedFit
from ratingopt.validation.bands import REFITS, band_reaches
from ratingopt.validation.bins import NEGATIVE, ZERO
from ratingopt.validation.factors import Factor
from ratingopt.workbook import charts
from ratingopt.workbook.chart_data import ChartData
from ratingopt.workbook.charts import Axis, Profile, Series
from ratingopt.workbook.page import Page

MOST_CHARTS = 24
MOST_LEVELS = 15  # the commonest
LONGEST_LABEL = 16
CHARTS_ACROSS, CHART_ROWS = 4, 17


class Shape(NamedTuple):
    """The data of one variable's chart, with one entry for each bin that is drawn."""

    factor: Factor
    bins: Indices
    labels: list[str]
    effects: Floats
    reaches: Floats  # of the band, to each side


def write_shapes(page: Page, fit: ValidatedFit, points: ChartData, span: int) -> None:
    """Chart the shapes of `fit` over `span` columns of `page`, with their data in `points`.

    All shapes share one vertical scale, so that a weak variable looks weak.
    """
    outcome = "share rated low" if fit.model.schema.is_ratings else "bad rate"
    page.section("Shapes")
    page.paragraph(
        "Blue, left axis: the change in the median firm's score as one variable moves. Its 95% band is the "
        f"spread of {REFITS} refits of an additive model of these variables, on resampled firms. Right "
        f"axis: the observed {outcome} (orange), and the share of the rows (grey). Each bin is labelled by "
        "its median.",
        span=span,
    )
    drawn = shapes(fit)
    ends = np.concatenate([each.effects + side * each.reaches for each in drawn for side in (-1, 1)])
    heights = charts.round_axis("", min(0, ends.min()), max(0, ends.max()), steps=8)
    pictures = [_chart(page, fit, each, heights, points) for each in drawn]
    across = CHARTS_ACROSS - (len(drawn) in (1, 2, 3, 5, 6, 9))  # wider, where that takes no more lines
    charts.arrange(page, pictures, across, charts.pixels(page.widths[:span]), CHART_ROWS)


def shapes(fit: ValidatedFit) -> list[Shape]:
    """Return the shapes of the variables of `fit` that have the largest shares."""
    sample = fit.sample
    factors = [analysis.factors(fit)[name] for name in variables.by_share(fit)][:MOST_CHARTS]
    levels = sample.levels if fit.model.pairs == "grades" else np.where(sample.good, 0, 1)
    bins = [each.bins for each in factors]
    reaches = band_reaches(bins, fit.fitted_scores, levels, sample.weights, sample.groups, fit.settings.seed)
    return [_shape(fit, *each) for each in zip(factors, reaches, strict=True)]


def _shape(fit: ValidatedFit, factor: Factor, reaches: Floats) -> Shape:
    score, bins, index = fit.model.score, factor.bins, fit.model.variables.index(factor.name)
    if factor.is_text:
        kinds = {level: kind for kind, level in enumerate(score.specs[index].levels or ())}
        effects = score.effects[index].by_kind[[kinds.get(name, -1) for name in bins.names]]
        common = np.argsort(-factor.table.shares, kind="stable")[:MOST_LEVELS]
        shown = common[np.argsort(effects[common], kind="stable")]
        labels = [_cut(bins.names[each]) for each in shown]
        return Shape(factor, shown, labels, effects[shown], reaches[shown])
    # The words for an effect speak of the curve's range, so the chart keeps to it too.
    medians = bins.medians.clip(*variables.curves(fit)[factor.name].values[[0, -1]])
    values = [*medians, *({NEGATIVE: -1.0, ZERO: 0.0}.get(name, np.nan) for name in bins.names)]
    typical = np.tile(np.where(score.is_text, np.nan, score.fills), (len(values), 1))
    typical[:, index] = values
    effects = score.contributions(pd.DataFrame(typical, columns=score.variables))[:, index]
    return Shape(factor, np.arange(len(bins)), [*map(short_figure, medians), *bins.names], effects, reaches)


def _cut(label: str) -> str:
    return label if len(label) <= LONGEST_LABEL else f"{label[: LONGEST_LABEL - 1]}…"


def _chart(page: Page, fit: ValidatedFit, shape: Shape, heights: Axis, points: ChartData) -> Any:
    factor, table = shape.factor, shape.factor.table
    ordered = np.arange(len(shape.bins)) < len(factor.bins.medians)
    joined, apart = (np.where(rows, shape.effects, np.nan) for rows in (ordered, ~ordered))
    shares, rates = table.shares[shape.bins], table.bad_rates[shape.bins]
    block = points.table(shape.labels, joined, apart, shape.reaches, shares, rates)

    def series(name: str, column: int) -> Series:
        return Series(name, block.column(0), block.column(column))

    drawn = Profile(
        joined=series("Change in score", 1) if ordered.any() else None,
        apart=None if ordered.all() else series("Change in score", 2),
        spread=block.column(3),
        bars=series("Share of rows", 4),
        dots=series("Observed", 5),
    )
    if factor.is_text:
        words = "Level" if len(factor.bins) <= MOST_LEVELS else "The commonest levels"
    else:
        words = variables.effect(fit, factor.name).partition(". ")[0]
    right = charts.in_percent(charts.round_axis("", 0, max(shares.max(), rates.max())))
    return charts.profile(page, factor.name, drawn, Axis(words), heights, right)
