"""The one way from raw columns to the solvers' problem, and from their coefficients back to a model.

The final fit and every fold go through it, so whatever is learnt here is learnt on training rows only.
"""

from dataclasses import replace

import numpy as np

from ratingopt.model.classifier import Coefficients, Shape
from ratingopt.model.drift import Histogram
from ratingopt.model.grading import fit_scale
from ratingopt.model.rating_model import RatingModel
from ratingopt.optimize.problem import Problem
from ratingopt.settings import Settings
from ratingopt.validation.candidates import Candidate, first_scaling
from ratingopt.validation.encoding import Encoding
from ratingopt.validation.sample import Sample


class Training:
    """Its problems hold the `kept` rows, at most `most` of each class, scaled as all the rows are."""

    def __init__(self, sample: Sample, settings: Settings, most: int | None = None) -> None:
        self.sample, self.settings, self.kept = sample, settings, sample.merged(most, settings.seed)
        self._encodings: dict[str, Encoding] = {}
        self._problems: dict[str, Problem] = {}

    def encoding(self, scaling: str) -> Encoding:
        if scaling not in self._encodings:
            self._encodings[scaling] = Encoding.learn(self.sample, scaling)
        return self._encodings[scaling]

    @property
    def problem(self) -> Problem:
        """To see which candidates are viable. Its shape and q are yet to be set."""
        return self.posed(Candidate(Shape.LINEAR, 0.0, first_scaling(self.settings)))

    def posed(self, candidate: Candidate) -> Problem:
        shape, q, scaling = candidate
        if scaling not in self._problems:
            encoding, kept = self.encoding(scaling), self.kept
            labels = kept.levels if self.settings.pairs == "grades" else kept.good
            weights, rules = kept.weights if np.ptp(kept.weights) else None, encoding.rules(kept.knowledge)
            self._problems[scaling] = Problem.build(encoding.table(kept), labels, shape, q, weights, rules)
        return replace(self._problems[scaling], shape=shape, q=q)

    def model(self, coefficients: Coefficients, candidate: Candidate) -> RatingModel:
        sample = self.sample
        score = self.encoding(candidate.scaling).score(coefficients, sample.knowledge.required)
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
