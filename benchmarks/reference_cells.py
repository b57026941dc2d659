"""HA's quality and speed on the paper's grid, in both orientations, against the best known f."""

import sys

from benchmarks.common import command_line, judge, paper_size, reference_cells, summarise, timed_fit
from ratingopt.model.classifier import Shape


def main() -> int:
    data = command_line(__doc__).parse_args().data
    x, good = paper_size(data)
    cells = reference_cells(data)
    for name, polish in (("default", True), ("no_polish", False)):
        fits = [
            timed_fit(x, good, Shape.of("ellipsoidal", cell.inside), cell.q, cell.S, polish=polish)
            for cell in cells.itertuples()
        ]
        cells[name] = [result.objective for result, _ in fits] / cells.objective - 1
        cells[f"{name}_seconds"] = [seconds for _, seconds in fits]
    print(cells.round(5).to_string(index=False))
    summarise("default", cells.default, cells.default_seconds)
    summarise("--no-polish", cells.no_polish, cells.no_polish_seconds)
    return judge(
        {
            "at least 44 cells within 0.1%": (cells.default <= 0.001).sum() >= 44,
            "all cells within 0.5%": cells.default.max() <= 0.005,
            "median fit at most 1.5 s": cells.default_seconds.median() <= 1.5,
            "worst fit at most 5 s": cells.default_seconds.max() <= 5,
        }
    )


if __name__ == "__main__":
    sys.exit(main())
