"""The Contents sheet: where each chapter is printed, and the method in plain words."""

from collections.abc import Iterator, Mapping

from ratingopt.report.wording import counted
from ratingopt.training.pipeline import ValidatedFit
from ratingopt.workbook.page import Field, Page

WIDTHS = (17, 78, 13)
CHAPTERS = {
    "Summary": "Whether the model is fit for use, and why",
    "Contents": "This list, and how the model was made",
    "Data checks": "What became of each row, column and odd cell",
    "Factors": "Each candidate alone, why it is in or out, and how the chosen ones overlap",
    "Selection": "How many variables are worth having, and how steady their choice is",
    "Model": "What each variable does to the score, and every constant",
    "Scale": "The grades, their cut-offs, and the firms in each",
    "Validation": "Tests on unseen firms and later dates, beside challengers",
    "Agreement": "The model's grades against what was given",
    "Segments": "Results by year and by segment, and any bias",
    "Run record": "The input, settings and software that make this report again",
    "Calculator": "Live formulas that grade the firms you paste in",
    "Bins": "The outcome and weight of evidence in each bin of each candidate",
    "Ratings": "Every firm, with its score, grade, reasons and inputs",
}


def write_contents(page: Page, fit: ValidatedFit, first_pages: Mapping[str, int]) -> None:
    """Write the list of sheets and the method of `fit` on `page`.

    `first_pages` has the page on which each printed sheet starts.
    """
    page.title("Contents")
    top = page.table(
        [
            Field("Sheet", list(CHAPTERS)),
            Field("What it holds", list(CHAPTERS.values())),
            Field("Page", [first_pages.get(name, "not printed") for name in CHAPTERS], "cell"),
        ]
    ).top
    for row, name in enumerate(CHAPTERS, top):
        page.link(row, 0, name, name)
    page.section("Method")
    for label, text in _method(fit):
        page.paragraph(text, "prose", label)
        page.set_height(page.row - 1, page.height(page.row - 1, page.row) + 6)
    page.sheet.fit_to_pages(1, 1)


def _method(fit: ValidatedFit) -> Iterator[tuple[str, str]]:
    model, settings = fit.model, fit.settings
    yield (
        "1. Data",
        f"The model learns from {counted(len(fit.sample.good), 'row')} and "
        f"{counted(len(fit.sample.specs), 'candidate variable')}. A firm is good if {model.good_means}. "
        "Names, codes and columns that restate the outcome are not candidates.",
    )
    if settings.free_shapes:
        shapes = "Each variable is put on a common scale. Its effect may turn, unless a direction was stated."
    else:
        shapes = (
            "Each variable gets a direction, from the analyst or from its own data, and is put on a common "
            "scale that limits extreme values. Its effect keeps that direction, unless the Summary warns "
            "of a turn."
        )
    cautious = settings.missing == "cautious"
    blanks = (
        "A blank never scores above the median." if cautious else "A blank may count for or against a firm."
    )
    yield "2. Shapes", f"{shapes} {blanks}"
    terms = "variables, their squares and their products" if model.shape.curved else "variables"
    pairs = "firms with different ratings" if model.pairs == "grades" else "a good and a bad firm"
    yield (
        "3. Score",
        f"The score is a weighted sum of the scaled {terms}. The weights are set so that, in as many pairs "
        f"of {pairs} as possible, the better firm scores higher by a safe margin. Large weights need a "
        "wider margin, which keeps the model cautious.",
    )
    yield (
        "4. Selection",
        f"A search picks at most {counted(settings.max_variables, 'variable')} that work best together, so "
        "one that is strong alone may be left out for repeating another. The Run record says how near the "
        "search came to the best possible.",
    )
    if not model.schema.is_ratings:
        grades = (
            "The score is turned into a default probability and a grade. A better score never has a higher "
            "probability. The Scale sheet says to what rate the probabilities are set."
        )
    else:
        grades = "Cut-offs turn the score into grades that imitate the given ratings. " + (
            "The master scale gives each its default probability."
            if model.scale.master
            else "They carry no default probability."
        )
    yield "5. Grades", f"{grades} A firm gets no grade if blanks carry over half of the model's weight."
    if fit.validation:
        tested = (
            f"The firms were dealt into {len(fit.validation.folds.holdouts)} groups, called folds. For "
            "each, the steps above were repeated without it, with a quicker search, and that model graded "
            "it. Figures on unseen firms come from those grades. Standard models were tested in the same "
            "way, as challengers."
        )
    else:
        tested = "The model was not tested on unseen firms, so its figures flatter it."
    yield "6. Testing", tested
    yield (
        "Limits",
        "The model knows only this table: its kinds of firm, its years and its definition of good. It "
        "shows what goes with credit quality, and not what causes it. The report claims no regulatory "
        "compliance.",
    )
