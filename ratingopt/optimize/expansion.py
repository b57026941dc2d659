"""The pair loss to second order around one model: small, whatever the number of pairs."""

from dataclasses import dataclass

from ratingopt.arrays import Floats, Indices
from ratingopt.optimize.kernel import Subproblem
from ratingopt.optimize.kernel.curvature import hessian_of
from ratingopt.optimize.kernel.terms import gradient_of
from ratingopt.optimize.pairs import Ranking, pair_loss, rank

HESSIAN_SAMPLE = 6  # firms of each class for each term
# Duplicate columns and separated classes leave flat directions, so the diagonal is raised by these.
RIDGE, LEAST_RIDGE = 1e-5, 1e-9


@dataclass(frozen=True, eq=False)
class Expansion:
    """loss(theta) ~ value + gradient's + s' hessian s / 2, with s = theta - centre, at margin 1."""

    centre: Floats
    value: float
    gradient: Floats
    hessian: Floats


def expand(part: Subproblem, theta: Floats, chosen: Indices, width: float, reach: float) -> Expansion:
    """The expansion of the pair loss.

    Parameters
    ----------
    part, theta : The problem on some variables, and the centre.
    chosen : The indices of the terms to expand in.
    width, reach : The hinge is smoothed over `width`, and the curvature is its average over `reach`.
    """
    ranking = rank(part.scores(theta), part.problem.pairs, 1.0)
    loss = pair_loss(ranking, width)
    hessian = invertible_hessian(part, ranking, chosen, width, reach)
    return Expansion(theta[chosen], loss.value, gradient_of(part.design, loss.slopes)[chosen], hessian)


def invertible_hessian(
    part: Subproblem, ranking: Ranking, chosen: Indices, width: float, reach: float
) -> Floats:
    """The Hessian alone, at the scores of a `ranking`. The other parameters are those of `expand`."""
    hessian = hessian_of(part.design, ranking, chosen, width, reach, HESSIAN_SAMPLE)
    hessian.ravel()[:: len(chosen) + 1] += RIDGE * hessian.trace() / max(len(chosen), 1) + LEAST_RIDGE
    return hessian
