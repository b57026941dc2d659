"""The Review sheet: the verdict, the traffic lights, and the grades against the outcomes."""

import numpy as np

from ratingopt.report import parts
from ratingopt.report.review.facts import fitted_rows_note
from ratingopt.report.review.review import Review
from ratingopt.report.wording import counted
from ratingopt.validation.backtests import Tally
from ratingopt.validation.traffic_lights import Finding, Light, Verdict
from ratingopt.workbook import charts
from ratingopt.workbook.chart_data import ChartData
from ratingopt.workbook.charts import Axis
from ratingopt.workbook.page import Field, Page

WIDTHS = (24, *[13] * 6)
COLOURS = {Light.GREEN: "#B7E1B0", Light.AMBER: "#FFD966", Light.RED: "#F4A09A", Light.GREY: "#E0E0E0"}
VERDICT_LIGHTS = {Verdict.KEEP: Light.GREEN, Verdict.TOO_LITTLE: Light.GREY}  # the others are red
LIGHTS_NOTE = (
    "Red is a failed test: the gap is beyond chance, and large enough to matter. Amber is worth a look. Grey "
    "was not tested. Only the ranking and {} can be red and decide the verdict."
)


def write_summary(page: Page, review: Review, points: ChartData) -> None:
    """Write the verdict and the tests of `review` on `page`, with chart data in `points`."""
    scored, tested, ratings = review.scored, review.tested, review.outcomes.is_ratings
    page.title("Review")
    page.paragraph(scored.firms.source)
    page.sheet.fit_to_pages(1, 1)

    page.section("Verdict")
    page.paragraph(review.advice, "prose", "")
    _write_light(page, 0, review.verdict, VERDICT_LIGHTS.get(review.verdict, Light.RED))
    withheld = len(tested.rows) - len(review.graded.rows)
    page.paragraph(
        f"{counted(len(tested.rows), 'new row')} with an outcome, of which {(~tested.good).sum():,} bad. "
        f"Good means that {scored.model.good_means}."
        + f" Only the AUC counts the {withheld:,} with no grade." * bool(withheld)
        + " Rates and AUCs go by the rows' weights." * (review.outcomes.weights is not None),
        "prose",
        "Tested on",
    )
    if note := fitted_rows_note(scored):
        page.paragraph(note, "warning", "Fitted rows")
    if review.findings:
        page.section("Tests")
        page.write(["Test", "Light"], ["heading", "centred heading"])
        page.sheet.merge_range(
            page.row - 1, 2, page.row - 1, len(WIDTHS) - 1, "Finding", page.formats["heading"]
        )
        for finding in review.findings:
            _write_finding(page, finding)
        page.paragraph(LIGHTS_NOTE.format("the notch bias" if ratings else "the defaults"))
    if len(review.graded.rows):
        (_write_ratings if ratings else _write_defaults)(page, review, points)


def _write_light(page: Page, column: int, word: str, light: Light) -> None:
    """Write a light in the row that was written last. The word says what the colour does."""
    style = {
        "bold": True,
        "align": "center",
        "bg_color": COLOURS[light],
        "border": 1,
        "border_color": "white",
    }
    page.sheet.write_string(page.row - 1, column, word.capitalize(), page.book.add_format(style))


def _write_finding(page: Page, finding: Finding) -> None:
    chance = (
        ""
        if finding.p_value is None
        else " p < 0.001."
        if finding.p_value < 0.001
        else f" p = {finding.p_value:.3f}."
    )
    page.paragraph(finding.words + chance, "prose", finding.test, indent=1)
    _write_light(page, 1, finding.light, finding.light)


def _write_defaults(page: Page, review: Review, points: ChartData) -> None:
    names, tally = review.scored.model.scale.names, review.by_grade
    page.section("Expected against observed defaults")
    with_total = Tally._make(map(np.append, tally, review.portfolio))
    page.table([Field("Grade", [*names, "All"], "label"), *parts.tally_fields(with_total, True)])
    page.paragraph(parts.JEFFREYS_NOTE)
    series = [
        points.series("Expected", names, tally.expected),
        points.series("Observed", names, tally.observed),
    ]
    chart = charts.bars(page, "Default rate by grade", series, Axis("Grade"), Axis("Default rate", "0.0%", 0))
    charts.arrange(page, [chart], 1, charts.pixels(WIDTHS))


def _write_ratings(page: Page, review: Review, points: ChartData) -> None:
    model, (rows, *_, weights) = review.scored.model, review.graded
    sides = {"Given": model.coarse(review.outcomes.levels[rows]), "The model": review.scored.grades[rows]}
    shown = np.union1d(*sides.values())
    names = [model.schema.grades[level] for level in shown]
    page.section("The model's grades against the given ratings")
    series = [
        points.series(name, names, np.bincount(levels, weights, shown[-1] + 1)[shown] / weights.sum())
        for name, levels in sides.items()
    ]
    chart = charts.bars(page, "Rows by grade", series, Axis("Grade"), Axis("Share of rows", "0%", 0))
    charts.arrange(page, [chart], 1, charts.pixels(WIDTHS))
