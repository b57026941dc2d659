"""The Validation sheet."""

import numpy as np

from ratingopt.report import parts
from ratingopt.report.benchmarks import write_benchmarks
from ratingopt.report.fit.demands import GRADE_PAIRS, WEIGHTS, demands
from ratingopt.report.fit.findings import method_note, standing, why_not_validated
from ratingopt.training.nested import Test
from ratingopt.training.pipeline import ValidatedFit
from ratingopt.validation.metrics import Estimate, area_under_curve, curves
from ratingopt.workbook import charts
from ratingopt.workbook.chart_data import ChartData
from ratingopt.workbook.page import Field, Page

WIDTHS = (22, *[12] * 6, 20, 12)


def write_validation(page: Page, fit: ValidatedFit, points: ChartData) -> None:
    """Write on `page` how `fit` and its challengers rank firms, with chart data in `points`."""
    validation, good = fit.validation, fit.sample.good
    tests = {"Unseen firms": validation.folds} if validation else {}
    later = validation.out_of_time if validation else None
    if later:
        tests["Later dates"] = later.test

    page.title("Validation")
    page.paragraph(method_note(fit) if validation else why_not_validated(fit))
    page.sheet.fit_to_pages(1, 1 if fit.settings.folds <= 10 else 0)
    page.section("How well it ranks")
    tested = [np.concatenate([each.good for each in test.holdouts]) for test in tests.values()] + [good]
    fitted = Estimate(fit.measures.auc, np.nan, np.nan)
    page.table(
        [
            Field("Tested on", [*tests, "Fitted firms"]),
            Field("Rows", [len(each) for each in tested], "whole"),
            Field("Bad", [int((~each).sum()) for each in tested], "whole"),
            *parts.interval_fields("AUC", [*(test.auc for test in tests.values()), fitted]),
            *parts.measure_fields([*(test.mean for test in tests.values()), fit.measures]),
        ]
    )
    page.paragraph(parts.MEASURES_NOTE)
    for label, text in demands(fit):
        if label in (WEIGHTS, GRADE_PAIRS):
            page.paragraph(text, label=label)
    lines = {
        name: tuple(np.mean([curves(each.good, each.scores, each.weights) for each in test.holdouts], axis=0))
        for name, test in tests.items()
    }
    lines["Fitted firms"] = curves(good, fit.fitted_scores, fit.sample.weights)
    share = float(np.average(good, weights=fit.sample.weights))
    charts.arrange(page, parts.power_charts(page, lines, share, points), 2, charts.pixels(WIDTHS), rows=17)
    if not validation:
        return

    page.section("Challengers on the same folds")
    _write_challengers(page, validation.folds)
    page.paragraph(
        "A lead is the challenger's AUC less this model's, on the same rows and the same resamples. Logistic "
        "regression and gradient boosting use every candidate variable. Linear bAUC has this model's cap "
        "and keeps any directions, required columns and groups."
    )
    write_benchmarks(page, fit.benchmarks)
    page.section("Fold by fold")
    _write_folds(page, validation.folds)
    page.section("Out of time")
    if later:
        page.paragraph(
            f"Each fold's rows from {later.start} on were rated by a model made from the other folds' "
            "earlier rows. So both the firms and the dates were new to it. "
            f"Folds with good and bad firms in both periods: {len(later.test.holdouts)}."
        )
        _write_challengers(page, later.test)
    elif fit.dataset.rows.date:
        page.paragraph("Not tested: no fold has good and bad firms in both an earlier and a later period.")
    else:
        page.paragraph("Not tested: the table has no dates.")


def _write_challengers(page: Page, test: Test) -> None:
    rivals = test.challengers
    page.table(
        [
            Field("Model", ["This model", *(rival.name for rival in rivals)]),
            *parts.interval_fields("AUC", [test.auc, *(rival.auc for rival in rivals)]),
            *parts.interval_fields("Lead", [None, *(rival.lead for rival in rivals)], "change"),
            Field("Verdict", [None, *(standing(rival).capitalize() for rival in rivals)]),
        ]
    )


def _write_folds(page: Page, test: Test) -> None:
    folds = test.holdouts
    rivals = [
        Field(
            name, [area_under_curve(fold.good, fold.rivals[name], fold.weights) for fold in folds], "measure"
        )
        for name in folds[0].rivals
    ]
    names = Field("Fold", [f"Fold {number + 1}" for number in range(len(folds))])
    aucs = [each.auc for each in test.measures]
    page.table(
        [
            names,
            Field("Firms", [len(np.unique(fold.groups)) for fold in folds], "whole"),
            Field("Rows", [len(fold.rows) for fold in folds], "whole"),
            Field("Bad", [int((~fold.good).sum()) for fold in folds], "whole"),
            Field("AUC", aucs, "measure"),
            *parts.measure_fields(test.measures),
        ]
    )
    page.row += 1
    page.table([names._replace(heading="AUC of"), Field("This model", aucs, "measure"), *rivals])
