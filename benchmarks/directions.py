"""The cost of directions: HA with five directed variables beside HA with none."""

import sys

import numpy as np

from benchmarks.common import WIDE_TABLES, command_line, judge, public_table, timed_fit
from ratingopt.model.classifier import Shape
from ratingopt.model.scaling import fit_scaling, scale
from ratingopt.optimize.rules import Rules

DIRECTED = 5


def main() -> int:
    data = command_line(__doc__).parse_args().data
    ratios = []
    for name in WIDE_TABLES:
        dataset = public_table(data, name)
        raw, good = dataset.x, dataset.good
        x = scale(raw, [fit_scaling(column, np.ones(len(raw)), "ranks") for column in raw.T])
        for shape in (Shape.LINEAR, Shape.GOOD_INSIDE):
            free, free_seconds = timed_fit(x, good, shape, -0.05, 10)
            # The variables that matter most, each held to the way that the class means lie.
            strongest = free.coefficients.variables[np.argsort(-free.coefficients.sizes)[:DIRECTED]]
            directions = np.zeros(x.shape[1], int)
            directions[strongest] = np.sign(x[good].mean(axis=0) - x[~good].mean(axis=0))[strongest]
            rules = Rules(directions=directions, low=x.min(axis=0), high=x.max(axis=0))
            held, seconds = timed_fit(x, good, shape, -0.05, 10, rules)
            ratios.append(seconds / free_seconds)
            print(
                f"{name}, {shape}: {free_seconds:.2f} s and f = {free.objective:.4f} without; "
                f"{seconds:.2f} s and f = {held.objective:.4f} with ({ratios[-1]:.1f} times)",
                flush=True,
            )
    return judge({"at most 3 times as long": max(ratios) <= 3})


if __name__ == "__main__":
    sys.exit(main())
