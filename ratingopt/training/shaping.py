"""Giving each candidate its shape: a direction, a scaling, and a place for blanks, negatives and zeros."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from ratingopt.arrays import Floats, Mask
from ratingopt.dataset.groups import FEWEST_FIRMS
from ratingopt.model.effects import kind_count, kinds_of, learnable
from ratingopt.model.scaling import CLIP, FLAT, Scaling, TableScaling, fit_scaling
from ratingopt.model.weighing import midranks, tallied, totals
from ratingopt.settings import Settings
from ratingopt.training.curves import Ramps, fit_additive
from ratingopt.training.encoding import Encoding, Variable
from ratingopt.training.evidence import Evidence, Rows, weigh_evidence
from ratingopt.training.sample import Sample
from ratingopt.training.screening import Screen, Term, screen

LEARNT = "learnt"  # the scaling in which the most promising variables have curves of their own
POOL = 16  # variables that get a learnt curve, at least
SURPLUS = 6  # beyond S
SPREAD = 2  # times the rows of a class that shapes are learnt from, which percentiles rest on at least
MOST_ROWS = 10_000  # of each class, that shapes are learnt from


class Shaping:
    """What the rows of `sample` say of each candidate's shape, under `settings`.

    Shapes are learnt from at most `most` rows of each class. No seed and no order of rows changes them.
    """

    def __init__(self, sample: Sample, settings: Settings, most: int | None = None) -> None:
        # A fold's percentiles need no more than an even spread of its rows.
        stride = len(sample.levels) // (SPREAD * most) if most else 1
        self._all, self._settings = sample.take(sample.order[::stride]) if stride > 1 else sample, settings
        self._rows = rows = sample.take(sample.drawn(most or MOST_ROWS))
        self._levels = rows.levels if settings.all_grades else np.where(rows.good, 0, 1)
        self._quality = 1 - midranks(self._levels, rows.weights)
        self._firms = np.unique(rows.groups, return_inverse=True)[1]
        self._names = list(sample.specs)
        self._plain: dict[tuple[int, str, bool], Variable] = {}
        self._screens: dict[bool, Screen] = {}

    @cached_property
    def _known(self) -> dict[str, Rows]:
        """The known values of each column of numbers that must keep a direction."""
        rows, constraints = self._rows, self._rows.constraints
        return {
            name: Rows.of(values, self._quality, rows.weights, self._firms)
            for values, (name, spec) in zip(rows.values.T, rows.specs.items(), strict=True)
            if not spec.is_text
            and (
                constraints.direction(name)
                or name in constraints.negative_worst
                or not self._settings.free_shapes
            )
        }

    @cached_property
    def evidence(self) -> dict[str, Evidence]:
        """The evidence, by name, of each column of numbers that must keep a direction."""
        constraints = self._rows.constraints
        return {
            name: weigh_evidence(known, constraints.direction(name), name in constraints.negative_worst)
            for name, known in self._known.items()
        }

    @property
    def has_turns(self) -> bool:
        """Whether the evidence of any variable shows a turn."""
        return any(each.turn is not None for each in self.evidence.values())

    def encoding(self, scaling: str, turning: bool) -> Encoding:
        """Return the encoding of the variables under the scaling that `scaling` names.

        With `turning`, a variable whose own evidence shows a turn may have one.
        """
        every = range(len(self._names))
        variables = (
            self._with_curves(turning) if scaling == LEARNT else self._variables(every, scaling, turning)
        )
        return Encoding(variables, self._all.constraints, self._settings.missing == "cautious")

    def screen(self, turning: bool) -> Screen:
        """Return the variables in order of promise. With `turning`, their turns count too."""
        if turning not in self._screens:
            terms = self._terms[0] + self._terms[1] * turning
            most = max(POOL, self._settings.max_variables + SURPLUS)
            self._screens[turning] = screen(terms, self._outcome, self._rows.weights, self._firms, most)
        return self._screens[turning]

    @cached_property
    def _outcome(self) -> Floats:
        """Higher is better: 1 and 0 for two classes, and otherwise the standardised grade."""
        levels, weights = self._levels, self._rows.weights
        if len(np.unique(levels)) <= 2:
            return 1.0 * (levels == levels.min())
        centred = np.average(levels, weights=weights) - levels
        return centred / np.sqrt(np.average(centred**2, weights=weights))

    @cached_property
    def _unscaled(self) -> list[Variable]:
        """Each candidate with the flags of its levels or its blank, which no scaling changes."""
        sample, variables = self._all, []
        for index, (name, spec) in enumerate(sample.specs.items()):
            count, values = kind_count(spec), sample.values[:, index]
            features: Floats = np.zeros((count, 0))
            weights: Floats = np.zeros(count)
            if spec.is_text or np.isnan(values).any():
                kinds = kinds_of(values, spec)
                firms, weights = sample.firms_by_kind(kinds, count), totals(kinds, sample.weights, count)
                features = learnable(spec, firms, weights, FEWEST_FIRMS)
            variables.append(
                Variable(index, name, spec, FLAT, 0, features, weights, bool(features[-1].any()))
            )
        return variables

    def _variables(self, indices: Iterable[int], method: str, turning: bool) -> list[Variable]:
        keys = [(index, method, turning) for index in indices]
        self._plain |= {key: self._variable(*key) for key in keys if key not in self._plain}
        return [self._plain[key] for key in keys]

    def _variable(self, index: int, method: str, turning: bool) -> Variable:
        sample, variable, values = self._all, self._unscaled[index], self._all.values[:, index]
        if variable.spec.is_text:
            return variable
        name, features, learns_blank = variable.name, variable.features, variable.learns_blank
        cautious = self._settings.missing == "cautious"
        evidence = self.evidence.get(name)
        if evidence is None or (turning and evidence.turn is not None):
            # A direction holds over a box, so with any direction no input may leave it.
            scaling = fit_scaling(values, sample.weights, method, clipped=bool(self.evidence))
            if cautious and learns_blank and not self._blanks_do_worse(index):
                features = features[:, :0]
            return replace(variable, scaling=scaling, features=features)
        apart = (values < 0) & evidence.negative_worst | (values == 0) & evidence.zero_apart
        scaling = fit_scaling(values, sample.weights, method, clipped=True, apart=apart)
        scaling = self._placed(scaling, index, evidence, learns_blank and cautious)
        if cautious:
            scaling, features = scaling.with_cautious_blank(evidence.direction), features[:, :0]
        return replace(variable, scaling=scaling, direction=evidence.direction, features=features)

    def _mean_quality(self, rows: Mask) -> float:
        weights = self._rows.weights * rows
        return float(weights @ self._quality / max(weights.sum(), 1e-300))

    def _blanks_do_worse(self, index: int) -> bool:
        blank = np.isnan(self._rows.values[:, index])
        return self._mean_quality(blank) < self._mean_quality(~blank)

    def _placed(self, scaling: Scaling, index: int, evidence: Evidence, learns_blank: bool) -> Scaling:
        """Put negatives at the bad end, and zeros and blanks beside the values whose firms do the same."""
        values, direction = self._rows.values[:, index], evidence.direction
        low, high = scaling.extent
        if evidence.negative_worst:
            scaling = replace(scaling, negative=low if direction > 0 else high)
        if not (evidence.zero_apart or learns_blank):
            return scaling
        blank, zero = np.isnan(values), (values == 0) & evidence.zero_apart
        x, weights = scaling.apply(values), self._rows.weights * ~(blank | zero)
        centre = weights @ x / max(weights.sum(), 1e-300)
        slope = weights @ ((x - centre) * self._quality) / max(weights @ (x - centre) ** 2, 1e-300)
        slope, usual = direction * max(1e-9, direction * slope), self._mean_quality(~(blank | zero))
        at_blank, at_zero = (
            float(np.clip(centre + (self._mean_quality(rows) - usual) / slope, low, high))
            for rows in (blank, zero)
        )
        return replace(
            scaling, blank=at_blank if learns_blank else None, zero=at_zero if evidence.zero_apart else None
        )

    @cached_property
    def _terms(self) -> tuple[list[Term], list[Term]]:
        """The ways in which the variables could help, for the screen: monotone ones, and turns."""
        monotone, turns = [], []
        for index, variable in enumerate(self._unscaled):
            values = self._rows.values[:, index]
            if variable.features.size and (variable.spec.is_text or self._settings.missing == "free"):
                monotone.append(self._level_term(variable))
            if not (evidence := self.evidence.get(variable.name)):
                continue
            blank, zero = np.isnan(values), (values == 0) & evidence.zero_apart
            known, worst = self._known[variable.name], ndtri(CLIP)
            x = np.full(len(values), 0.0 if variable.learns_blank else worst)
            x[known.indices] = evidence.direction * ndtri(known.ranks.clip(CLIP, 1 - CLIP))
            x[(values < 0) & evidence.negative_worst], x[zero] = worst, 0.0
            monotone.append(Term(index, x))
            if variable.learns_blank:
                monotone.append(Term(index, -1.0 * blank))
            if evidence.zero_apart:
                monotone += [Term(index, sign * zero) for sign in (1.0, -1.0)]
            if evidence.turn is not None:
                distances = np.abs(x - x[known.indices[np.searchsorted(known.values, evidence.turn)]])
                turns.append(Term(index, -distances if evidence.peak else distances))
        return monotone, turns

    def _level_term(self, variable: Variable) -> Term:
        """Each row's mean outcome among the rows with the same flags."""
        size, count = variable.features.shape
        kinds, weights = kinds_of(self._rows.values[:, variable.column], variable.spec), self._rows.weights
        flagged = np.unique(variable.features, axis=0, return_inverse=True)[1].ravel()[kinds]
        means = totals(flagged, weights * self._outcome, size) / np.maximum(
            totals(flagged, weights, size), 1e-300
        )
        return Term(variable.column, means[flagged], max(1, count - 1))

    def _with_curves(self, turning: bool) -> list[Variable]:
        rows = self._rows
        order, useful = self.screen(turning)
        # With q left to the tuning, the problem holds the useful variables alone.
        pruned = self._settings.q is None
        required = sorted(map(self._names.index, rows.constraints.required))
        pool = sorted({*((useful or order[:1] or [0]) if pruned else order), *required})
        if len(required) >= self._settings.max_variables:
            # No other can enter, so none may take a part of these variables' curves.
            pool = required
        kept = pool if pruned else range(len(self._names))
        variables, ramps = dict(zip(kept, self._variables(kept, "ranks", False), strict=True)), {}
        for index in pool:
            variable = variables[index]
            if isinstance(variable.scaling, TableScaling):
                evidence = self.evidence[variable.name]
                evidence = evidence if turning else replace(evidence, turn=None)
                learns_blank = variable.learns_blank and variable.scaling.blank is not None
                ramps[index] = Ramps(variable.scaling, evidence, learns_blank)
        if not ramps:
            return list(variables.values())
        terms = [each.terms(rows.values[:, index]) for index, each in ramps.items()]
        penalties = [each.roughness(len(block)) for each, block in zip(ramps.values(), terms, strict=True)]
        flags = np.hstack([variables[index].flags(rows.values[:, index]) for index in pool]).T
        weights = rows.weights * (self._firms.max() + 1) / rows.weights.sum()
        fitted = fit_additive(terms, penalties, flags, self._outcome, weights)
        for (index, each), coefficients in zip(ramps.items(), fitted, strict=True):
            scaling, direction = each.learnt(coefficients)
            if self._settings.missing == "cautious":
                scaling = scaling.with_cautious_blank(direction)
            x, masses = tallied(scaling.apply(self._all.values[:, index]), self._all.weights)
            mean = float(np.average(x, weights=masses))
            if (deviation := float(np.average((x - mean) ** 2, weights=masses)) ** 0.5) > 1e-6:
                scaling = scaling.rescaled(mean, deviation)
                variables[index] = replace(variables[index], scaling=scaling, direction=direction)
        return list(variables.values())
