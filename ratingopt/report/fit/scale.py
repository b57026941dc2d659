"""The Scale sheet: each grade's cut-off, and the rows that fall into it."""

from typing import Any

import numpy as np

from ratingopt.model.master_scale import upper_bounds
from ratingopt.model.rating_model import RatingModel
from ratingopt.report import parts
from ratingopt.report.fit.unseen import grade_names, unseen
from ratingopt.report.grade_table import floor_note
from ratingopt.settings.master_scale import percent
from ratingopt.training.pipeline import ValidatedFit
from ratingopt.validation.backtests import Tally, herfindahl
from ratingopt.workbook import charts
from ratingopt.workbook.charts import Axis, Series
from ratingopt.workbook.page import Block, Field, Page

WIDTHS = (12, *[16] * 7)
RULE = "A firm takes the first grade whose lowest score it reaches."


def write_scale(page: Page, fit: ValidatedFit) -> tuple[str, str | None]:
    """Write the scale of `fit` on `page`, and return the ranges of the grades and of their cut-offs."""
    model, good, scores = fit.model, fit.sample.good, fit.fitted_scores
    scale, defaults, count = model.scale, not model.schema.is_ratings, len(model.scale.names)
    tally = Tally.of(scale.indices(scores), good, scale.probabilities(scores), count, fit.sample.weights)

    page.title("Scale")
    page.sheet.fit_to_pages(1, 1)
    page.paragraph(f"{RULE} {_defaults_note(fit) if defaults else _ratings_note(model)}")
    page.section("Fitted firms")
    fields = [Field("Grade", scale.names, "label"), Field("Lowest score", [*scale.cutoffs, None], "score")]
    fields += parts.tally_fields(tally, defaults)[:5]
    if scale.grade_probabilities:
        heading = "Master scale PD" if defaults else "Default probability"
        fields.append(Field(heading, scale.grade_probabilities, "rate"))
    block = page.table(fields)
    whole = "weight" if model.schema.weight else "rows"
    index = herfindahl(tally.shares)
    page.paragraph(
        f"Concentration: the largest grade holds {tally.shares.max():.0%} of the {whole}. "
        f"The Herfindahl index is {index:.3f}, as for {1 / index:.1f} grades of equal size."
    )
    charts.arrange(page, _charts(page, block, defaults), 2, charts.pixels(WIDTHS))

    if held := unseen(fit):
        page.section("Unseen firms")
        names = np.array(grade_names(fit), object)
        tally = Tally.of(held.grades, good, held.probabilities, len(names), fit.sample.weights)
        page.table(
            [Field("Grade", names[tally.rows > 0], "label"), *parts.tally_fields(tally.filled(), defaults)]
        )
        notes = ["Each row is graded by a model that never saw its firm.", parts.JEFFREYS_NOTE * defaults]
        if scale.central_tendency:
            notes.append("For this test, the probabilities are shifted back to the table's own bad rate.")
        page.paragraph(" ".join(notes))
    if scale.master and defaults:
        _write_master_scale(page, model)
    return block.column(0), block.cells(0, 1, count - 2, 1) if count > 1 else None


def _ratings_note(model: RatingModel) -> str:
    lowest = model.schema.grades[model.schema.worst_good]
    note = f"A row is rated low if its given rating is below {lowest}. That is no default."
    if model.scale.master:
        return (
            f"{note} Each grade's default probability is the master scale's. {floor_note(model.scale) or ''}"
        )
    return f"{note} A master scale would give each grade a default probability."


def _defaults_note(fit: ValidatedFit) -> str:
    scale = fit.model.scale
    source = (
        "the fitted firms" if np.isnan(fit.final.held_out).all() else "firms that were held out of the fit"
    )
    level = (
        f"Their mean is the central tendency, {percent(scale.central_tendency)}, so they need not match "
        "this table's bad rates."
        if scale.central_tendency
        else "They hold for new firms only if the table has their share of defaults, over the same period."
    )
    floor = f" None is below the floor of {percent(scale.floor)}." * bool(scale.floor)
    return f"The probabilities are of the bad outcome, and were learnt on {source}. {level}{floor}"


def _charts(page: Page, block: Block, defaults: bool) -> list[Any]:
    grades = block.column(0)
    rows = [Series("Rows", grades, block.column(2))]
    rates = [Series("Observed" if defaults else "Rated low", grades, block.column(5))]
    if defaults:
        rates.append(Series("Default probability", grades, block.column(6)))
    title = "Bad rate" if defaults else "Share rated low"
    return [
        charts.bars(page, "Rows by grade", rows, Axis("Grade"), Axis("Rows", "#,##0")),
        charts.bars(
            page, f"{title} by grade", rates, Axis("Grade"), Axis(title, "0%", 0, None if defaults else 1)
        ),
    ]


def _write_master_scale(page: Page, model: RatingModel) -> None:
    master, bounds = model.scale.master, upper_bounds(model.scale.master)
    page.section("The master scale")
    page.table(
        [
            Field("Master grade", [grade.name for grade in master], "label"),
            Field("PD", [grade.probability for grade in master], "rate"),
            Field("Upper PD", [*bounds, *[1.0] * (len(master) - len(bounds))], "rate"),
            Field("In use", ["yes" if grade.name in model.scale.names else "no" for grade in master]),
        ]
    )
    derived = " Each upper bound is the geometric mean of two neighbouring PDs." * (master[0].upper is None)
    page.paragraph(
        f"A grade is in use if the model can give a probability within it.{derived} "
        f"{floor_note(model.scale) or ''}"
    )
