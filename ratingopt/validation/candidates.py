"""The classifiers and values of q that `auto` chooses among."""

from dataclasses import replace
from typing import NamedTuple

from ratingopt.errors import ZeroModelError
from ratingopt.model.classifier import Shape
from ratingopt.optimize.problem import Problem
from ratingopt.settings import Settings

# Strongest penalty first: each fit starts from the one before, and ties go to the simpler model.
Q_GRID = (-0.2, -0.1, -0.05, -0.02)


class Candidate(NamedTuple):
    shape: Shape
    q: float


def allowed(settings: Settings) -> list[Candidate]:
    """Simplest first."""
    return [
        Candidate(shape, q)
        for shape in Shape
        if settings.classifier in ("auto", shape.classifier) and settings.inside in ("auto", shape.inside)
        for q in (Q_GRID if settings.q is None else (settings.q,))
    ]


def viable(problem: Problem, settings: Settings) -> list[Candidate]:
    """Those allowed, less those that may give the zero model."""
    options = allowed(settings)
    shapes = dict.fromkeys(shape for shape, _ in options)
    gaps = {shape: replace(problem, shape=shape).widest_gap(settings.max_variables) for shape in shapes}
    # A hair inside the gap, the model is too faint to tell from zero.
    if safe := [each for each in options if -each.q < 0.9 * gaps[each.shape]]:
        return safe
    widest = max(shapes, key=lambda shape: gaps[shape])
    return [Candidate(widest, workable_q(gaps[widest]) if settings.q is None else settings.q)]


def workable_q(widest_gap: float) -> float:
    """A round q that gives a model."""
    if widest_gap < 1e-9:
        raise ZeroModelError("No variable tells good firms from bad ones, so there is no model at any q.")
    return -float(f"{widest_gap / 2:.1g}")
