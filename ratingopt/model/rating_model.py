"""A fitted model: everything that it takes to rate a firm from its raw ratios."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ratingopt.arrays import Indices
from ratingopt.model.classifier import Shape
from ratingopt.model.drift import Drift, Histogram
from ratingopt.model.grades import Scale, letters
from ratingopt.model.score import Score
from ratingopt.tables.dataset import Layout
from ratingopt.tables.named import Knowledge


@dataclass(frozen=True, eq=False)
class RatingModel(Score):
    shape: Shape
    q: float
    pairs: str  # that it was fitted to: "cutoff" or "grades"
    knowledge: Knowledge
    layout: Layout  # of the table that it was fitted to
    scale: Scale
    score_histogram: Histogram  # on the fitted rows
    histograms: tuple[Histogram, ...]  # of each variable

    @property
    def good_means(self) -> str:
        layout = self.layout
        return f"{layout.target} is {layout.grades[layout.worst_good]}{' or better' * layout.is_ratings}"

    def grades(self, ratios: pd.DataFrame) -> list[str]:
        return [self.scale.names[place] for place in self.scale.places(self.scores(ratios))]

    def drift(self, ratios: pd.DataFrame) -> list[Drift]:
        """Of the score, then of each variable."""
        columns = (self.scores(ratios), *self.values(ratios).T)
        histograms = (self.score_histogram, *self.histograms)
        return [histogram.drift(column) for histogram, column in zip(histograms, columns, strict=True)]

    def coarse(self, levels: Indices) -> Indices:
        """Ratings at the fineness of the model's scale: without + and -, if it has none."""
        plain = letters(self.layout.grades) if self.scale.letters_only else None
        return levels if plain is None else plain[levels]

    def notch_gaps(self, given: Indices, fitted: Indices) -> Indices:
        """By how many notches each fitted rating is the better one."""
        notches = np.unique(self.coarse(np.arange(len(self.layout.grades))), return_inverse=True)[1]
        return notches[given] - notches[fitted]
