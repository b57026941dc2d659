"""The Selection sheet: how many variables are worth having, and how steady their choice is."""

from collections import Counter

import numpy as np

from ratingopt.report.fit.findings import why_not_validated
from ratingopt.report.wording import counted
from ratingopt.training.pipeline import ValidatedFit
from ratingopt.workbook import charts
from ratingopt.workbook.charts import Axis, Series
from ratingopt.workbook.page import Field, Page

WIDTHS = (46, 17, 17, 17)


def write_selection(page: Page, fit: ValidatedFit) -> None:
    """Write on `page` the AUC of `fit` by number of variables, and what each fold chose."""
    page.title("Selection")
    if not fit.validation:
        page.paragraph(why_not_validated(fit))
        return
    folds = fit.validation.folds.holdouts

    page.section("AUC on unseen firms, by the cap on variables")
    page.paragraph(
        "Each fold keeps its classifier and q, and selects again by a quick search. "
        "Where the line is flat, fewer variables would do. A cap picked from it will look a little too good."
    )
    sizes = list(folds[0].auc_by_size)
    aucs = np.array([[fold.auc_by_size[size] for size in sizes] for fold in folds])
    block = page.table(
        [
            Field("Most variables (S)", sizes, "count"),
            Field("Mean AUC", aucs.mean(axis=0), "measure"),
            Field("Worst fold", aucs.min(axis=0), "measure"),
            Field("Best fold", aucs.max(axis=0), "measure"),
        ]
    )
    series = [
        Series(name, block.column(0), block.column(index), faint=index > 1)
        for index, name in enumerate(("Mean", "Worst fold", "Best fold"), start=1)
    ]
    heights = Axis("AUC", "0.00", np.floor(aucs.min() * 20 - 0.01) / 20, np.ceil(aucs.max() * 20) / 20)
    chart = charts.lines(
        page, "AUC against S", series, Axis("Most variables (S)", low=0), heights, marked=True
    )
    charts.arrange(page, [chart], 1, charts.pixels(WIDTHS))

    page.section("How often each variable is chosen")
    counts = Counter(name for fold in folds for name in fold.model.variables)
    names = sorted(dict.fromkeys([*fit.model.variables, *counts]), key=lambda name: -counts[name])
    page.sheet.fit_to_pages(1, 1 if len(names) + len(folds) <= 40 else 0)
    page.paragraph(
        f"The {len(folds)} folds used {counted(len(counts), 'different variable')}. "
        "One that is seldom chosen often has a close substitute."
    )
    page.table(
        [
            Field("Variable", names, "prose"),
            Field("Folds", [counts[name] for name in names], "whole"),
            Field("Share of folds", [counts[name] / len(folds) for name in names], "share"),
            Field("In the model", ["yes" if name in fit.model.variables else "no" for name in names]),
        ]
    )

    page.section("Settings chosen")
    models = [*(fold.model for fold in folds), fit.model]
    labels = [*(f"Fold {number + 1}" for number in range(len(folds))), "Final model"]
    page.table(
        [
            Field(
                "Classifier", [f"{label}: {model.shape}" for label, model in zip(labels, models, strict=True)]
            ),
            Field("q", [model.q for model in models], "number"),
            Field("Variables", [len(model.variables) for model in models], "whole"),
        ]
    )
