"""What the figures come to, in plain words."""

from collections.abc import Iterator

import numpy as np

from ratingopt.model.bands import GRADE_COUNT
from ratingopt.report.benchmarks import benchmark_warnings
from ratingopt.report.fit import analysis, demands, variables
from ratingopt.report.fit.once import once
from ratingopt.report.fit.unseen import judged_grades, unseen
from ratingopt.report.grade_table import floor_note
from ratingopt.report.parts import commonest_guess
from ratingopt.report.rows import withheld_note
from ratingopt.report.segment_tables import bias_warnings
from ratingopt.report.wording import counted, has_bound
from ratingopt.training.holdout import TRAINING_ROWS
from ratingopt.training.nested import Challenger, Test, Validation
from ratingopt.training.pipeline import ValidatedFit
from ratingopt.validation.backtests import Agreement, Tally
from ratingopt.validation.folds import rare_firms
from ratingopt.validation.traffic_lights import check_grades, check_portfolio, failed

FEW_FIRMS = 30  # of a class
WIDE_DROP = 0.05  # in AUC
TOO_GOOD = 0.99
LINEAR = "Linear bAUC"  # as the challengers name it; their module would load scikit-learn


def method_name(fit: ValidatedFit) -> str:
    """Return the name that the report gives to the method of `fit`."""
    settings = fit.settings
    names = {
        "ha": f"HA{' and swaps' * settings.polish}",
        "local": f"Local search{' with swaps' * settings.polish}",
        "exact": "Exact search",
        "cpa": "Cutting planes (CPA)",
    }
    return names[settings.method]


def status(fit: ValidatedFit) -> str:
    """Return sentences that name the method of `fit` and say whether its model is proved best."""
    result = fit.final.result
    within = f", within {result.gap:.2%} of the best possible" * has_bound(result.bound, result.gap)
    unproved = f"The model is the best found by then{within}."
    pool = len(fit.final.pool)
    among = f" among the {counted(pool, 'candidate')} that passed the screen," * (
        pool < len(fit.sample.specs)
    )
    verdict = {
        "optimal": f"Proved best for this classifier and q,{among} to within {fit.settings.gap:.2%}.",
        "heuristic": "The best model found. It is not proved to be the best possible.",
        "time_limit": f"Stopped at the time limit. {unproved}",
        "interrupted": f"Interrupted. {unproved}",
    }[result.status]
    return f"{method_name(fit)}. {verdict}"


def method_note(fit: ValidatedFit) -> str:
    """Return a paragraph on how `fit` was validated."""
    count = len(fit.validation.folds.holdouts) if fit.validation else 0
    good = fit.sample.good
    thinned = f", on at most {TRAINING_ROWS:,} rows of each class" * bool(
        max(good.sum(), (~good).sum()) > TRAINING_ROWS
    )
    return (
        f"The firms were dealt into {count} folds, with identical rows kept together. "
        "Each fold was rated by a model whose scaling, variables, classifier, q and grades were learnt "
        "without it. Those models select variables by a quick swap search in place of the final fit's "
        f"method{thinned}. Figures are means over the folds."
    )


def why_not_validated(fit: ValidatedFit) -> str:
    """Return the warning that says why `fit` was not tested on unseen firms."""
    reason = "a class has only one firm" if fit.settings.folds else "--folds is 0"
    return f"The model was not tested on unseen firms, because {reason}. Figures on fitted firms flatter it."


def standing(challenger: Challenger) -> str:
    """Return how `challenger` compares with the model, such as "level" or "clearly worse"."""
    lead = challenger.lead
    if abs(lead.value) < 0.0005:
        return "level"
    side = "better" if lead.value > 0 else "worse"
    return f"clearly {side}" if lead.low > 0 or lead.high < 0 else f"{side}, within noise"


def rivals(fit: ValidatedFit, test: Test) -> list[Challenger]:
    """Return the challengers of `test`, with names that need no optimiser to explain.

    The linear challenger is left out if the model of `fit`, or that of every fold, is itself linear.
    """
    curved = fit.model.shape.curved and any(each.model.shape.curved for each in test.holdouts)
    return [
        each._replace(name="A linear score") if each.name == LINEAR else each
        for each in test.challengers
        if each.name != LINEAR or curved
    ]


def challenge(fit: ValidatedFit, test: Test) -> str:
    """Return sentences on how the best challenger in `test` compares with the model of `fit`."""
    name, auc, lead = rival = max(rivals(fit, test), key=lambda each: each.auc.value)
    if standing(rival) == "level":
        return f"{name} is level with this model, at AUC {auc.value:.3f}."
    noise = " The gap is within noise." * (lead.low <= 0 <= lead.high)
    if lead.value > 0:
        margin = f"{lead.value:.3f} (interval {lead.low:+.3f} to {lead.high:+.3f})"
        others = [each.name for each in rivals(fit, test) if "better" in standing(each)]
        also = f" Also ahead: {', '.join(each for each in others if each != name)}." * (len(others) > 1)
        return f"{name} beat this model by {margin}, at AUC {auc.value:.3f}.{noise}{also}"
    return f"None beat this model. {name} came nearest, at AUC {auc.value:.3f}.{noise}"


def notch(fit: ValidatedFit) -> str:
    """Return the word for one step on the scale of `fit`: "letter" or "notch"."""
    return "letter" if fit.model.scale.letters_only else "notch"


@once
def grade_agreement(fit: ValidatedFit) -> tuple[Agreement, str, Agreement]:
    """Return the agreement of `fit` with the ratings, the commonest grade, and that grade's agreement."""
    gaps = fit.model.notch_gaps(fit.sample.levels, judged_grades(fit)[0])
    return Agreement.of(gaps, fit.sample.weights), *commonest_guess(
        fit.model, fit.sample.levels, fit.sample.weights
    )


@once
def warnings(fit: ValidatedFit) -> list[str]:
    """Return all warnings about `fit`, the most serious first."""
    found = list(_of_validation(fit, fit.validation)) if fit.validation else [why_not_validated(fit)]
    if fit.final.result.status in ("time_limit", "interrupted"):
        found.append("The search stopped early, so a better model may exist.")
    found += benchmark_warnings(fit.dataset.benchmarks, fit.benchmarks)
    if withheld := withheld_note(fit.model, fit.dataset.ratios):
        found.append(withheld)
    unit = "letters" if fit.model.scale.letters_only else "notches"
    biases = bias_warnings(analysis.segments(fit), fit.model.schema.is_ratings, unit)
    return [*variables.turn_warnings(fit), *found, *demands.warnings(fit), *_of_grades(fit), *biases]


def _of_validation(fit: ValidatedFit, validation: Validation) -> Iterator[str]:
    auc, good, groups = validation.folds.auc, fit.sample.good, fit.sample.groups
    if auc.low <= 0.5:
        yield "On unseen firms the model is not clearly better than a coin toss. Do not rely on it."
    if auc.value > TOO_GOOD:
        yield "The ranking is almost perfect. Check that no variable gives the outcome away."
    rare, folds = rare_firms(good, groups), len(validation.folds.holdouts)
    if folds < fit.settings.folds:
        yield (
            f"With only {_few(fit, rare)}, validation used {folds} folds instead of {fit.settings.folds}. "
            "Its figures and intervals are rough."
        )
    elif rare < FEW_FIRMS:
        yield f"There are only {_few(fit, rare)}, so all figures and intervals are rough."
    later = validation.out_of_time
    for rows, test in (("unseen firms", validation.folds), ("later dates", later.test if later else None)):
        if test and (
            clear := [each.name for each in rivals(fit, test) if standing(each) == "clearly better"]
        ):
            yield f"Clearly better than this model on {rows}: {', '.join(clear)}."
    if fit.measures.auc - auc.value > WIDE_DROP and fit.measures.auc > auc.high:
        yield "The model does much better on fitted than on unseen firms. Expect the lower figure in use."
    if later and auc.value - later.test.auc.value > WIDE_DROP and later.test.auc.high < auc.value:
        yield "The ranking is weaker on later dates, so the model may age quickly."


def _few(fit: ValidatedFit, groups: int) -> str:
    """The rarer class in words. Validation counts groups, which may join several firms or unnamed rows."""
    sample = fit.sample
    kind, rows = "bad", ~sample.good
    if len(np.unique(sample.groups[rows])) != groups:
        kind, rows = "good", sample.good
    named = sample.firms[rows]
    firms = len(np.unique(named[named >= 0])) + int((named < 0).sum())
    return (
        f"{groups} {kind} firms" if firms == groups else f"{groups} groups of related rows with a {kind} firm"
    )


def _of_grades(fit: ValidatedFit) -> Iterator[str]:
    count = len(fit.model.scale.names)
    if fit.model.schema.is_ratings:
        yield from filter(None, [floor_note(fit.model.scale)])
        own, grade, guess = grade_agreement(fit)
        if own.mean_gap >= guess.mean_gap:
            yield f"The grades come no nearer to the given ratings than always guessing {grade}."
        return
    if count < GRADE_COUNT and not fit.model.scale.master:
        yield f"The data can carry only {counted(count, 'grade')} with rising default rates."
    if held := unseen(fit):
        rows = fit.sample.good, held.probabilities
        tests = [
            check_portfolio(Tally.of(np.zeros_like(held.grades), *rows, 1, fit.sample.weights)),
            check_grades(Tally.of(held.grades, *rows, count, fit.sample.weights), fit.model.scale.names),
        ]
        yield from (f"On unseen firms: {words}" for words in failed(tests))
