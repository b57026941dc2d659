"""The Scale sheet: each grade's cut-off, and the rows that fall into it."""

import numpy as np

from ratingopt.report import parts
from ratingopt.report.fit.unseen import grade_names, unseen
from ratingopt.training.pipeline import ValidatedFit
from ratingopt.validation.backtests import Tally, herfindahl
from ratingopt.workbook import charts
from ratingopt.workbook.charts import Axis, Series
from ratingopt.workbook.page import Field, Page

WIDTHS = (12, *[16] * 7)
RATINGS_NOTE = (
    "A firm takes the first grade whose lowest score it reaches. A bad rate here is the share of rows "
    "rated below the cut-off. It is not a default probability."
)
DEFAULTS_NOTE = (
    "A firm takes the first grade whose lowest score it reaches. The probabilities are of the bad "
    "outcome. They hold for new firms only if the table has their share of defaults, over the same period."
)


def write_scale(page: Page, fit: ValidatedFit) -> tuple[str, str | None]:
    """Gives the ranges of the grades and of their cut-offs."""
    scale, good, scores = fit.model.scale, fit.sample.good, fit.fitted_scores
    defaults, count = not fit.model.schema.is_ratings, len(scale.names)
    tally = Tally.of(scale.indices(scores), good, scale.probabilities(scores), count, fit.sample.weights)

    page.title("Scale")
    page.sheet.fit_to_pages(1, 1)
    page.paragraph(DEFAULTS_NOTE if defaults else RATINGS_NOTE)
    page.section("Fitted firms")
    cutoffs = Field("Lowest score", [*scale.cutoffs, None], "score")
    block = page.table(
        [Field("Grade", scale.names, "label"), cutoffs, *parts.tally_fields(tally, defaults)[:5]]
    )
    whole = "weight" if fit.model.schema.weight else "rows"
    index = herfindahl(tally.shares)
    page.paragraph(
        f"Concentration: the largest grade holds {tally.shares.max():.0%} of the {whole}. "
        f"The Herfindahl index is {index:.3f}, as for {1 / index:.1f} grades of equal size."
    )
    grades = block.column(0)
    rates = [Series("Observed", grades, block.column(5))]
    if defaults:
        rates.append(Series("Default probability", grades, block.column(6)))
    pictures = [
        charts.bars(
            page,
            "Rows by grade",
            [Series("Rows", grades, block.column(2))],
            Axis("Grade"),
            Axis("Rows", "#,##0"),
        ),
        charts.bars(
            page,
            "Bad rate by grade",
            rates,
            Axis("Grade"),
            Axis("Bad rate", "0%", 0, None if defaults else 1),
        ),
    ]
    charts.arrange(page, pictures, 2, charts.pixels(WIDTHS))

    if held := unseen(fit):
        page.section("Unseen firms")
        names = np.array(grade_names(fit), object)
        tally = Tally.of(held.grades, good, held.probabilities, len(names), fit.sample.weights)
        page.table(
            [Field("Grade", names[tally.rows > 0], "label"), *parts.tally_fields(tally.filled(), defaults)]
        )
        page.paragraph(
            f"Each row is graded by a model that never saw its firm. {parts.JEFFREYS_NOTE * defaults}"
        )
    return grades, block.cells(0, 1, count - 2, 1) if count > 1 else None
