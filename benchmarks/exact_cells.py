"""The exact method on the paper's grid in both orientations, and CPA beside it if asked."""

import sys

import numpy as np

from benchmarks.common import command_line, judge, paper_size, reference_cells, timed_fit
from ratingopt.errors import SolverError
from ratingopt.model.classifier import Shape

REFERENCE_ROUNDING = 1e-6


def main() -> int:
    parser = command_line(__doc__)
    parser.add_argument("--cap", type=float, default=60, help="seconds for each exact solve")
    parser.add_argument("--cpa-cap", type=float, default=0, help="seconds for each CPA solve; 0 skips CPA")
    options = parser.parse_args()
    x, good = paper_size(options.data)
    cells = reference_cells(options.data)
    cells["cpa_seconds"] = np.nan
    # CPA slows as q nears zero, so an orientation is given up at its first unfinished cell.
    given_up = set() if options.cpa_cap else set(cells.inside)
    for cell in cells.itertuples():
        case = (x, good, Shape.of("ellipsoidal", cell.inside), cell.q, cell.S)
        result, seconds = timed_fit(*case, method="exact", time_limit=options.cap)
        found = {"f": result.objective, "bound": result.bound, "gap": result.gap, "nodes": result.nodes}
        for name, value in (found | {"proved": result.status == "optimal", "seconds": seconds}).items():
            cells.loc[cell.Index, name] = value
        if cell.inside not in given_up:
            try:
                baseline, seconds = timed_fit(*case, method="cpa", time_limit=options.cpa_cap)
            except SolverError:
                baseline = None
            if baseline and baseline.status == "optimal":
                cells.loc[cell.Index, "cpa_seconds"] = seconds
            else:
                given_up.add(cell.inside)
        print(cells.loc[[cell.Index]].to_string(header=cell.Index == 0, index=False), flush=True)

    seconds = cells.seconds.where(cells.proved.astype(bool), np.inf)
    print(seconds.groupby([cells.inside, cells.q, cells.S]).min().unstack().round(2).to_string())
    ratios = (cells.cpa_seconds / cells.seconds).dropna()
    if len(ratios):
        print(f"Exact's speed over CPA's:\n{ratios.describe().round(1).to_string()}")
    targets = {
        "the paper's 24 cells proved within 5 s each": seconds[cells.inside == "bad"].max() <= 5,
        "all 48 proved within 60 s each": seconds.max() <= 60,
        "no bound above a reference": (cells.bound <= cells.objective + REFERENCE_ROUNDING).all(),
    }
    return judge(targets)


if __name__ == "__main__":
    sys.exit(main())
