"""Each row's rating or outcome, and which of them are good."""

from dataclasses import dataclass

from ratingopt.arrays import Floats, Indices, Mask
from ratingopt.dataset.column import Column
from ratingopt.dataset.ratings import UNRATED


@dataclass(frozen=True, eq=False)
class Target:
    """The column that a model is fitted to, with each row's grade and the cut-off between good and bad."""

    column: Column
    levels: Indices  # each row's index in `grades`; UNRATED where it has none
    grades: tuple[str, ...]  # the whole scale, best first; or the good value and the bad one
    worst_good: int
    is_ratings: bool  # and not two-valued
    weights: Floats | None = None  # of each row
    moved: bool = False  # the cut-off was put amid the grades, because the one given parts no firms

    @property
    def meaning(self) -> str:
        """What "good" means, in words such as "Rating is BBB- or better"."""
        return f"{self.column.name} is {self.grades[self.worst_good]}{' or better' * self.is_ratings}"

    @property
    def rated(self) -> Mask:
        """Whether each row has a rating or outcome. A row of weight zero counts as unrated."""
        return (self.levels != UNRATED) & (self.weights is None or self.weights > 0)

    @property
    def rated_weights(self) -> Floats | None:
        """The weights of the rated rows, or None if rows count equally."""
        return None if self.weights is None else self.weights[self.rated]

    @property
    def good(self) -> Mask:
        """Whether each row is rated, and no worse than the cut-off."""
        return self.rated & (self.levels <= self.worst_good)
