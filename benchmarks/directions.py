"""Fits in which every variable has a direction, on all pairs of grades: their f and their time."""

import sys

import numpy as np

from benchmarks.common import command_line, judge, public_table, timed_fit
from ratingopt.model.classifier import Shape
from ratingopt.model.scaling import fit_scaling, scale
from ratingopt.optimize.rules import Rules

TABLES = ("corporate_rating.csv", "health_items.csv", "polish_5year.csv", "consumer_150k.csv.zip")
Q, SIZE = -0.05, 10


def main() -> int:
    data = command_line(__doc__).parse_args().data
    excesses, costs = [], []
    for name in TABLES:
        dataset = public_table(data, name)
        raw, levels = dataset.x, dataset.target.levels[dataset.target.rated]
        x = scale(raw, [fit_scaling(column, np.ones(len(raw)), "ranks") for column in raw.T])
        directions = np.where((levels - levels.mean()) @ x > 0, -1, 1)
        rules = Rules(directions=directions, low=x.min(axis=0), high=x.max(axis=0))
        objectives = []
        for shape in (Shape.LINEAR, Shape.QUADRATIC):
            _, free_seconds = timed_fit(x, levels, shape, Q, SIZE, method="local")
            local, local_seconds = timed_fit(x, levels, shape, Q, SIZE, rules, method="local")
            ha, ha_seconds = timed_fit(x, levels, shape, Q, SIZE, rules)
            objectives.append([local.objective, ha.objective])
            costs.append(local_seconds / free_seconds)
            print(
                f"{name}, {shape}: local f = {local.objective:.4f} in {local_seconds:.2f} s "
                f"({free_seconds:.2f} s with no directions); "
                f"ha f = {ha.objective:.4f} in {ha_seconds:.2f} s by {', '.join(ha.solvers)}",
                flush=True,
            )
        excesses.append(np.divide(objectives[1], objectives[0]).max() - 1)
    return judge(
        {
            "no quadratic f above the linear one by over 0.02%": max(excesses) <= 2e-4,
            "directions take at most 3 times as long": max(costs) <= 3,
        }
    )


if __name__ == "__main__":
    sys.exit(main())
