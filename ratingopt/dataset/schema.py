"""What a model remembers of the table that it was fitted to."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Schema:
    """What a saved model remembers of its table, so that a new one is read in the same way."""

    target: str
    grades: tuple[str, ...]
    worst_good: int
    is_ratings: bool
    firm: str | None
    date: str | None
    weight: str | None = None
