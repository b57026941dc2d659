"""For a curved model, the firms on its two strongest variables, with the boundaries between grades."""

from typing import Any

import numpy as np
from numpy.polynomial import Polynomial

from ratingopt.arrays import Floats
from ratingopt.model.score import Score
from ratingopt.report.fit import variables
from ratingopt.training.pipeline import ValidatedFit
from ratingopt.workbook import charts
from ratingopt.workbook.chart_data import ChartData
from ratingopt.workbook.page import Page

MOST_DOTS = 350  # of each class
STEPS = 25  # along each stretch of a boundary
STRAIGHT = 0.05  # quadratic coefficients under this share of the linear ones show no curve
CHART_ROWS = 20


def write_boundaries(page: Page, fit: ValidatedFit, points: ChartData, span: int) -> None:
    """Chart the grade boundaries of `fit` over `span` columns of `page`, with their data in `points`.

    Nothing is written for a linear model, or for one with fewer than two variables of numbers.
    """
    model = fit.model
    names = [name for name in variables.by_share(fit) if name in variables.curves(fit)]
    if not model.shape.curved or len(names) < 2:
        return
    pairs = _pairs(model.score, names)
    page.section("Grade boundaries")
    page.paragraph(
        "The firms on the two variables with the largest shares, as the model scales them. "
        + "The score is nearly straight in those, so the second chart shows where it bends most. "
        * (len(pairs) > 1)
        + "Each line is where a grade ends for a firm that has the median of every other variable. "
        + "The lines are slices through the model's ellipsoids. " * bool(model.shape.cone)
        + f"At most {len(charts.BORDERS)} lines and {MOST_DOTS} firms of each class are drawn.",
        span=span,
    )
    drawn = [_chart(page, fit, each, points) for each in pairs]
    charts.arrange(page, drawn, 2, charts.pixels(page.widths[:span]), CHART_ROWS)


def _pairs(score: Score, names: list[str]) -> list[list[str]]:
    """The two strongest of these variables and, if those hardly bend, the two that bend most."""
    indices = [score.variables.index(name) for name in names]
    bends = np.abs(score.B[np.ix_(indices, indices)])
    most = [names[index] for index in np.unravel_index(bends.argmax(), bends.shape)]
    second = list(dict.fromkeys([*most, *names]))[:2]
    straight = bends[:2, :2].sum() < STRAIGHT * np.abs(score.b[indices[:2]]).sum()
    return [names[:2], second] if straight and set(second) != set(names[:2]) else [names[:2]]


def _chart(page: Page, fit: ValidatedFit, names: list[str], points: ChartData) -> Any:
    model, good = fit.model, fit.sample.good
    pair = [model.variables.index(name) for name in names]
    scaled = model.score.scaled(fit.sample.ratios)[:, pair]
    low, high = np.quantile(scaled, [0.005, 0.995], axis=0)
    x, y = (
        charts.round_axis(f"{name}, scaled", least - 0.1, most + 0.1, steps=10)
        for name, least, most in zip(names, low, high, strict=True)
    )
    box = np.array([[x.low, x.high], [y.low, y.high]], float)
    inside = ((scaled >= box[:, 0]) & (scaled <= box[:, 1])).all(axis=1)
    dots = []
    for name, side in (("Good firms", good), ("Bad firms", ~good)):
        rows = np.flatnonzero(side & inside)
        dots.append(points.series(name, *scaled[rows[:: 1 + len(rows) // MOST_DOTS]].T))

    grades = zip(model.scale.names, model.scale.cutoffs, strict=False)
    lines = [(name, boundary(model.score, pair, cutoff, box)) for name, cutoff in grades]
    lines = [(name, line) for name, line in lines if not np.isnan(line).all()]
    shown = np.unique(np.linspace(0, len(lines) - 1, min(len(lines), len(charts.BORDERS))).round()).astype(
        int
    )
    borders = [points.series(f"{lines[index][0]} or better", *lines[index][1].T) for index in shown]
    return charts.scatter(page, f"{names[0]} and {names[1]}", dots, borders, x, y)


def boundary(score: Score, pair: list[int], level: float, box: Floats) -> Floats:
    """Return the points at which the median firm's `score` is `level`, as the variables in `pair` move.

    `box` has a row of least and greatest for each. A row of NaN parts two stretches of the line.
    """
    rest = score.typical[0]
    rest[pair] = 0
    (bx, by), ((xx, xy), (_, yy)) = (score.b + 2 * score.B @ rest)[pair], score.B[np.ix_(pair, pair)]
    # For each x, the score less the level is yy y^2 + linear y + constant.
    linear = Polynomial([by, 2 * xy])
    constant = Polynomial([score.b @ rest + rest @ score.B @ rest - level, bx, xx])
    discriminant = linear**2 - 4 * yy * constant
    # A stretch ends where the line turns back, or leaves the box.
    limits = [discriminant, *(yy * y**2 + linear * y + constant for y in box[1])]
    roots = np.concatenate([each.trim(1e-12).roots() for each in limits])
    ends = np.unique(np.append(box[0], roots[np.isreal(roots)].real.clip(*box[0])))
    spacing = (1 - np.cos(np.linspace(0, np.pi, STEPS))) / 2  # closest at the ends, where the line is steep
    stretches = []
    for x in ends[:-1, None] + np.diff(ends)[:, None] * spacing:
        for side in (1, -1) if discriminant(x.mean()) >= 0 else ():
            root = side * np.sqrt(discriminant(x).clip(0))
            with np.errstate(divide="ignore", invalid="ignore"):
                y = (root - linear(x)) / (2 * yy) if abs(yy) > 1e-9 else -2 * constant(x) / (root + linear(x))
            if box[1, 0] <= y[STEPS // 2] <= box[1, 1]:
                stretches += [np.column_stack([x, y]), np.full((1, 2), np.nan)]
    return np.vstack(stretches or [np.full((1, 2), np.nan)])
