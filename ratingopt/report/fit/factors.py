"""The Factors and Bins sheets: each candidate alone, and the chosen ones beside each other."""

from collections import Counter
from collections.abc import Sequence
from itertools import accumulate

import numpy as np
from xlsxwriter import Workbook

from ratingopt.arrays import Floats
from ratingopt.report import parts
from ratingopt.report.fit import analysis, variables
from ratingopt.tables.values.dates import day_text
from ratingopt.training.pipeline import ValidatedFit
from ratingopt.validation.factors import Factor, correlations, variance_inflation
from ratingopt.workbook.page import Block, Field, Page, write_listing
from ratingopt.workbook.styles import text_width

BINS_SHEET, RATE_COLUMN = "Bins", 8
MOST_PRINTED = 26  # candidates
OTHERS = "The other candidates"
REPEATS = 0.7  # the correlation from which one variable is said to repeat another
ALONE_NOTE = (
    "Each candidate alone, on the fitted rows: the model's variables first, then the others by information "
    "value (IV). AUC takes higher as better, so under 0.5 means that lower is. An IV under 0.02 is commonly "
    "called useless, and one over 0.3 strong. The small chart runs from low values to high, then any "
    "negatives, zeros and blanks. A name links to its bins."
)
TIME_NOTE = " PSI compares the first period with the last; from 0.1 is a shift."
TOGETHER_NOTE = (
    "Rank correlations, with a blank ranked in the middle and levels of text ranked by their outcome. A "
    "variance inflation over 5 says that the others largely repeat a variable, so its own effect is less "
    "sure."
)


def factor_widths(fit: ValidatedFit) -> list[float]:
    """Return the column widths of the Factors sheet of `fit`: names, figures, then small charts."""
    return [min(48, max(24, 5 + max(map(text_width, fit.sample.specs)))), *[7.6] * 16, 17]


def ordered(fit: ValidatedFit) -> list[Factor]:
    """Return the model's variables by share, then the other candidates of `fit` by information value."""
    factors, chosen = analysis.factors(fit), variables.by_share(fit)
    others = (each for name, each in factors.items() if name not in chosen)
    return [*map(factors.__getitem__, chosen), *sorted(others, key=lambda each: -each.information_value)]


def write_factors(page: Page, fit: ValidatedFit) -> None:
    """Write on `page` each candidate of `fit` alone, and the chosen ones beside each other."""
    factors, count = ordered(fit), len(fit.model.variables)
    related = correlations(factors[:count], factors)
    reasons = _reasons(fit, factors, related)
    # The Bins sheet lists the same factors in the same order, under one row of headings.
    tops = list(accumulate((len(each.bins) for each in factors), initial=1))
    page.sheet.set_landscape()
    page.title("Factors")
    page.paragraph(ALONE_NOTE + TIME_NOTE * bool(analysis.periods(fit)))
    printed = max(MOST_PRINTED, count)
    _write_alone(page, fit, factors[:printed], reasons[:printed], tops)
    _write_together(page, factors, related)
    if len(factors) > printed:
        page.section(OTHERS)
        _write_alone(page, fit, factors[printed:], reasons[printed:], tops[printed:])


def write_bins(book: Workbook, fit: ValidatedFit) -> Page:
    """Add the binning table of every candidate of `fit` to `book`, and return its page."""
    factors = ordered(fit)

    def joined(heading: str, attribute: str, style: str) -> Field:
        return Field(heading, np.concatenate([getattr(each.table, attribute) for each in factors]), style)

    def ends(heading: str, attribute: str) -> Field:
        values = [
            np.append(getattr(each.bins, attribute), [np.nan] * len(each.bins.names)) for each in factors
        ]
        return Field(heading, np.concatenate(values), "number")

    labels = [[*range(1, len(each.bins.medians) + 1), *each.bins.names] for each in factors]
    rows, bad = joined("Rows", "rows", "whole"), joined("Bad", "bad", "whole")
    fields = [
        Field("Variable", [each.name for each in factors for _ in range(len(each.bins))]),
        Field("Bin", [label for own in labels for label in own]),
        ends("From", "lows"),
        ends("To", "highs"),
        rows,
        joined("Share", "shares", "rate"),
        Field("Good", np.array(rows.cells) - np.array(bad.cells), "whole"),
        bad,
        joined(parts.rate_heading(not fit.model.schema.is_ratings), "bad_rates", "rate"),
        joined("Weight of evidence", "evidence", "change"),
        joined("Information value", "information", "score"),
        joined("Jensen-Shannon", "jensen_shannon", "score"),
    ]
    return write_listing(book, BINS_SHEET, fields, frozen=2)


def _write_alone(
    page: Page, fit: ValidatedFit, factors: Sequence[Factor], reasons: Sequence[str], tops: Sequence[int]
) -> None:
    fields = [
        Field("Variable", [each.name for each in factors], "prose"),
        Field("Filled", [1 - each.blank_share for each in factors], "share cell"),
        Field("AUC", [each.auc for each in factors], "measure cell"),
        Field("IV", [each.information_value for each in factors], "measure cell"),
        Field("KS", [each.ks for each in factors], "measure cell"),
        Field("Better is", [_direction(fit, each) for each in factors], span=2),
        *_stability_fields(fit, factors),
    ]
    room = len(page.widths) - 1 - sum(field.span for field in fields)
    outcome = Field(f"{parts.rate_heading(not fit.model.schema.is_ratings)} by bin", [None] * len(factors))
    top = page.table([*fields, Field("In or out, and why", reasons, "prose", room), outcome]).top
    for row, (factor, first) in enumerate(zip(factors, tops, strict=False), top):
        page.link(row, 0, factor.name, BINS_SHEET, first)
        rates = Block(BINS_SHEET, first, len(factor.bins)).column(RATE_COLUMN)
        bars = {"range": rates, "type": "column", "min": 0, "series_color": "#F0A860"}
        page.sheet.add_sparkline(row, len(page.widths) - 1, bars)
        page.set_height(row, 17)


def _stability_fields(fit: ValidatedFit, factors: Sequence[Factor]) -> list[Field]:
    periods, dates = analysis.periods(fit), fit.dataset.rows.dates
    if not periods or dates is None:
        return []
    starts = [day_text(dates[fit.dataset.target.rated][rows].min()) for rows in periods]
    # The shortest form that tells them apart: years, then months, then days.
    forms = ([start[:length] if start[0].isdigit() else start for start in starts] for length in (4, 7, 10))
    labels = next(form for form in forms if len(set(form)) == len(starts))
    aucs = np.array([each.period_aucs for each in factors]).T
    return [
        *(Field(f"AUC from {label}", own, "measure cell") for label, own in zip(labels, aucs, strict=True)),
        Field("PSI", [each.psi for each in factors], "measure cell"),
    ]


def _direction(fit: ValidatedFit, factor: Factor) -> str:
    if factor.is_text:
        return "By level"
    evidence = fit.final.evidence.get(factor.name)
    side = "Higher" if (evidence.direction > 0 if evidence else factor.auc >= 0.5) else "Lower"
    if fit.model.constraints.direction(factor.name):
        return f"{side}, as stated"
    if evidence and evidence.negative_worst:
        return f"{side}, if positive"
    if evidence and evidence.zero_apart:
        return f"{side}, if not 0"
    return side + ", but turns" * bool(evidence and evidence.turn is not None)


def _reasons(fit: ValidatedFit, factors: Sequence[Factor], related: Floats) -> list[str]:
    """Why each is in or out. The search weighs whole sets, so these only describe its choice."""
    chosen, constraints = variables.by_share(fit), fit.model.constraints
    folds = fit.validation.folds.holdouts if fit.validation else []
    picks = Counter(name for fold in folds for name in fold.model.variables)
    grouped = {
        member: name for group in constraints.one_of for name in group if name in chosen for member in group
    }

    def reason(factor: Factor, sizes: Floats) -> str:
        name, nearest = factor.name, int(sizes.argmax())
        picked = f"chosen in {picks[name]} of {len(folds)} folds"
        if name in chosen:
            why = "; required" if name in constraints.required else f"; {picked}" * bool(folds)
            return f"In: {chosen[name]:.0%} of the score{why}"
        if name in grouped:
            return f"Out: {grouped[name]} stands for its group"
        if sizes[nearest] >= REPEATS:
            return f"Out: repeats {factors[nearest].name}"
        if picks[name]:
            return f"Out: a near miss, {picked}"
        if factor.is_weak:
            return "Out: weak alone"
        full = len(chosen) >= fit.settings.max_variables
        return (
            f"Out: adds less than the {len(chosen)} allowed" if full else "Out: adds little to those chosen"
        )

    return list(map(reason, factors, np.abs(related.T)))


def _write_together(page: Page, factors: Sequence[Factor], related: Floats) -> None:
    count = len(related)
    names = [f"{number}  {each.name}" for number, each in enumerate(factors[:count], start=1)]
    page.section("Correlations of the chosen variables")
    page.paragraph(TOGETHER_NOTE)
    columns = [Field(str(index + 1), related[:, index], "correlation") for index in range(count)]
    top = page.table([Field("Correlation", names, "prose"), *columns]).top
    shading: dict[str, object] = {"type": "3_color_scale"}
    for end, value, colour in (("min", -1, "#F0A860"), ("mid", 0, "#FFFFFF"), ("max", 1, "#8FAADC")):
        shading |= {f"{end}_type": "num", f"{end}_value": value, f"{end}_color": colour}
    page.sheet.conditional_format(top, 1, page.row - 1, count, shading)

    page.section("Variance inflation and substitutes")
    fields = [
        Field("Chosen variable", names, "prose"),
        Field("Variance inflation", variance_inflation(related[:, :count]), "ratio", 3),
    ]
    if len(factors) > count:
        nearest = count + np.abs(related[:, count:]).argmax(axis=1)
        fields += [
            Field(
                "Nearest substitute outside the model", [factors[each].name for each in nearest], "prose", 6
            ),
            Field("Its correlation", related[np.arange(count), nearest], "correlation", 2),
            Field("Its AUC", [factors[each].auc for each in nearest], "measure cell", 2),
        ]
    page.table(fields)
