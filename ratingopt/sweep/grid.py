"""The cells of a sweep."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

from ratingopt.errors import InputError
from ratingopt.model.classifier import Shape
from ratingopt.settings import Settings
from ratingopt.training.candidates import Q_GRID, allowed

SIZES = (5, 10, 15)
QUICKEST_FIRST = ("local", "ha", "exact", "cpa")
MOST_CELLS = 5_000


class Cell(NamedTuple):
    shape: Shape
    q: float
    size: int
    method: str

    def settings(self, shared: Settings) -> Settings:
        """Each cell has one core, so that times can be compared."""
        return replace(
            shared,
            classifier=self.shape.classifier,
            inside=self.shape.inside or "auto",
            q=self.q,
            max_variables=self.size,
            method=self.method,
            jobs=1,
        )

    @property
    def options(self) -> str:
        """As `solve` takes them."""
        shape = self.shape.classifier + (f" --inside {self.shape.inside}" if self.shape.inside else "")
        return f"--classifier {shape} --q={self.q} -S {self.size} --method {self.method}"

    def __str__(self) -> str:
        return f"{self.shape}, q = {self.q:g}, S = {self.size}, {self.method}"


def grid(lists: Mapping[str, Sequence[Any]], shared: Settings) -> list[Cell]:
    """Every combination, in the order of the report. `auto` stands for all that it would choose among."""

    def values(name: str) -> set[Any]:
        return set(lists.get(name) or [getattr(shared, name)])

    shapes = _shapes(values("classifier"), values("inside"), oriented="inside" in lists)
    qs = {each + 0.0 for q in values("q") for each in (Q_GRID if q is None else [q])}  # -0 is 0
    sizes = values("max_variables")
    if "max_variables" not in lists and shared.max_variables == Settings.max_variables:
        sizes = set(SIZES)
    methods = sorted(values("method"), key=QUICKEST_FIRST.index)
    if (count := len(shapes) * len(qs) * len(sizes) * len(methods)) > MOST_CELLS:
        raise InputError(f"The grid has {count:,} cells, and a sweep takes at most {MOST_CELLS:,}.")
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
