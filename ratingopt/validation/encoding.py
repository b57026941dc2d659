"""From raw columns to the solvers' table: the P scaled variables, then the flags of blanks and levels."""

from dataclasses import dataclass

import numpy as np

from ratingopt.arrays import Floats, Indices
from ratingopt.model.classifier import Coefficients
from ratingopt.model.effects import Effects, kind_count, kinds_of, learnable
from ratingopt.model.scaling import FLAT, Scaling, fit_scalings, scale
from ratingopt.model.score import Score
from ratingopt.model.weighing import totals
from ratingopt.optimize.rules import Rules
from ratingopt.tables.named import Knowledge
from ratingopt.tables.reading import Reading
from ratingopt.tables.texts import FEWEST_FIRMS
from ratingopt.validation.sample import Sample


@dataclass(frozen=True, eq=False)
class Encoding:
    readings: dict[str, Reading]
    scalings: list[Scaling]
    features: list[Floats]  # of each variable: kinds by flags

    @classmethod
    def learn(cls, sample: Sample, scaling: str) -> "Encoding":
        values, knowledge = sample.values, sample.knowledge
        # A direction holds over a box, so no input may leave it.
        clipped = bool(knowledge.increasing or knowledge.decreasing)
        scalings = fit_scalings(values, scaling, sample.weights, clipped)
        features: list[Floats] = []
        for place, reading in enumerate(sample.readings.values()):
            if not reading.is_text and not np.isnan(values[:, place]).any():
                features.append(np.zeros((kind_count(reading), 0)))
                continue
            kinds, count = kinds_of(values[:, place], reading), kind_count(reading)
            firms, weights = sample.firms_by_kind(kinds, count), totals(kinds, sample.weights, count)
            features.append(learnable(reading, firms, weights, FEWEST_FIRMS))
            if reading.is_text:
                scalings[place] = FLAT
        return cls(sample.readings, scalings, features)

    @property
    def owners(self) -> Indices:
        """The variable of each flag."""
        return np.repeat(np.arange(len(self.features)), [each.shape[1] for each in self.features])

    def table(self, sample: Sample) -> Floats:
        values = sample.values
        flags = [
            features[kinds_of(column, reading)]
            for column, reading, features in zip(values.T, self.readings.values(), self.features, strict=True)
            if features.size
        ]
        return np.hstack([scale(values, self.scalings), *flags])

    def unscaled(self, sample: Sample, table: Floats) -> Floats:
        """For trees: the numbers as they are, blanks included, and the flags of text from their `table`."""
        text = np.array([reading.is_text for reading in self.readings.values()])
        flags = table[:, len(text) :][:, text[self.owners]]
        return np.hstack([sample.values[:, ~text], flags])

    def places(self, names: tuple[str, ...]) -> Indices:
        return np.array([list(self.readings).index(name) for name in names], np.int64)

    def rules(self, knowledge: Knowledge) -> Rules:
        directions = np.array([knowledge.direction(name) for name in self.readings])
        box = np.zeros((len(directions), 2))
        if directions.any():
            box = np.array([scaling.apply(np.array(scaling.limits)) for scaling in self.scalings])
        return Rules(
            owners=self.owners,
            directions=directions,
            low=box[:, 0],
            high=box[:, 1],
            required=self.places(knowledge.required),
            groups=tuple(map(self.places, knowledge.one_of)),
        )

    def score(self, coefficients: Coefficients, required: tuple[str, ...]) -> Score:
        """On the variables that have an effect, and those that are required."""
        places = np.union1d(coefficients.trimmed().variables, self.places(required))
        used, owners, names = coefficients.on(places), self.owners, list(self.readings)
        effects = used.effects if len(used.effects) else np.zeros(len(owners))  # the zero model has none
        return Score(
            variables=tuple(names[place] for place in places),
            readings=tuple(self.readings[names[place]] for place in places),
            scalings=tuple(self.scalings[place] for place in places),
            effects=tuple(
                Effects.from_kinds(self.features[each] @ effects[owners == each]) for each in places
            ),
            b=used.b,
            B=used.B,
        )
