"""Whether the model is fit for use, and why."""

from typing import NamedTuple

from ratingopt.report.fit import findings
from ratingopt.training.pipeline import ValidatedFit

FIT, RESERVED = "Fit for use", "Fit for use, with reservations"
UNPROVED, UNFIT = "Not shown to be fit for use", "Not fit for use"
WEAK, MODEST, STRONG = 0.6, 0.7, 0.8  # AUCs on unseen firms


class Verdict(NamedTuple):
    """A headline on whether the model is fit for use, and the reason for it."""

    headline: str
    why: str


def verdict(fit: ValidatedFit) -> Verdict:
    """Return the verdict on `fit`, from its tests on unseen firms and its warnings.

    It is advice to a committee, and no approval.
    """
    if not fit.validation:
        return Verdict(UNPROVED, "It was not tested on firms that it had not seen.")
    auc = fit.validation.folds.auc

    def ranks(how: str) -> str:
        return f"On firms that it had not seen, it tells good from bad {how} (AUC {auc.value:.2f})"

    if auc.value < WEAK:
        return Verdict(UNFIT, f"{ranks('little better than a coin toss')}.")
    if auc.low <= 0.5:
        return Verdict(UNPROVED, f"With so few firms, its AUC of {auc.value:.2f} could be chance.")
    if auc.value > findings.TOO_GOOD:
        return Verdict(
            UNPROVED, f"{ranks('almost perfectly')}. First rule out that a variable gives the outcome away."
        )
    why = ranks("well" if auc.value >= STRONG else "fairly well" if auc.value >= MODEST else "only modestly")
    if fit.model.schema.is_ratings:
        own, grade, guess = findings.grade_agreement(fit)
        if own.mean_gap >= guess.mean_gap:
            return Verdict(UNFIT, f"{why}, but its grades are no nearer than always guessing {grade}.")
        why += f", and {own.within_one:.0%} of its grades are within one {findings.notch(fit)} of the rating"
    if findings.warnings(fit):
        return Verdict(RESERVED, f"{why}. Answer the warnings below before approving it.")
    return Verdict(FIT if auc.value >= MODEST else RESERVED, f"{why}. No test of the model gave a warning.")
