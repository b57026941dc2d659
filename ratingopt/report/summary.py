"""The Summary sheet."""

from xlsxwriter import Workbook

from ratingopt import __version__
from ratingopt.fitting import Fit
from ratingopt.report.page import Page


def write_summary(book: Workbook, fit: Fit) -> None:
    dataset, model, result, settings = fit.dataset, fit.model, fit.result, fit.settings
    page = Page(book, "Summary", widths=(24, 84))
    page.sheet.hide_gridlines(2)

    def fact(label: str, value: object, style: str = "prose") -> None:
        page.write([label, value], ["label", style])

    page.write(["Rating report"], "title")
    fact("Table", dataset.source)
    fact("Good means", model.good_means)
    fact("Score", "A higher score means a more creditworthy firm. It is a ranking, not a probability.")
    fact("Variables", ", ".join(model.variables))

    page.section("How well it ranks")
    fact("AUC", "The chance that a good firm outscores a bad one: 0.5 is a coin toss and 1 is perfect.")
    if fit.validation:
        fact("AUC on unseen firms", fit.validation.auc, "fact")
        fact(
            "",
            f"The mean of {fit.validation.folds} folds. Scaling, variables and auto settings were chosen "
            "afresh without each fold, using a quicker selection of variables than the final fit's.",
        )
    else:
        fact("AUC on unseen firms", f"Not measured: {'too few firms' if settings.folds else '--folds 0'}.")
    fact("AUC on fitted firms", fit.auc_train, "fact")
    fact("Buffered AUC", 1 - result.objective, "fact")

    page.section("Data")
    fact("Rows read", len(dataset.ratios), "count")
    fact("Rows used", len(dataset.good), "count")
    fact("Good", int(dataset.good.sum()), "count")
    fact("Bad", int((~dataset.good).sum()), "count")
    fact("Candidate variables", dataset.ratios.shape[1], "count")
    for place, note in enumerate(dataset.notes):
        fact("" if place else "Notes", note)

    page.section("Fit")
    fact("Classifier", str(model.shape))
    fact("q", model.q, "text")
    fact("Most variables (S)", settings.max_variables, "count")
    fact("Scaling", settings.scaling)
    fact("Method", f"HA{' and swaps' * settings.polish}, solved with {', '.join(result.solvers)}")
    if result.status == "optimal":
        fact("Status", f"Optimal: proved to within {settings.gap:.2%} for this classifier and q.")
    else:
        fact("Status", "Heuristic: the best model found. It is not proved to be the best possible.")
    fact("Objective f", result.objective, "fact")
    fact("Lower bound on f", result.bound, "fact")
    fact("Made by", f"ratingopt {__version__}, seed {settings.seed}")
