"""The cells of a sweep."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

from ratingopt.errors import InputError
from ratingopt.model.classifier import Shape
from ratingopt.settings import Settings
from ratingopt.sweep.sets import VariableSet
from ratingopt.training.candidates import Q_GRID, allowed

SIZES = (5, 10, 15)
QUICKEST_FIRST = ("local", "ha", "exact", "cpa")
MOST_CELLS = 5_000
SET_Q = -0.05  # that of the default model


class Cell(NamedTuple):
    """One fit of a sweep: a classifier, q, S and method, and perhaps a named set of variables."""

    shape: Shape
    q: float
    size: int
    method: str
    variable_set: VariableSet | None = None  # None leaves the variables to the search

    def settings(self, shared: Settings) -> Settings:
        """Return `shared` with this cell's values and one core, so that times can be compared."""
        return replace(
            shared,
            classifier=self.shape.classifier,
            inside=self.shape.inside or "auto",
            q=self.q,
            max_variables=self.size,
            method=self.method,
            require=self.variable_set.columns if self.variable_set else shared.require,
            jobs=1,
        )

    def options(self, shared: Settings) -> str:
        """Return the options with which `solve` fits this cell, in a sweep with the `shared` settings."""
        shape = self.shape.classifier + (f" --inside {self.shape.inside}" if self.shape.inside else "")
        shape += " --shapes monotone" * (self.shape.curved and shared.shapes == "monotone")
        required = (
            "".join(f' --require "{name}"' for name in self.variable_set.columns) if self.variable_set else ""
        )
        return f"--classifier {shape} --q={self.q} -S {self.size} --method {self.method}{required}"

    def __str__(self) -> str:
        variables = f"set {self.variable_set.name}" if self.variable_set else f"S = {self.size}"
        return f"{self.shape}, q = {self.q:g}, {variables}, {self.method}"


def default_model_lists(lists: Mapping[str, Sequence[Any]], shared: Settings) -> dict[str, Sequence[Any]]:
    """Return `lists` with one classifier, q and S, based on `shared`, wherever it gives none.

    This is how named sets are compared.
    """
    first = allowed(shared)[0]
    oriented = "inside" in lists or shared.inside != "auto"
    plain: dict[str, Sequence[Any]] = {
        "classifier": [shared.classifier if oriented else first.shape.classifier],
        "q": [SET_Q if shared.q is None else shared.q],
        "max_variables": [shared.max_variables],
    }
    return plain | dict(lists)


def with_sets(cells: list[Cell], sets: Sequence[VariableSet]) -> list[Cell]:
    """Return each of `sets` under every classifier, q and method of `cells`, and then `cells` too."""
    named = (cell._replace(size=len(each.columns), variable_set=each) for each in sets for cell in cells)
    cells = list(dict.fromkeys([*named, *cells]))
    _check_count(len(cells))
    return cells


def _check_count(count: int) -> None:
    if count > MOST_CELLS:
        raise InputError(f"The grid has {count:,} cells, and a sweep takes at most {MOST_CELLS:,}.")


def grid(lists: Mapping[str, Sequence[Any]], shared: Settings) -> list[Cell]:
    """Return a cell for every combination of the values in `lists`, in the order of the report.

    `shared` gives the settings that are not listed. `auto` stands for all that it would choose among.
    """

    def values(name: str) -> set[Any]:
        return set(lists.get(name) or [getattr(shared, name)])

    shapes = _shapes(values("classifier"), values("inside"), oriented="inside" in lists)
    qs = {each + 0.0 for q in values("q") for each in (Q_GRID if q is None else [q])}  # -0 is 0
    sizes = values("max_variables")
    if "max_variables" not in lists and shared.max_variables == Settings.max_variables:
        sizes = set(SIZES)
    methods = sorted(values("method"), key=QUICKEST_FIRST.index)
    _check_count(len(shapes) * len(qs) * len(sizes) * len(methods))
    cells = [Cell(*each) for each in product(shapes, sorted(qs), sorted(sizes), methods)]
    for cell in cells:
        cell.settings(shared)  # a wrong value stops the sweep before it starts
    return cells


def _shapes(classifiers: set[str], insides: set[str], oriented: bool) -> list[Shape]:
    """The orientation concerns the ellipsoid only. With none in the grid, it is refused as `solve` does."""
    ellipsoids = classifiers & {"auto", "ellipsoidal"}
    wanted = {
        candidate.shape
        for name in classifiers
        for inside in (insides if name in ellipsoids or (oriented and not ellipsoids) else ["auto"])
        for candidate in allowed(Settings(classifier=name, inside=inside, shapes="free"))
    }
    return [shape for shape in Shape if shape in wanted]
