"""The classifiers, values of q, scalings and shapes that `auto` chooses among."""

from dataclasses import replace
from typing import NamedTuple

from ratingopt.errors import ZeroModelError, option
from ratingopt.model.classifier import Shape
from ratingopt.optimize.problem import Problem
from ratingopt.optimize.rules import Rules
from ratingopt.settings import Settings
from ratingopt.training.shaping import LEARNT

# Strongest penalty first: each fit starts from the one before, and a stronger one gives a simpler model.
Q_GRID = (-0.2, -0.1, -0.05, -0.02)
# Learnt curves leave little to tune. The quadratic classifier adds their products.
WITH_CURVES = ((Shape.LINEAR, -0.05), (Shape.QUADRATIC, -0.05))


class Candidate(NamedTuple):
    """One combination of classifier shape, q and scaling that the tuning can choose."""

    shape: Shape
    q: float
    scaling: str
    turning: bool = False  # a variable whose own evidence shows a turn may have one


def allowed(settings: Settings) -> list[Candidate]:
    """Return the candidates that `settings` allow, simplest first."""
    scaling = first_scaling(settings)
    shapes = [
        shape
        for shape in Shape
        if settings.classifier in ("auto", shape.classifier) and settings.inside in ("auto", shape.inside)
    ]
    pairs = [(shape, q) for shape in shapes for q in Q_GRID]
    if scaling == LEARNT:
        pairs = [each for each in WITH_CURVES if each[0] in shapes] or pairs
    if settings.q is not None:
        pairs = list(dict.fromkeys((shape, settings.q) for shape, _ in pairs))
    options = [Candidate(shape, q, scaling) for shape, q in pairs]
    if settings.scaling == "robust" and settings.free_shapes and settings.q is None:
        # With this shape alone, since it is the one that usually wins, and trials take time.
        options += [each._replace(scaling="asinh") for each in options if each.shape is Shape.GOOD_INSIDE]
    # A fit with a given classifier and q has nothing tuned, so it turns only if it is told to.
    tuned = settings.q is None or settings.classifier == "auto"
    if not settings.free_shapes and (settings.shapes == "turning" or (settings.shapes == "auto" and tuned)):
        # A learnt curve can turn by itself. Any other scaling needs a square for that.
        bending = options[:1] if scaling == LEARNT else [each for each in options if each.shape.curved]
        options += [each._replace(turning=True) for each in bending]
    return options


def first_scaling(settings: Settings) -> str:
    """Return the scaling that is tried first: the one in `settings`, or what "robust" stands for."""
    if settings.scaling != "robust":
        return settings.scaling
    return "ranks" if settings.free_shapes else LEARNT


def viable(problem: Problem, options: list[Candidate], settings: Settings) -> list[Candidate]:
    """Return the `options` whose q is sure to give `problem` a model other than zero.

    If there is none, the one with the widest gap is returned, with a workable q unless `settings` fix q.
    """
    shapes = dict.fromkeys(each.shape for each in options)
    gaps = {shape: replace(problem, shape=shape).widest_gap(settings.max_variables) for shape in shapes}
    # A hair inside the gap, the model is too faint to tell from zero.
    if safe := [each for each in options if -each.q < 0.9 * gaps[each.shape]]:
        return safe
    widest = max(options, key=lambda option: gaps[option.shape])
    q = workable_q(gaps[widest.shape], problem.rules) if settings.q is None else settings.q
    return [widest._replace(q=q)]


def workable_q(widest_gap: float, rules: Rules) -> float:
    """Return a round q, near minus half of `widest_gap`, that gives a model.

    Raises ZeroModelError if there is no gap. `rules` only decide the remedy that its message names.
    """
    if widest_gap < 1e-9:
        if rules.directions.any() or len(rules.required):
            raise ZeroModelError(
                "No variable that the required columns and S leave room for tells good firms from bad ones, "
                f"in any direction that it was given. "
                f"Check the directions, or raise {option('max_variables')}."
            )
        raise ZeroModelError("No variable tells good firms from bad ones, so there is no model at any q.")
    return -float(f"{widest_gap / 2:.1g}")
