"""The Summary sheet: one page, in plain words."""

import math
from typing import Any

import numpy as np

from ratingopt.report.benchmarks import in_words
from ratingopt.report.fit import demands, findings, variables
from ratingopt.report.fit.contents import CHAPTERS
from ratingopt.report.fit.unseen import judged_grades, judged_probabilities
from ratingopt.report.fit.verdict import FIT, UNFIT, verdict
from ratingopt.report.rows import contributions_fit
from ratingopt.report.wording import counted, with_interval
from ratingopt.training.one_row import one_row_auc
from ratingopt.training.pipeline import ValidatedFit
from ratingopt.validation.backtests import Tally
from ratingopt.workbook import charts
from ratingopt.workbook.chart_data import ChartData
from ratingopt.workbook.charts import Axis
from ratingopt.workbook.page import Field, Page

WIDTHS = (32, *[16] * 5)
CHART_ROWS = 11
MOST_VARIABLES = 12
MOST_DATA_WARNINGS = 3
WIDEST_GAP = 3  # notches, from which the chart pools them
LOOKS = {FIT: "passed", UNFIT: "failed"}
SIGN_OFF = (
    "Check each direction that was learnt from the data, since data can disagree with economics. "
    "A direction that you state always wins."
)


def write_summary(page: Page, fit: ValidatedFit, points: ChartData) -> None:
    """Write the verdict, warnings and main figures of `fit` on `page`, with chart data in `points`."""

    def say(label: str, text: str) -> None:
        page.paragraph(text, "prose", label)

    dataset, model, validation, good = fit.dataset, fit.model, fit.validation, fit.sample.good
    page.title("Rating report")
    page.paragraph(dataset.rows.source)

    headline, why = verdict(fit)
    page.set_height(page.row, 24)
    page.paragraph(headline, LOOKS.get(headline, "doubted"))
    page.paragraph(why, "prose")

    page.section("Warnings")
    warnings = [*findings.warnings(fit), *_data_warnings(fit)]
    for warning in warnings or ["None."]:
        page.paragraph(warning, "warning" if warnings else "prose")

    page.section("What the model does")
    candidates = counted(dataset.ratios.shape[1], "candidate variable")
    say("Good means", f"{model.good_means}.")
    say("Score", f"Higher is more creditworthy. It uses {len(model.variables)} of {candidates}.")
    say("Grades", _grades(fit))

    page.section("How well it works")
    if validation:
        auc = validation.folds.auc
        say("On unseen firms", _ranking(auc.value))
        say("", f"AUC {with_interval(auc)}, against {fit.measures.auc:.3f} on the fitted firms.")
        if later := validation.out_of_time:
            say(
                "On later dates",
                f"AUC {with_interval(later.test.auc)} from {later.start}, also on unseen firms.",
            )
        if alone := one_row_auc(fit):
            say("From one row only", f"AUC {with_interval(alone)} on unseen firms, given no history.")
        say("Best challenger", findings.challenge(fit, validation.folds))
        for benchmark in fit.benchmarks:
            say("Benchmark", in_words(benchmark))
    else:
        say("On fitted firms", _ranking(fit.measures.auc))
    if model.schema.is_ratings:
        own, grade, guess = findings.grade_agreement(fit)
        say(
            "Grades against given ratings",
            f"On {judged_grades(fit)[1]}, {own.exact:.0%} match and {own.within_one:.0%} are within one "
            f"{findings.notch(fit)}. "
            f"Always guessing {grade} gives {guess.exact:.0%} and {guess.within_one:.0%}.",
        )
    pictures = [*_rival_charts(page, fit, points), _grade_chart(page, fit, points)]
    charts.arrange(page, pictures, len(pictures), charts.pixels(WIDTHS), CHART_ROWS)

    page.section("What drives the score")
    _write_variables(page, fit)
    page.paragraph(SIGN_OFF)
    if asked := list(demands.demands(fit)):
        page.section("What you asked for")
        for label, text in asked:
            say(label, text)

    page.section("How it was made")
    left_out = len(dataset.ratios) - len(good)
    say(
        "Data",
        f"{counted(len(good), 'row')} used: {good.sum():,} good and {(~good).sum():,} bad. "
        f"{counted(left_out, 'row') if left_out else 'None'} left out. See Data checks.",
    )
    say("Firms", _firms(fit))
    if not contributions_fit(model, dataset.ratios):
        say(
            "Contributions",
            "Too many for the Ratings sheet. The score command writes them all to a .csv file.",
        )
    _write_links(page)
    page.sheet.fit_to_pages(1, 1)


def _write_links(page: Page) -> None:
    sheets, across = [name for name in CHAPTERS if name != page.sheet.name], len(WIDTHS) - 1
    page.row += 1
    top = page.row
    page.write(["Read on"], "label")
    for turn, name in enumerate(sheets):
        page.link(top + turn // across, 1 + turn % across, name, name)
    page.row = top + math.ceil(len(sheets) / across)


def _rival_charts(page: Page, fit: ValidatedFit, points: ChartData) -> list[Any]:
    if not fit.validation:
        return []
    test = fit.validation.folds
    aucs = {"This model": test.auc.value} | {each.name: each.auc.value for each in findings.rivals(fit, test)}
    series = points.series("AUC", list(aucs), np.array(list(aucs.values())))
    heights = Axis("AUC", "0.00", min(0.5, math.floor(10 * min(aucs.values())) / 10), 1, step=0.1)
    return [charts.bars(page, "Ranking of unseen firms", [series], Axis(""), heights, labelled=True)]


def _grade_chart(page: Page, fit: ValidatedFit, points: ChartData) -> Any:
    model, sample, (grades, whose) = fit.model, fit.sample, judged_grades(fit)
    if model.schema.is_ratings:
        gaps = model.notch_gaps(sample.levels, grades).clip(-WIDEST_GAP, WIDEST_GAP)
        shares = np.bincount(gaps + WIDEST_GAP, sample.weights, 2 * WIDEST_GAP + 1) / sample.weights.sum()
        inner = [f"{gap:+}" if gap else "0" for gap in range(1 - WIDEST_GAP, WIDEST_GAP)]
        series = points.series(
            "Share of rows", [f"\u2264-{WIDEST_GAP}", *inner, f"\u2265+{WIDEST_GAP}"], shares
        )
        x = Axis(f"{'Letters' if model.scale.letters_only else 'Notches'} above the given rating")
        return charts.bars(page, f"Grades of {whose}", [series], x, Axis("Rows", "0%", 0), labelled=True)
    names, chances = model.scale.names, judged_probabilities(fit)
    tally = Tally.of(grades, sample.good, chances, len(names), sample.weights)
    rates = [
        points.series("Observed", names, tally.observed),
        points.series("Predicted", names, tally.expected),
    ]
    heights = charts.round_axis("", 0, float(np.nanmax([tally.observed, tally.expected])))
    return charts.bars(page, f"Default rates of {whose}", rates, Axis(""), charts.in_percent(heights))


def _ranking(auc: float) -> str:
    return f"A good firm outscores a bad one {auc:.0%} of the time. A coin toss gives 50%."


def _grades(fit: ValidatedFit) -> str:
    scale = fit.model.scale
    span = f"{len(scale.names)}, from {scale.names[0]} (best) to {scale.names[-1]}"
    if len(scale.names) == 1:
        span = f"Only {scale.names[0]}"
    if scale.master:
        return f"{span}, on your master scale. Each firm also has a default probability."
    if fit.model.schema.is_ratings:
        return f"{span}, on the scale of the given ratings. They are not default probabilities."
    return f"{span}. Each firm also has a default probability."


def _data_warnings(fit: ValidatedFit) -> list[str]:
    # Checks of whole columns, such as one that gives the outcome away, come last and matter most.
    checks = [str(check) for check in fit.dataset.rows.checks[::-1] if check.warns]
    more = len(checks[MOST_DATA_WARNINGS:])
    return [*checks[:MOST_DATA_WARNINGS], *[f"Data checks lists {more:,} more."] * bool(more)]


def _firms(fit: ValidatedFit) -> str:
    firm, count = fit.dataset.rows.firm, len(set(fit.dataset.firms) - {""})
    if firm and count < len(fit.sample.good):
        return f"{count:,}, named by {firm.name}. Validation keeps each on one side."
    if firm:
        return f"{count:,}, named by {firm.name}, each in one row. If it only numbers rows, give --id."
    return "Each row is taken to be a different firm. If that is not so, the figures are too high: give --id."


def _effect(fit: ValidatedFit, name: str) -> str:
    source = "as you stated" if fit.model.constraints.direction(name) else "learnt from the data"
    return f"{variables.effect(fit, name)} ({source})"


def _write_variables(page: Page, fit: ValidatedFit) -> None:
    names, shares = list(variables.by_share(fit))[:MOST_VARIABLES], list(variables.by_share(fit).values())
    effects = [_effect(fit, name) for name in names]
    top = page.table(
        [
            Field("Variable", names, "prose"),
            Field("Share", shares[:MOST_VARIABLES], "share"),
            Field("For a firm that is otherwise typical", effects, "prose", len(WIDTHS) - 2),
        ]
    ).top
    bars = {"type": "data_bar", "bar_color": "#8FAADC", "min_type": "num", "min_value": 0}
    page.sheet.conditional_format(top, 1, page.row - 1, 1, bars)
    if rest := shares[MOST_VARIABLES:]:
        page.paragraph(f"The Model sheet has {len(rest)} more, with a share of {sum(rest):.0%}.")
