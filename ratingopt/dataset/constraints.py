"""What the analyst demands of a model."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Constraints:
    """What the analyst demands of the model, by the names of candidate variables."""

    required: tuple[str, ...] = ()
    increasing: tuple[str, ...] = ()
    decreasing: tuple[str, ...] = ()
    one_of: tuple[tuple[str, ...], ...] = ()
    negative_worst: tuple[str, ...] = ()
    fixed: tuple[str, ...] = ()  # that advice on a better grade must not move

    def direction(self, name: str) -> int:
        """Return 1 if the variable `name` is increasing, -1 if it is decreasing, and otherwise 0."""
        return (name in self.increasing) - (name in self.decreasing)
