"""Seeded models of every kind, and rows that reach each of their branches."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ratingopt.dataset import formula
from ratingopt.dataset.column_spec import ColumnSpec
from ratingopt.dataset.constraints import Constraints
from ratingopt.dataset.derivation import Derivation
from ratingopt.dataset.ratings import GRADES
from ratingopt.dataset.schema import Schema
from ratingopt.model.classifier import Shape
from ratingopt.model.drift import Histogram
from ratingopt.model.effects import Effects
from ratingopt.model.grades import Scale
from ratingopt.model.polyline import Polyline
from ratingopt.model.rating_model import RatingModel
from ratingopt.model.scaling import FLAT, PowerScaling, TableScaling
from ratingopt.model.score import Score
from ratingopt.settings.master_scale import MasterGrade

NAMES = [
    'Debt "net"',
    "Owner's equity",
    'x"; DROP TABLE firms; --',
    "two\nlines */ /*",
    "select",
    "x1",
    "firm",
    "done.x1",
    "Score",
    "Grade",
    "自己資本比率",
    "=1+1",
    "100% {0} ? :a $1 \\",
]
LEVELS = [
    "O'Neil",
    'say "no"',
    "'); DROP TABLE firms; --",
    "St*",
    "a_b%",
    "=2+2",
    "Énergie",
    "Связь",
    "7",
    "1-9",
]
OTHER_TEXTS = [
    "St1",
    "aXb",
    " o'NEIL\u00a0",
    "ÉNERGIE",
    "связь.",
    "7.0",
    "1\u20139",
    'say  "no"',
    "N/A",
    "Gone",
    "",
]
CODES = ("-9", "999.9", "gone")
OWN_GRADES = ("Best", "It's fine", 'So "so"', "=Weak", "Bad; --")
SEEDS = range(12)


def random_case(seed, rows=60, products=None):
    """A model, and a table of its inputs. The seed's remainders choose the kinds of model and scale."""
    random = np.random.default_rng(seed)
    names = random.permutation(NAMES)[:8].tolist()
    inputs = {name: ColumnSpec(CODES if random.random() < 0.4 else ()) for name in names[:6]}
    inputs |= {name: ColumnSpec.of_text(random.permutation(LEVELS)[:8].tolist(), CODES) for name in names[6:]}
    table = pd.DataFrame({name: _column(random, spec, rows) for name, spec in inputs.items()})
    formulas = {}
    if seed % 2:
        for name in ("Gearing", "Owner's 'cover'", "Third"):
            tree = formula.Quotient(_tree(random, names[2:6], 2), formula.Input(names[3]), 7.5)
            formulas[name] = formula.Formula(
                name, "=its text", tree if name == "Gearing" else _tree(random, names[2:6], 3)
            )
    used = [*names[: 3 if formulas else 6], *formulas, *names[6 : 6 + seed % 3]]
    specs = [inputs.get(name, ColumnSpec()) for name in used]
    numeric = np.array([not spec.is_text for spec in specs])
    products = seed % 4 > 1 if products is None else products
    matrix = random.normal(0, 0.1, (len(used), len(used))) * np.outer(numeric, numeric) * products
    score = Score(
        tuple(used),
        tuple(specs),
        tuple(
            _scaling(random, name in formulas) if spec.levels is None else FLAT
            for name, spec in zip(used, specs, strict=True)
        ),
        tuple(_effects(random, spec) for spec in specs),
        random.normal(size=len(used)) * numeric,
        matrix + matrix.T,
        Derivation(formulas, specs={name: inputs[name] for name in names[2:6]}),
    )
    scores = score.scores(table)
    schema, scale = _scale(random, scores, seed % 6)
    counts = [Histogram.of_levels(np.zeros(1), len(spec.levels or ())) for spec in specs]
    shares = tuple(random.dirichlet(np.ones(len(used))).tolist()) if seed != 4 else ()
    shape = Shape.QUADRATIC if products else Shape.LINEAR
    model = RatingModel(
        score,
        shape,
        -0.1,
        "cutoff",
        Constraints(),
        schema,
        scale,
        Histogram.of(scores),
        tuple(counts),
        shares,
    )
    return model, table[list(model.row_inputs)]


def _column(random, spec, rows):
    if spec.is_text:
        cells = random.choice([*LEVELS, *OTHER_TEXTS], rows).astype(object)
    else:
        cells = random.normal(1, 2, rows).round(3) * random.choice([1, 1, 1, 1, 0, 40], rows)
        cells = np.where(random.random(rows) < 0.15, random.choice([-9, 999.9, 2, -1], rows), cells)
        cells = cells.round() if random.random() < 0.4 else cells.round(6)
    cells[random.random(rows) < np.linspace(0.5, 0, rows) ** 2 * 3] = np.nan
    return cells


def _tree(random, names, depth):
    if not depth:
        return formula.Input(str(random.choice(names)))
    left, right = (_tree(random, names, int(each)) for each in (depth - 1, random.integers(depth)))
    number = formula.Number(float(random.choice([2, -3, 0.5, 0])))
    nodes = [
        formula.Operation(str(random.choice(list(formula.OPERATORS))), left, right),
        formula.Operation(str(random.choice(list(formula.OPERATORS))), number, left),
        formula.Quotient(left, right, 12.25),
        formula.Quotient(left, number, 3.0),
        formula.Logarithm(left, -4.5),
        formula.Absolute(left),
        formula.Positive(left),
    ]
    return nodes[random.integers(len(nodes))]


def _scaling(random, clipped):
    fill = float(random.choice([0.7, 0, -0.2]))
    if random.random() < 0.6:
        knots = np.unique(random.normal(1, 3, random.choice([1, 2, 13])).round(2))
        scaling = TableScaling(fill, Polyline.through(knots, random.normal(size=len(knots)).round(1)))
    else:
        clip = (-2.5, 6.0) if clipped or random.random() < 0.5 else None
        power = float(random.choice([1, 1, 0, 2, 0.4, 1e-9, 2 - 5e-5, -0.7]))
        scaling = PowerScaling(fill, power, 0.3, 1.7 if clip else 30.0, clip)
    own = {kind: random.normal() for kind in ("blank", "negative", "zero") if random.random() < 0.5}
    return replace(scaling, **own)


def _effects(random, spec):
    if spec.is_text:
        return Effects(random.normal(), tuple(random.normal(size=len(spec.levels)).tolist()), random.normal())
    return Effects(random.normal() * (random.random() < 0.3))


def _scale(random, scores, kind):
    cutoffs = tuple((np.quantile(scores, [0.8, 0.6, 0.4, 0.2]) + 1e-3 * np.arange(4, 0, -1)).tolist())
    chances = (0.001, 0.01, 0.03, 0.1, 0.4)
    if kind < 3:
        names = [("AA-", "A", "BB+", "CCC-", "D"), ("AAA", "A", "BB", "B", "CC"), OWN_GRADES][kind]
        schema = Schema("Rating", OWN_GRADES if kind == 2 else GRADES, 1, True, None, None)
        return schema, Scale(
            names, cutoffs, letters_only=kind == 1, grade_probabilities=chances * (kind == 2)
        )
    knots = np.unique(np.quantile(scores, [0.1, 0.5, 0.9]))
    odds = Polyline.through(knots, np.sort(random.uniform(-2, 7, len(knots))))
    scale = [
        Scale(OWN_GRADES, cutoffs, odds, floor=0.02),
        Scale(("G1",), (), odds),
        Scale(
            OWN_GRADES[1:4],
            cutoffs[1:3],
            odds,
            grade_probabilities=chances[1:4],
            master=tuple(
                MasterGrade(*each, each[1]) for each in zip(OWN_GRADES, (*chances[:4], 1), strict=True)
            ),
        ),
    ][kind - 3]
    return Schema("Failed", ("0", "1"), 0, False, None, None), scale


def assert_rated_as_in_python(model, table, scores, grades, probabilities):
    np.testing.assert_allclose(np.array(scores, float), model.scores(table), rtol=1e-9, atol=1e-9)
    assert ["" if pd.isna(each) else each for each in grades] == model.grades(table)
    assert (probabilities is not None) == model.scale.has_probabilities
    if probabilities is not None:
        np.testing.assert_allclose(np.array(probabilities, float), model.probabilities(table), rtol=1e-9)
