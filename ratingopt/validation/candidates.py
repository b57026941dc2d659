"""The classifiers, values of q and scalings that `auto` chooses among."""

from dataclasses import replace
from typing import NamedTuple

from ratingopt.errors import ZeroModelError
from ratingopt.model.classifier import Shape
from ratingopt.optimize.problem import Problem
from ratingopt.optimize.rules import Rules
from ratingopt.settings import Settings

# Strongest penalty first: each fit starts from the one before, and ties go to the simpler model.
Q_GRID = (-0.2, -0.1, -0.05, -0.02)


class Candidate(NamedTuple):
    shape: Shape
    q: float
    scaling: str


def allowed(settings: Settings) -> list[Candidate]:
    """Simplest first."""
    options = [
        Candidate(shape, q, first_scaling(settings))
        for shape in Shape
        if settings.classifier in ("auto", shape.classifier) and settings.inside in ("auto", shape.inside)
        for q in (Q_GRID if settings.q is None else (settings.q,))
    ]
    if settings.scaling == "robust" and settings.q is None:
        # With this shape alone, since it is the one that usually wins, and trials take time.
        options += [each._replace(scaling="asinh") for each in options if each.shape is Shape.GOOD_INSIDE]
    return options


def first_scaling(settings: Settings) -> str:
    return "ranks" if settings.scaling == "robust" else settings.scaling


def viable(problem: Problem, settings: Settings) -> list[Candidate]:
    """Those allowed, less those that may give the zero model."""
    options = allowed(settings)
    shapes = dict.fromkeys(each.shape for each in options)
    gaps = {shape: replace(problem, shape=shape).widest_gap(settings.max_variables) for shape in shapes}
    # A hair inside the gap, the model is too faint to tell from zero.
    if safe := [each for each in options if -each.q < 0.9 * gaps[each.shape]]:
        return safe
    widest = max(shapes, key=lambda shape: gaps[shape])
    q = workable_q(gaps[widest], problem.rules) if settings.q is None else settings.q
    return [Candidate(widest, q, first_scaling(settings))]


def workable_q(widest_gap: float, rules: Rules) -> float:
    """A round q that gives a model."""
    if widest_gap < 1e-9:
        if rules.directions.any() or len(rules.required):
            raise ZeroModelError(
                "No variable that the required columns and S leave room for tells good firms from bad ones, "
                "in any direction that it was given. Check the directions, or raise -S."
            )
        raise ZeroModelError("No variable tells good firms from bad ones, so there is no model at any q.")
    return -float(f"{widest_gap / 2:.1g}")
