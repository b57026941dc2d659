"""HA on paper-size instances drawn at random from other tables, against branch and bound."""

import sys
import time

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.common import TABLES, command_line, judge, summarise, timed_fit
from ratingopt.model.classifier import Shape
from ratingopt.model.scaling import fit_scalings, scale
from ratingopt.optimize import kernel
from ratingopt.optimize.problem import Problem
from ratingopt.optimize.worth import drop_costs
from ratingopt.settings import Settings
from ratingopt.tables.dataset import read_dataset

GAP = 5e-4


def branch_and_bound(problem: Problem, size: int, best: float, seconds: float) -> tuple[float, bool]:
    """The least f found, starting from `best`, and whether it is proved to within GAP."""
    deadline = time.perf_counter() + seconds
    nodes: list[tuple[list[int], kernel.Solution]] = [([], kernel.solve(problem, problem.variables))]
    while nodes and time.perf_counter() < deadline:
        fixed, node = nodes.pop()
        cutoff = best * (1 - GAP)
        if node.bound >= cutoff:
            continue
        if len(fixed) == size or len(node.used) <= size:
            leaf = np.array(fixed) if len(fixed) == size else node.variables
            node = kernel.solve(problem, leaf, node, cutoff=cutoff)
            if len(node.used) <= size:
                best = min(best, node.objective)
                continue
        costs = np.where(np.isin(node.used, fixed), -1, drop_costs(problem, node))
        branch = node.used[costs.argmax()]
        rest = np.setdiff1d(node.variables, [branch])
        nodes.append((fixed, kernel.solve(problem, rest, node, cutoff=cutoff, tolerance=2 * GAP)))
        nodes.append(([*fixed, branch], node))
    return best, not nodes


def main() -> int:
    parser = command_line(__doc__)
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument("--each", type=int, default=12, help="instances from each table")
    parser.add_argument("--cap", type=float, default=8, help="seconds for each branch and bound")
    options = parser.parse_args()
    random = np.random.default_rng(options.seed)
    lines = []
    for name, table_options in TABLES.items():
        dataset = read_dataset(options.data / name, Settings(**table_options))
        sides = np.flatnonzero(dataset.good), np.flatnonzero(~dataset.good)
        for _ in range(options.each):
            rows = np.concatenate([random.permutation(sides[0])[:269], random.permutation(sides[1])[:124]])
            raw, good = dataset.x[rows][:, random.permutation(dataset.x.shape[1])[:30]], dataset.good[rows]
            x = scale(raw, fit_scalings(raw, "robust"))
            shape = (Shape.GOOD_INSIDE, Shape.BAD_INSIDE)[random.integers(2)]
            q, size = -0.05 * int(random.integers(1, 9)), 5 * int(random.integers(1, 4))
            ours, seconds = timed_fit(x, good, shape, q, size)
            bare, bare_seconds = timed_fit(x, good, shape, q, size, polish=False)
            with threadpool_limits(1):
                problem = Problem.build(x, good, shape, q)
                best, proved = branch_and_bound(problem, size, ours.objective, options.cap)
            lines.append(
                {"table": name, "inside": shape.inside, "q": q, "S": size, "best": best, "proved": proved}
                | {"default": ours.objective / best - 1, "seconds": seconds}
                | {"no_polish": bare.objective / best - 1, "no_polish_seconds": bare_seconds}
            )
    cells = pd.DataFrame(lines)
    print(cells.round(5).to_string(index=False))
    print(f"Branch and bound proved {cells.proved.sum()} of {len(cells)} references.")
    summarise("default", cells.default, cells.seconds)
    summarise("--no-polish", cells.no_polish, cells.no_polish_seconds)
    return judge(
        {"all within 0.5%": cells.default.max() <= 0.005, "worst fit at most 5 s": cells.seconds.max() <= 5}
    )


if __name__ == "__main__":
    sys.exit(main())
