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
from ratingopt.optimize.problem import Problem
from ratingopt.settings import Settings
from ratingopt.validation.candidates import Candidate, first_scaling
from ratingopt.validation.encoding import Encoding
from ratingopt.validation.sample import Sample


@dataclass(frozen=True, eq=False)
class Training:
    sample: Sample
    encoding: Encoding
    settings: Settings
    most: int | None
    problem: Problem  # its shape and q are yet to be set

    @classmethod
    def of(cls, sample: Sample, settings: Settings, most: int | None = None) -> "Training":
        """The problem holds at most `most` rows of each class, scaled as all the rows are."""
        settings = replace(settings, scaling=first_scaling(settings))
        encoding = Encoding.learn(sample, settings)
        kept = sample.thinned(most, settings.seed) if most else sample.merged()
        x, labels = encoding.table(kept.ratios), kept.levels if settings.pairs == "grades" else kept.good
        weights = kept.weights if np.ptp(kept.weights) else None
        problem = Problem.build(x, labels, Shape.LINEAR, 0.0, weights, encoding.rules(sample.knowledge))
        return cls(sample, encoding, settings, most, problem)

    def under(self, scaling: str) -> "Training":
        if scaling == self.settings.scaling:
            return self
        return Training.of(self.sample, replace(self.settings, scaling=scaling), self.most)

    def posed(self, candidate: Candidate) -> Problem:
        """The candidate's scaling must be this one's: see `under`."""
        return replace(self.problem, shape=candidate.shape, q=candidate.q)

    def scaled(self, ratios: pd.DataFrame) -> Floats:
        """Any rows as the problem's table, for scoring by many sets of coefficients."""
        return self.encoding.table(ratios)

    def model(self, coefficients: Coefficients, candidate: Candidate) -> RatingModel:
        sample = self.sample
        score = self.encoding.score(coefficients, sample.knowledge.required)
        scores = score.scores(sample.ratios)
        sizes = np.abs(np.concatenate([score.b, np.triu(score.B).ravel(), coefficients.effects]))
        terms = int((sizes > 1e-6 * coefficients.norm).sum())
        columns = zip(score.values(sample.ratios).T, score.readings, strict=True)
        return RatingModel(
            **vars(score),
            shape=candidate.shape,
            q=candidate.q,
            pairs=self.settings.pairs,
            knowledge=sample.knowledge,
            layout=sample.layout,
            scale=fit_scale(scores, sample.levels, sample.layout, terms, sample.weights),
            score_histogram=Histogram.of(scores),
            histograms=tuple(
                Histogram.of(values) if how.levels is None else Histogram.of_levels(values, len(how.levels))
                for values, how in columns
            ),
        )
