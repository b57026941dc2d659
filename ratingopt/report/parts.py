"""Tables and charts that the report and `score` both show. Nothing here needs a solver."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ratingopt.arrays import Floats, Indices
from ratingopt.model.rating_model import RatingModel
from ratingopt.validation.backtests import Agreement, Tally, cross_table
from ratingopt.validation.metrics import CURVE_POINTS, Estimate, Measures
from ratingopt.workbook import charts
from ratingopt.workbook.chart_data import ChartData
from ratingopt.workbook.charts import Axis
from ratingopt.workbook.page import Field, Page

MOST_WIDE, NARROW = 10, 6.5  # grades of a matrix that get wide columns, and the width beyond that
MEASURES_NOTE = (
    "AUC is the chance that a good firm outscores a bad one. bAUC is a cautious form of it that also counts "
    "near misses. The accuracy ratio is 2 AUC - 1. KS is the widest gap between the shares of bad and of "
    "good firms below one score. Intervals are 95%, from resampling whole firms."
)
JEFFREYS_NOTE = (
    "A Jeffreys p-value under 0.05 says that a grade had more defaults than its probability allows. "
    "The test takes rows to be independent."
)


def interval_fields(
    heading: str, estimates: Sequence[Estimate | None], style: str = "measure"
) -> list[Field]:
    """Return three columns in `style`: `estimates` under `heading`, and the ends of their intervals."""
    return [
        Field(name, [estimate[index] if estimate else None for estimate in estimates], style)
        for index, name in enumerate((heading, "95% from", "95% to"))
    ]


def measure_fields(measures: Sequence[Measures]) -> list[Field]:
    """Return a column for each measure in `measures` but the AUC."""
    _, *columns = np.array(measures).T
    return [Field(*each, "measure") for each in zip(("bAUC", "Accuracy ratio", "KS"), columns, strict=True)]


def power_charts(
    page: Page, curves: Mapping[str, tuple[Floats, Floats]], good_share: float, points: ChartData
) -> list[Any]:
    """Return the ROC and CAP charts of the named `curves` for `page`, with their data in `points`.

    `good_share`, the share of good firms, sets the perfect CAP curve.
    """
    ends, caught = np.array([0.0, 1.0]), Axis("Bad firms caught", "0%", 0, 1)
    chance = points.series("Chance", ends, ends, faint=True)
    perfect = points.series("Perfect", np.array([0, 1 - good_share, 1]), np.array([0.0, 1, 1]), faint=True)
    roc, cap = (
        [
            points.series(name, np.append(0, CURVE_POINTS), np.append(0, pair[kind]))
            for name, pair in curves.items()
        ]
        for kind in (0, 1)
    )
    return [
        charts.lines(page, "ROC", [*roc, chance], Axis("Good firms flagged", "0%", 0, 1), caught),
        charts.lines(
            page, "CAP", [*cap, perfect, chance], Axis("All firms, worst first", "0%", 0, 1), caught
        ),
    ]


def commonest_guess(model: RatingModel, given: Indices, weights: Floats | None) -> tuple[str, Agreement]:
    """Return the commonest of the `given` ratings, and the agreement that always guessing it gives.

    `model` supplies the scale, and rows count by `weights`.
    """
    level = int(np.bincount(model.coarse(given), weights).argmax())
    gaps = model.notch_gaps(given, np.full(len(given), level))
    return model.schema.grades[level], Agreement.of(gaps, weights)


def write_agreement_table(
    page: Page, model: RatingModel, given: Indices, fitted: Mapping[str, Indices], weights: Floats | None
) -> None:
    """Write on `page` how each named set of `fitted` grades agrees with the `given` ratings.

    `model` supplies the scale, and rows count by `weights`. The last line is for the commonest guess.
    """
    grade, guess = commonest_guess(model, given, weights)
    rows = [*(Agreement.of(model.notch_gaps(given, levels), weights) for levels in fitted.values()), guess]
    headings = ("Exact", "Within one", "Within two", "Mean gap", "Bias")
    styles = ("share", "share", "share", "measure", "change")
    spans = [2 if page.widths[1] == NARROW else 1] * len(styles)
    columns = map(Field, headings, np.array(rows).T, styles, spans)
    page.table([Field("Grades of", [*fitted, f"Always guessing {grade}"]), *columns])
    letters = " The given ratings have no + or -, so a notch is a whole letter." * model.scale.letters_only
    page.paragraph(f"Gaps are in notches. A positive bias means that the model is the kinder.{letters}")


def write_confusion(page: Page, model: RatingModel, given: Indices, fitted: Indices) -> None:
    """Write on `page` the counts of rows by `given` rating and `fitted` grade, on the scale of `model`."""
    given = model.coarse(given)
    shown = np.union1d(given, fitted)
    counts = cross_table(given, fitted, len(model.schema.grades))[np.ix_(shown, shown)]
    names = [model.schema.grades[level] for level in shown]
    write_matrix(page, "Given (down), model (across)", names, counts, "cell", counts.sum(axis=1))


def matrix_widths(grades: int) -> list[float]:
    """Return the column widths of a matrix over `grades` grades.

    Many grades get narrow columns, or the printed figures would be tiny.
    """
    return [31, *[11.5] * max(6, 1 + grades)] if grades <= MOST_WIDE else [31, *[NARROW] * (1 + grades)]


def write_matrix(
    page: Page, corner: str, names: Sequence[str], cells: Floats | Indices, style: str, totals: Indices
) -> None:
    """Write the square matrix `cells` on `page` in `style`, with `totals` beside its rows.

    `names` label the rows and columns, and `corner` heads the labels. Cells are shaded by size, with zeros
    left empty and the diagonal boxed.
    """
    columns = [
        Field(name, np.where(each > 0, each, np.nan), style)
        for name, each in zip(names, cells.T, strict=True)
    ]
    top = page.table([Field(corner, names, "label"), *columns, Field("Rows", totals, "cell")]).top
    for row in range(top, page.row):
        page.set_height(row, 18)
    shading = {"type": "2_color_scale", "min_color": "#FFFFFF", "max_color": "#8FAADC"}
    page.sheet.conditional_format(top, 1, page.row - 1, len(names), shading)
    boxed = {
        "type": "formula",
        "criteria": f"=ROW()-{top}=COLUMN()-1",
        "format": page.book.add_format({"border": 1}),
    }
    page.sheet.conditional_format(top, 1, page.row - 1, len(names), boxed)


def rate_heading(defaults: bool) -> str:
    """Return the heading for the share of bad rows, which are `defaults` or else low ratings."""
    return "Observed bad rate" if defaults else "Share rated low"


def tally_fields(tally: Tally, defaults: bool) -> list[Field]:
    """Return the columns that show `tally`.

    Unless the outcomes are `defaults`, a bad row is only one with a low rating, as the headings say.
    """
    fields = [
        Field("Rows", tally.rows, "whole"),
        Field("Share", tally.shares, "share"),
        Field("Bad" if defaults else "Rated low", tally.bad, "whole"),
        Field(rate_heading(defaults), tally.observed, "rate"),
    ]
    if defaults:
        fields += [
            Field("Default probability", tally.expected, "rate"),
            Field("Jeffreys p-value", tally.jeffreys, "measure"),
        ]
    return fields
