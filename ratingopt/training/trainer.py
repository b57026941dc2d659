"""The one way from raw columns to the solvers' problem, and from their coefficients back to a model.

The final fit and every fold go through it, so whatever is learnt here is learnt on training rows only.
"""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from ratingopt.arrays import Floats
from ratingopt.errors import ZeroModelError
from ratingopt.model.classifier import Coefficients
from ratingopt.model.drift import Histogram
from ratingopt.model.grading import fit_scale
from ratingopt.model.rating_model import RatingModel
from ratingopt.model.score import Score
from ratingopt.model.units import Magnitudes
from ratingopt.optimize.problem import Problem
from ratingopt.settings import Settings
from ratingopt.training.candidates import Candidate, allowed, viable
from ratingopt.training.encoding import Encoding
from ratingopt.training.sample import Sample
from ratingopt.training.shaping import Shaping


class Training:
    """Builds the solvers' problems from `sample` and `settings`, and models from their solutions.

    Its problems hold the `kept` rows, at most `most` of each class, scaled as all the rows are.
    """

    def __init__(self, sample: Sample, settings: Settings, most: int | None = None) -> None:
        self.sample, self.settings, self.kept = sample, settings, sample.merged(most)
        self.shaping = Shaping(sample, settings, most)
        self._encodings: dict[tuple[str, bool], Encoding] = {}
        self._problems: dict[tuple[str, bool], Problem] = {}

    def encoding(self, scaling: str, turning: bool = False) -> Encoding:
        """Return the cached encoding for `scaling`. With `turning`, variables may turn."""
        key = scaling, turning and self.shaping.has_turns
        if key not in self._encodings:
            self._encodings[key] = self.shaping.encoding(*key)
        return self._encodings[key]

    def viable(self, settings: Settings) -> list[Candidate]:
        """Return the candidates that `settings` allow and that give a model here, simplest first."""
        options = allowed(settings)
        monotone = [each for each in options if not each.turning]
        turning = [each for each in options if each.turning and self.shaping.has_turns]
        found = []
        if turning:
            with suppress(ZeroModelError):
                found = viable(self.build_problem(turning[0]), turning, settings)
        try:
            return viable(self.build_problem(monotone[0]), monotone, settings) + found
        except ZeroModelError:
            if not found:
                raise
            return found

    def build_problem(self, candidate: Candidate) -> Problem:
        """Return the solvers' problem on the kept rows, with the shape, q and scaling of `candidate`."""
        key = candidate.scaling, candidate.turning and self.shaping.has_turns
        if key not in self._problems:
            encoding, kept = self.encoding(*key), self.kept
            labels = kept.levels if self.settings.all_grades else kept.good
            weights = kept.weights if np.ptp(kept.weights) else None
            self._problems[key] = Problem.build(
                encoding.table(kept), labels, candidate.shape, candidate.q, weights, encoding.rules
            )
        return replace(self._problems[key], shape=candidate.shape, q=candidate.q)

    def score(self, coefficients: Coefficients, candidate: Candidate) -> Score:
        """Return the `coefficients` of the problem of `candidate` as a score on raw columns."""
        return self.encoding(candidate.scaling, candidate.turning).score(coefficients, self.sample)

    def model(self, coefficients: Coefficients, candidate: Candidate, held_out: Floats) -> RatingModel:
        """Return the rating model, a score with its grades, for the `coefficients` of `candidate`.

        `held_out` has each row's out-of-fold score, or NaN.
        """
        sample, settings, score = self.sample, self.settings, self.score(coefficients, candidate)
        scores, values = score.scores(sample.ratios), score.values(sample.ratios).T
        sizes = np.abs(np.concatenate([score.b, np.triu(score.B).ravel(), coefficients.effects]))
        terms = int((sizes > 1e-6 * coefficients.norm).sum())
        columns = list(zip(values, score.specs, strict=True))
        return RatingModel(
            score=score,
            shape=candidate.shape,
            q=candidate.q,
            pairs="grades" if settings.all_grades and sample.schema.is_ratings else "cutoff",
            constraints=sample.constraints,
            schema=sample.schema,
            scale=fit_scale(scores, sample.levels, sample.schema, settings, sample.weights, held_out, terms),
            score_histogram=Histogram.of(scores),
            histograms=tuple(
                Histogram.of(each) if how.levels is None else Histogram.of_levels(each, len(how.levels))
                for each, how in columns
            ),
            importances=tuple(score.shares(sample.ratios).tolist()),
            magnitudes=tuple(None if how.is_text else Magnitudes.of(each) for each, how in columns),
        )
