"""From raw columns to the solvers' table: the P scaled variables, then the flags of blanks and levels."""

from dataclasses import dataclass, replace

import numpy as np

from ratingopt.arrays import Floats, Indices
from ratingopt.dataset.column_spec import ColumnSpec
from ratingopt.dataset.constraints import Constraints
from ratingopt.model.classifier import Coefficients
from ratingopt.model.effects import Effects, kinds_of
from ratingopt.model.scaling import Scaling, scale
from ratingopt.model.score import Score
from ratingopt.model.weighing import quantiles
from ratingopt.optimize.rules import Rules
from ratingopt.training.sample import Sample


@dataclass(frozen=True, eq=False)
class Variable:
    """How one candidate enters the problem."""

    column: int  # of the sample
    name: str
    spec: ColumnSpec
    scaling: Scaling
    direction: int  # that the score must have in the scaled value; 0 leaves it free
    features: Floats  # the kinds of its rows by its flags
    kind_weights: Floats  # the training rows' weight of each kind
    learns_blank: bool  # enough firms have a blank, and enough a value, to show what a blank means

    def flags(self, values: Floats) -> Floats:
        """Return the indicator columns, of levels or of a blank, for the raw `values`."""
        return self.features[kinds_of(values, self.spec)]


@dataclass(frozen=True, eq=False)
class Encoding:
    """The variables of a problem, which turn raw columns into its table and coefficients into a score."""

    variables: list[Variable]
    constraints: Constraints
    cautious: bool  # a blank must not score above the median

    @property
    def owners(self) -> Indices:
        """The variable of each flag."""
        return np.repeat(np.arange(len(self.variables)), [each.features.shape[1] for each in self.variables])

    def table(self, sample: Sample) -> Floats:
        """Return the solvers' table for `sample`: the scaled variables, then their flags."""
        flags = [each.flags(sample.values[:, each.column]) for each in self.variables if each.features.size]
        return np.hstack([_scaled(sample, self.variables), *flags])

    def unscaled(self, sample: Sample, table: Floats) -> Floats:
        """Return the table for trees: the raw numbers of `sample`, then the flags of text from `table`."""
        text = np.array([each.spec.is_text for each in self.variables])
        flags = table[:, len(text) :][:, text[self.owners]]
        return np.hstack([sample.values[:, ~text], flags])

    def indices(self, names: tuple[str, ...]) -> Indices:
        """Return the indices of the variables in `names`, skipping any that the problem does not hold."""
        known = [each.name for each in self.variables]
        return np.array([known.index(name) for name in names if name in known], np.int64)

    @property
    def rules(self) -> Rules:
        """The constraints in the solvers' terms: directions, ranges, required variables and groups."""
        directions = np.array([each.direction for each in self.variables])
        box = np.zeros((len(directions), 2))
        if directions.any():
            blanks = (each.scaling.apply(np.array([np.nan]))[0] for each in self.variables)
            reach = np.column_stack([[each.scaling.extent for each in self.variables], list(blanks)])
            box = np.column_stack([reach.min(axis=1), reach.max(axis=1)])
        return Rules(
            owners=self.owners,
            directions=directions,
            low=box[:, 0],
            high=box[:, 1],
            required=self.indices(self.constraints.required),
            groups=tuple(group for group in map(self.indices, self.constraints.one_of) if len(group) > 1),
        )

    def score(self, coefficients: Coefficients, sample: Sample) -> Score:
        """Return `coefficients` as a score on the variables that have an effect or are required.

        `sample` has the training rows.
        """
        indices = np.union1d(coefficients.trimmed().variables, self.indices(self.constraints.required))
        used, owners, chosen = coefficients.on(indices), self.owners, [self.variables[i] for i in indices]
        by_flag = used.effects if len(used.effects) else np.zeros(len(owners))  # the zero model has none
        effects = [
            Effects.from_kinds(variable.features @ by_flag[owners == index])
            for variable, index in zip(chosen, indices, strict=True)
        ]
        score = Score(
            variables=tuple(each.name for each in chosen),
            specs=tuple(each.spec for each in chosen),
            scalings=tuple(each.scaling for each in chosen),
            effects=tuple(effects),
            b=used.b,
            B=used.B,
        )
        if not self.cautious or all(each.scaling.blank is not None for each in chosen):
            return score
        x = _scaled(sample, chosen)
        falls = score.worst_moves(score.typical, x.min(axis=0), x.max(axis=0))
        return replace(score, effects=tuple(map(_cautious, chosen, effects, falls.tolist())))


def _scaled(sample: Sample, variables: list[Variable]) -> Floats:
    return scale(sample.values[:, [each.column for each in variables]], [each.scaling for each in variables])


def _cautious(variable: Variable, effects: Effects, fall: float) -> Effects:
    """No higher for a blank than for the median, and the worst where the training rows say too little.

    A variable with a direction has that in its scaling. `fall` is what its worst value costs the median firm.
    """
    if not effects.levels:
        if variable.scaling.blank is not None:
            return effects
        return replace(effects, blank=min(effects.blank, 0.0) if variable.learns_blank else fall)
    order = np.argsort(effects.levels)
    rising = np.array(effects.levels)[order]
    median = min(0.0, float(quantiles(rising, variable.kind_weights[order], np.array(0.5))))  # 0 is the mean
    worst = float(rising[0])
    return replace(
        effects, blank=min(effects.blank, median) if variable.learns_blank else worst, unseen=worst
    )
