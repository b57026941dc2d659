"""The Agreement sheet: the model's grades against what was given."""

import numpy as np

from ratingopt.report import parts
from ratingopt.report.fit.unseen import fitted_grades, judged_grades
from ratingopt.training.pipeline import ValidatedFit
from ratingopt.validation.backtests import Tally
from ratingopt.workbook.page import Field, Page


def agreement_widths(fit: ValidatedFit) -> list[float]:
    """Return the column widths of the Agreement sheet of `fit`."""
    if not fit.model.schema.is_ratings:
        return [24, *[16] * 4]
    return parts.matrix_widths(len(np.union1d(fit.model.coarse(fit.sample.levels), judged_grades(fit)[0])))


def write_agreement(page: Page, fit: ValidatedFit) -> None:
    """Write on `page` how well the grades of `fit` agree with the given ratings or outcomes."""
    model, given = fit.model, fit.sample.levels
    grades, whose = judged_grades(fit)
    page.title("Agreement")
    if not model.schema.is_ratings:
        _write_flagging(page, fit)
        return
    page.sheet.set_landscape()
    page.paragraph("How near the model's grades come to the given ratings.")
    page.row += 1
    parts.write_agreement_table(
        page,
        model,
        given,
        {whose.capitalize(): grades, "Fitted firms": fitted_grades(fit)},
        fit.sample.weights,
    )
    page.section(f"Rows by given rating and by the model's grade, on {whose}")
    parts.write_confusion(page, model, given, grades)


def _write_flagging(page: Page, fit: ValidatedFit) -> None:
    names, good = fit.model.scale.names, fit.sample.good
    grades, whose = judged_grades(fit)
    page.paragraph(
        f"The table gives two outcomes and no grades. So this shows, on {whose}, "
        "what comes of treating a grade and all worse ones as bad."
    )
    page.row += 1
    tally = Tally.of(grades, good, np.zeros(len(good)), len(names), fit.sample.weights)
    bads = np.nan_to_num(tally.shares * tally.observed)
    flagged, caught = (shares[::-1].cumsum()[::-1] for shares in (tally.shares, bads))
    wrongly, goods = flagged - caught, 1 - bads.sum()
    page.table(
        [
            Field("Treated as bad", [*(f"{name} and worse" for name in names[:-1]), names[-1]]),
            Field("Bad firms caught", caught / bads.sum(), "share"),
            Field("Good firms flagged", wrongly / goods, "share"),
            Field("Flagged that are bad", caught / np.where(flagged > 0, flagged, np.nan), "share"),
            Field("Rows classed rightly", caught + goods - wrongly, "rate"),
        ]
    )
    commonest = "good" if goods >= 0.5 else "bad"
    page.paragraph(f"Always guessing {commonest} is right for {max(goods, 1 - goods):.2%} of rows.")
