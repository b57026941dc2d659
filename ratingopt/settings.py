"""Everything that a user can set, checked once."""

import math
from dataclasses import dataclass

from ratingopt.errors import InputError

CHOICES = {
    "classifier": ("auto", "linear", "quadratic", "ellipsoidal"),
    "inside": ("auto", "good", "bad"),
    "scaling": ("robust", "yeo-johnson", "none"),
    "method": ("ha", "exact", "cpa"),
    "solver": ("free", "mosek"),
    "decimal": ("auto", "point", "comma"),
    "date_order": ("auto", "day-first", "month-first"),
}


@dataclass(frozen=True)
class Settings:
    """None stands for "find it" in the first group and for "auto" in `q`."""

    sheet: str | None = None
    encoding: str | None = None
    decimal: str = "auto"
    target: str | None = None
    cutoff: str | None = None
    good: str | None = None
    id: str | None = None
    date: str | None = None
    date_order: str = "auto"
    exclude: tuple[str, ...] = ()
    require: tuple[str, ...] = ()

    max_variables: int = 10
    q: float | None = None
    classifier: str = "auto"
    inside: str = "auto"
    scaling: str = "robust"

    method: str = "ha"
    polish: bool = True
    solver: str = "free"
    gap: float = 0.001
    time_limit: float = 600
    folds: int = 5
    seed: int = 0
    jobs: int = -1  # all cores

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            value = getattr(self, name)
            _require(value in choices, f"--{name} must be one of {', '.join(choices)}, not '{value}'.")
        _require(self.max_variables >= 1, f"-S must be at least 1, not {self.max_variables}.")
        _require(
            self.q is None or -math.inf < self.q <= 0,
            f"--q must be zero or negative, such as -0.1, not {self.q}.",
        )
        _require(
            self.inside == "auto" or self.classifier in ("auto", "ellipsoidal"),
            f"--inside applies to the ellipsoidal classifier, not to the {self.classifier} one.",
        )
        _require(
            self.good is None or self.cutoff is None,
            "--cutoff is for ratings and --good is for a two-valued target. Give only one.",
        )
        _require(0 <= self.gap < 1, f"--gap must be at least 0 and below 1, not {self.gap}.")
        _require(self.time_limit > 0, f"--time-limit must be above 0 seconds, not {self.time_limit}.")
        _require(self.folds == 0 or self.folds >= 2, f"--folds must be 0, or at least 2, not {self.folds}.")
        _require(0 <= self.seed < 2**32, f"--seed must be between 0 and {2**32 - 1}, not {self.seed}.")
        _require(self.jobs >= 1 or self.jobs == -1, f"--jobs must be at least 1, not {self.jobs}.")


def _require(holds: bool, message: str) -> None:
    if not holds:
        raise InputError(message)
