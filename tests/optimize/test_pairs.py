import numpy as np
import pytest

from ratingopt.model.classifier import Coefficients, Shape
from ratingopt.optimize.expansion import expand
from ratingopt.optimize.kernel import Subproblem
from ratingopt.optimize.pairs import hinge_loss, pair_loss, pairs_of, rank
from ratingopt.optimize.problem import Problem
from tests.support import firms, objective_of


def explicit(scores, classes, shares, margin, width):
    u = margin - np.subtract.outer(scores, scores)
    counts = np.less.outer(classes, classes) * np.outer(shares, shares)
    counts /= counts.sum()
    if width:
        weights = np.clip(u / width + 0.5, 0, 1)
        value = np.where(abs(u) < width / 2, (u + width / 2) ** 2 / (2 * width), np.maximum(u, 0))
    else:
        weights, value = (u > 0) * 1.0, np.maximum(u, 0)
    weights *= counts
    return (
        (counts * value).sum(),
        (weights * u).sum(),
        weights.sum(),
        weights.sum(axis=0) - weights.sum(axis=1),
    )


@pytest.mark.parametrize("width", [0.0, 1e-4, 0.5, 2.0])
@pytest.mark.parametrize("ties", [False, True])
def test_loss_and_slopes_match_explicit_pairs(width, ties):
    random = np.random.default_rng(0)
    for _ in range(100):
        scores = random.standard_t(2, random.integers(2, 60))
        if ties:
            scores = np.round(scores * 4) / 4  # many pairs exactly at the hinge and at the width's ends
        top, margin = random.choice([1, 1, 2, 9]), float(random.choice([1, 1.5]))
        classes = np.sort([0, top, *random.integers(0, top + 1, len(scores) - 2)])
        shares = random.exponential(size=len(scores)) ** random.integers(2)
        ranking = rank(scores, pairs_of(classes, shares), margin)
        assert hinge_loss(ranking) == pytest.approx(
            explicit(scores, classes, shares, margin, 0)[0], abs=1e-10
        )
        found = pair_loss(ranking, width)
        for ours, theirs in zip(found, explicit(scores, classes, shares, margin, width), strict=True):
            np.testing.assert_allclose(ours, theirs, atol=1e-10)


def test_huge_scores_cost_the_others_no_precision():
    scores = np.random.default_rng(1).normal(size=50)
    scores[[0, -1]] = 1e14, -1e14
    classes, shares = np.repeat([0, 1], 25), np.linspace(1, 2, 50)
    ranking = rank(scores, pairs_of(classes, shares), 1.0)
    for width, found in ((0.1, pair_loss(ranking, 0.1).value), (0, hinge_loss(ranking))):
        assert found == pytest.approx(explicit(scores, classes, shares, 1, width)[0], abs=1e-12)


def test_a_broken_score_is_not_a_perfect_one():
    pairs = pairs_of(np.repeat([0, 1], 40), np.ones(80))
    for index in range(80):
        scores = np.linspace(9, -9, 80)
        scores[index] = np.nan
        assert np.isnan(hinge_loss(rank(scores, pairs, 1.0)))


@pytest.mark.parametrize("seed", range(5))
def test_objective_matches_explicit_pairs(seed):
    x, good = firms(seed, kind="units")
    random = np.random.default_rng(seed)
    half = random.normal(size=(2, 2))
    coefficients = Coefficients(np.array([3, 1]), random.normal(size=2), half + half.T)
    found = Problem.build(x, good, Shape.QUADRATIC, -0.2).objective(coefficients)
    assert found == pytest.approx(objective_of(coefficients, x, good, -0.2), rel=1e-12)


@pytest.mark.parametrize("kind", ["plain", "ties"])
@pytest.mark.parametrize("shape", [Shape.LINEAR, Shape.QUADRATIC])
def test_gradient_and_hessian_by_the_coefficients_match_explicit_pairs(shape, kind):
    x, good = firms(2, columns=3, kind=kind)
    problem = Problem.build(x, good, shape, -0.1)
    part = Subproblem(problem, problem.variables)
    count, width = len(part.weights), 0.7
    features = np.column_stack([part.unpack(term).scores(x) for term in np.eye(count)])
    gaps = (features[good][:, None] - features[~good]).reshape(-1, count)
    theta = np.random.default_rng(3).normal(0, 0.3, count)
    u = 1 - gaps @ theta

    local = expand(part, theta, np.arange(count), width, width)
    np.testing.assert_allclose(local.gradient, -np.clip(u / width + 0.5, 0, 1) @ gaps / len(u), atol=1e-12)
    near = gaps[abs(u) < width / 2]
    np.testing.assert_allclose(local.hessian, near.T @ near / (width * len(u)), atol=1e-4)
