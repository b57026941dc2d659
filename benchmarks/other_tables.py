"""HA and the exact method on paper-size instances drawn at random from other tables."""

import sys

import numpy as np
import pandas as pd

from benchmarks.common import WIDE_TABLES, command_line, judge, public_table, summarise, timed_fit
from ratingopt.model.classifier import Shape
from ratingopt.model.scaling import fit_scaling, scale


def main() -> int:
    parser = command_line(__doc__)
    parser.add_argument("--seed", type=int, default=104)
    parser.add_argument("--each", type=int, default=6, help="instances from each table")
    parser.add_argument("--cap", type=float, default=8, help="seconds for each exact solve")
    options = parser.parse_args()
    random = np.random.default_rng(options.seed)
    lines = []
    for name in WIDE_TABLES:
        dataset = public_table(options.data, name)
        sides = np.flatnonzero(dataset.good), np.flatnonzero(~dataset.good)
        for _ in range(options.each):
            rows = np.concatenate([random.permutation(sides[0])[:269], random.permutation(sides[1])[:124]])
            raw, good = dataset.x[rows][:, random.permutation(dataset.x.shape[1])[:30]], dataset.good[rows]
            x = scale(raw, [fit_scaling(column, np.ones(len(raw)), "ranks") for column in raw.T])
            shape = (Shape.GOOD_INSIDE, Shape.BAD_INSIDE)[random.integers(2)]
            q, size = -0.05 * int(random.integers(1, 9)), 5 * int(random.integers(1, 4))
            ours, seconds = timed_fit(x, good, shape, q, size)
            bare, bare_seconds = timed_fit(x, good, shape, q, size, polish=False)
            exact, exact_seconds = timed_fit(x, good, shape, q, size, method="exact", time_limit=options.cap)
            best = exact.objective
            lines.append(
                {"table": name, "inside": shape.inside, "q": q, "S": size, "best": best}
                | {"proved": exact.status == "optimal", "exact_seconds": exact_seconds}
                | {"default": ours.objective / best - 1, "seconds": seconds}
                | {"no_polish": bare.objective / best - 1, "no_polish_seconds": bare_seconds}
            )
    cells = pd.DataFrame(lines)
    print(cells.round(5).to_string(index=False))
    print(f"exact: {cells.proved.sum()} of {len(cells)} proved, median {cells.exact_seconds.median():.2f} s")
    summarise("default", cells.default, cells.seconds)
    summarise("--no-polish", cells.no_polish, cells.no_polish_seconds)
    return judge(
        {"all within 0.5%": cells.default.max() <= 0.005, "worst fit at most 5 s": cells.seconds.max() <= 5}
    )


if __name__ == "__main__":
    sys.exit(main())
