"""The quality and speed of `ha` and `local` on the paper's grid, in both orientations."""

import subprocess
import sys
from pathlib import Path

from benchmarks.common import command_line, judge, paper_size, reference_cells, summarise, timed_fit
from ratingopt.model.classifier import Shape

RUNS = {"ha": {}, "no_polish": {"polish": False}, "local": {"method": "local"}}

# Run in another checkout, this prints the median and the total of its default method's times.
BASELINE = """
import sys, numpy as np
from pathlib import Path
from benchmarks.common import Shape, paper_size, reference_cells, timed_fit
data = Path(sys.argv[1])
x, good = paper_size(data)
cells = reference_cells(data).itertuples()
seconds = [timed_fit(x, good, Shape.of("ellipsoidal", c.inside), c.q, c.S)[1] for c in cells]
print(np.median(seconds), sum(seconds))
"""


def main() -> int:
    parser = command_line(__doc__)
    parser.add_argument("--baseline", type=Path, help="a checkout of an earlier release, to time beside this")
    options = parser.parse_args()
    x, good = paper_size(options.data)
    cells = reference_cells(options.data)
    for name, choices in RUNS.items():
        fits = [
            timed_fit(x, good, Shape.of("ellipsoidal", cell.inside), cell.q, cell.S, **choices)
            for cell in cells.itertuples()
        ]
        cells[name] = [result.objective for result, _ in fits] / cells.objective - 1
        cells[f"{name}_seconds"] = [seconds for _, seconds in fits]
    print(cells.round(5).to_string(index=False))
    for name in RUNS:
        summarise(name, cells[name], cells[f"{name}_seconds"])
    targets = {
        "all cells within 0.1% by ha and by local": max(cells.ha.max(), cells.local.max()) <= 0.001,
        "median fit by ha at most 0.8 s": cells.ha_seconds.median() <= 0.8,
        "worst fit by ha at most 5 s": cells.ha_seconds.max() <= 5,
    }
    if options.baseline:
        command = [sys.executable, "-c", BASELINE, str(options.data.resolve())]
        median, total = map(float, subprocess.check_output(command, cwd=options.baseline).split())
        ratios = median / cells.local_seconds.median(), total / cells.local_seconds.sum()
        print("local beside the baseline: {:.2f} times as fast at the median, {:.2f} in all".format(*ratios))
        targets["local 1.3 times as fast as the baseline"] = min(ratios) >= 1.3
    return judge(targets)


if __name__ == "__main__":
    sys.exit(main())
