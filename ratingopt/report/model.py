"""The Model sheet: every constant that it takes to work out a score by hand."""

from dataclasses import astuple

from xlsxwriter import Workbook

from ratingopt.fitting import Fit
from ratingopt.report.page import Page

SCALING_HEADINGS = ("Blank becomes", "Low", "High", "Centre", "Spread", "Power", "Mean", "Deviation")
SCALING_STEPS = (
    "1. Fill a blank, clip to Low and High where they are given, then u = (value - Centre) / Spread.",
    "2. y = ((1 + u)^Power - 1) / Power if u >= 0, else y = -((1 - u)^(2 - Power) - 1) / (2 - Power).",
    "3. x = (y - Mean) / Deviation.",
)


def write_model(book: Workbook, fit: Fit) -> None:
    model = fit.model
    names = model.variables
    first_width = min(44, max(14, 6 + max(map(len, names))))
    page = Page(book, "Model", [first_width] + [17] * max(len(SCALING_HEADINGS), len(names)))
    page.sheet.hide_gridlines(2)
    page.sheet.set_landscape()

    def table(headings: tuple[str, ...], rows: list[list[object]], styles: list[str]) -> None:
        page.write(["Variable", *headings], ["heading"] + ["number heading"] * len(headings))
        for place, (name, row) in enumerate(zip(names, rows, strict=True), start=1):
            page.write([f"x{place}  {name}", *row], ["text", *styles])

    page.write(["Model"], "title")
    formula = "b'x + x'Bx" if model.shape.curved else "b'x"
    page.write([f"score = {formula}, where x holds the scaled variables. Classifier: {model.shape}."], "text")

    page.section("Linear coefficients b")
    coefficients = fit.result.coefficients
    shares = coefficients.sizes / coefficients.norm
    table(
        ("b", "Share of norm"), [list(pair) for pair in zip(model.b, shares, strict=True)], ["score", "share"]
    )

    if model.shape.curved:
        page.section("Quadratic coefficients B")
        headings = tuple(f"x{place + 1}" for place in range(len(names)))
        table(headings, model.B.tolist(), ["score"] * len(names))

    page.section("Scaling")
    for step in SCALING_STEPS:
        page.write([step], "text")
    table(
        SCALING_HEADINGS, [list(astuple(each)) for each in model.scalings], ["score"] * len(SCALING_HEADINGS)
    )
