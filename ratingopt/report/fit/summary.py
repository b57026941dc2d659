"""The Summary sheet: one page, in plain words."""

import numpy as np

from ratingopt.report.benchmarks import in_words
from ratingopt.report.fit import demands, findings, variables
from ratingopt.report.fit.unseen import judged_grades
from ratingopt.report.rows import contributions_fit
from ratingopt.report.wording import counted, with_interval
from ratingopt.training.one_row import one_row_auc
from ratingopt.training.pipeline import ValidatedFit
from ratingopt.workbook.page import Field, Page

WIDTHS = (34, 20, 70)
MOST_VARIABLES = 12
MOST_DATA_WARNINGS = 3
SIGN_OFF = (
    "Check each direction that was learnt from the data, since data can disagree with economics. "
    "A direction that you state always wins."
)


def write_summary(page: Page, fit: ValidatedFit) -> None:
    def say(label: str, text: str) -> None:
        page.paragraph(text, "prose", label)

    dataset, model, validation, good = fit.dataset, fit.model, fit.validation, fit.sample.good
    page.title("Rating report")
    page.paragraph(dataset.rows.source)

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
        say("Best challenger", findings.challenge(validation))
        for benchmark in fit.benchmarks:
            say("Benchmark", in_words(benchmark))
    else:
        say("On fitted firms", _ranking(fit.measures.auc))
    if model.schema.is_ratings:
        own, grade, guess = findings.grade_agreement(fit)
        say(
            "Grades against given ratings",
            f"On {judged_grades(fit)[1]}, {own.exact:.0%} match and {own.within_one:.0%} are within one "
            f"{'letter' if model.scale.letters_only else 'notch'}. "
            f"Always guessing {grade} gives {guess.exact:.0%} and {guess.within_one:.0%}.",
        )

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
    if validation:
        folds = len(validation.folds.holdouts)
        say(
            "Validation",
            f"{folds} folds. Each repeats every choice, with a quicker search than the final fit's.",
        )
    say("Classifier", f"{str(model.shape).capitalize()}, with q = {model.q:g}.")
    say("Search", findings.status(fit))
    if not contributions_fit(model, dataset.ratios):
        say(
            "Contributions",
            "Too many for the Ratings sheet. The score command writes them all to a .csv file.",
        )
    page.sheet.fit_to_pages(1, 1)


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
    model, ratios = fit.model, fit.sample.ratios
    shares = model.score.shares(ratios)
    order = np.argsort(-shares, kind="stable")
    names = [model.variables[index] for index in order[:MOST_VARIABLES]]
    top = page.table(
        [
            Field("Variable", names, "prose"),
            Field("Share", shares[order[:MOST_VARIABLES]], "share"),
            Field(
                "For a firm that is otherwise typical",
                [_effect(fit, name) for name in names],
                "prose",
            ),
        ]
    ).top
    bars = {"type": "data_bar", "bar_color": "#8FAADC", "min_type": "num", "min_value": 0}
    page.sheet.conditional_format(top, 1, page.row - 1, 1, bars)
    if len(rest := order[MOST_VARIABLES:]):
        page.paragraph(f"The Model sheet has {len(rest)} more, with a share of {shares[rest].sum():.0%}.")
