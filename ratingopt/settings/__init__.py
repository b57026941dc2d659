"""Everything that a user can set, described once and checked once.

The options, --help, the template's sheets and the reading of those sheets all follow from the fields here.
"""

import math
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from ratingopt.errors import InputError, option
from ratingopt.settings.description import (
    Description,
    fraction,
    grade_list,
    number_or_auto,
    plain_number,
    whole_number,
)
from ratingopt.settings.master_scale import MasterGrade, percent

SCALE = "probabilities and grades"
TABLE, KNOWLEDGE, MODEL, FIT = (
    "the table (found unless given)",
    "what you know",
    "the model (auto: chosen by cross-validation)",
    "the fit",
)


def _setting(default: object, group: str, note: str, metavar: str | None = None, **details: Any) -> Any:
    return field(default=default, metadata={"description": Description(group, note, metavar, **details)})


def _choice(group: str, note: str, *choices: str) -> Any:
    return _setting(choices[0], group, note, choices=choices)


def _column(note: str, role: str, repeats: bool = False) -> Any:
    return _setting(() if repeats else None, TABLE, note, "COL", mark=("Role", role), repeats=repeats)


def _direction(word: str, never: str) -> Any:
    note = f"a column in which a higher value must never {never} the score"
    return _setting((), KNOWLEDGE, note, "COL", mark=("Direction", word), repeats=True)


@dataclass(frozen=True)
class Settings:
    """Everything that a user can set for a fit. A value that is not allowed raises InputError.

    Each parameter is the command-line option of the same name. A sheet, an encoding, a target, a firm or a
    date that is None is found from the table.

    Parameters
    ----------
    sheet, encoding : The sheet that holds the table, and the encoding of a text file.
    decimal : The decimal mark of numbers written as text: "auto", "point" or "comma".
    date_order : How dates are read: "auto", "day-first", "month-first" or "year-first".
    target : The column of ratings, or one with two values.
    grades, cutoff : Your own scale, best first, and the lowest rating that is good.
    good : The good value of a two-valued target.
    id, date, weight : The columns of each row's firm, its date and how much it counts.
    exclude, require : Columns that must not be variables, and columns that the score must use.
    category : Candidates whose values are labels, even if they are numbers.
    benchmark, segment : Columns to compare the model with, and columns to break the results down by.
    increasing, decreasing : Columns in which a higher value must never lower, or never raise, the score.
    negative_worst : Ratios whose negative values are their worst.
    fixed : Inputs that a firm cannot move, so that no advice asks for it.
    one_of : Groups of columns. The score may use at most one column of each group.
    blank : Codes that mean a blank, each as CODE or COL=CODE.
    derive, item : Computed candidates, each as NAME=FORMULA, and statement items, each as ITEM=COL.
    history : The years over which each ratio's average and volatility are added. With 0, none is.
    max_variables : The most variables that the score may use.
    q : Zero or a negative number, or None for "auto". Further from zero is more cautious.
    classifier : The form of the score: "auto", "linear", "quadratic" or "ellipsoidal".
    inside : The class inside the ellipsoid: "auto", "good" or "bad".
    shapes : The shapes that effects may take: "auto", "monotone", "turning" or "free".
    missing : With "cautious", a blank never helps a firm. With "free", it may have either effect.
    pairs : "cutoff" ranks good over bad, and "grades" ranks each grade over all worse ones. "auto" is
        "grades" unless a cut-off is given.
    scaling : How ratios are scaled: "robust", "ranks", "asinh", "yeo-johnson" or "none".
    central_tendency : The long-run default rate, or None for the table's.
    pd_floor : The least default probability.
    master_scale : The grades of a master scale, best first, each with its default probability.
    method : The optimiser: "ha" or "local", which are heuristics, or "exact" or "cpa", which seek a proof.
    polish : Whether a swap search follows HA's three steps.
    solver : The solver for the cvxpy steps: "free" or "mosek".
    gap : The relative gap within which a model is called optimal.
    time_limit : The seconds allowed to "exact" and "cpa".
    folds, seed : The number of validation folds, where 0 skips the validation, and their random seed.
    jobs : The number of cores to use, or -1 for all.
    """

    sheet: str | None = _setting(None, TABLE, "the sheet that holds the table", "NAME")
    encoding: str | None = _setting(None, TABLE, "of a text file, such as cp1252", "NAME")
    decimal: str = _choice(TABLE, "the decimal mark of numbers written as text", "auto", "point", "comma")
    date_order: str = _choice(
        TABLE, "how to read a date such as 01/02/2024", "auto", "day-first", "month-first", "year-first"
    )
    target: str | None = _column("the column of ratings, or one with two values", "target")
    grades: tuple[str, ...] = _setting(
        (), TABLE, "your own scale, best first, as in 1..10 or Strong,Fair,Weak", "LIST", parse=grade_list
    )
    cutoff: str | None = _setting(None, TABLE, "the lowest rating that is good", "GRADE", unset="BBB-")
    good: str | None = _setting(None, TABLE, "the good value of a two-valued target", "VALUE")
    id: str | None = _column("the column that names the firm", "firm")
    date: str | None = _column("the column of dates", "date")
    exclude: tuple[str, ...] = _column("a column that must not be a variable", "excluded", repeats=True)
    require: tuple[str, ...] = _column(
        "a column that the score must use, even if it looks like a code", "required", repeats=True
    )
    category: tuple[str, ...] = _column(
        "a candidate whose values are labels, even if they are numbers", "category", repeats=True
    )
    weight: str | None = _column("the column that says how much each row counts", "weight")
    benchmark: tuple[str, ...] = _column(
        "a score or a rating to compare the model with, and never a variable", "benchmark", repeats=True
    )
    segment: tuple[str, ...] = _setting(
        (), TABLE, "a column to break the results down by", "COL", mark=("Segment", "yes"), repeats=True
    )

    increasing: tuple[str, ...] = _direction("increasing", "lower")
    decreasing: tuple[str, ...] = _direction("decreasing", "raise")
    negative_worst: tuple[str, ...] = _setting(
        (),
        KNOWLEDGE,
        "a ratio whose negative values are its worst, as debt over negative equity is",
        "COL",
        mark=("Negatives", "worst"),
        repeats=True,
    )
    fixed: tuple[str, ...] = _setting(
        (),
        KNOWLEDGE,
        "an input that a firm cannot move, so that no advice asks for it",
        "COL",
        mark=("What-if", "fixed"),
        repeats=True,
    )
    one_of: tuple[tuple[str, ...], ...] = _setting(
        (), KNOWLEDGE, "near-substitutes, of which the score may use one", "COL", repeats=True, several=True
    )
    blank: tuple[str, ...] = _setting(
        (), KNOWLEDGE, "codes that mean a blank, as in -9; -8", "[COL=]CODE", repeats=True
    )
    derive: tuple[str, ...] = _setting(
        (),
        KNOWLEDGE,
        "a candidate computed from columns, as in Gearing=[Total debt]/[Equity]",
        "NAME=FORMULA",
        repeats=True,
    )
    item: tuple[str, ...] = _setting(
        (),
        KNOWLEDGE,
        "the column of a statement item, from which standard ratios are made, as in total assets=Tot Assets",
        "ITEM=COL",
        repeats=True,
    )
    history: int = _setting(
        0,
        KNOWLEDGE,
        "add each ratio's average and volatility over this many years of the firm's own rows",
        "YEARS",
        parse=whole_number,
        unset="off",
    )

    max_variables: int = _setting(
        10, MODEL, "the most variables that the score may use", "N", parse=whole_number, short="-S"
    )
    q: float | None = _setting(
        None,
        MODEL,
        "zero or negative; further from zero is more cautious",
        "X",
        parse=number_or_auto,
        unset="auto",
    )
    classifier: str = _choice(MODEL, "the form of the score", "auto", "linear", "quadratic", "ellipsoidal")
    inside: str = _choice(MODEL, "the class inside the ellipsoid", "auto", "good", "bad")
    shapes: str = _choice(
        MODEL,
        "effects keep one direction (monotone), turn where a variable's own data does, or are free",
        *("auto", "monotone", "turning", "free"),
    )
    missing: str = _choice(
        MODEL, "a blank never helps a firm (cautious), or may have either effect (free)", "cautious", "free"
    )
    pairs: str = _choice(
        MODEL,
        "rank good over bad (cutoff), or each grade over all worse ones (grades, unless a cut-off is given)",
        *("auto", "cutoff", "grades"),
    )
    scaling: str = _choice(MODEL, "how ratios are scaled", "robust", "ranks", "asinh", "yeo-johnson", "none")

    central_tendency: float | None = _setting(
        None, SCALE, "the long-run default rate, as in 2% or 0.02", "P", parse=fraction, unset="the table's"
    )
    pd_floor: float = _setting(0.0003, SCALE, "the least default probability", "P", parse=fraction)
    # The option names a file, which is read before the settings are made.
    master_scale: tuple[MasterGrade, ...] = _setting(
        (), SCALE, "a table with Grade, best first, PD, and optionally Upper PD", "FILE", parse=Path
    )

    method: str = _choice(
        FIT,
        "quick (ha), quicker without cvxpy (local), proved the best (exact), or the paper's baseline (cpa)",
        "ha",
        "local",
        "exact",
        "cpa",
    )
    polish: bool = _setting(
        True,
        FIT,
        "the swap search after HA's three steps",
        choices=("yes", "no"),
        parse="yes".__eq__,
        unset="yes",
    )
    solver: str = _choice(FIT, "the solver for the cvxpy steps", "free", "mosek")
    gap: float = _setting(
        0.001, FIT, "the relative gap within which a model is called optimal", "X", parse=plain_number
    )
    time_limit: float = _setting(600, FIT, "seconds allowed to exact and cpa", "SECONDS", parse=plain_number)
    folds: int = _setting(5, FIT, "validation folds; 0 skips the validation", "N", parse=whole_number)
    seed: int = _setting(
        0,
        FIT,
        "the random seed for validation folds; the model does not depend on it",
        "N",
        parse=whole_number,
    )
    jobs: int = _setting(-1, FIT, "cores to use", "N", parse=whole_number, unset="all cores")

    def __post_init__(self) -> None:
        for name, description in DESCRIPTIONS.items():
            value, choices = getattr(self, name), description.choices
            _require(
                not choices or description.parse is not str or value in choices,
                f"{option(name)} must be one of {', '.join(choices)}, not '{value}'.",
            )
        _require(
            self.max_variables >= 1,
            f"{option('max_variables')} must be at least 1, not {self.max_variables}.",
        )
        _require(
            self.q is None or -math.inf < self.q <= 0,
            f"{option('q')} must be zero or negative, such as -0.1, not {self.q}.",
        )
        _require(
            self.inside == "auto" or self.classifier in ("auto", "ellipsoidal"),
            f"{option('inside')} applies to the ellipsoidal classifier, not to the {self.classifier} one.",
        )
        _require(
            self.good is None or (self.cutoff is None and not self.grades),
            f"{option('cutoff')} and {option('grades')} are for ratings, "
            f"and {option('good')} is for a two-valued target. Give one kind.",
        )
        _require(
            len(self.grades) != 1, f"{option('grades')} needs at least two grades, with commas between them."
        )
        _require(0 <= self.history <= 50, f"{option('history')} must be 0 to 50 years, not {self.history}.")
        self._check_probabilities()
        _require(0 <= self.gap < 1, f"{option('gap')} must be at least 0 and below 1, not {self.gap}.")
        _require(
            self.time_limit > 0, f"{option('time_limit')} must be above 0 seconds, not {self.time_limit}."
        )
        _require(
            self.folds == 0 or self.folds >= 2,
            f"{option('folds')} must be 0, or at least 2, not {self.folds}.",
        )
        _require(
            0 <= self.seed < 2**32, f"{option('seed')} must be between 0 and {2**32 - 1}, not {self.seed}."
        )
        _require(self.jobs >= 1 or self.jobs == -1, f"{option('jobs')} must be at least 1, not {self.jobs}.")

    def _check_probabilities(self) -> None:
        rate, floor = self.central_tendency, self.pd_floor
        _require(
            0 <= floor < 0.5,
            f"{option('pd_floor')} must be at least 0 and below 0.5, as in 0.0003 or 0.03%, not {floor:g}.",
        )
        if rate is not None:
            _require(
                0 < rate < 1,
                f"{option('central_tendency')} must be between 0 and 1, as in 0.02 or 2%, not {rate:g}.",
            )
            _require(
                rate > floor,
                f"{option('central_tendency')} is {percent(rate)}, which is not above the floor of "
                f"{percent(floor)}. Raise it, or lower {option('pd_floor')}.",
            )

    @property
    def all_grades(self) -> bool:
        """Whether ratings are fitted on all pairs of grades, and not on good against bad."""
        return self.pairs == "grades" or (self.pairs == "auto" and self.cutoff is None)

    @property
    def free_shapes(self) -> bool:
        """Whether this is the paper's problem, in which only a stated direction binds an effect."""
        curved = self.classifier in ("quadratic", "ellipsoidal") or self.inside != "auto"
        return self.shapes == "free" or (self.shapes == "auto" and (curved or self.scaling != "robust"))


DESCRIPTIONS: dict[str, Description] = {each.name: each.metadata["description"] for each in fields(Settings)}


def shown_default(name: str) -> str | None:
    """Return the default of the setting `name` as a user is shown it, or None if it has none."""
    default = getattr(Settings, name)
    return DESCRIPTIONS[name].unset or (None if default in (None, ()) else str(default))


def _require(holds: bool, message: str) -> None:
    if not holds:
        raise InputError(message)
