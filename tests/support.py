"""Small seeded problems, and f from explicit pairs."""

import numpy as np

from ratingopt.model.classifier import Shape
from ratingopt.model.scaling import fit_scaling

SHAPES = list(Shape)


def firms(seed, rows=60, columns=4, kind="plain"):
    """Correlated ratios whose link to quality is partly linear, partly a cap and partly a bowl."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, columns)) + 0.6 * random.normal(size=(rows, 1))
    if kind == "ties":
        x = np.round(x)
    quality = x @ random.normal(0, 0.7, columns) + 0.5 * (x[:, 0] ** 2 - x[:, -1] ** 2)
    quality += random.normal(size=rows)
    if kind == "units":
        x = x * 10 ** random.uniform(-1, 1.5, columns)
    return x, quality > np.quantile(quality, 0.4)


def explicit_objective(x, good, b, B, q):
    b, B = np.asarray(b), np.asarray(B)
    scores = np.array([b @ firm + firm @ B @ firm for firm in x])
    margin = 1 + abs(q) * (abs(b).sum() + abs(B).sum())
    return np.maximum(0, margin - np.subtract.outer(scores[good], scores[~good])).mean()


def objective_of(coefficients, x, good, q):
    return explicit_objective(x[:, coefficients.variables], good, coefficients.b, coefficients.B, q)


def assert_shape_holds(B, shape):
    B = np.asarray(B)
    assert np.array_equal(B, B.T)
    if not shape.curved:
        assert not B.any()
    if shape.cone and B.size:
        assert np.linalg.eigvalsh(shape.cone * B).min() >= -1e-12


def fit_scalings(table, method):
    return [fit_scaling(column, np.ones(len(column)), method) for column in table.T]
