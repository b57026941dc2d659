"""The one way from raw columns to the solvers' problem, and from their coefficients back to a model.

The final fit and every fold go through it, so whatever is learnt here is learnt on training rows only.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ratingopt.arrays import Floats
from ratingopt.model.classifier import Coefficients, Shape
from ratingopt.model.drift import Histogram
from ratingopt.model.grading import fit_scale
from ratingopt.model.rating_model import RatingModel
from ratingopt.model.scaling import Scaling, fit_scalings, scale
from ratingopt.model.score import Score
from ratingopt.optimize.problem import Problem
from ratingopt.settings import Settings
from ratingopt.validation.candidates import Candidate
from ratingopt.validation.sample import Sample


@dataclass(frozen=True, eq=False)
class Training:
    sample: Sample
    scalings: list[Scaling]
    problem: Problem  # its shape and q are yet to be set

    @classmethod
    def of(cls, sample: Sample, settings: Settings, most: int | None = None) -> "Training":
        """The problem holds at most `most` rows of each class, scaled as all the rows are."""
        scalings = fit_scalings(sample.ratios.to_numpy(float), settings.scaling)
        kept = sample.thinned(most, settings.seed) if most else sample
        x = scale(kept.ratios.to_numpy(float), scalings)
        return cls(sample, scalings, Problem.build(x, kept.good, Shape.LINEAR, 0.0))

    def posed(self, candidate: Candidate) -> Problem:
        return replace(self.problem, shape=candidate.shape, q=candidate.q)

    def scaled(self, ratios: pd.DataFrame) -> Floats:
        """Any rows as the problem's variables, for scoring by many sets of coefficients."""
        return scale(ratios.to_numpy(float), self.scalings)

    def model(self, coefficients: Coefficients, candidate: Candidate) -> RatingModel:
        sample, used = self.sample, coefficients.trimmed()
        names = tuple(sample.ratios.columns[used.variables])
        score = Score(names, tuple(self.scalings[place] for place in used.variables), used.b, used.B)
        scores = score.scores(sample.ratios)
        terms = int((np.abs(np.append(used.b, np.triu(used.B))) > 1e-6 * used.norm).sum())
        return RatingModel(
            **vars(score),
            shape=candidate.shape,
            q=candidate.q,
            layout=sample.layout,
            scale=fit_scale(scores, sample.levels, sample.layout, terms),
            score_histogram=Histogram.of(scores),
            histograms=tuple(map(Histogram.of, score.values(sample.ratios).T)),
        )
