"""A bank's master scale: its grades, best first, each with a default probability."""

from typing import NamedTuple


class MasterGrade(NamedTuple):
    """One line of a master scale."""

    name: str
    probability: float
    upper: float | None = None  # the highest default probability in the grade, if the scale states one

    def __str__(self) -> str:
        return f"{self.name} {percent(self.probability)}" + (
            "" if self.upper is None else f" up to {percent(self.upper)}"
        )


MasterScale = tuple[MasterGrade, ...]


def percent(probability: float) -> str:
    """Return `probability` as a percentage of at most four digits, for a message."""
    return f"{100 * probability:.4g}%"
